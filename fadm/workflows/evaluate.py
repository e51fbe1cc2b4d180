"""Scoring a saved model on labelled photos."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fadm.datasets.classes import ClassMap
from fadm.datasets.loading import Data
from fadm.datasets.sources import SOURCE
from fadm.evaluation.comparison import PROBABILITY, SCORE, Comparison
from fadm.evaluation.metrics import summarise
from fadm.evaluation.provenance import library_versions
from fadm.evaluation.sources import score_rows
from fadm.evaluation.tabulation import input_columns
from fadm.support.errors import InputError
from fadm.support.parallel import Progress, Work, silent
from fadm.trained.meeting import Meeting, in_models_terms, meet
from fadm.trained.model import TrainedModel
from fadm.trained.prediction import ANOTHER_SOURCE, as_trained, is_another_source

SEEN = "the model was trained on this photo, on a copy, or on a shot of its scene"


def evaluate(
    model: TrainedModel | BaseEstimator,
    dataset: Data,
    *,
    classes: ClassMap = None,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """Score a fitted model on labelled photos. Nothing is fitted.

    Photos that it was trained on, copies of them, and photos of classes that it never learnt are
    counted, named in the result's `dataset.left_out`, and kept out of the scores.

    Parameters
    ----------
    model : TrainedModel or fitted Pipeline
        From `train`, `adapt` or `load_model`.
    dataset : Dataset, path, or list of them
        Several sources are also scored one by one, in `by_source`.
    classes : path or dict, optional
        A class map, as for `load_dataset`. It applies to the model's classes too.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called with a stage's name, the work done and the work in all.

    Returns
    -------
    Comparison
        Of one model on one fold. Its `settings` hold `n_seen`, and `unknown_classes` with their
        counts. `write_comparison` writes its report.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=4)
    >>> leaves = fadm.load_dataset("leaves")
    >>> model = fadm.train(leaves.subset([row % 4 > 0 for row in range(24)]), "texture")
    >>> scored = fadm.evaluate(model, leaves)
    >>> scored.settings["n_seen"], len(scored.predictions)
    (18, 6)
    """
    model = as_trained(model)
    dataset = in_models_terms(model, dataset, classes)
    if len(bare := dataset.names[dataset.labels == ""]):
        raise InputError(f"Every photo needs a label for that, and {bare[0]} has none.")
    own, name = list(map(str, model.classes_)), str(model.info.get("model", "model"))
    if set(own).isdisjoint(dataset.labels):
        raise InputError(
            f"The model has none of these photos' classes. It has: {', '.join(own)}. If some are "
            "the same, pass --classes with a table of from,to."
        )
    met = meet(model, dataset, Work(n_jobs, cache, progress))
    dataset, answers = met.dataset, met.answers
    unknown = ~np.isin(dataset.labels, own)
    seen, scored = met.seen & ~unknown, ~met.seen & ~unknown
    if not scored.any():
        raise InputError(
            f"The model was trained on all {seen.sum():,} of these photos of its classes, or on "
            "copies of them, so none is left to score it on."
        )
    table = _predictions(name + " (adapted)" * bool(model.adaptation), own, met)
    if not model.has_probabilities:  # They still rank the photos, for the ROC curves.
        table = table.assign(**{SCORE + label: table[PROBABILITY + label] for label in own})
        table[["confidence", *(PROBABILITY + label for label in own)]] = np.nan
    results, per_class, paired = summarise(predictions := table[scored].reset_index(drop=True))
    results.insert(1, "n_features", pd.array([None], "Int64"))
    results["n_parameters"] = pd.array([None], "Int64")
    causes = dict.fromkeys(np.flatnonzero(seen).tolist(), SEEN)
    causes |= {
        int(at): f"the model never learnt {dataset.labels[at]}" for at in unknown.nonzero()[0]
    }
    strangers = dict(sorted(Counter(dataset.labels[unknown]).items()))
    settings = {
        "data": dataset.name or None,
        "protocol": "saved model",
        "classes": dataset.class_map or None,
        "n_images": len(predictions),
        "n_groups": predictions["group"].nunique(),
        "n_seen": int(seen.sum()),
        "unknown_classes": strangers,
        "trained_on": model.info.get("settings", {}).get("data"),
        "versions": library_versions(),
    }
    notes = _notes(model, int(seen.sum()), strangers)
    notes += _among_present(predictions) * model.has_probabilities
    notes += [ANOTHER_SOURCE] * is_another_source(answers.novelty[scored], answers.rank[scored])
    empty, costs = pd.DataFrame(), ["model", "fit_seconds", "predict_ms", "features_ms"]
    timings = pd.DataFrame(columns=costs, dtype=float)
    kept = dataset.without(dict(sorted(causes.items())))
    found = Comparison(
        results, predictions, per_class, paired, timings, empty, empty, empty, kept, settings, notes
    )
    if not dataset.sources:
        return found
    return replace(found, by_source=score_rows(table, dataset.column(SOURCE), unknown))


def _predictions(name: str, classes: list[str], met: Meeting) -> pd.DataFrame:
    dataset, probabilities = met.dataset, met.answers.probabilities
    columns = {
        "model": name,
        "path": dataset.names,
        "fold": 0,
        "label": dataset.labels,
        "predicted": np.array(classes, object)[probabilities.argmax(axis=1)],
        "confidence": probabilities.max(axis=1),
        "repeat": 0,
        "group": dataset.groups,
        "leaked": met.seen,
        "copy": 0,
        **input_columns(dataset),
        **{
            PROBABILITY + label: column
            for label, column in zip(classes, probabilities.T, strict=True)
        },
    }
    return pd.DataFrame(columns)


def _among_present(predictions: pd.DataFrame) -> list[str]:
    present = sorted(set(predictions["label"]))
    absent = ~predictions["predicted"].isin(present)
    if len(present) < 2 or not absent.any():
        return []
    chosen = predictions[[PROBABILITY + label for label in present]].to_numpy().argmax(axis=1)
    accuracy = np.mean(np.array(present, object)[chosen] == predictions["label"])
    return [
        f"{absent.mean():.1%} of the answers are classes that none of these photos has. Choosing "
        f"only among those present, the model would score {accuracy:.1%}."
    ]


def _notes(model: TrainedModel, n_seen: int, strangers: dict[str, int]) -> list[str]:
    notes = []
    if n_seen:
        notes.append(
            f"Not scored: {n_seen:,} that the model was trained on, or copies or shots of those."
        )
    if model.novelty is None:
        notes.append(
            "This model did not come from `fadm train`, so its training photos cannot be "
            "recognised. Any that are among these make the scores too high."
        )
    elif not hasattr(model.novelty, "own_"):
        notes.append(
            "This model's file knows at most 2,000 of its training photos, and not their cropped, "
            "turned or relit copies. A newly trained one knows those too."
        )
    elif not n_seen:
        notes.append("The model was trained on none of these photos, and on no copy of one.")
    if strangers:
        named = ", ".join(f"{label} ({count:,})" for label, count in strangers.items())
        notes.append(f"Not scored, as the model never learnt them: {named}.")
    return notes
