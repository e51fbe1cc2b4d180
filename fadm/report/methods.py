"""What a comparison did, as a paper's methods section."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fadm.catalogue.names import TUNED
from fadm.datasets.labels import spelling_key
from fadm.datasets.target import Task
from fadm.engine.stage import result_settings
from fadm.evaluation.column_sets import CORRELATED, DUPLICATE
from fadm.evaluation.comparison import SETTING, Comparison
from fadm.evaluation.importance import SHUFFLES
from fadm.evaluation.learning_curve import SHARES
from fadm.evaluation.study import Study
from fadm.imaging.degrade import DEGRADATIONS
from fadm.models.forest import ForestClassifier
from fadm.models.parts import is_estimator, settings_of
from fadm.models.scorers import as_scorer
from fadm.models.tuned import INNER_FOLDS, TunedClassifier
from fadm.report.references import REFERENCES
from fadm.report.scales import WORDS, Scale
from fadm.report.steps import KINDS, kind_of, phrase, steps_of
from fadm.report.tables import markdown_text
from fadm.report.text import MOST_LISTED, count, leak_warning, listed, private_text

_DEFINITIONS = {
    Task.CLASSES: "Sensitivity, specificity, precision and F1 are means over the classes.",
    Task.GRADES: "Kappa was weighted quadratically (Cohen 1968). It and the mean absolute error "
    "count each grade as one step.",
    Task.NUMBERS: "We give R² as one minus the mean squared error over the variance, the bias as "
    "the mean of predicted minus observed, and concordance as Lin's coefficient (Lin 1989).",
}
_RIDGE_LOSSES = {
    Task.CLASSES: "log loss",
    Task.GRADES: "the ranked probability score",
    Task.NUMBERS: "squared error",
}
_SOFTWARE = {"python": "Python", "opencv": "OpenCV", "numpy": "NumPy", "scipy": "SciPy"}


def methods(comparison: Comparison) -> str:
    """Markdown: a few paragraphs, every row's settings, and the references that they cite."""
    if study := comparison.study:
        design = [_splits(comparison, study), _models(comparison, study), _further(comparison)]
    else:
        design = [_saved_model(comparison)]
    topics = [_data(comparison), *design, _scores(comparison), _statistics(comparison)]
    paragraphs = [text for topic in topics if (text := " ".join(filter(None, topic)))]
    cited = [source for key, source in REFERENCES.items() if key in " ".join(paragraphs)]
    parts = ["# Methods", *paragraphs, *_settings(comparison), "## References", *cited]
    return "\n\n".join(parts) + "\n"


def _data(comparison: Comparison) -> Iterator[str]:
    dataset, settings = comparison.dataset, comparison.settings
    noun = "image" if dataset.features is None else "row"
    origin = f" from {markdown_text(dataset.name)}" if dataset.name else ""
    yield f"The data were {count(len(dataset), noun)}{origin}{_target(comparison)}."
    if covariates := settings.get("covariates"):
        yield f"Every model was also given {markdown_text(listed(covariates, MOST_LISTED))}."
    if dataset.features is not None:
        yield f"Each row had {count(dataset.features.shape[1], 'feature')}."
    class_map = settings.get("classes") or {}
    if renamed := {old: new for old, new in class_map.items() if old != spelling_key(new or "")}:
        changes = [
            f"{old} {f'became {new}' if new else 'was dropped'}" for old, new in renamed.items()
        ]
        yield f"By a class map, {markdown_text(listed(changes, MOST_LISTED))}."
    if causes := Counter(map(private_text, dataset.left_out.values())).most_common():
        named = listed([f"{markdown_text(why)} ({n:,})" for why, n in causes], 4)
        yield f"We excluded {count(len(dataset.left_out), 'file')}, for these causes: {named}."
    else:
        yield "No file was excluded."
    if settings.get("photos_matched", True):
        yield "Near-duplicate images, found by matching keypoints and thumbnails, formed a group."
    else:
        yield "Rows with identical features formed a group."
    if settings.get("group_by") or settings.get("groups_given"):
        column = markdown_text(settings.get("group_by") or "group")
        yield f"So did {noun}s with the same value in the column “{column}”."
    yield f"That gave {count(settings['n_groups'], 'group')}."


def _target(comparison: Comparison) -> str:
    """The end of a sentence about the data."""
    target, labels = comparison.target, comparison.dataset.labels
    name = "" if target.name == "label" else f" of {markdown_text(target.name)}"
    if target.is_numeric:
        values = labels.astype(float)
        return (
            f", each with a value{name} from {values.min():.4g} to {values.max():.4g} (mean "
            f"{values.mean():.4g}, standard deviation {values.std(ddof=1):.4g})"
        )
    target = target.on(labels)
    counts = Counter(target.codes(labels))
    sizes = [f"{markdown_text(label)} ({counts[at]:,})" for at, label in enumerate(target.names)]
    kind = "ordered grades" if target.task == Task.GRADES else "classes"
    return f", in {len(sizes)} {kind}{name}: {listed(sizes, MOST_LISTED)}"


