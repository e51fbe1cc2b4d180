"""How often the intervals hold the truth, and how often the tests are wrong, by simulation.

python benchmarks/interval_coverage.py [RUNS] [accuracy|scores]
"""

import sys

import numpy as np
from scipy.special import ndtr, ndtri

from fadm.datasets.target import Target, Task
from fadm.evaluation.predictions import Predictions
from fadm.evaluation.uncertainty import ALPHA, holm, paired_test
from fadm.grouping.folds import deal_groups, strata
from fadm.models.scorers import Answers, as_scorer

FOLDS = 10
SIZES = {
    "300 single images": np.ones(300, int),
    "12 groups of 10": np.full(12, 10),
    "100 groups of 1 to 45": np.ceil(np.geomspace(0.9, 45, 100)).astype(int),
    "600 small groups and one of 100": np.array([1, 2, 3] * 200 + [100]),
}


def fixed_models(rng, groups, accuracy, repeats=1, count=2):
    """Equally good models. Luck with a group decides 80% of their luck with its images."""
    n = groups.max() + 1
    luck = 0.8**0.5 * rng.normal(size=(count, n))[:, groups] + 0.2**0.5 * rng.normal(
        size=(count, len(groups))
    )
    folds = np.concatenate([rng.permutation(n)[groups] % FOLDS + FOLDS * r for r in range(repeats)])
    return (
        np.tile(luck < ndtri(accuracy), repeats),
        folds,
        np.tile(groups, repeats),
        [accuracy] * count,
    )


def trained_models(rng, groups, accuracy, width=5, repeats=1, count=2):
    """Nearest-mean rules, trained in the folds on `width` features each, at best this accurate.

    The truth is the accuracy of the trained rules on new groups, which is known exactly.
    """
    n, shift = groups.max() + 1, np.full(width, ndtri(accuracy) / width**0.5)
    sign = rng.choice([-1, 1], n)[groups]
    noise = 0.8**0.5 * rng.normal(size=(count, n, width))[:, groups]
    rows = shift + sign[:, None] * (noise + 0.2**0.5 * rng.normal(size=noise.shape))
    runs = [nearest_mean(rows, rng.permutation(n)[groups] % FOLDS, shift) for _ in range(repeats)]
    correct, folds, truth = zip(*runs, strict=True)
    folds = np.concatenate([own + FOLDS * repeat for repeat, own in enumerate(folds)])
    return np.hstack(correct), folds, np.tile(groups, repeats), np.mean(truth, axis=0)


def nearest_mean(rows, folds, shift):
    """Each row is already turned by its class's sign."""
    rules = (folds != np.arange(FOLDS)[:, None]) @ rows
    truth = ndtr(rules @ shift / np.linalg.norm(rules, axis=2)).mean(1)
    return (rows * rules[:, folds]).sum(2) > 0, folds, truth


def neighbour_models(rng, groups, accuracy, count=2):
    """Nearest-neighbour rules on a line. The truth adds up each class's density where it wins."""
    n, shift = groups.max() + 1, ndtri(accuracy)
    sign, folds = rng.choice([-1, 1], n)[groups], rng.permutation(n)[groups] % FOLDS
    noise = 0.8**0.5 * rng.normal(size=(count, n))[:, groups]
    lines = shift * sign + noise + 0.2**0.5 * rng.normal(size=noise.shape)
    correct, truth = np.zeros(lines.shape, bool), np.zeros(count)
    for model, x in enumerate(lines):
        order = x.argsort()
        for fold in range(FOLDS):
            train, test = order[folds[order] != fold], folds == fold
            ends = np.concatenate([[-np.inf], (x[train][1:] + x[train][:-1]) / 2, [np.inf]])
            correct[model, test] = sign[train][ends.searchsorted(x[test]) - 1] == sign[test]
            centres = shift * sign[train]
            truth[model] += (ndtr(ends[1:] - centres) - ndtr(ends[:-1] - centres)).sum() / 2 / FOLDS
    return correct, folds, groups, truth


