"""Applying a row's settings. Each reaches all that its name says, or the row is refused."""

import copy
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice, pairwise, product
from typing import Any, Protocol, runtime_checkable

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import FeatureUnion

from fadm.catalogue.classifiers import family_scaler, is_called
from fadm.catalogue.names import TUNED
from fadm.catalogue.switches import (
    AUGMENTATION,
    EQUALISATION,
    SEGMENTATION,
    has_switch,
    set_switch,
    switch_named,
)
from fadm.engine.extractors import FeatureExtractor, JoinedFeatures
from fadm.engine.stage import result_settings
from fadm.features.border import BorderFeatures
from fadm.features.colour import ColourFeatures
from fadm.features.regional import GreyLevelFeatures
from fadm.features.regions import FindMasks, SelectRegion
from fadm.features.segmenters import as_segmenter
from fadm.features.shape import ShapeFeatures
from fadm.imaging.masks import MaskedFeatures
from fadm.imaging.stages import LabSegmenter
from fadm.models.families import FamilyScaler
from fadm.models.parts import is_estimator, live_steps
from fadm.support.errors import InputError

Grid = Mapping[str, Sequence[object]]
_PLUMBING = {"memory", "verbose", "steps", "transform_input", "extractors", "task"}
_OF_EVERY_FAMILY = ("region", "segmenter", "size")
"""In a join's name, these speak for all of it."""
_HOMONYMS = {
    "levels": GreyLevelFeatures,
    "bins": ColourFeatures,
    "width": BorderFeatures,
    "threshold": LabSegmenter,
}
"""Each means one thing in this class, and another elsewhere."""
_MOST_TRIED = 500
"""Combinations that are searched for one in which a setting acts. No study has more rows."""


@runtime_checkable
class _Declares(Protocol):
    def idle_parameters(self) -> Collection[str]:
        """Those that its other settings leave unused."""


def with_settings(model: BaseEstimator, settings: Mapping[str, Any], stage: str) -> BaseEstimator:
    """A clone with these settings, which `own_grids` has passed."""
    changed = clone(model)
    for name, value in sorted(settings.items(), key=_turn):
        if isinstance(value, str) and value == TUNED:
            raise InputError(
                f"To tune {name}, give its values with --vary, or the run with --from."
            )
        if switch := switch_named(name, [value]):
            set_switch(changed, switch, value)
        else:  # Not cloned, so that a taught segmenter stays taught.
            for path in _holders(changed, name, stage):
                changed.set_params(**{path: copy.deepcopy(value)})
    match [step for _, step in live_steps(changed)]:
        case [features, FamilyScaler(widths=[*_]) as scaler, *_] if settings:
            if isinstance(features, FeatureExtractor):
                scaler.widths = family_scaler(features).widths
    return changed


def _turn(setting: tuple[str, object]) -> tuple[bool, bool]:
    """A segmenter comes first, as it brings parameters of its own. A switch has the last word."""
    name, value = setting
    return switch_named(name, [value]) is not None, not name.endswith("segmenter")


def own_grids(models: Sequence[tuple[BaseEstimator, str]], grid: Grid) -> list[Grid]:
    """For each model and its stage's name, the settings that act on it. Each must act on one."""
    reached = [_reached(model, stage, grid) for model, stage in models]
    for name, values in grid.items():
        last = re.split(r"\.|__", name)[-1]
        holders = [part for own in reached for part in own.get(name, ())]
        if last in _HOMONYMS and len({isinstance(part, _HOMONYMS[last]) for part in holders}) > 1:
            kinds = " and in ".join(dict.fromkeys(type(part).__name__ for part in holders))
            raise InputError(
                f"{last} means different things in {kinds}. Put one model's or family's name "
                f"before it, as in NAME.{last}."
            )
        if not holders:
            raise _no_effect(name, values, models)
    return [{name: grid[name] for name in grid if own[name]} for own in reached]


def refuse_replaced(extractor: FeatureExtractor, names: Collection[str]) -> None:
    """Refuse any of these settings whose work the data's own masks do, after `on_masks`."""
    if not (isinstance(extractor, MaskedFeatures) and (columns := set(extractor.columns))):
        return
    chains, unused = extractor.extractor.chains(), set()
    if any(isinstance(stage, LabSegmenter) for chain in chains for stage in chain):
        unused |= {EQUALISATION, "normalize", "clip_limit", "tiles"}
        unused |= {"threshold", "enhance"} if "mask" in columns else set()
    regions = {
        stage.region if isinstance(stage, SelectRegion) else "both"
        for chain in chains
        for before, stage in pairwise(chain)
        if isinstance(before, FindMasks)
    }
    needs = {"leaf": {"leaf_mask"}, "lesion": {"mask"}, "both": {"leaf_mask", "mask"}}
    unused |= {"segmenter"} if all(needs[region] <= columns for region in regions) else set()
    for name in names:
        if (switch_named(name, []) or re.split(r"\.|__", name)[-1]) in unused:
            raise InputError(
                f"{name} would have no effect, as your own masks take the place of that step. "
                f"Drop the setting, or the manifest's {' and '.join(sorted(columns))}."
            )


