"""The page of a comparison."""

from typing import Any

import numpy as np
import pandas as pd

from fadm.catalogue.named import named_model
from fadm.datasets.dataset import Dataset
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.predictions import Predictions
from fadm.imaging.degrade import DEGRADATIONS
from fadm.models.metrics import CLASS_SCORES
from fadm.models.parts import live_steps
from fadm.report import findings, tables
from fadm.report.model_description import class_sizes
from fadm.report.pictures import data_address, read_sample, thumbnail
from fadm.report.rendering import page_frame, render
from fadm.report.roles import best_built_on, fadm_rows, featured
from fadm.report.stages import stage_images
from fadm.report.steps import phrase
from fadm.report.text import (
    MISSING,
    leak_warning,
    number,
    p_value,
    points,
    private_name,
    private_text,
)
from fadm.report.trust import trust
from fadm.support.parallel import run_tasks

N_MISTAKES = 12
N_SAMPLES = 6


def comparison_page(
    comparison: Comparison,
    answers: dict[str, Predictions],
    figures: dict[str, dict[str, object]],
    n_jobs: int | None = None,
) -> str:
    """One HTML file that needs no script, no other file and no network."""
    results, dataset = comparison.results, comparison.dataset
    models = featured(comparison, answers)
    best = models[0]
    return render(
        "comparison.html",
        **page_frame(dataset, comparison.settings),
        warning=leak_warning(comparison.settings),
        size=tables.data_size(comparison),
        saved=comparison.study is None,
        best=best,
        rival=next(iter(fadm_rows(comparison)), None),
        pixels=best_built_on(comparison, "dicdm"),
        accuracy=dict(zip(results["model"], results["accuracy"], strict=True)),
        verdicts={
            "best": f"{findings.best_model(comparison)} {findings.ties(comparison)}",
            "fadm": findings.fadm_verdict(comparison),
            "baseline": findings.against_baseline(comparison),
            "sweeps": findings.sweeps(comparison),
            "ablations": list(findings.ablation_verdicts(comparison)),
            "importance": findings.important_features(comparison),
            "robustness": findings.weak_points(comparison),
        },
        trust=[private_text(text).replace("`", "") for text in trust(comparison)],
        figures=figures,
        models=models,
        caption=tables.caption(comparison),
        scores=_filled_columns(tables.score_table(comparison)),
        sources=tables.source_table(comparison),
        by_classifier=tables.classifier_table(comparison),
        baseline=comparison.baseline,
        differences=tables.baseline_table(comparison),
        ablations=tables.ablation_table(comparison),
        robustness=tables.robustness_table(comparison),
        changes=[
            [change, each.unit, " / ".join(f"{amount:g}" for amount in each.amounts)]
            for change, each in DEGRADATIONS.items()
        ],
        names=_meanings(comparison),
        unknown=_unknown_classes(comparison),
        costs=_more_scores(comparison),
        tests=[] if comparison.baseline else _tests(comparison.paired, best),
        classes=_classes(comparison.per_class, best),
        stability=_stability(comparison.selected),
        samples=_samples(dataset, n_jobs) if comparison.study else [],
        pictures=dataset.features is None,
        mistakes=_mistakes(comparison, answers[best]),
    )


def _more_scores(comparison: Comparison) -> pd.DataFrame:
    results = comparison.results
    scores = {
        "Model": list(results["model"]),
        "Balanced accuracy": [points(value) for value in results["balanced_accuracy"]],
        "AUC": [number(value, ".3f") for value in results["auc"]],
        "Calibration error": [number(value, ".3f") for value in results["calibration_error"]],
    }
    costs = tables.cost_table(comparison)
    costs.columns = ["Parameters", "Training (s per fold)", "Time (ms per image)"]
    return _filled_columns(pd.concat([pd.DataFrame(scores), costs], axis=1))


def _filled_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table != MISSING).any()]


def _meanings(comparison: Comparison) -> list[tuple[str, str]]:
    """What the name of each of our feature stages and classifiers stands for."""
    rows = comparison.rows.values()
    stages = {}
    for row in filter(lambda row: row.recipe, rows):
        stages[row.stage.partition(":")[0].partition("/")[0]] = named_model(row.recipe).summary
        for part in row.catalogue_name.split("+"):  # A join is explained by its families' names.
            stages.setdefault(part, named_model(part).summary)
    swapped = {row.classifier: live_steps(row.model)[-1][1] for row in rows if row.classifier}
    return [*stages.items(), *((f"/{name}", phrase(step)) for name, step in swapped.items())]


def _unknown_classes(comparison: Comparison) -> list[tuple[str, str]]:
    """What a saved model called the photos of each class that it never learnt."""
    return [
        (label, class_sizes(answers))
        for label, answers in comparison.settings.get("unknown_called", {}).items()
    ]


def _tests(paired: pd.DataFrame, best: str) -> list[list[str]]:
    return [
        [
            f"{row.model} over {row.other}",
            points(row.difference),
            f"{points(row.difference_low)} to {points(row.difference_high)}",
            p_value(row.p_holm).removeprefix("= "),
            "yes" if row.distinct else "no",
        ]
        for row in paired[(paired["model"] == best) | (paired["other"] == best)].itertuples()
    ]


def _classes(per_class: pd.DataFrame, model: str) -> list[list[str]]:
    return [
        [
            row["label"],
            f"{row['n_tested']:,}",
            *(points(row[name]) for name in CLASS_SCORES),
            number(row["auc"], ".3f"),
        ]
        for row in per_class[per_class["model"] == model].to_dict("records")
    ]


def _stability(selected: pd.DataFrame) -> list[list[str]]:
    """For each selector: features a fold, in every fold, and in any."""
    if selected.empty:
        return []
    return [
        [model, f"{shares.sum():.0f}", str(np.isclose(shares, 1).sum()), str((shares > 0).sum())]
        for model, shares in selected.groupby("model", sort=False, observed=True)["share"]
    ]


def _samples(dataset: Dataset, n_jobs: int | None) -> list[tuple[str, dict[str, str]]]:
    """The stages of the first image of some classes."""
    if dataset.features is not None:
        return []
    labels, firsts = np.unique(dataset.labels, return_index=True)
    tasks = [(path,) for path in dataset.paths[firsts[:N_SAMPLES]]]
    pictures = run_tasks(_stage_pictures, tasks, n_jobs)
    return [(label, stages) for label, stages in zip(labels, pictures, strict=False) if stages]


def _stage_pictures(path: str) -> dict[str, str]:
    if (image := read_sample(path)) is None:
        return {}
    return {name: data_address(stage) for name, stage in stage_images(image).items()}


def _mistakes(comparison: Comparison, answers: Predictions) -> list[dict[str, Any]]:
    """The surest wrong answers, one a group, so that copies of a photo do not fill the page."""
    dataset = comparison.dataset
    wrong = comparison.predictions.iloc[np.asarray(answers.rows)[~answers.answers.correct]]
    wrong = wrong.sort_values("confidence", ascending=False, kind="stable").drop_duplicates("group")
    paths = dict(zip(dataset.names, dataset.paths, strict=True))
    return [
        row
        | {
            "path": private_name(row["path"]),
            "confidence": None if pd.isna(row["confidence"]) else row["confidence"],
            "picture": thumbnail(paths[row["path"]]) if dataset.features is None else "",
        }
        for row in wrong.head(N_MISTAKES).to_dict("records")
    ]
