"""Tables of predictions with chosen accuracies, for testing what reads them."""

import numpy as np
import pandas as pd

from fadm.evaluation.comparison import PROBABILITY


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
