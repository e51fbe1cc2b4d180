"""Running a comparison again from its `settings.json`."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import Data, load_dataset
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.design import Design
from fadm.evaluation.provenance import differences
from fadm.evaluation.rows import Question
from fadm.models.variants import TUNED, parse_value
from fadm.support.errors import InputError, check_choice
from fadm.support.files import PathLike
from fadm.workflows.compare import compare


def repeat(settings: PathLike, dataset: Data | None = None, **changes: Any) -> Comparison:
    """Run a comparison again, and say in its `notes` whether the data has changed.

    Parameters
    ----------
    settings : path
        The `settings.json` that `write_comparison` wrote, or its folder.
    dataset : Dataset, path, or list of them, optional
        By default the data of the first run, where it lay from that folder.
    **changes
        Options of `compare` to use in place of those recorded. A file holds no code, so your own
        estimators must be given again, in `models`, `classifiers` or `vary`.

    Returns
    -------
    Comparison
        With the same data and software, its results equal the first run's.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> first = fadm.compare("leaves", "texture")
    >>> fadm.write_comparison(first, "results")
    >>> fadm.repeat("results/settings.json").results.equals(first.results)
    True
    """
    record = Record(settings)
    loaded = record.dataset(dataset, classes=changes.pop("classes", None))
    return record.checked(compare(loaded, **record.options(changes)))


class Record:
    """A run's `settings.json`."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path) / "settings.json" if Path(path).is_dir() else Path(path)
        try:
            self.settings = then = json.loads(self.path.read_bytes())
            self.design = {f.name: then[f.name] for f in fields(Design) if f.name != "group_by"}
            by_column = then["groups"].removeprefix("column ").split(", and ")[0]
            by_column = by_column if then["groups"].startswith("column ") else "group"
            self.design["group_by"] = then.get(
                "group_by", None if by_column == "group" else by_column
            )
            if then["hold_out"] or then["split"] != "folds":
                self.design["folds"] = None
            elif then["protocol"] == "paper":
                self.design["augment"] = then["augment"] or 0
            asked = then.get("asked") or {"models": {name: name for name in then["models"]}}
            self.asked: dict[str, Any] = {"classifiers": None, "vary": None, "metadata": []} | asked
            self.design["folds"] = self.asked.get("folds", self.design["folds"])
            self.inputs = [self.path.parent / name for name in then.get("inputs", [])]
            self.own = [
                kind
                for kind in ("models", "classifiers", "vary")
                for item in (self.asked[kind] or {}).values()
                if None in (item if kind == "vary" else [item])
            ]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self.path} is not the settings.json of a comparison ({error!r})."
            ) from error

    def dataset(self, source: Data | None, **given: Any) -> Dataset:
        """The data, loaded as it was then, but for any options of `load_dataset` given."""
        if not source and not (self.inputs and all(path.exists() for path in self.inputs)):
            raise InputError(
                f"The data of that run, {self.settings.get('data')}, is not where {self.path} "
                "says. Name it too."
            )
        options = {"classes": self.settings.get("classes"), "features": self.asked.get("features")}
        named = [self.design["group_by"], self.design["hold_out"], *self.asked["metadata"]]
        options["metadata"] = list(filter(None, [*named, *given.pop("metadata", ())]))
        options |= {name: value for name, value in given.items() if value is not None}
        dataset = load_dataset(source or self.inputs, **options)
        return dataset if dataset.legend else dataset.with_legend(self.asked.get("legend"))

    def options(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Those of `compare`."""
        if missing := [kind for kind in self.own if kind not in changes]:
            raise InputError(
                f"That run had its own Python objects in {missing[0]}, and a file holds no code. "
                f"In Python, pass them again: fadm.repeat(settings, {missing[0]}=...)."
            )
        names = ("models", "classifiers", "baseline", "learning_curve")
        options = self.design | {name: self.asked.get(name) for name in names}
        options["random_state"] = options.pop("seed")
        if "vary" not in changes:
            grid = (self.asked["vary"] or {}).items()
            options["vary"] = {key: list(map(parse_value, texts)) for key, texts in grid}
        return options | changes

    def row(self, name: str) -> Question:
        """What builds that row of the run."""
        check_choice("row", name, self.settings["models"])
        options, (head, *settings) = self.options({}), name.split(":")
        tuned = [key for key in options["vary"] if f"{key}={TUNED}" in settings]
        fixed = [text for text in settings if not text.endswith(f"={TUNED}")]
        stage, slash, classifier = head.partition("/")
        stage = (options["models"] or {}).get(stage, stage)
        model = ":".join([stage + slash + classifier, *fixed])
        return Question.of([model], None, {key: options["vary"][key] for key in tuned}, None)

    def checked(self, comparison: Comparison) -> Comparison:
        notes = [*comparison.notes, *differences(self.settings, comparison.settings)]
        return replace(comparison, notes=notes)
