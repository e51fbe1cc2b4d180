"""The page of a comparison."""

from typing import Any

import numpy as np
import pandas as pd

from fadm.catalogue.joins import NARROWING
from fadm.catalogue.named import named_model
from fadm.datasets.dataset import Dataset
from fadm.datasets.target import Task
from fadm.evaluation.comparison import Comparison
from fadm.imaging.degrade import DEGRADATIONS
from fadm.models.metrics import CLASS_SCORES
from fadm.models.parts import live_steps
from fadm.report import findings, tables
from fadm.report.model_description import class_sizes
from fadm.report.pictures import data_address, read_sample, thumbnail
from fadm.report.rendering import page_frame, render
from fadm.report.roles import best_built_on, fadm_rows, featured
from fadm.report.scales import WORDS, Scale
from fadm.report.stages import stage_images
from fadm.report.steps import phrase
from fadm.report.text import (
    leak_warning,
    number,
    points,
    private_name,
    private_text,
)
from fadm.report.trust import trust
from fadm.support.parallel import run_tasks

N_MISTAKES = 12
N_SAMPLES = 6
_MORE_SCORES = ("balanced_accuracy", "kappa", "mcc", "auc", "calibration_error")


def comparison_page(
    comparison: Comparison, figures: dict[str, dict[str, object]], n_jobs: int | None = None
) -> str:
    """One HTML file that needs no script, no other file and no network."""
    results, dataset, scale = comparison.results, comparison.dataset, Scale.of(comparison)
    models = featured(comparison, comparison.held_out)
    best = models[0]
    return render(
        "comparison.html",
        **page_frame(dataset, comparison.settings),
        warning=leak_warning(comparison.settings),
        size=tables.data_size(comparison),
        saved=comparison.study is None,
        task=comparison.target.task,
        words=WORDS[comparison.target.task],
        scale=scale,
        best=best,
        rival=next(iter(fadm_rows(comparison)), None),
        pixels=best_built_on(comparison, "dicdm"),
        score=dict(zip(results["model"], results["score"].map(scale.text), strict=True)),
        verdicts={
            "best": f"{findings.best_model(comparison)} {findings.ties(comparison)}",
            "fadm": findings.fadm_verdict(comparison),
            "baseline": findings.against_baseline(comparison),
            "sweeps": findings.sweeps(comparison),
            "ablations": list(findings.ablation_verdicts(comparison)),
            "selection": findings.chosen_features(comparison),
            "importance": findings.important_features(comparison),
            "robustness": findings.weak_points(comparison),
        },
        trust=[private_text(text).replace("`", "") for text in trust(comparison)],
        figures=figures,
        models=models,
        captions={
            "scores": tables.caption(comparison),
            "by_classifier": tables.classifier_caption(comparison),
            "baseline": tables.baseline_caption(comparison),
            "ablations": tables.ablation_caption(comparison),
            "robustness": tables.robustness_caption(comparison),
        },
        scores=tables.filled_columns(tables.score_table(comparison)),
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
        tests=_tests(comparison, best),
        classes=_classes(comparison.per_class, best),
        selectors=tables.selection_table(comparison),
        samples=_samples(dataset, n_jobs) if comparison.study else [],
        pictures=dataset.features is None,
        mistakes=_mistakes(comparison, best),
    )


def _more_scores(comparison: Comparison) -> pd.DataFrame:
    results = comparison.results
    table = pd.DataFrame({"Model": list(results["model"])})
    for name in filter(results.__contains__, _MORE_SCORES):
        scale = Scale.of(comparison, name)
        table[scale.axis] = list(map(scale.bare, results[name]))
    costs = tables.cost_table(comparison)
    costs.columns = ["Parameters", "Training (s per fold)", "Time (ms per image)"]
    return tables.filled_columns(pd.concat([table, costs], axis=1))


