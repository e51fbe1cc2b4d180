"""From the results of the folds to the tables of a `Comparison`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fadm.catalogue.names import value_text
from fadm.datasets.dataset import Dataset
from fadm.evaluation import selection
from fadm.evaluation.comparison import SETTING, Comparison
from fadm.evaluation.fold_results import RowResult
from fadm.evaluation.predictions import PROBABILITY, SCORE
from fadm.evaluation.provenance import fingerprint, library_versions
from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.study import Study
from fadm.evaluation.summary import summarise
from fadm.features.pixels import ProjectedPixels
from fadm.models.scorers import Answers

_HISTORY = ["model", "repeat", "fold", "epoch", "loss", "accuracy", "val_loss", "val_accuracy"]
_TUNED = ["model", "repeat", "fold", "parameter", "value"]
_OUR_COLUMNS = {"model", "fold", "predicted", "confidence", "repeat", "leaked", "copy", "protocol"}


def tabulate(
    results: list[RowResult], samples: Samples, splits: list[Split], study: Study
) -> Comparison:
    rows = [each.row for each in results]
    predictions = tabulate_predictions(results, samples, splits)
    never_best = [row.name for row in rows if not row.can_be_best]
    scores, per_class, paired = summarise(
        predictions, samples.target, study.scorer, study.baseline, never_best
    )
    scores.insert(1, "n_features", pd.array(list(map(_n_features, results)), "Int64"))
    scores["n_parameters"] = pd.array(list(map(_n_parameters, results)), "Int64")
    scores = scores.join(
        pd.DataFrame(r.folds[0].other_scores for r in results).filter(like="valid")
    )
    return Comparison(
        results=scores.assign(**row_columns(rows)),
        predictions=predictions,
        per_class=per_class,
        paired=paired,
        timings=pd.DataFrame(list(map(_timing, results))),
        selected=selection.tabulate(results),
        history=pd.DataFrame(_history(results, splits), columns=_HISTORY),
        dataset=samples.dataset,
        settings=study.as_json() | _facts(results, samples, splits),
        tuned=pd.DataFrame(_tuned(results, splits), columns=_TUNED),
        rows={row.name: row for row in rows},
        study=study,
        target=samples.target,
        scorer=study.scorer,
    )


def _facts(results: list[RowResult], samples: Samples, splits: list[Split]) -> dict[str, object]:
    """What the run found, to record beside what it was asked."""
    dataset = samples.dataset
    return {
        "data": dataset.name or None,
        "classes": dataset.class_map or None,
        "n_images": len(dataset),
        "n_groups": len(set(samples.groups)),
        "n_folds": max(split.fold for split in splits) + 1,
        "groups_given": samples.given_groups is not None,
        "images_a_class": sorted(set(samples.images_a_class.values())),
        "photos_matched": samples.signatures is not None,
        "rows": {each.row.name: each.row.description() for each in results},
        "fingerprints": {each.name: fingerprint(each.row.model) for each in results},
        "versions": library_versions(),
    }


def row_columns(rows: list[Row]) -> dict[str, list[str]]:
    """Where there are classifiers or sweeps, the columns that say which row is which."""
    columns = {"classifier": [row.classifier for row in rows]}
    for name in dict.fromkeys(name for row in rows for name in row.settings):
        columns[SETTING + name] = [value_text(row.settings.get(name, "")) for row in rows]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    return {"stage": [row.stage for row in rows], **columns} if columns else {}


def tabulate_predictions(
    results: list[RowResult], samples: Samples, splits: list[Split]
) -> pd.DataFrame:
    """A row for each model, repeat and test sample, with the samples in the dataset's order."""
    tested = _tested_samples(samples, splits)
    order = np.lexsort([tested.index, tested["repeat"]])
    table = pd.concat([tested.iloc[order]] * len(results), ignore_index=True)
    folds = [fold for result in results for fold in result.folds]
    rows = np.concatenate([order + at * len(order) for at in range(len(results))])
    names = np.array([result.name for result in results], object)
    table.insert(0, "model", np.repeat(names, len(tested)))
    table.insert(4, "predicted", np.concatenate([fold.predicted for fold in folds])[rows])
    return with_class_columns(table, Answers.joined([fold.answers for fold in folds]).take(rows))


