"""From the outcomes of the folds to the tables of a `Comparison`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.evaluation.comparison import PROBABILITY, Comparison
from fadm.evaluation.contestants import Contestant
from fadm.evaluation.design import Split
from fadm.evaluation.folds import Outcome
from fadm.evaluation.metrics import summarise
from fadm.features.pixels import ProjectedPixels

_HISTORY = ["model", "repeat", "fold", "epoch", "loss", "accuracy", "val_loss", "val_accuracy"]
_OUR_COLUMNS = {"model", "fold", "predicted", "confidence", "repeat", "leaked", "copy", "protocol"}


@dataclass(frozen=True)
class Run:
    """The rows that models see, as positions of photos in the dataset, and their splits."""

    dataset: Dataset
    photos: np.ndarray
    splits: list[Split]

    @property
    def labels(self) -> np.ndarray:
        return self.dataset.labels[self.photos]

    @property
    def groups(self) -> np.ndarray:
        assert self.dataset.groups is not None
        return self.dataset.groups[self.photos]


def tabulate(
    contestants: list[Contestant],
    run: Run,
    outcomes: list[list[Outcome]],
    curve: dict[float, tuple[Run, list[list[Outcome]]]],
    costs: dict[str, float],
    settings: dict[str, Any],
    notes: list[str],
) -> Comparison:
    """`outcomes` has a list for each contestant, with an entry for each split."""
    names = [model.name for model in contestants]
    predictions = _predictions(names, run, outcomes)
    results, per_class, paired = summarise(predictions)
    pairs = list(zip(contestants, outcomes, strict=True))
    results.insert(1, "n_features", pd.array([_n_features(*pair) for pair in pairs], "Int64"))
    results["n_parameters"] = pd.array([_n_parameters(*pair) for pair in pairs], "Int64")
    history = [
        {"model": name, "repeat": split.repeat, "fold": split.fold, **epoch}
        for name, done in zip(names, outcomes, strict=True)
        for split, outcome in zip(run.splits, done, strict=True)
        for epoch in outcome.history
    ]
    return Comparison(
        results=results,
        predictions=predictions,
        per_class=per_class,
        paired=paired,
        timings=pd.DataFrame([_timing(model.name, done, costs) for model, done in pairs]),
        selected=pd.DataFrame(
            [row for pair in pairs for row in _selected(*pair)],
            columns=["model", "feature", "share"],
        ),
        learning_curve=_curve(names, curve | {1.0: (run, outcomes)} if curve else {}),
        history=pd.DataFrame(history, columns=_HISTORY),
        dataset=run.dataset,
        settings=settings,
        notes=notes,
    )


def _predictions(names: list[str], run: Run, outcomes: list[list[Outcome]]) -> pd.DataFrame:
    tested = _tested_rows(run)
    order = np.lexsort([tested.index, tested["repeat"]])
    table = pd.concat([tested.iloc[order]] * len(names), ignore_index=True)

    def gathered(field: str) -> np.ndarray:
        by_model = ([getattr(outcome, field) for outcome in done] for done in outcomes)
        return np.concatenate([np.concatenate(by_split)[order] for by_split in by_model])

    classes = np.array(sorted(set(run.labels)), object)
    predicted = classes.astype(str).searchsorted(gathered("predicted").astype(str))
    probabilities = gathered("probabilities")
    table.insert(0, "model", np.repeat(np.array(names, object), len(tested)))
    table.insert(4, "predicted", classes[predicted])
    table.insert(5, "confidence", probabilities[np.arange(len(table)), predicted])
    by_class = pd.DataFrame(probabilities, columns=[PROBABILITY + name for name in classes])
    return pd.concat([table, by_class], axis=1)


def _tested_rows(run: Run) -> pd.DataFrame:
    """What is known of each test row, split after split, indexed by row."""
    rows = np.concatenate([split.test for split in run.splits])
    sizes = [len(split.test) for split in run.splits]
    groups = pd.factorize(run.groups)[0]
    known = {
        "path": run.dataset.names[run.photos[rows]],
        "fold": np.repeat([split.fold for split in run.splits], sizes),
        "label": run.labels[rows],
        "repeat": np.repeat([split.repeat for split in run.splits], sizes),
        "group": run.groups[rows],
        "leaked": np.concatenate([np.isin(groups[s.test], groups[s.train]) for s in run.splits]),
        "copy": pd.Series(run.photos).groupby(run.photos).cumcount().to_numpy()[rows],
    }
    for name, values in run.dataset.columns.items():
        clashes = name in _OUR_COLUMNS or name.startswith(PROBABILITY)
        known[f"input_{name}" if clashes else name] = values.to_numpy()[run.photos[rows]]
    return pd.DataFrame(known, index=rows)


def _n_features(model: Contestant, outcomes: list[Outcome]) -> int | None:
    last = model.extractor.routes()[0][-1] if model.extractor else None
    if isinstance(last, ProjectedPixels):
        return last.size**2
    return min((outcome.n_features for outcome in outcomes if outcome.n_features), default=None)


def _n_parameters(model: Contestant, outcomes: list[Outcome]) -> int | None:
    lasts = [route[-1] for route in model.extractor.routes()] if model.extractor else []
    frozen = sum(last.count_parameters() for last in lasts if hasattr(last, "count_parameters"))
    return frozen + (outcomes[0].n_parameters or 0) or None


def _timing(name: str, outcomes: list[Outcome], costs: dict[str, float]) -> dict[str, Any]:
    n_tested = sum(len(outcome.predicted) for outcome in outcomes)
    return {
        "model": name,
        "fit_seconds": np.mean([outcome.fit_seconds for outcome in outcomes]),
        "predict_ms": 1e3 * sum(outcome.predict_seconds for outcome in outcomes) / n_tested,
        "features_ms": costs.get(name, 0.0),
    }


def _selected(model: Contestant, outcomes: list[Outcome]) -> list[tuple[str, str, float]]:
    chosen = [outcome.selected for outcome in outcomes if outcome.selected is not None]
    if not chosen or not (names := model.feature_names()):
        return []
    shares = np.mean(chosen, axis=0)
    ranked = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    return [(model.name, names[column], shares[column]) for column in ranked]


def _curve(names: list[str], curve: dict[float, tuple[Run, list[list[Outcome]]]]) -> pd.DataFrame:
    rows = []
    for position, name in enumerate(names):
        for share, (run, outcomes) in curve.items():
            labels = run.labels
            scores = [
                np.mean(outcome.predicted == labels[split.test])
                for split, outcome in zip(run.splits, outcomes[position], strict=True)
            ]
            n_train = round(np.mean([len(split.train) for split in run.splits]))
            rows.append((name, share, n_train, np.mean(scores), np.std(scores)))
    return pd.DataFrame(rows, columns=["model", "share", "n_train", "accuracy", "accuracy_std"])