def accuracy_of(correct, folds, groups):
    """The truth alternates between two classes, so that guessing gets half right."""
    truth, nothing = np.arange(len(correct)) % 2, np.full((len(correct), 2), np.nan)
    answers = Answers(Target(labels=(0, 1)), truth, truth ^ ~correct, nothing, nothing)
    return Predictions.of(answers, folds, folds // FOLDS, groups).estimate(as_scorer("accuracy"))


def simulate(draw, sizes, accuracy, runs, **options):
    """Coverage, and how often any of three models as good as a baseline is called better."""
    rng = np.random.default_rng(0)
    tally = []
    for _ in range(runs):
        groups = np.repeat(np.arange(len(sizes)), sizes)
        correct, folds, groups, truth = draw(rng, groups, accuracy, count=4, **options)
        baseline, *others = (accuracy_of(row, folds, groups) for row in correct)
        low, high = baseline.interval()
        differences, _, _, p_values = np.array([paired_test(row, baseline) for row in others]).T
        better = (holm(p_values) < ALPHA) & (differences > 0)
        tally.append((low <= truth[0] <= high, better.any()))
    return np.mean(tally, axis=0)


def false_leaks(sizes, accuracy, runs, width=60):
    """How often random folds seem to add something, where a group's images share nothing."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    shift, found = np.full(width, ndtri(accuracy) / width**0.5), 0
    for _ in range(runs):
        rows = shift + rng.normal(size=(1, len(groups), width))
        draws = rng.permutation(len(groups)) % FOLDS, rng.permutation(len(sizes))[groups] % FOLDS
        scores = [accuracy_of(nearest_mean(rows, f, shift)[0][0], f, groups) for f in draws]
        gain, _, _, p_value = paired_test(*scores)
        found += gain > 0 and p_value < ALPHA
    return found / runs


def draw_rows(rng, target, shares, groups, signal, width=5):
    """Classes lie apart along their own axes, and numbers along one. Groups share most noise."""
    n = groups.max() + 1
    noise = 0.8**0.5 * rng.normal(size=(n, width))[groups]
    noise += 0.2**0.5 * rng.normal(size=noise.shape)
    if target.is_numeric:
        y = rng.normal(size=n)[groups]
        return noise + signal * np.outer(y, np.eye(width)[0]), y
    counts = np.maximum(np.round(np.array(shares) * n).astype(int), 3)
    y = np.resize(rng.permutation(np.repeat(np.arange(len(shares)), counts)), n)[groups]
    return noise + signal * np.eye(width)[y], y


def fitted_rule(X, y, target):
    """Least squares for numbers, and the nearest mean for classes."""
    if target.is_numeric:
        weights = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[0]
        return lambda rows: rows @ weights[:-1] + weights[-1]
    means = np.array(
        [X[y == label].mean(0) if (y == label).any() else X[0] + 99 for label in target.labels]
    )
    return lambda rows: (rows @ means.T - (means**2).sum(1) / 2).argmax(1)


def answers_of(target, truth, predicted):
    nothing = np.full((len(truth), len(target.labels)), np.nan)
    return Answers(target, truth, predicted, nothing, nothing)


def score_coverage(names, sizes, shares, signal, runs):
    """For each score. The truth is that of the folds' rules on 5,000 new groups."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    task = Task.CLASSES if shares else Task.NUMBERS
    target, hits = Target(task, labels=tuple(range(len(shares)))), []
    scorers = [as_scorer(name, task) for name in names]
    for _ in range(runs):
        X, y = draw_rows(rng, target, shares, groups, signal)
        new_X, new_y = draw_rows(rng, target, shares, np.arange(5000), signal)
        folds = deal_groups(
            strata(y, groups, FOLDS, task), groups, np.ones(FOLDS), rng.integers(2**31)
        )
        predicted, on_new = np.zeros_like(y), np.zeros_like(new_y)
        for fold in np.unique(folds):
            rule = fitted_rule(X[folds != fold], y[folds != fold], target)
            predicted[folds == fold], on_new[fold::FOLDS] = (
                rule(X[folds == fold]),
                rule(new_X[fold::FOLDS]),
            )
        found = Predictions.of(answers_of(target, y, predicted), folds, 0 * folds, groups)
        truths = [scorer.score(answers_of(target, new_y, on_new)) for scorer in scorers]
        ends = [found.estimate(scorer).interval() for scorer in scorers]
        hits.append([low <= truth <= high for truth, (low, high) in zip(truths, ends, strict=True)])
    return np.mean(hits, axis=0)


def print_scores(runs):
    even, uneven = (0.25,) * 4, (0.6, 0.3, 0.07, 0.03)
    of_classes, of_numbers = (
        ("f1_macro", "balanced_accuracy", "kappa"),
        ("r2", "rmse", "concordance"),
    )
    cases = {
        "even classes, no signal": (of_classes, even, 0),
        "even classes, about 70% right": (of_classes, even, 1.6),
        "even classes, about 95% right": (of_classes, even, 3),
        "uneven classes, about 70% right": (of_classes, uneven, 1.6),
        "uneven classes, about 95% right": (of_classes, uneven, 3),
        "numbers, R² about 0.5": (of_numbers, (), 1),
        "numbers, R² about 0.95": (of_numbers, (), 4.5),
    }
    print("coverage in percent of", " / ".join(of_classes), "or of", " / ".join(of_numbers))
    print("| study |", " | ".join(SIZES), "|")
    for name, (names, shares, signal) in cases.items():
        rates = [100 * score_coverage(names, s, shares, signal, runs) for s in SIZES.values()]
        print(
            f"| {name} |",
            " | ".join(" / ".join(f"{r:.1f}" for r in cell) for cell in rates),
            "|",
            flush=True,
        )


def print_accuracy(runs):
    cases = {
        "fixed, 60%": (fixed_models, 0.6, {}),
        "fixed, 95%": (fixed_models, 0.95, {}),
        "trained, 85%": (trained_models, 0.85, {}),
        "trained, 70%, 60 features": (trained_models, 0.7, {"width": 60}),
        "trained, no signal": (trained_models, 0.5, {}),
        "trained, no signal, 5 repeats": (trained_models, 0.5, {"repeats": 5}),
        "nearest neighbour, 85%": (neighbour_models, 0.85, {}),
        "nearest neighbour, no signal": (neighbour_models, 0.5, {}),
    }
    print("coverage / falsely better than the baseline, in percent")
    print("| models |", " | ".join(SIZES), "|")
    for name, (draw, accuracy, options) in cases.items():
        rates = [100 * simulate(draw, s, accuracy, runs, **options) for s in SIZES.values()]
        print(f"| {name} |", " | ".join("{:.1f} / {:.1f}".format(*r) for r in rates), "|")
    for accuracy in (0.5, 0.85):
        rates = [100 * false_leaks(sizes, accuracy, runs) for sizes in SIZES.values()]
        print(f"| false leaks, {accuracy:.0%} |", " | ".join(f"{r:.1f}" for r in rates), "|")


if __name__ == "__main__":
    for name, print_table in {"accuracy": print_accuracy, "scores": print_scores}.items():
        if sys.argv[2:] in ([], [name]):
            print_table(int(sys.argv[1]) if sys.argv[1:] else 1000)
