"""Saving a model, and opening one without running any code from its file."""

import copy
from collections.abc import Collection
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from fadm.datasets.target import Target, Task
from fadm.engine.stage import is_ours
from fadm.engine.transformer import ImageTransformer
from fadm.features.gist import GistFeatures
from fadm.grouping.fingerprints import Fingerprints
from fadm.grouping.signature import SceneSignature
from fadm.heads.plus import BLOCKS, plus_features
from fadm.models.parts import (
    all_parts,
    declares_photos,
    has_probabilities,
    learnt,
    live_steps,
    settings_of,
    split_model,
)
from fadm.networks.classifier import CNNClassifier
from fadm.networks.pretrained import PretrainedFeatures
from fadm.networks.weights import NETWORKS
from fadm.persistence.archive import DAMAGE, Archive, check_claim, read_archive, write_archive
from fadm.persistence.codec import Decoder, Encoder
from fadm.persistence.foreign import check_trust, readable
from fadm.persistence.migrations import migrate_header, migrate_model
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.trained.examples import Examples
from fadm.trained.intervals import Intervals
from fadm.trained.model import Adaptation, TrainedModel

_KEPT = (
    "novelty",
    "sharpness",
    "examples",
    "fingerprints",
    "adaptation",
    "texture",
    "target",
    "intervals",
)
"""The fields of a `TrainedModel` that are encoded beside its pipeline."""
Saved: TypeAlias = TrainedModel | BaseEstimator


class ModelFile(NamedTuple):
    """An opened model, its file's format, and the fadm that wrote it."""

    model: Saved
    version: int
    written_by: str


def save_model(model: Saved, path: PathLike) -> None:
    """Write a trained model, or any fitted pipeline or estimator, without pickle.

    The file appears whole or not at all. Steps that are not fadm's own are stored by skops, and
    open only beside their code. Without those, the same model always gives the same bytes.

    Parameters
    ----------
    model : TrainedModel, or fitted estimator
        Your own classes and functions must be defined at the top of a module. One from a notebook
        or the running script gets a warning, as no other program could open the file.
    path : path
        By custom it ends in ``.fadm``.

    Examples
    --------
    >>> import fadm
    >>> model = fadm.KNNClassifier(1).fit([[0], [9]], ["blast", "scald"])
    >>> fadm.save_model(model, "knn.fadm")
    >>> fadm.load_model("knn.fadm").predict([[2]]).tolist()
    ['blast']
    """
    trained, core = model if isinstance(model, TrainedModel) else None, _core(model)
    encoder = Encoder()
    kept = dict.fromkeys(_KEPT)
    if trained:
        kept = vars(trained) | {"target": astuple(trained.target)}
    header = {
        "info": trained.info if trained else None,
        "model": encoder.encode(core),
        **{name: encoder.encode(kept[name]) for name in _KEPT},
    }
    try:
        check_is_fitted(core)
    except (NotFittedError, TypeError) as error:
        raise InputError("Only a fitted model can be saved. Call its fit first.") from error
    header["foreign"] = encoder.foreign
    header["stages"] = _stage_versions(model)
    write_archive(path, header, encoder.arrays)


def load_model(path: PathLike, *, trusted: Collection[str] = (), n_jobs: int | None = -1) -> Saved:
    """Read what `save_model` wrote. It runs no code from the file, and keeps no cache of photos.

    Parameters
    ----------
    path : path
        A model file of this release, or of any earlier one.
    trusted : list of str, optional
        The full names of the types that may be imported, such as "mylab.SpotFeatures". A file that
        needs others is refused, with their names. Most of scikit-learn's need no naming.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    Returns
    -------
    TrainedModel or estimator
        Whichever was saved.

    Examples
    --------
    >>> import fadm
    >>> fadm.save_model(fadm.Standardizer().fit([[0], [2]]), "scale.fadm")
    >>> fadm.load_model("scale.fadm").transform([[3]]).tolist()
    [[2.0]]
    """
    return open_model_file(path, trusted, n_jobs).model


def open_model_file(path: PathLike, trusted: Collection[str], n_jobs: int | None) -> ModelFile:
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}. `fadm train` makes one.")
    with Path(path).open("rb") as file:
        try:
            archive = read_archive(file)
            model = _decode(archive, [trusted] if isinstance(trusted, str) else trusted)
            opened = ModelFile(model, archive.header["version"], str(archive.header["written_by"]))
        except InputError as error:
            raise InputError(f"Cannot use {path}. {error}") from error
        except DAMAGE as error:
            raise InputError(
                f"{path} is damaged, or is not a fadm model file ({type(error).__name__}: "
                f"{error}). Copy it again, or train a new one."
            ) from error
    for _, step in live_steps(_core(model)):
        if "n_jobs" in settings_of(step) and (is_ours(step) or isinstance(step, ImageTransformer)):
            step.set_params(n_jobs=n_jobs)
    for part in all_parts(_core(model)):
        if isinstance(part, ImageTransformer) and "cache" in settings_of(part):
            part.set_params(cache=False)
    return opened