def with_class_columns(table: pd.DataFrame, answers: Answers) -> pd.DataFrame:
    """With the `confidence` after `predicted`, and each class's probability and decision last."""
    if answers.target.is_numeric:
        return table
    names = answers.target.names
    parts = [table, pd.DataFrame(answers.probabilities, columns=[PROBABILITY + n for n in names])]
    if not np.isnan(answers.decisions).all():
        parts.append(pd.DataFrame(answers.decisions, columns=[SCORE + n for n in names]))
    table = pd.concat(parts, axis=1)
    table.insert(table.columns.get_loc("predicted") + 1, "confidence", answers.confidence)
    return table


def _tested_samples(samples: Samples, splits: list[Split]) -> pd.DataFrame:
    """What is known of each test sample, split after split, indexed by sample."""
    tested = np.concatenate([split.test for split in splits])
    photos, sizes = samples.photos[tested], [len(split.test) for split in splits]
    leaked = np.zeros(len(tested), bool)
    for groups in samples.groups, samples.related[samples.photos]:
        codes = pd.factorize(groups)[0]
        leaked |= np.concatenate([np.isin(codes[each.test], codes[each.train]) for each in splits])
    copy_numbers = pd.Series(samples.photos).groupby(samples.photos).cumcount().to_numpy()
    columns = {
        "path": samples.dataset.names[photos],
        "fold": np.repeat([split.fold for split in splits], sizes),
        "label": samples.target.decode(samples.y[tested]),
        "repeat": np.repeat([split.repeat for split in splits], sizes),
        "group": samples.groups[tested],
        "leaked": leaked,
        "copy": copy_numbers[tested],
        **{name: cells[photos] for name, cells in input_columns(samples.dataset).items()},
    }
    return pd.DataFrame(columns, index=tested)


def input_columns(dataset: Dataset) -> dict[str, np.ndarray]:
    """The input's other columns, under names that do not clash with those of the predictions."""
    columns = {}
    for name, cells in dataset.columns.items():
        clashes = name in _OUR_COLUMNS or name.startswith((PROBABILITY, SCORE))
        columns[f"input_{name}" if clashes else name] = cells.to_numpy()
    return columns


def _n_features(result: RowResult) -> int | None:
    extractor, counts = result.row.extractor, {fold.n_features for fold in result.folds}
    if extractor and isinstance(last := extractor.chains()[0][-1], ProjectedPixels):
        return last.size**2  # The projection is the ELM's own hidden layer.
    if result.row.is_tuned and len(counts) > 1:
        return None
    return min(filter(None, counts), default=None)


def _n_parameters(result: RowResult) -> int | None:
    chains = result.row.extractor.chains() if result.row.extractor else []
    pretrained = sum(chain[-1].count_parameters() for chain in chains)
    return pretrained + (result.folds[0].n_parameters or 0) or None


def _timing(result: RowResult) -> dict[str, object]:
    n_tested = sum(len(fold.predicted) for fold in result.folds)
    return {
        "model": result.row.name,
        "fit_seconds": np.mean([fold.fit_seconds for fold in result.folds]),
        "predict_ms": 1e3 * sum(fold.predict_seconds for fold in result.folds) / n_tested,
        "features_ms": result.milliseconds,
    }


def _tuned(results: list[RowResult], splits: list[Split]) -> Iterator[tuple[object, ...]]:
    for result in results:
        for split, fold in zip(splits, result.folds, strict=True):
            for name, value in fold.tuned.items():
                text = f"{value:g}" if isinstance(value, float) else value_text(value)
                yield result.row.name, split.repeat, split.fold, name, text


def _history(results: list[RowResult], splits: list[Split]) -> list[dict[str, object]]:
    return [
        {"model": result.row.name, "repeat": split.repeat, "fold": split.fold, **epoch}
        for result in results
        for split, fold in zip(splits, result.folds, strict=True)
        for epoch in fold.history
    ]
