"""How often a trial's 95% intervals hold the truth, in synthetic trials.

    python benchmarks/trial_intervals.py [TRIALS]

Each plot has its own level of disease, which grows over four visits, and each leaf varies about its
plot's. The leaves' shares are drawn as numbers: no photo is measured.
"""

import sys

import numpy as np
import pandas as pd

from fadm.severity.grades import DEFAULT_GRADES, read_grades
from fadm.severity.trials import Trial, summarise
from fadm.severity.visits import read_visits

DAYS, MEANS = np.array([0, 10, 20, 30]), np.array([0.02, 0.06, 0.13, 0.2])
LEAVES_A_PLOT = {"30, 3, 3": [30, 3, 3], "20, 10, 5, 2": [20, 10, 5, 2], "1 to 8": range(1, 9)}
VARIATIONS = {"30%": 0.3, "60%": 0.6}
"""Between plots, as the coefficient of variation of a gamma distribution."""
LEAF_VARIATION, MISSED = 0.5, 0.15


def about_one(rng, variation, size=None):
    return rng.gamma(1 / variation**2, variation**2, size)


def draw_leaves(rng, n_trials, counts, variation):
    rows = []
    for trial in range(n_trials):
        for plot, count in enumerate(counts):
            level = about_one(rng, variation)
            for day, mean in zip(DAYS, MEANS, strict=True):
                if rng.random() >= MISSED:
                    shares = np.minimum(mean * level * about_one(rng, LEAF_VARIATION, count), 1)
                    rows += [(trial, plot, str(day), share) for share in shares]
    return pd.DataFrame(rows, columns=["trial", "plot", "day", "diseased_share"])


def coverage(rows, column, truth):
    """In percent of the rows that have an interval."""
    low, high = rows[f"{column}_low"], rows[f"{column}_high"]
    return 100 * ((low <= truth) & (truth <= high))[low.notna()].mean()


def simulate(rng, n_trials, counts, variation):
    grades, leaves = read_grades(DEFAULT_GRADES), draw_leaves(rng, n_trials, counts, variation)
    leaves = leaves.assign(grade=grades.of(leaves["diseased_share"].to_numpy()), doubt="")
    trial = Trial(grades, ("trial",), "day", ("plot",), read_visits(leaves["day"], "day"))
    summary = summarise(leaves, trial)[1]
    whole = summary[summary["audpc_days"] == np.ptp(DAYS)].drop_duplicates("trial")
    return {
        "severity": coverage(summary, "diseased_share", np.interp(summary["days"], DAYS, MEANS)),
        "AUDPC": coverage(whole, "audpc", np.trapezoid(100 * MEANS, DAYS)),
    }


if __name__ == "__main__":
    n_trials, rng = int(sys.argv[1]) if len(sys.argv) > 1 else 2000, np.random.default_rng(0)
    cells = {
        (design, name): simulate(rng, n_trials, counts, variation)
        for design, counts in LEAVES_A_PLOT.items()
        for name, variation in VARIATIONS.items()
    }
    print(pd.DataFrame(cells).T.rename_axis(["leaves a plot", "plots vary by"]).round(1))
