"""Validating a model, and then fitting it for use."""

import json
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import Data, load_dataset
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import as_photos
from fadm.engine.tables import read_tables
from fadm.evaluation.comparison import PROBABILITY, SCORE, Comparison
from fadm.evaluation.design import Design, Split, given_split
from fadm.evaluation.fitting import fit_copy
from fadm.evaluation.rows import Model, Question, Vary
from fadm.evaluation.stored import StoredTable
from fadm.evaluation.study import Study, prepare
from fadm.evaluation.sweeps import choose
from fadm.features.gist import GistFeatures
from fadm.grouping.fingerprints import Fingerprints
from fadm.grouping.signature import SceneSignature
from fadm.models.catalogue import CATALOGUE
from fadm.models.novelty import NoveltyDetector
from fadm.models.plus import plus_features
from fadm.models.ridge import calibrate
from fadm.models.two_views import TwoViewClassifier
from fadm.models.variants import split_name
from fadm.support.errors import InputError, check_choice
from fadm.support.parallel import Progress, Work, one_thread, silent
from fadm.support.seeds import RandomState, as_seed
from fadm.trained.model import Examples, TrainedModel, logits
from fadm.workflows.compare import run_study, with_sources
from fadm.workflows.evaluate import evaluate

EXAMPLES, EXAMPLES_A_CLASS = 256, (8, 64)


class Training(NamedTuple):
    """A trained model, its validation in full, and its scores on the data's own test part."""

    model: TrainedModel
    validation: Comparison
    test: Comparison | None