def _meanings(comparison: Comparison) -> list[tuple[str, str]]:
    """What the name of each of our feature stages and classifiers stands for."""
    rows = comparison.rows.values()
    stages = {}
    for row in filter(lambda row: row.recipe, rows):
        stages[row.stage.partition(":")[0].partition("/")[0]] = named_model(row.recipe).summary
        for part in row.catalogue_name.split("+"):  # A join is explained by its families' names.
            if part not in NARROWING:
                stages.setdefault(part, named_model(part).summary)
    swapped = {row.classifier: live_steps(row.model)[-1][1] for row in rows if row.classifier}
    return [*stages.items(), *((f"/{name}", phrase(step)) for name, step in swapped.items())]


def _unknown_classes(comparison: Comparison) -> list[tuple[str, str]]:
    """What a saved model called the photos of each class that it never learnt."""
    return [
        (label, class_sizes(answers))
        for label, answers in comparison.settings.get("unknown_called", {}).items()
    ]


def _tests(comparison: Comparison, best: str) -> pd.DataFrame:
    """The pairs that hold the best model. A baseline's tests have a table of their own."""
    paired = comparison.paired
    own = paired[(paired["model"] == best) | (paired["other"] == best)]
    if comparison.baseline or own.empty:
        return pd.DataFrame()
    named = own.assign(model=own["model"] + " minus " + own["other"])
    return tables.difference_table(named, Scale.of(comparison)).rename(columns={"Model": "Pair"})


def _classes(per_class: pd.DataFrame, model: str) -> list[list[str]]:
    return [
        [
            str(row["label"]),
            f"{row['n_tested']:,}",
            *(points(row[name]) for name in CLASS_SCORES),
            number(row["auc"], ".3f"),
        ]
        for row in per_class[per_class["model"] == model].to_dict("records")
    ]


def _samples(dataset: Dataset, n_jobs: int | None) -> list[tuple[str, dict[str, str]]]:
    """The stages of the first image of some labels, from the first label to the last."""
    if dataset.features is not None:
        return []
    target, labels = dataset.target, dataset.labels
    order = labels.astype(float) if target.is_numeric else target.codes(labels)
    firsts = np.unique(order, return_index=True)[1]
    shown = firsts[np.unique(np.linspace(0, len(firsts) - 1, N_SAMPLES).round().astype(int))]
    pictures = run_tasks(_stage_pictures, [(path,) for path in dataset.paths[shown]], n_jobs)
    titles = [f"{value:.4g}" for value in order[shown]] if target.is_numeric else labels[shown]
    return [(title, stages) for title, stages in zip(titles, pictures, strict=True) if stages]


def _stage_pictures(path: str) -> dict[str, str]:
    if (image := read_sample(path)) is None:
        return {}
    return {name: data_address(stage) for name, stage in stage_images(image).items()}


def _mistakes(comparison: Comparison, model: str) -> list[dict[str, Any]]:
    """The farthest, then the surest, wrong answers: one a group, as copies would fill the page."""
    dataset, found = comparison.dataset, comparison.held_out[model]
    answers, table = found.answers, comparison.predictions.iloc[found.rows]
    is_ordered = comparison.target.task != Task.CLASSES
    errors = abs(answers.predicted - answers.truth) if is_ordered else ~answers.correct
    wrong = table.assign(error=errors, confidence=table.get("confidence", np.nan))[errors > 0]
    wrong = wrong.sort_values(["error", "confidence"], ascending=False, kind="stable")
    paths = dict(zip(dataset.names, dataset.paths, strict=True))
    shown = Scale.of(comparison, "mae").bare if comparison.target.is_numeric else str
    return [
        row
        | {
            "path": private_name(row["path"]),
            "label": shown(row["label"]),
            "predicted": shown(row["predicted"]),
            "confidence": None if pd.isna(row["confidence"]) else row["confidence"],
            "picture": thumbnail(paths[row["path"]]) if dataset.features is None else "",
        }
        for row in wrong.drop_duplicates("group").head(N_MISTAKES).to_dict("records")
    ]
