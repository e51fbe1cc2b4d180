"""The named classifiers, and a model's feature stage under another one."""

from collections import Counter

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from fadm.engine.extractors import FeatureExtractor
from fadm.engine.stage import is_ours
from fadm.engine.transformer import ImageTransformer
from fadm.models.elm import ELMClassifier
from fadm.models.families import even_for
from fadm.models.forest import ForestClassifier
from fadm.models.neighbours import KNNClassifier
from fadm.models.parts import Steps, all_parts, can_predict, live_steps, settings_of, with_steps
from fadm.models.scaling import Standardizer, gives_unit_variance, is_scaler
from fadm.models.svm import SVMClassifier
from fadm.support.errors import InputError, check_choice

CLASSIFIERS = {
    "elm": ELMClassifier,
    "svm": SVMClassifier,
    "rf": ForestClassifier,
    "knn": KNNClassifier,
}
TASKS = ("classes", "grades", "numbers")


def with_classifier(
    model: BaseEstimator,
    classifier: str | BaseEstimator,
    seed: int | None = None,
    *,
    task: str = "classes",
) -> Pipeline:
    """The model's feature stage, and then this classifier in place of any of its own."""
    check_choice("task", task, TASKS)
    steps = live_steps(clone(model))
    own = steps.pop()[1] if _ends_in_classifier(model) else None
    if isinstance(classifier, str):
        check_choice("classifier", classifier, CLASSIFIERS)
        kind = CLASSIFIERS[classifier]
        classifier = own if type(own) is kind else kind(random_state=seed)
    steps = even_for(classifier, _scaled_for(classifier, steps))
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


def _scaled_for(classifier: BaseEstimator, steps: Steps) -> Steps:
    """A user's own classifier gets what the user's own steps of the table give, as it is."""
    is_bare = all(isinstance(step, ImageTransformer) for _, step in steps)
    # An ELM's neurons expect a variance of 1 a column. For the others, any scaler will do.
    suffices = gives_unit_variance if isinstance(classifier, ELMClassifier) else is_scaler
    if any(suffices(step) for _, step in steps) or not (is_bare or is_ours(classifier)):
        return steps
    return [*steps, ("standardise", Standardizer())]


def family_widths(extractor: FeatureExtractor) -> list[int]:
    extractor.check_params()
    return list(Counter(name.partition("_")[0] for name in extractor.feature_names()).values())