def _saved_model(comparison: Comparison) -> Iterator[str]:
    name, origin = comparison.results["model"].iloc[0], comparison.settings.get("trained_on")
    trained = f", trained on {markdown_text(origin)}," if origin else ""
    yield f"A saved model ({markdown_text(name)}){trained} was scored on them without refitting."


def _splits(comparison: Comparison, study: Study) -> Iterator[str]:
    n_folds = comparison.predictions["fold"].nunique()
    if study.cv is not None:
        splitter = markdown_text(private_text(comparison.settings["cv"]["own"]))
        n_splits = comparison.held_out[comparison.ranking()[0]].folds.max() + 1
        yield f"All models were tested on the same {count(n_splits, 'split')} ({splitter})."
    elif study.hold_out:
        yield f"Each of the {n_folds} values of {markdown_text(study.hold_out)}"
        yield "was held out in turn."
    elif study.split == "given":
        yield "The data's own split was used, and the models were fitted on its train part."
        if "valid_score" in comparison.results:
            yield "Its valid part served for validation."
    else:
        kind = "80/20 split" if study.split == "single" else f"{n_folds}-fold cross-validation"
        if study.repeats > 1:
            kind += f", drawn {study.repeats} times"
        groups = "ignoring the groups" if study.ignores_groups else "with no group on two sides"
        target = comparison.target
        strata = "range of the target" if target.is_numeric else WORDS[target.task].one
        yield f"All models were tested on the same {kind}, stratified by {strata}, {groups}"
        yield f"(seed {study.seed})."
    yield from _augmentation(comparison, study)
    yield leak_warning(comparison.settings)
    if leaked := comparison.predictions["leaked"].mean():
        yield f"{leaked:.1%} of the tests were on an image whose group was also trained on."
    if len(comparison.by_source) and not study.hold_out:
        yield "Each source was also left out in turn, and scored on its unseen scenes."


def _augmentation(comparison: Comparison, study: Study) -> Iterator[str]:
    sizes = comparison.settings.get("images_a_class", [])
    if numbers := [f"{size:,}" for size in sizes if size]:
        when = "before the split" if study.protocol == "paper" else "to the training folds"
        who = "For the models with augmentation, flipped" if 0 in sizes else "Flipped"
        yield f"{who}, turned and scaled copies were added {when},"
        each = "" if comparison.target.is_numeric else f" a {WORDS[comparison.target.task].one}"
        yield f"up to {' or '.join(numbers)} images{each} in all."


def _models(comparison: Comparison, study: Study) -> Iterator[str]:
    steps = [step for row in comparison.rows.values() for step in steps_of(row.model)]
    yield f"We compared {count(len(comparison.results), 'model')}."
    yield "The table below gives each one's steps."
    for kind in KINDS:
        if phrases := dict.fromkeys(phrase(step) for step in steps if kind_of(step) == kind):
            yield f"{kind}: {markdown_text(private_text('; '.join(phrases)))}."
    yield "Every step that learns was fitted on the training images of each fold alone."
    inner = "inner folds" if study.ignores_groups else "inner folds of whole groups"
    yield from _tuning(steps, inner, comparison.target.task)
    if "alpha" in set(comparison.tuned.get("parameter", ())):
        loss = _RIDGE_LOSSES[comparison.target.task]
        yield f"The ridge of each extreme learning machine was chosen by {loss} on {inner}."
    results = comparison.results
    swept = [
        f"{name.removeprefix(SETTING)} over "
        + listed(
            (value for value in results[name].unique() if value not in ("", TUNED)), MOST_LISTED
        )
        for name in results
        if name.startswith(SETTING) and (results[name] == TUNED).any()
    ]
    if swept:
        where = "the valid part" if "valid_score" in results else f"{INNER_FOLDS} {inner}"
        yield f"We varied {markdown_text('; '.join(swept))}. Rows marked {TUNED} chose among these"
        yield f"by {_title(comparison)} on {where}, without the test images."


def _tuning(steps: list[object], inner: str, task: Task) -> Iterator[str]:
    """The settings that our classifiers chose for themselves."""
    grids = {
        f"{name} from {listed(values, MOST_LISTED)}, by {_tuned_by(step, task)}": None
        for step in steps
        if isinstance(step, TunedClassifier)
        for name, values in step.grid.items()
        if settings_of(step)[name] == "auto"
    }
    if grids:
        yield f"Classifiers were tuned on {INNER_FOLDS} {inner}: {markdown_text('; '.join(grids))}."


def _tuned_by(step: TunedClassifier, task: Task) -> str:
    if isinstance(step, ForestClassifier) and step.scoring is None and task == Task.CLASSES:
        return "the Brier score"
    return as_scorer(step.scoring, task).title


def _title(comparison: Comparison) -> str:
    return markdown_text(comparison.scorer.title)