def _decode(archive: Archive, trusted: Collection[str]) -> Saved:
    header, arrays = migrate_header(archive.header), archive.arrays
    foreign = {number: readable(arrays.pop(number)) for number in header.get("foreign", ())}
    ours_alone = not foreign
    decoder = Decoder(arrays, foreign, check_trust(foreign.values(), trusted))
    model = decoder.decode(header["model"])
    if header["info"] is not None:
        kept = (decoder.decode(header.get(name)) for name in _KEPT)
        model = _trained(model, dict(header["info"]), *kept)
    _check_stages(model, archive.array_bytes)
    migrate_model(_core(model), header["version"])
    current = _stage_versions(model)
    if changed := [name for name, now in current.items() if header["stages"].get(name, now) != now]:
        raise InputError(
            f"It was trained with another version of {changed[0]}, so its answers would be wrong. "
            f"Train it again, or install {header['written_by']} and the same network weights."
        )
    if isinstance(model, TrainedModel):
        _dry_run_additions(model)
    if ours_alone:  # A blank may be no input for another's step.
        _dry_run(model)
    return model


def _trained(pipeline: Pipeline, info: dict, *kept: Any) -> TrainedModel:
    novelty, sharpness, examples, prints, adaptation, texture, target, intervals = kept
    if adaptation:
        adaptation = Adaptation(*adaptation)._replace(taught=Examples(*adaptation[-1]))
    examples, prints = examples and Examples(*examples), prints and Fingerprints(*prints)
    target = Target(Task(target[0]), *target[1:]) if target else Target()
    later = adaptation, texture, target, intervals and Intervals(*intervals)
    return TrainedModel(pipeline, novelty, info, sharpness, examples, prints, *later)


def _check_stages(model: Saved, array_bytes: int) -> None:
    stages = [part for part in all_parts(_core(model)) if isinstance(part, ImageTransformer)]
    for network in (stage.network for stage in stages if isinstance(stage, PretrainedFeatures)):
        if network not in NETWORKS and not Path(network).expanduser().is_dir():
            raise InputError(
                f"It needs the network {network!r}, and a file may not choose what is downloaded. "
                f"If you trust it, run: hf download {network} --local-dir {network}"
            )
    check_claim(2**16 * len(stages), array_bytes)
    for stage in stages:
        stage.check_params()
    columns = sum(
        vars(part).get("n_features_in_", 0)
        for part in all_parts(_core(model))
        if isinstance(part, BaseEstimator)
    )
    check_claim(sum(stage.footprint() for stage in stages) + 64 * columns, array_bytes)


def _core(model: Saved) -> BaseEstimator:
    return model.pipeline if isinstance(model, TrainedModel) else model


def _stage_versions(model: Saved) -> dict[str, str]:
    parts = list(all_parts([_core(model), _extractors_beside(model)]))
    steps = [part for part in parts if isinstance(part, ImageTransformer)]
    stages = [*steps, *(stage for step in steps for chain in step.chains() for stage in chain)]
    return dict(sorted(pair for stage in stages for pair in stage.versions().items()))


def _extractors_beside(model: Saved) -> list[ImageTransformer]:
    """Those whose rows a trained model keeps."""
    if not isinstance(model, TrainedModel):
        return []
    extractors: list[ImageTransformer] = []
    if model.novelty or model.adaptation:
        extractors.append(GistFeatures())
    if model.examples or model.adaptation or model.texture:
        extractors.append(plus_features())
    if model.fingerprints:
        extractors.append(SceneSignature())
    return extractors


def _dry_run_additions(model: TrainedModel) -> None:
    count = len(model.target.labels)
    widths = {"gist": len(GistFeatures().feature_names()), "plus": sum(BLOCKS), "scene": BLOCKS[0]}
    blanks = {name: np.zeros((1, width)) for name, width in widths.items()}
    guess = model.classes_[:1], np.ones((1, count)) / count
    row = model.adjusted(model.calibrated(*guess, blanks["gist"]), blanks).probabilities[0]
    if not np.isfinite(row).all() or row.shape != model.classes_.shape:
        raise ValueError("its outputs do not match its classes")
    if (own := learnt(model.pipeline, "classes_")) is not None and (
        model.target.codes(model.target.decode(own)).min() < 0
    ):
        raise ValueError("its classes do not match its target")
    if model.intervals and not np.isfinite(model.intervals.around(np.zeros(1), np.zeros(1))).all():
        raise ValueError("its intervals are no numbers")
    for kept in filter(None, [model.examples, model.adaptation and model.adaptation.taught]):
        named = set(kept.labels) <= set(map(str, model.classes_))
        if not named or kept.rows.shape != (len(kept.labels), sum(BLOCKS)):
            raise ValueError("its examples do not match its classes")
    if model.fingerprints:
        model.fingerprints.check()


def _dry_run(model: Saved) -> None:
    """Run a blank input through the learned steps, so that a file's faults show now."""
    extractor, rest, _ = split_model(_core(model))
    if not len(rest) or any(vars(part).get("on_masks_") for _, part in rest.steps):
        return
    if isinstance(rest[-1], CNNClassifier):  # Its image stages hold nothing that was learnt.
        rest = Pipeline([("classifier", copy.copy(rest[-1]).set_params(preprocess=()))])
    if declares_photos(rest):
        blank: object = [np.zeros((64, 64, 3), np.uint8)]
    elif learnt(rest[0], "feature_names_in_") is not None:
        import pandas as pd

        blank = pd.DataFrame(0.0, [0], rest[0].feature_names_in_)
    else:
        blank = np.zeros(
            (1, len(extractor.feature_names()) if extractor else rest[0].n_features_in_)
        )
    if is_regressor(rest):
        rest.predict(blank)
    elif not has_probabilities(rest):
        rest.transform(blank)
    elif (
        not np.isfinite(row := rest.predict_proba(blank)[0]).all()
        or row.shape != rest.classes_.shape
    ):
        raise ValueError("its outputs do not match its classes")