def train(
    dataset: Data | Comparison,
    model: Model = "plus",
    *,
    vary: Vary = None,
    classes: ClassMap = None,
    folds: int | None = None,
    split: str | None = None,
    group_by: str | None = None,
    augment: int | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> TrainedModel:
    """Validate a model on held-out scenes, and then fit it for use.

    Parameters
    ----------
    dataset : Dataset, path, list of them, or Comparison
        A comparison brings its photos, groups, seed and augmentation.
    model : str or estimator, default="plus"
        Whatever `compare` takes as one model, or the name of one of the comparison's rows.
    vary : dict of str to list, optional
        Values of parameters to choose from, on inner folds.
    classes : path or dict, optional
        A class map, as for `load_dataset`.
    folds : int, optional
        By default 10, or fewer if a class has fewer groups.
    split : {"folds", "single", "given"}, optional
        The first two validate on folds or on one 80/20 split, and then fit all the photos. The
        third fits the data's own train part, validates on valid, and scores test. The default
        is "given" where the data has such parts, "single" for a CNN, and otherwise "folds".
    group_by : str, optional
        The column whose values are the groups.
    augment : int, optional
        Add flipped, turned and scaled copies, up to this many images a class.
    random_state : int, RandomState or None, default=0
        Draws the folds, and fills every ``random_state`` in the model that was left at None.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called with a stage's name, the work done and the work in all.

    Returns
    -------
    TrainedModel
        With the figures in its ``info``.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> comparison = fadm.compare("leaves", "texture", classifiers="svm,knn")
    >>> fadm.train(comparison, "texture/knn")
    TrainedModel(texture/knn, 6 classes)
    """
    question, seed = Question.of([model], None, vary, None), as_seed(random_state)
    if isinstance(earlier := dataset, Comparison):
        if not isinstance(model, str) or model not in earlier.rows:
            raise InputError(f"Name one of the comparison's rows: {', '.join(earlier.rows)}.")
        rows = earlier.sweep(model) or [replace(earlier.rows[model], sweep="")]
        question, dataset, seed = Question(given=rows), earlier.dataset, earlier.settings["seed"]
        augment = earlier.settings["augment"] if augment is None else augment
    loaded = load_dataset(dataset, classes=classes, features=False)  # type: ignore[arg-type]
    design = Design(folds=folds, augment=augment, seed=seed, group_by=group_by)
    return validate_and_fit(loaded, question, design, split, Work(n_jobs, cache, progress)).model


def validate_and_fit(
    dataset: Dataset, question: Question, design: Design, split: str | None, work: Work
) -> Training:
    """The question holds one model, or one sweep. `split` is as for `train`."""
    rows = question.rows(dataset, design.seed, work)
    if len({row.sweep or row.name for row in rows}) > 1:
        raise InputError("Name one model to train.")
    name, named = rows[0].sweep or rows[0].name, CATALOGUE.get(split_name(rows[0].name)[0])
    usual = "folds" if design.folds or not named else named.split
    split = split or ("given" if _has_parts(dataset) else usual)
    check_choice("split", split, ("folds", "single", "given"))
    notes, test = [], None
    if split == "given":
        parts = given_split(dataset)
        dataset, test = dataset.subset(parts != "test"), dataset.subset(parts == "test")
        test = replace(test, left_out={})
    elif {"valid", "test"} & set(dataset.columns.get("split", ())):
        notes.append("The data's own split is not used: its valid and test photos are trained on.")
    design = replace(design, split=usual if split == "given" else split)
    extras = [GistFeatures(), SceneSignature()]
    # A valid part is checked for copies of the train part, and may be too small for folds.
    probe = (
        replace(design, split="given", folds=None)
        if test is not None and "valid" in parts
        else design
    )
    study = prepare(dataset, Question(given=rows), probe, work, extras=extras)
    fitted, splits = np.arange(len(study.photos)), None
    if probe.split == "given":
        splits, notes = _own_split(study, probe)
        fitted, design = splits[0].train, probe
    elif test is not None:
        notes.append("The data's own split: trained and validated on train alone.")
    validation = with_sources(run_study(study, design, work, splits=splits), study, design, work)
    # `train` has no use for a note that points to another split.
    notes += [note for note in validation.notes if "--split given" not in note]
    if len(rows) > 1:
        study = study.of(choose(study, [Split(0, 0, fitted, fitted[:0])], False, work))
        notes.append(f"The setting chosen on the training photos is {study.contestants[0].name}.")
    if columns := study.contestants[0].mask_columns():
        notes.append(
            f"New photos need their {' and '.join(sorted(columns))} too. For a model of plain "
            "photos, train without those columns."
        )
    validation = replace(_only(validation, name), notes=notes)
    trained = _fit(study, fitted, validation, work)
    scored = _scored(trained, test, work) if test is not None and len(test) else None
    return Training(trained, validation, scored)


def _has_parts(dataset: Dataset) -> bool:
    parts = set(dataset.columns.get("split", ()))
    return "train" in parts and len(parts) > 1 and parts <= {"train", "valid", "test"}


def _own_split(study: Study, design: Design) -> tuple[list[Split], list[str]]:
    """Train against valid, less the valid photos whose scene is in train."""
    (split,), notes = design.splits(study.dataset, study.photos[len(study.dataset) :])
    notes[0] = "The data's own split: trained on train alone, and validated on valid."
    leaked = np.isin(study.kin[split.test], study.kin[study.photos[split.train]])
    if leaked.all():
        raise InputError(
            "Every valid photo shares its scene with a train photo, so none can validate. Make "
            "new parts with `fadm split`, or use --split folds."
        )
    if leaked.any():
        notes.append(f"Not scored: {leaked.sum():,} valid photos whose scene is in train too.")
    return [split._replace(test=split.test[~leaked])], notes


def _only(comparison: Comparison, name: str) -> Comparison:
    """Without the other rows of a sweep."""
    if len(comparison.results) == 1:
        return comparison
    tables = {
        key: table for key, table in vars(comparison).items() if isinstance(table, pd.DataFrame)
    }
    kept = {
        key: t[t["model"] == name].reset_index(drop=True) for key, t in tables.items() if len(t)
    }
    kept["paired"] = comparison.paired.iloc[:0]
    return replace(comparison, **kept, rows={})


def _fit(study: Study, fitted: np.ndarray, validation: Comparison, work: Work) -> TrainedModel:
    """On these rows of the study's one contestant."""
    (contestant,), (inputs,), (name,) = study.contestants, study.inputs, validation.results["model"]
    ran = validation.rows.get(name)
    if contestant.undeclared and ran and "standardise-features" not in ran.model.named_steps:
        contestant, inputs = contestant.on_photos(), study.paths
    photos = fitted[fitted < len(study.dataset)]
    whole = len(fitted) == len(inputs) and not isinstance(inputs, StoredTable)
    rows = inputs if whole else inputs.take(fitted, axis=0)
    labels, groups = study.labels[fitted], pd.factorize(study.groups[fitted])[0]
    with one_thread:  # So that the file does not depend on the number of cores.
        learner = fit_copy(contestant.learner, rows, labels, groups, study.seed, work.progress)
        novelty = NoveltyDetector().fit(study.extras[0][photos], groups=study.kin[photos])
        # This classifier knows its own strangers, and a second discount would be too much.
        tempered = isinstance(learner[-1], TwoViewClassifier)
        sharpness = None if tempered else _sharpness(novelty, validation, study, photos)
    info = {
        "model": name,
        "images": dict(sorted(Counter(study.labels[photos]).items())),
        "validation": _records(validation.results)[0],
        "per_class": _records(validation.per_class),
        "settings": validation.settings,
        "notes": validation.notes,
    }
    if len(validation.by_source):
        info["by_source"] = _records(validation.by_source)
    kept = _examples(study, photos, work), Fingerprints.of(study.extras[1][photos])
    return TrainedModel(contestant.whole(learner), novelty, info, sharpness, *kept)


def _scored(model: TrainedModel, test: Dataset, work: Work) -> Comparison | None:
    try:
        scored = evaluate(model, test, n_jobs=work.n_jobs, cache=work.cache, progress=work.progress)
    except InputError as error:
        model.info["notes"].append(f"The test part is not scored. {error}")
        return None
    model.info["test"] = _records(scored.results)[0]
    return scored


def _sharpness(
    novelty: NoveltyDetector, validation: Comparison, study: Study, photos: np.ndarray
) -> float:
    dataset, tested = study.dataset, validation.predictions.drop_duplicates("path")
    classes, codes = np.unique(dataset.labels, return_inverse=True)
    by_photo = tested.set_index("path").reindex(dataset.names)
    held_out = logits(by_photo[[PROBABILITY + name for name in classes]].to_numpy())
    if SCORE + classes[0] in by_photo:
        held_out = log_softmax(by_photo[[SCORE + name for name in classes]].to_numpy(), axis=1)
        held_out = np.maximum(held_out, np.log(1e-38))
    elif np.isnan(held_out).all():  # As `class_shares` has it.
        chosen = by_photo["predicted"].to_numpy(object)[:, None] == classes
        held_out = np.where(chosen.any(axis=1, keepdims=True), chosen, np.nan)
    if len(photos) == len(dataset):
        return novelty.usual_sharpness(held_out, codes)
    valid = np.isfinite(held_out).all(axis=1)
    return 1 / calibrate(held_out[valid], codes[valid], None)[1] if valid.any() else 1.0


def _examples(study: Study, photos: np.ndarray, work: Work) -> Examples:
    """Some of these photos of each class, from as many scenes as there are."""
    dataset, features = study.dataset, plus_features()
    table = pd.DataFrame({"label": dataset.labels, "scene": study.kin}).iloc[photos]
    table = table.sample(frac=1, random_state=study.seed)
    table = table.iloc[table.groupby(["label", "scene"]).cumcount().argsort(kind="stable")]
    most = np.clip(EXAMPLES // table["label"].nunique(), *EXAMPLES_A_CLASS)
    chosen = np.sort(table.groupby("label").head(most).index)
    extractor = study.contestants[0].extractor
    if extractor and _identities(extractor) == _identities(features):
        rows = np.asarray(study.inputs[0].take(chosen, axis=0))
    else:
        rows = read_tables(as_photos(dataset.paths[chosen]), [features.chains()], work).tables[0]
    return Examples(rows.astype(np.float16), dataset.labels[chosen])


def _identities(extractor: FeatureExtractor) -> list[list[str]]:
    return [[stage.identity() for stage in chain] for chain in extractor.chains()]


def _records(table: pd.DataFrame) -> list[dict[str, object]]:
    return json.loads(table.drop(columns="model").to_json(orient="records"))