def _reached(model: BaseEstimator, stage: str, grid: Grid) -> dict[str, list[object]]:
    """For each setting, the steps that it acts on under some combination of the others."""
    reached: dict[str, list[object]] = {name: [] for name in grid}
    own: dict[str, Sequence[object]] = {}
    for name, values in grid.items():
        if f":{name}=" in stage:
            raise InputError(f"{stage} sets {name} already, so it cannot be varied too.")
        if not (switch := switch_named(name, values)):
            own[name] = values
        elif has_switch(model, switch):
            if switch == SEGMENTATION:
                _refuse_lacking(name, _without_segmentation_switch(model))
            reached[name] = [model]
            own |= {name: values} if switch != AUGMENTATION else {}
    for values in islice(product(*own.values()), _MOST_TRIED):
        if all(reached.values()):
            break
        changed = with_settings(model, dict(zip(own, values, strict=True)), stage)
        for name in (name for name in own if not reached[name]):
            holders = _holders(changed, name, stage).items()
            reached[name] = [part for path, part in holders if not _is_idle(part, path)]
    return reached


def _holders(model: BaseEstimator, name: str, stage: str) -> dict[str, object]:
    """The paths that end in this name, and their steps. Before a dot can come steps, or `stage`."""
    *steps, last = re.split(r"\.|__", name)
    name_of_last, own = live_steps(model)[-1]
    steps = [name_of_last if is_called(step, own) else step for step in steps]
    steps = [step for step in steps if step != re.split("[/:]", stage)[0]]
    if "__" in name and name in (every := model.get_params()):
        return {name: every[name.rpartition("__")[0]]}
    found = {
        path: part
        for path, part in _parameters(model).items()
        if path.split("__")[-1] == last and set(steps) <= set(path.split("__")[:-1])
    }
    families = _families(model)
    owners = [next((f for f in families if path.startswith(f"{f}__")), None) for path in found]
    if found and not steps and last in _OF_EVERY_FAMILY:
        _refuse_lacking(name, [family for family in families if family not in owners])
    if len(found) > 1 and (None in owners or len(set(owners)) < len(owners)):
        found = {path: part for path, part in found.items() if not _is_idle(part, path)}
        if len(found) > 1:
            choices = " or ".join(".".join(path.split("__")[-2:]) for path in found)
            raise InputError(f"More than one step has a parameter {name!r}. Name one: {choices}.")
    return found


def _parameters(model: BaseEstimator) -> dict[str, Any]:
    """The full paths of the settings that can change a result, and the steps that hold them."""
    every, found = model.get_params(), {}
    for path, value in every.items():
        owner, _, name = path.rpartition("__")
        part = every.get(owner, model)
        if owner.endswith("segmenter"):
            if name == "keep":  # The region says what is kept.
                continue
            part = as_segmenter(part) if isinstance(part, str) else part
        is_step = is_estimator(value) and name not in ("segmenter", "segment", "preprocess")
        if not is_step and name not in _PLUMBING and name in result_settings(part):
            found[path] = part
    return found


def _families(model: BaseEstimator) -> dict[str, BaseEstimator]:
    """The extractors that its joins put side by side, by their paths."""
    every = {"": model, **model.get_params()}
    joins = [path for path in every if isinstance(every[path], JoinedFeatures | FeatureUnion)]
    return {
        path: part
        for path, part in every.items()
        if path.rpartition("__")[0] in joins and is_estimator(part) and path not in joins
    }


def _without_segmentation_switch(model: BaseEstimator) -> list[str]:
    """Those families of its joins. Shapes need masks either way, so they are let through."""
    return [
        path
        for path, part in _families(model).items()
        if not (has_switch(part, SEGMENTATION) or isinstance(part, ShapeFeatures))
    ]


def _is_idle(part: object, path: str) -> bool:
    return isinstance(part, _Declares) and path.rpartition("__")[2] in part.idle_parameters()


def _refuse_lacking(name: str, families: list[str]) -> None:
    if families:
        lacking = ", ".join(path.rpartition("__")[2] for path in families)
        raise InputError(
            f"{name} would not reach all of the join: not {lacking}. Leave that out, or set a "
            "parameter of one family alone, as in lbp.region=leaf."
        )


def _no_effect(
    name: str, values: Sequence[object], models: Sequence[tuple[BaseEstimator, str]]
) -> InputError:
    if switch := switch_named(name, values):
        return InputError(f"None of these models has any {switch} that can be turned on and off.")
    by_step: dict[str, dict[str, None]] = {}
    for model, stage in models:
        for part in _holders(model, name, stage).values():
            hint = " Set region=leaf or region=lesion too." if name.endswith("segmenter") else ""
            return InputError(
                f"{name} changes nothing in {stage}: as it is set, {type(part).__name__} does not "
                f"use it.{hint}"
            )
        for path, part in _parameters(model).items():
            *steps, last = path.split("__")
            if not _is_idle(part, path):
                by_step.setdefault("".join(steps[-1:]) or "model", {})[last] = None
    known = "".join(f"\n  {step}: {', '.join(names)}" for step, names in by_step.items())
    return InputError(
        f"Unknown parameter {name!r}. You can turn augmentation, segmentation and equalisation on "
        f"and off. The parameters, by step:{known}"
    )
