"""A model for a new source, from a saved one and a few of that source's photos."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fadm.datasets.classes import ClassMap
from fadm.datasets.loading import Data, load_photos
from fadm.evaluation.uncertainty import GroupScores, accuracy_interval
from fadm.features.gist import GistFeatures
from fadm.grouping.fingerprints import Fingerprints
from fadm.models.adapter import GUESSED_WEIGHT, ROUNDS, SourceAdapter, evened, why_not_mixed
from fadm.models.novelty import NoveltyDetector
from fadm.models.plus import plus_features
from fadm.models.ridge import calibrate, deal_folds
from fadm.report.model_printouts import adaptation_printout
from fadm.support.errors import InputError
from fadm.support.outputs import claim_file
from fadm.support.parallel import Progress, Work, one_thread, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed
from fadm.trained.class_names import with_model_classes
from fadm.trained.files import load_model, save_model
from fadm.trained.model import Adaptation, Examples, TrainedModel
from fadm.trained.overlap import AnsweredData, answer_dataset
from fadm.trained.prediction import as_trained

FOLDS = 5
TRUST_AT_HOME, TRUST_ABROAD = 1.0, 0.2
AT_HOME = 0.66
"""The mean rank of novelty below which the photos are taken for the model's own source."""
TEMPERATURES = (0.08, 0.5)
"""A few held-out photos say little, so the temperature is kept within what is usual."""
MOST_LABELLED, MOST_UNLABELLED = 2000, 1000


