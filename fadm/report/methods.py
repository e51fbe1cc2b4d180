"""What a comparison did, as a paper's methods section."""

import re
from collections import Counter
from collections.abc import Iterator

from sklearn.base import BaseEstimator

from fadm.catalogue.names import TUNED
from fadm.engine.stage import LOCAL_SETTINGS
from fadm.evaluation.column_sets import CORRELATED, DUPLICATE
from fadm.evaluation.comparison import SETTING, Comparison
from fadm.evaluation.importance import SHUFFLES
from fadm.evaluation.learning_curve import SHARES
from fadm.evaluation.study import Study
from fadm.imaging.degrade import DEGRADATIONS
from fadm.models.forest import ForestClassifier
from fadm.models.parts import settings_of
from fadm.models.tuned import INNER_FOLDS, TunedClassifier
from fadm.report.references import REFERENCES
from fadm.report.steps import KINDS, kind_of, phrase, steps_of
from fadm.report.tables import markdown_text
from fadm.report.text import MOST_LISTED, count, leak_warning, listed, private_text

_SOFTWARE = {"python": "Python", "opencv": "OpenCV", "numpy": "NumPy", "scipy": "SciPy"}


def methods(comparison: Comparison) -> str:
    """Markdown: a few paragraphs, every row's settings, and the references that they cite."""
    if study := comparison.study:
        design = [_splits(comparison, study), _models(comparison, study), _further(comparison)]
    else:
        design = [_saved_model(comparison)]
    topics = [_data(comparison), *design, _statistics(comparison)]
    paragraphs = [text for topic in topics if (text := " ".join(filter(None, topic)))]
    cited = [source for key, source in REFERENCES.items() if key in " ".join(paragraphs)]
    parts = ["# Methods", *paragraphs, *_settings(comparison), "## References", *cited]
    return "\n\n".join(parts) + "\n"


def _data(comparison: Comparison) -> Iterator[str]:
    dataset, settings = comparison.dataset, comparison.settings
    noun = "image" if dataset.features is None else "row"
    sizes = [
        f"{markdown_text(n)} ({size:,})" for n, size in sorted(Counter(dataset.labels).items())
    ]
    origin = f" from {markdown_text(dataset.name)}" if dataset.name else ""
    yield f"The data were {count(len(dataset), noun)}{origin}, in {len(sizes)} classes:"
    yield f"{listed(sizes, MOST_LISTED)}."
    if dataset.features is not None:
        yield f"Each row had {count(dataset.features.shape[1], 'feature')}."
    if renamed := settings.get("classes"):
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


def _saved_model(comparison: Comparison) -> Iterator[str]:
    name, origin = comparison.results["model"].iloc[0], comparison.settings.get("trained_on")
    trained = f", trained on {markdown_text(origin)}," if origin else ""
    yield f"A saved model ({markdown_text(name)}){trained} was scored on them without refitting."


def _splits(comparison: Comparison, study: Study) -> Iterator[str]:
    n_folds = comparison.predictions["fold"].nunique()
    if study.hold_out:
        yield f"Each of the {n_folds} values of {markdown_text(study.hold_out)}"
        yield "was held out in turn."
    elif study.split == "given":
        yield "The data's own split was used, and the models were fitted on its train part."
        if "valid_accuracy" in comparison.results:
            yield "Its valid part served for validation."
    else:
        kind = "80/20 split" if study.split == "single" else f"{n_folds}-fold cross-validation"
        if study.repeats > 1:
            kind += f", drawn {study.repeats} times"
        groups = "ignoring the groups" if study.ignores_groups else "with no group on two sides"
        yield f"All models were tested on the same stratified {kind}, {groups} (seed {study.seed})."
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
        yield f"up to {' or '.join(numbers)} images a class in all."


def _models(comparison: Comparison, study: Study) -> Iterator[str]:
    steps = [step for row in comparison.rows.values() for step in steps_of(row.model)]
    yield f"We compared {count(len(comparison.results), 'model')}."
    yield "The table below gives each one's steps."
    for kind in KINDS:
        if phrases := dict.fromkeys(phrase(step) for step in steps if kind_of(step) == kind):
            yield f"{kind}: {markdown_text(private_text('; '.join(phrases)))}."
    yield "Every step that learns was fitted on the training images of each fold alone."
    inner = "inner folds" if study.ignores_groups else "inner folds of whole groups"
    yield from _tuning(steps, inner)
    if "alpha" in set(comparison.tuned.get("parameter", ())):
        yield f"The ridge of each extreme learning machine was chosen by log loss on {inner}."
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
        where = "the valid part" if "valid_accuracy" in results else f"{INNER_FOLDS} {inner}"
        yield f"We varied {markdown_text('; '.join(swept))}. Rows marked {TUNED} chose among these"
        yield f"by accuracy on {where}, without the test images."


def _tuning(steps: list[object], inner: str) -> Iterator[str]:
    """The settings that our classifiers chose for themselves."""
    grids = {
        f"{name} from {listed(values, MOST_LISTED)}, by "
        + ("the Brier score" if isinstance(step, ForestClassifier) else "accuracy"): None
        for step in steps
        if isinstance(step, TunedClassifier)
        for name, values in step.grid.items()
        if settings_of(step)[name] == "auto"
    }
    if grids:
        yield f"Classifiers were tuned on {INNER_FOLDS} {inner}: {markdown_text('; '.join(grids))}."


def _further(comparison: Comparison) -> Iterator[str]:
    if len(comparison.learning_curve):
        shares = listed([f"{share:.0%}" for share in SHARES], MOST_LISTED)
        yield f"For the learning curve, the models were also fitted on {shares} of each class's"
        yield "training groups, and scored on the same test images and on their training images."
    if len(comparison.importance):
        yield (
            "Permutation importance (Breiman 2001) was the fall in test accuracy when a set of "
            f"features was shuffled among each fold's test images, over {SHUFFLES} shuffles. A set "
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


def _statistics(comparison: Comparison) -> Iterator[str]:
    several_folds = len(comparison.predictions[["repeat", "fold"]].drop_duplicates()) > 1
    if several_folds:
        yield "Scores are means over the folds."
    yield "The 95% interval of accuracy is binomial (Clopper and Pearson 1934), on the effective"
    yield "number of images given by a jackknife over groups."
    if several_folds:
        yield "That number was lowered for the overlap of the training folds."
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
    settings = settings_of(step).items()
    named = (f"{key}={_value(item)}" for key, item in settings if key not in LOCAL_SETTINGS)
    return f"{type(step).__name__}({', '.join(named)})"


def _value(value: object) -> str:
    if isinstance(value, BaseEstimator):
        return "…"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))
