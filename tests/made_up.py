"""Predictions and comparisons with chosen accuracies, for testing what reads them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from fadm import Dataset
from fadm.catalogue.named import is_named
from fadm.datasets.target import Target
from fadm.evaluation.audit import Audit
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.predictions import PROBABILITY
from fadm.evaluation.rows import Row
from fadm.evaluation.sources import score_by_source
from fadm.evaluation.study import Study
from fadm.evaluation.summary import summarise
from fadm.evaluation.tabulation import row_columns
from fadm.imaging.degrade import DEGRADATIONS
from fadm.models.scorers import as_scorer


def summarised(predictions, *options):
    """As a study of classes, by accuracy."""
    return summarise(predictions, Target(), as_scorer(None), *options)


def made_up_predictions(skills, classes="abc", n=120, folds=4, repeats=1, seed=0, group_size=2):
    """Each model's scores are noise, plus its skill for the true class."""
    rng = np.random.default_rng(seed)
    classes = np.array(list(classes), dtype=object)
    groups = np.arange(n) // group_size
    truth = groups % len(classes)
    tables = []
    for repeat in range(repeats):
        fold = rng.permutation(groups.max() + 1)[groups] % folds
        for model, skill in skills.items():
            noise = rng.normal(size=(n, len(classes))).round(1)
            scores = np.exp(noise + skill * np.eye(len(classes))[truth])
            scores /= scores.sum(1, keepdims=True)
            columns = {
                "model": model,
                "path": [f"{classes[label]}/{row}.png" for row, label in enumerate(truth)],
                "fold": fold,
                "label": classes[truth],
                "predicted": classes[scores.argmax(1)],
                "confidence": scores.max(1),
                "repeat": repeat,
                "group": groups.astype(str),
                "leaked": False,
                "copy": 0,
            }
            columns |= {PROBABILITY + name: scores[:, i] for i, name in enumerate(classes)}
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def made_up_comparison(skills, image=None, protocol="grouped", curves=False, rows=None, **options):
    """Of copies of one image file, or else of a feature table."""
    predictions = made_up_predictions(skills, **options).assign(leaked=protocol != "grouped")
    baseline = next(iter(skills)) if rows else None
    results, per_class, paired = summarise(
        predictions, Target(), as_scorer(None), baseline, ["border"]
    )
    results.insert(1, "n_features", 65536)
    results["n_parameters"] = 57_677_840
    built, rows = rows, predictions.drop_duplicates("path")
    names, labels, groups = (rows[name].to_numpy(object) for name in ("path", "label", "group"))
    features = None if image else pd.DataFrame({"x": np.zeros(len(rows))})
    paths = np.full(len(rows), str(image), object)
    dataset = Dataset(paths, labels, groups, names, pd.DataFrame(index=range(len(rows))), features)
    timings = results[["model"]].assign(fit_seconds=1234.5, predict_ms=0.01, features_ms=117.0)
    steps = results[["model"]].merge(pd.DataFrame({"step": [1, 2, 3] if curves else []}), "cross")
    model, step = steps[["model"]], steps["step"]
    extras = (
        model.assign(
            feature=[labels[0] + str(n) for n in step], share=1 / step, rank=step, stability=0.5
        ),
        model.assign(share=step / 3, n_train=30 * step, score=step / 4).assign(
            score_low=step / 5, score_high=step / 3, train_score=1.0
        ),
        model.assign(repeat=0, fold=0, epoch=step, loss=1 / step, accuracy=step / 4).assign(
            val_loss=np.nan, val_accuracy=step / 5
        ),
    )
    settings = {"protocol": protocol, "n_groups": len(set(groups)), "versions": {"fadm": "0"}}
    named = {name: Row(name, SVC(), name, recipe=name if is_named(name) else "") for name in skills}
    found = Comparison(
        *(results, predictions, per_class, paired, dataset, settings, timings, *extras),
        rows=named,
        study=Study(protocol=protocol, baseline=baseline),
        target=dataset.target,
    )
    if built:
        found = replace(
            found,
            results=results.assign(**row_columns(list(built.values()))),
            rows=built,
            tuned=model.assign(repeat=0, fold=0, parameter="C", value="1"),
        )
    if not curves:
        return found
    sources = np.where(predictions["fold"] % 2, "north", "south")
    return replace(
        found,
        by_source=score_by_source(
            predictions, sources, predictions["copy"] > 0, Target(), found.scorer
        ),
    )