def adapt(
    model: TrainedModel | BaseEstimator,
    dataset: Data,
    *,
    classes: ClassMap = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> TrainedModel:
    """Fit a model to the source of some photos. The old model's own photos are not needed.

    It learns from the photos that have a label, which may be a new class. It aligns to those that
    have none, but only if they seem to hold every class: otherwise they change no answer.

    Parameters
    ----------
    model : TrainedModel or fitted Pipeline
        It is not changed.
    dataset : Dataset or path
        Class folders, a flat folder, or a manifest with or without labels. At most 2,000 photos
        may have one. Of those without, 1,000 are used, evenly spread.
    classes : path or dict, optional
        A class map, as for `load_dataset`.
    random_state : int, RandomState or None, default=0
        Draws the folds on which the accuracy is measured.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.

    Returns
    -------
    TrainedModel
        Its ``info["adaptation"]`` has the ``images`` of each class, the ``unlabelled`` count and
        whether it ``aligned`` to those, ``new_classes``, ``notes``, whether any answer is
        ``changed``, and the accuracy on the labelled photos ``before`` and, cross-validated,
        ``after``.

    Examples
    --------
    >>> import fadm
    >>> leaves = fadm.load_dataset(fadm.write_leaves("leaves", per_class=3))
    >>> model = fadm.train(leaves.subset(leaves.labels != "leaf_scald"), folds=2)
    >>> fadm.adapt(model, leaves).info["adaptation"]["new_classes"]
    ['leaf_scald']
    """
    work = Work(n_jobs, cache, progress)
    return _adapt(model, dataset, classes, as_seed(random_state), work)[0]


def run_adapt(
    model_file: Path,
    data: Path,
    out: Path,
    *,
    classes: Path | None,
    legend: Path | None,
    trusted: list[str],
    seed: int,
    work: Work,
) -> Printout:
    """`fadm adapt`."""
    model = load_model(model_file, trusted=trusted, n_jobs=work.n_jobs)
    dataset = load_photos(data).with_legend(legend)
    output = claim_file("adapt", out, [model_file, *dataset.input_files(), classes, legend])
    adapted, left_out = _adapt(model, dataset, classes, seed, work)
    with output.writing() as draft:
        save_model(adapted, draft / out.name)
    return adaptation_printout(adapted.info["adaptation"], left_out, out)


def _adapt(
    model: TrainedModel | BaseEstimator,
    dataset: Data,
    classes: ClassMap,
    seed: int,
    work: Work,
) -> tuple[TrainedModel, dict[str, str]]:
    """The model, and the files left out, whose names have no place in a model file."""
    model = as_trained(model)
    dataset = load_photos(dataset)
    dataset = with_model_classes(model, dataset, classes)
    if (dataset.labels != "").sum() > MOST_LABELLED:
        raise InputError(
            f"adapt takes at most {MOST_LABELLED:,} labelled photos. Use `fadm train`."
        )
    bare = np.flatnonzero(dataset.labels == "")
    used = np.linspace(0, len(bare) - 1, min(len(bare), MOST_UNLABELLED)).astype(int)
    enough = f"{MOST_UNLABELLED:,} photos without labels are enough"
    dataset = dataset.without(dict.fromkeys(np.delete(bare, used).tolist(), enough))
    extras = [plus_features(), GistFeatures()]
    answered = answer_dataset(replace(model, adaptation=None), dataset, work, extras)
    if len(answered.data.dataset) < 2:
        raise InputError("adapt needs at least two photos.")
    with one_thread:  # So that the file does not depend on the number of cores.
        return _adapted(
            model, _Lesson.of(model, answered), answered, seed
        ), answered.data.dataset.left_out


@dataclass(frozen=True)
class _Lesson:
    """The new photos' rows, and then those of any earlier adaptation. No label has the code -1."""

    model: TrainedModel
    classes: np.ndarray
    rows: np.ndarray
    codes: np.ndarray
    probabilities: np.ndarray
    groups: np.ndarray
    abroad: bool

    @classmethod
    def of(cls, model: TrainedModel, answered: AnsweredData) -> "_Lesson":
        rows, labels = np.asarray(answered.data.tables[0]), answered.data.dataset.labels
        if model.adaptation:
            rows, labels = map(
                np.concatenate, zip((rows, labels), model.adaptation.taught, strict=True)
            )
        old = model.pipeline.classes_
        new = sorted(set(labels) - {*map(str, old), ""})
        classes = np.array(sorted([*old, *new], key=str) if new else list(old), object)
        number = {str(name): code for code, name in enumerate(classes)}
        codes = np.array([number.get(label, -1) for label in labels])
        if model.examples is None and new and (absent := set(number) - set(labels)):
            raise InputError(
                f"This model keeps no examples of its classes, so it cannot tell {new[0]!r} from "
                f"{min(absent)!r}. Give photos of every class, or run `fadm train` again."
            )
        # The old model's columns follow the order of these classes.
        order = np.argsort([number[str(name)] for name in old])
        # Format 1 has no ranks. Whoever adapts a model most likely has another source.
        abroad = not answered.answers.rank.mean() < AT_HOME
        probabilities = answered.answers.probabilities[:, order]
        return cls(
            model,
            classes,
            rows,
            codes,
            probabilities,
            pd.factorize(answered.data.groups)[0],
            abroad,
        )

    def learn(self, labelled: np.ndarray) -> tuple[SourceAdapter | None, str]:
        """An adapter from these rows and the unlabelled ones, and why those were not used."""
        targets, weights = np.eye(len(self.classes))[self.codes[labelled]], np.ones(len(labelled))
        adapter = self._fit(labelled, targets, weights) if len(labelled) else None
        if not len(bare := np.flatnonzero(self.codes < 0)):
            return adapter, ""
        if not self.abroad:
            return adapter, "they look like the model's own source"
        rows, given = self.rows[bare], self.probabilities[bare]
        guesses = adapter.predict_proba(rows, given) if adapter else given
        if why := why_not_mixed(rows, guesses, self.groups[bare]):
            return adapter, why
        weights = np.r_[weights, np.full(len(bare), GUESSED_WEIGHT)]
        for _ in range(ROUNDS):
            both = np.vstack([targets, evened(guesses)])
            adapter = self._fit(np.r_[labelled, bare], both, weights)
            guesses = adapter.predict_proba(rows, given)
        return adapter, ""

    def _fit(self, rows: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> SourceAdapter:
        names, kept = list(map(str, self.classes)), self.model.examples
        known = np.isin(names, list(map(str, self.model.pipeline.classes_)))
        examples = kept and (kept.rows, np.array([names.index(label) for label in kept.labels]))
        adapter = SourceAdapter(TRUST_ABROAD if self.abroad else TRUST_AT_HOME)
        return adapter.fit(self.rows[rows], targets, weights, known, examples)

    def held_out(self, tested: np.ndarray, seed: int) -> np.ndarray:
        """The outputs for these labelled rows, each from an adapter that did not see its scene."""
        outputs = np.zeros((len(tested), len(self.classes)))
        labelled, groups = np.flatnonzero(self.codes >= 0), self.groups[tested]
        first = np.unique(groups, return_index=True)[1]
        random = np.random.RandomState(seed)
        for fold in deal_folds(self.codes[tested][first], None, FOLDS, random):
            out = np.isin(groups, groups[first[fold]])
            if adapter := self.learn(np.setdiff1d(labelled, rows := tested[out]))[0]:
                outputs[out] = adapter.outputs(self.rows[rows], self.probabilities[rows])
        return outputs


def _adapted(
    model: TrainedModel, lesson: _Lesson, answered: AnsweredData, seed: int
) -> TrainedModel:
    labels, labelled = answered.data.dataset.labels, np.flatnonzero(lesson.codes >= 0)
    adapter, unused = lesson.learn(labelled)
    notes = [f"The photos without labels were not used: {unused}."] * bool(unused)
    report: dict[str, object] = {
        "images": dict(sorted(Counter(filter(None, labels)).items())),
        "unlabelled": int(np.sum(labels == "")),
        "aligned": not (unused or all(labels)),
        "new_classes": sorted(set(labels) - {*map(str, model.classes_), ""}),
        "changed": adapter is not None and (any(labels) or not unused),
        "notes": notes,
    }
    if not (adapter and report["changed"]):
        return replace(model, info=model.info | {"adaptation": report})
    if not adapter.reranks_:
        notes.append(
            "It chooses among its old classes as before: that takes photos of two or more."
        )
    elif any(labels) and (absent := sorted(set(map(str, model.classes_)) - set(labels))):
        notes.append(f"No photo shows {', '.join(absent)}, which it may now name less often.")
    tested = np.flatnonzero((labels != "") & ~answered.seen)
    if seen := int(np.sum((labels != "") & answered.seen)):
        notes.append(f"The model was trained on {seen:,} of these photos, which are not scored.")
    if len(set(lesson.groups[tested])) > 1:
        outputs, codes = lesson.held_out(tested, seed), lesson.codes[tested]
        adapter.temperature_ = float(np.clip(calibrate(outputs, codes, None)[1], *TEMPERATURES))
        before = _answers_before(model, lesson, tested).astype(str) == labels[tested]
        report["before"] = _accuracy(before, lesson.groups[tested])
        report["after"] = _accuracy(outputs.argmax(axis=1) == codes, lesson.groups[tested])
    elif any(labels):
        notes.append("No accuracy was measured: that takes labelled photos of two new scenes.")
    gist, groups = np.asarray(answered.data.tables[1]), lesson.groups
    if model.adaptation:
        earlier = model.adaptation.novelty.references_
        gist, groups = np.vstack([gist, earlier]), np.r_[groups, -1 - np.arange(len(earlier))]
    names = lesson.classes[lesson.codes[labelled]].astype(str).astype(object)
    taught = Examples(lesson.rows[labelled].astype(np.float16), names)
    prints = model.fingerprints
    if any(labels):
        added = Fingerprints.of(np.asarray(answered.data.signatures)[labels != ""])
        prints = added.joined(prints) if prints else added
    return replace(
        model,
        info=model.info | {"adaptation": report},
        fingerprints=prints,
        adaptation=Adaptation(
            adapter, lesson.classes, NoveltyDetector().fit(gist, groups=groups), taught
        ),
    )


def _answers_before(model: TrainedModel, lesson: _Lesson, rows: np.ndarray) -> np.ndarray:
    outputs = lesson.probabilities[rows]
    if not model.adaptation:
        return np.array([c for c in lesson.classes if c in set(model.classes_)])[outputs.argmax(1)]
    return model.classes_[model.adaptation.adapter.outputs(lesson.rows[rows], outputs).argmax(1)]


def _accuracy(correct: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    numbers = np.unique(groups, return_inverse=True)[1]
    scores = GroupScores.of(correct, np.zeros(len(correct), int), numbers)
    low, high = accuracy_interval(scores, len(correct))
    return {"accuracy": scores.mean, "accuracy_low": low, "accuracy_high": high}
