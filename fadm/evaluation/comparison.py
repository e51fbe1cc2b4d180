"""What a comparison of models found."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from fadm.catalogue.named import Role
from fadm.datasets.dataset import Dataset
from fadm.datasets.target import Target
from fadm.evaluation.predictions import Predictions, predictions_by_model
from fadm.evaluation.rows import Row
from fadm.evaluation.study import Study
from fadm.evaluation.summary import ranked
from fadm.grouping.folds import SceneKFold
from fadm.models.scorers import Scorer, as_scorer
from fadm.models.tuned import INNER_FOLDS
from fadm.support.errors import check_choice

SETTING = "setting:"
"""With a parameter's name after it, a column of `results`."""


def _no_rows(columns: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.DataFrame(columns=columns.split(","), dtype=float)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare`, `repeat` and `evaluate` return.

    Attributes
    ----------
    results : DataFrame
        One row a model, in the order given. Scores are means over the folds. ``score`` is the one
        that ranks the rows, with its 95% interval in ``score_low`` and ``score_high``.
    predictions : DataFrame
        One row for each model and test image in each repeat: ``model, path, fold, label,
        predicted, confidence, repeat, group, leaked, copy``, the manifest's other columns, and
        ``probability:CLASS`` for each class. A model without those has ``score:CLASS``.
        Numbers have no ``confidence`` and no classes.
    per_class : DataFrame
        Scores by model and class.
    paired : DataFrame
        A test for each pair of models or, given a baseline, of each model against that.
    timings : DataFrame
        CPU time: seconds to train a fold, and milliseconds an image.
    selected : DataFrame
        For each feature that a selector chose: the ``share`` of the folds, its mean ``rank`` by
        the selector's own scores, and the model's ``stability``, which is Nogueira's index.
    learning_curve : DataFrame
        The score on the test and training images, by training size. Empty unless asked for.
    history : DataFrame
        The networks' loss and accuracy by epoch.
    dataset : Dataset
        The images used, with their groups, and those left out.
    settings : dict
        What ``settings.json`` holds: the study, the data's size and digests, and the versions.
    notes : list of str
        What a reader must know before trusting the figures.
    by_source : DataFrame
        Scores with each source, or each value of ``hold_out``, left out in turn. Photos whose
        scene was trained on, or whose class was not, are counted and not scored.
    tuned : DataFrame
        The value that each model chose for each parameter in each training fold.
    rows : dict
        How each row was built. `model` gives one as an estimator.
    study : Study or None
        What was asked, with a field for each option of `compare`. None from `evaluate`.
    ablations : DataFrame
        Where `vary` turned a step on and off: a paired test of each row with it against without.
    importance : DataFrame
        How much worse the score is when a family, or a cluster of correlated features, is shuffled.
        It and the next two are empty unless ``importance=True``.
    feature_clusters : DataFrame
        The features in each of those clusters.
    feature_map : DataFrame
        For the best model: each photo's place on a 2-D map, and its most important features.
    robustness : DataFrame
        The score on blurred, noisy and otherwise changed photos. Empty unless asked for.
    target : Target
        What was predicted: its ``task``, and its ``labels`` in their order.
    scorer : Scorer
        What ``score`` is: its ``name``, and whether ``greater_is_better``.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> comparison = fadm.compare("leaves", "texture,fft", classifiers="elm,knn")
    >>> comparison.by_classifier.shape
    (2, 2)
    """

    results: pd.DataFrame
    predictions: pd.DataFrame
    per_class: pd.DataFrame
    paired: pd.DataFrame
    dataset: Dataset
    settings: dict[str, Any]
    timings: pd.DataFrame = field(
        default_factory=_no_rows("model,fit_seconds,predict_ms,features_ms")
    )
    selected: pd.DataFrame = field(default_factory=_no_rows("model,feature,share"))
    learning_curve: pd.DataFrame = field(default_factory=_no_rows("model,share,n_train,accuracy"))
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    by_source: pd.DataFrame = field(default_factory=pd.DataFrame)
    tuned: pd.DataFrame = field(default_factory=pd.DataFrame)
    rows: dict[str, Row] = field(default_factory=dict)
    study: Study | None = None
    ablations: pd.DataFrame = field(default_factory=pd.DataFrame)
    importance: pd.DataFrame = field(default_factory=pd.DataFrame)
    feature_clusters: pd.DataFrame = field(default_factory=pd.DataFrame)
    feature_map: pd.DataFrame = field(default_factory=pd.DataFrame)
    robustness: pd.DataFrame = field(default_factory=pd.DataFrame)
    target: Target = field(default_factory=Target)
    scorer: Scorer = field(default_factory=lambda: as_scorer(None))

    def __repr__(self) -> str:
        return f"Comparison({len(self.results)} models on {len(self.dataset):,} images)"

    def _repr_html_(self) -> str:
        # The report is a layer above this one, and slow to load.
        return import_module("fadm.report.notebook").as_html(self)

    @property
    def baseline(self) -> str | None:
        """The row that the others were tested against, if any."""
        return self.study.baseline if self.study else None

    @cached_property
    def held_out(self) -> dict[str, Predictions]:
        """Each row's `predictions` as arrays."""
        return dict(predictions_by_model(self.predictions, self.target))

    def role(self, name: str) -> Role:
        """What a row is for, which its name does not decide."""
        return self.rows[name].role if name in self.rows else Role.OTHER

    def ranking(self) -> list[str]:
        """The rows from best to worst, with those that cannot be the best last."""
        return ranked(
            self.results,
            self.scorer,
            [row.name for row in self.rows.values() if not row.can_be_best],
        )

    @property
    def by_classifier(self) -> pd.DataFrame:
        """The score of each stage with each classifier. A sweep counts by its tuned row."""
        return self.cells().map(self.results.set_index("model")["score"].get, "ignore")

    def cells(self) -> pd.DataFrame:
        """The name of the row behind each cell of `by_classifier`."""
        cells: dict[str, dict[str, str]] = {}
        for name, row in self.rows.items():
            if row.classifier and row.sweep in ("", name):
                cells.setdefault(row.stage, {})[row.classifier] = name
        return pd.DataFrame.from_dict(cells, "index").rename_axis("stage")

    def sweep(self, name: str) -> list[Row]:
        """The rows between which this one chooses. Empty if it is no tuned row."""
        return [row for row in self.rows.values() if row.sweep == name != row.name]

    def model(self, name: str) -> BaseEstimator:
        """A row as an unfitted estimator, from what was compared to labels.

        Parameters
        ----------
        name : str
            As in `results`.

        Returns
        -------
        Pipeline or GridSearchCV
            The second for the tuned row of a sweep.
        """
        check_choice("row", name, self.rows)
        if not (candidates := [clone(row.model) for row in self.sweep(name)]):
            return clone(self.rows[name].model)
        folds = SceneKFold(INNER_FOLDS, self.settings["seed"], task=self.target.task)
        pipeline = Pipeline([("model", candidates[0])])
        return GridSearchCV(pipeline, {"model": candidates}, scoring=self.scorer, cv=folds)