def made_up_study(skills, parameters=("C",), **options):
    """With a baseline, and a sweep of each of these parameters for a classifier besides."""
    rows = {name: Row(name, SVC(), name, recipe=name if is_named(name) else "") for name in skills}
    for key in parameters:
        for value in (1, 10, "tuned"):
            name, sweep = (f"{key}/svm:{key}={v}" for v in (value, "tuned"))
            rows[name] = Row(name, SVC(), key, "svm", {key: value}, sweep)
    return made_up_comparison(dict.fromkeys(rows, 0.8) | skills, rows=rows, **options)


def with_further_results(comparison):
    """With ablations, importance and robustness."""
    models, dataset = comparison.results[["model"]], comparison.dataset
    names = [f"{family}_{dataset.labels[0]}" for family in "ab"]
    drops = pd.DataFrame({"level": ["family"] * 2 + ["feature"] * 2, "name": [*"ab", *names]})
    falls = {"drop": 0.2, "drop_low": 0.1, "drop_high": 0.3}
    changes = [("none", 0), *((change, n) for change in DEGRADATIONS for n in (1, 2, 3))]
    changes = pd.DataFrame(changes, columns=["change", "strength"])
    values = np.random.default_rng(0).random((len(dataset), 4))
    view = pd.DataFrame(values, columns=["map_x", "map_y", *names])
    view.insert(0, "label", dataset.labels)
    view.insert(0, "model", comparison.ranking()[0])
    return replace(
        comparison,
        ablations=comparison.paired.head(2).assign(step="segmentation"),
        importance=models.merge(drops, "cross").assign(**falls),
        feature_clusters=models.merge(pd.DataFrame({"name": names, "feature": names}), "cross"),
        feature_map=view,
        robustness=models.merge(changes, "cross").assign(
            score=0.5, score_low=0.4, score_high=0.6, **falls
        ),
    )


def made_up_audit(image, classes="abc"):
    """Twelve copies of one image file in six groups, with every kind of fault."""
    dataset = made_up_comparison({"m": 1}, image, classes=classes, n=12).dataset
    split = pd.DataFrame({"split": ["train", "test"] * 2 + ["train"] * 4 + ["test"] * 4})
    dataset = replace(dataset, columns=split, left_out={"<i>.jpg": "the file is empty"})
    rows = dataset.table()
    balance = rows.groupby("label", as_index=False).agg(images=("path", "size"))
    balance = balance.assign(share=balance["images"] / 12, groups=2, largest_group=2)
    mixed = rows.iloc[1:3].assign(scene="s")
    leaks = rows.iloc[[1, 3]].assign(seen_as=dataset.names[[0, 2]], seen_in="train")
    scores = pd.DataFrame(
        [("colour", "grouped", 0.7), ("border", "grouped", 0.6), ("colour", "random", 0.9)],
        columns=["model", "protocol", "score"],
    ).eval("score_low = score - 0.1 \n score_high = score + 0.1")
    scores = scores.assign(gain=0.2, gain_low=0.1, gain_high=0.3, p_value=0.01)
    suspects = mixed.assign(rank=[1, 2], suggested=classes[0], suspicion=1.0)
    settings = {"model": "colour", "n_groups": 6}
    return Audit(
        dataset,
        balance,
        mixed,
        leaks,
        mixed,
        scores,
        settings,
        shared_scenes=mixed,
        suspects=suspects,
    )
