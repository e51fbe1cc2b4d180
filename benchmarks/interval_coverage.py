"""How often the intervals hold the truth, and how often the paired test is wrong, by simulation.

python benchmarks/interval_coverage.py [RUNS]
"""

import sys

import numpy as np
from scipy.special import ndtr, ndtri

from fadm.evaluation.uncertainty import ALPHA, GroupScores, accuracy_interval, paired_test

FOLDS = 10
SIZES = {
    "300 single images": np.ones(300, int),
    "12 groups of 10": np.full(12, 10),
    "100 groups of 1 to 45": np.ceil(np.geomspace(0.9, 45, 100)).astype(int),
    "600 small groups and one of 100": np.array([1, 2, 3] * 200 + [100]),
}


def fixed_models(rng, groups, accuracy, repeats=1):
    """Two equally good models. Luck with a group decides 80% of their luck with its images."""
    n = groups.max() + 1
    luck = 0.8**0.5 * rng.normal(size=(2, n))[:, groups] + 0.2**0.5 * rng.normal(
        size=(2, len(groups))
    )
    folds = np.concatenate([rng.permutation(n)[groups] % FOLDS + FOLDS * r for r in range(repeats)])
    return np.tile(luck < ndtri(accuracy), repeats), folds, np.tile(groups, repeats), [accuracy] * 2


def trained_models(rng, groups, accuracy, width=5):
    """Two nearest-mean rules, trained in the folds on `width` features each, at best this accurate.

    The truth is the accuracy of the trained rules on new groups, which is known exactly.
    """
    n, shift = groups.max() + 1, np.full(width, ndtri(accuracy) / width**0.5)
    sign = rng.choice([-1, 1], n)[groups]
    folds = rng.permutation(n)[groups] % FOLDS
    noise = 0.8**0.5 * rng.normal(size=(2, n, width))[:, groups]
    rows = sign[:, None] * (sign[:, None] * shift + noise + 0.2**0.5 * rng.normal(size=noise.shape))
    rules = np.stack([rows[:, folds != fold].mean(1) for fold in range(FOLDS)], axis=1)
    truth = ndtr(rules @ shift / np.linalg.norm(rules, axis=2)).mean(1)
    return (rows * rules[:, folds]).sum(2) > 0, folds, groups, truth


def simulate(draw, sizes, accuracy, runs, **options):
    """Coverage, coverage if images counted as independent, and the rate of false differences."""
    rng = np.random.default_rng(0)
    tally = []
    for _ in range(runs):
        groups = np.repeat(np.arange(len(sizes)), sizes)
        correct, folds, groups, truth = draw(rng, groups, accuracy, **options)
        first, second = (GroupScores.of(row, folds, groups) for row in correct)
        low, high = accuracy_interval(first, sizes.sum())
        margin = 1.96 * (first.mean * (1 - first.mean) / len(groups)) ** 0.5
        naive = abs(first.mean - truth[0]) <= margin
        tally.append((low <= truth[0] <= high, naive, paired_test(first, second)[3] < ALPHA))
    return np.mean(tally, axis=0)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 2000
    cases = {
        "fixed, 60%": (fixed_models, 0.6, {}),
        "fixed, 95%": (fixed_models, 0.95, {}),
        "fixed, 80%, 5 repeats": (fixed_models, 0.8, {"repeats": 5}),
        "trained, 85%": (trained_models, 0.85, {}),
        "trained, 70%, 60 features": (trained_models, 0.7, {"width": 60}),
        "trained, no signal": (trained_models, 0.5, {}),
    }
    print("coverage / coverage ignoring groups / false differences, in percent")
    print("| models |", " | ".join(SIZES), "|")
    for name, (draw, accuracy, options) in cases.items():
        rates = [100 * simulate(draw, s, accuracy, runs, **options) for s in SIZES.values()]
        print(f"| {name} |", " | ".join("{:.0f} / {:.0f} / {:.1f}".format(*r) for r in rates), "|")
