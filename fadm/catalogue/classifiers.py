"""The named classifiers, and a model's feature stage under another one."""

from collections import Counter
from pkgutil import resolve_name
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from fadm.datasets.target import Task
from fadm.engine.extractors import FeatureExtractor, JoinedFeatures
from fadm.engine.stage import is_ours
from fadm.engine.transformer import ImageTransformer
from fadm.features.plus import PlusFeatures
from fadm.models.families import FamilyScaler, even_for, family_of
from fadm.models.parts import Steps, all_parts, can_predict, live_steps, settings_of, with_steps
from fadm.models.scaling import Standardizer, gives_unit_variance, is_scaler
from fadm.networks.pretrained import PretrainedFeatures
from fadm.support.errors import InputError, check_choice

CLASSIFIERS = {
    "elm": ("fadm:ELMClassifier", "fadm:ELMRegressor"),
    "svm": ("fadm:SVMClassifier", "sklearn.svm:SVR"),
    "rf": ("fadm:ForestClassifier", "sklearn.ensemble:RandomForestRegressor"),
    "knn": ("fadm:KNNClassifier", "sklearn.neighbors:KNeighborsRegressor"),
    "kernel-elm": ("fadm:KernelELMClassifier", "fadm:KernelELMRegressor"),
    "lda": ("sklearn.discriminant_analysis:LinearDiscriminantAnalysis", ""),
    "logistic": ("sklearn.linear_model:LogisticRegression", ""),
    "tree": ("sklearn.tree:DecisionTreeClassifier", "sklearn.tree:DecisionTreeRegressor"),
    "bayes": ("sklearn.naive_bayes:GaussianNB", ""),
    "boost": (
        "sklearn.ensemble:HistGradientBoostingClassifier",
        "sklearn.ensemble:HistGradientBoostingRegressor",
    ),
}
"""Each name's classifier, and its regressor if it has one. They are slow to import."""
_BOOSTING: dict[str, object] = {"min_samples_leaf": 5, "early_stopping": False}
"""Leaves of 20 would stop a small set from splitting. Early stopping would ignore the groups."""
_DEFAULTS: dict[str, dict[str, object]] = {
    "SVR": {"C": 10},
    "RandomForestRegressor": {"max_features": 1 / 3},  # Breiman's rule for regression.
    "KNeighborsRegressor": {"weights": "distance"},
    "LogisticRegression": {"max_iter": 1000},
    "HistGradientBoostingClassifier": _BOOSTING,
    "HistGradientBoostingRegressor": _BOOSTING,
}
"""Where they are not scikit-learn's."""


def learner(name: str, seed: int | None, task: str, **settings: Any) -> BaseEstimator:
    """The named classifier or, for numbers, its regressor. For grades, ours use their order."""
    check_choice("classifier", name, CLASSIFIERS)
    if not (path := CLASSIFIERS[name][task == Task.NUMBERS]):
        able = ", ".join(other for other, (_, regressor) in CLASSIFIERS.items() if regressor)
        raise InputError(
            f"{name} models each class, so it cannot predict numbers. Choose from: {able}."
        )
    kind = resolve_name(path)
    estimator = kind(**_DEFAULTS.get(kind.__name__, {}), **settings)
    shared = {"random_state": seed, "ordinal": task == Task.GRADES}
    estimator.set_params(**{key: shared[key] for key in shared if key in settings_of(estimator)})
    if name == "svm" and task == Task.NUMBERS:  # Its C and epsilon are in the target's units.
        return TransformedTargetRegressor(estimator, transformer=StandardScaler())
    return estimator


def is_called(name: str, estimator: object) -> bool:
    """Whether it is the classifier or the regressor of this name."""
    if isinstance(estimator, TransformedTargetRegressor):
        estimator = estimator.regressor
    return type(estimator).__name__ in (p.partition(":")[2] for p in CLASSIFIERS.get(name, ()))


def with_classifier(
    model: BaseEstimator,
    classifier: str | BaseEstimator,
    seed: int | None = None,
    *,
    task: str = "classes",
) -> Pipeline:
    """The model's feature stage, and then this classifier in place of any of its own."""
    steps = live_steps(clone(model))
    own = steps.pop()[1] if _ends_in_classifier(model) else None
    if by_name := isinstance(classifier, str):
        named = learner(classifier, seed, task)
        classifier = own if is_ours(own) and type(own) is type(named) else named
    steps = even_for(classifier, _scaled_for(classifier, steps, by_name))
    name = "classifier" if "classifier" not in dict(steps) else "final-classifier"
    return with_steps(model, [*steps, (name, clone(classifier))])


def _ends_in_classifier(model: BaseEstimator) -> bool:
    """RFE and LDA predict too, but are steps of the stage unless their step's name says not."""
    name, last = live_steps(model)[-1]
    if not can_predict(last):
        return False
    is_ensemble = "estimators" in settings_of(last)  # Its transform only gives its members' votes.
    if hasattr(last, "transform") and not is_ensemble:
        return name == "classifier" and isinstance(model, Pipeline)
    pipelines = (part for part in all_parts(last) if isinstance(part, Pipeline))
    for _, step in (step for pipeline in pipelines for step in pipeline.steps[:-1]):
        if not (is_scaler(step) or step in (None, "passthrough")):
            raise InputError(
                f"Another classifier would replace {type(last).__name__}, and with it the "
                f"{type(step).__name__} inside. Move that step out, or leave out the classifiers."
            )
    return True


def _scaled_for(classifier: BaseEstimator, steps: Steps, by_name: bool) -> Steps:
    """A user's own classifier gets what the user's own steps of the table give, as it is."""
    is_bare = all(isinstance(step, ImageTransformer) for _, step in steps)
    # An ELM's neurons expect a variance of 1 a column. For the others, any scaler will do.
    suffices = gives_unit_variance if is_called("elm", classifier) else is_scaler
    if any(suffices(step) for _, step in steps) or not (is_bare or by_name or is_ours(classifier)):
        return steps
    if is_bare and any(isinstance(part, JoinedFeatures) for part in all_parts(steps)):
        features = steps[-1][1].set_output(transform="pandas")
        return [*steps, ("scale", family_scaler(features))]
    return [*steps, ("standardise", Standardizer())]


def family_scaler(features: FeatureExtractor) -> FamilyScaler:
    """With `widths`, as the pipeline hands on plain arrays once it has been saved."""
    parts = list(all_parts(features))
    together = PlusFeatures.regions if any(type(part) is PlusFeatures for part in parts) else ()
    if any(isinstance(part, PretrainedFeatures) for part in parts):  # Its width needs a download.
        return FamilyScaler(together=together)
    features.check_params()
    families = (family_of(name, together) for name in features.feature_names())
    return FamilyScaler(list(Counter(families).values()), together=together)