def _further(comparison: Comparison) -> Iterator[str]:
    if len(comparison.learning_curve):
        shares = listed([f"{share:.0%}" for share in SHARES], MOST_LISTED)
        yield "For the learning curve, the models were also fitted on stratified samples of"
        yield f"{shares} of the training groups, and scored on the test images and those samples."
    if comparison.selected.get("stability", pd.Series()).notna().any():
        yield "The stability of feature selection was measured across the training folds (Nogueira"
        yield "et al. 2018)."
    if len(comparison.importance):
        yield (
            f"Permutation importance (Breiman 2001) was the {Scale.of(comparison).fall} in the "
            f"test {_title(comparison)} when a set of features was shuffled among each fold's test "
            f"images, over {SHUFFLES} shuffles. A set "
            "was a family, together with any other feature whose rank correlation with one of its "
            f"own was above {DUPLICATE}, or else a cluster of features, by average linkage at a "
            f"rank correlation of {CORRELATED}. In wide tables, the nearest clusters were merged."
        )
    if len(comparison.robustness):
        changes = [
            f"{change} ({each.unit}: {', '.join(f'{amount:g}' for amount in each.amounts)})"
            for change, each in DEGRADATIONS.items()
        ]
        yield "For robustness, each fold's models were scored again, without refitting, on test"
        yield f"images with these changes: {'; '.join(changes)}."


def _scores(comparison: Comparison) -> Iterator[str]:
    scorer, found = comparison.scorer, comparison.held_out[comparison.ranking()[0]]
    is_own = isinstance(comparison.settings.get("scoring"), dict)
    name = f"our own, {markdown_text(private_text(scorer.name))}" if is_own else _title(comparison)
    lower = ", of which a lower value is better" * (not scorer.greater_is_better)
    yield f"The main score was {name}{lower}."
    yield _DEFINITIONS[comparison.target.task]
    if found.has_narrow_folds and comparison.target.is_numeric:
        yield "As some folds held a narrow range, scores were computed on all folds together."
    elif found.folds.max() > 0:
        yield "Scores are means over the folds."
        if found.has_narrow_folds:
            yield "As some folds lacked a label, the scores that compare labels were computed on"
            yield "all folds together."


def _statistics(comparison: Comparison) -> Iterator[str]:
    several_folds = comparison.held_out[comparison.ranking()[0]].folds.max() > 0
    yield f"The 95% interval of {_title(comparison)} is"
    if not comparison.target.is_numeric and np.isfinite(comparison.scorer.bounds).all():
        yield "binomial (Clopper and Pearson 1934), on the effective number of images given by a"
        yield "jackknife over groups."
        yield "That number was lowered for the overlap of the training folds." * int(several_folds)
    else:
        yield "a t interval from a jackknife over groups, on the logarithm of the distance from a"
        yield "perfect score where there is one."
        yield "Its variance was doubled for the overlap of the training folds." * int(several_folds)
    if n_tests := len(comparison.paired):
        pairs = "Each pair of models was compared"
        if comparison.baseline:
            pairs = f"Each model was compared with {markdown_text(comparison.baseline)}"
        yield f"{pairs} by a two-sided paired t-test with groups as units, at a level of 0.05"
        yield f"after correction for {count(n_tests, 'test')} (Holm 1979)."
        if several_folds:
            yield "The test's variance was doubled for the same overlap."
    if n_tests := len(comparison.ablations):
        yield "A model with a step was compared in the same way with that model without it, with a"
        yield f"separate correction for {count(n_tests, 'test')}."
    versions = comparison.settings["versions"].items()
    software = {name: f"{_SOFTWARE.get(name, name)} {number}" for name, number in versions}
    if "scikit-learn" in software:
        software["scikit-learn"] += " (Pedregosa et al. 2011)"
    yield f"The software was {listed(software.values(), MOST_LISTED)}."


def _settings(comparison: Comparison) -> Iterator[str]:
    """Each distinct step once, with all of its parameters, and each row as a list of those."""
    numbers: dict[str, int] = {}
    lines = []
    for name, row in comparison.rows.items():
        if not row.is_tuned:
            own = [
                numbers.setdefault(_in_full(step), len(numbers) + 1) for step in steps_of(row.model)
            ]
            lines.append(f"| {markdown_text(name)} | {', '.join(map(str, dict.fromkeys(own)))} |")
    if lines:
        yield "## Settings"
        yield "\n".join(["| Model | Steps |", "|---|---|", *lines])
        yield "\n".join(f"{n}. {markdown_text(private_text(text))}" for text, n in numbers.items())


def _in_full(step: object) -> str:
    """A step inside it has its own number, so it is not spelt out again."""
    settings = result_settings(step) if is_estimator(step) else {}
    named = (f"{key}={_value(item)}" for key, item in settings.items())
    return f"{type(step).__name__}({', '.join(named)})"


def _value(value: object) -> str:
    if isinstance(value, BaseEstimator):
        return "…"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))
