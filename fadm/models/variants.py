"""A model with another classifier or other settings, and the names of such models."""

import ast
import re
from collections.abc import Iterable, Mapping

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from fadm.engine.stage import LOCAL_SETTINGS
from fadm.models.elm import ELMClassifier
from fadm.models.families import even_for
from fadm.models.forest import ForestClassifier
from fadm.models.neighbours import KNNClassifier
from fadm.models.parts import can_predict, is_estimator, live_steps, with_steps
from fadm.models.scaling import Standardizer, gives_unit_variance, is_scaler
from fadm.models.svm import SVMClassifier
from fadm.models.switches import has_switch, set_switch, switch_named
from fadm.support.errors import InputError, check_choice

CLASSIFIERS = {
    "elm": ELMClassifier,
    "svm": SVMClassifier,
    "rf": ForestClassifier,
    "knn": KNNClassifier,
}
TASKS = ("classes", "grades", "numbers")
TUNED = "tuned"
"""In a row's name, the value of a parameter that is chosen inside each training fold."""
_PLUMBING = {*LOCAL_SETTINGS, "memory", "verbose", "steps", "transform_input", "extractors"}
_LITERAL = re.compile(r"""[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[(\[{'"].*""")
_WORDS = {"none": None, "true": True, "false": False}


def split_name(name: str) -> tuple[str, str, dict[str, object]]:
    """The stage, classifier and settings.

    >>> split_name("kpca/svm:C=10")
    ('kpca', 'svm', {'C': 10})
    """
    head, *settings = name.split(":")
    stage, _, classifier = head.partition("/")
    pairs = (setting.partition("=") for setting in settings)
    return stage, classifier, {key: parse_value(text) for key, _, text in pairs}


def with_suffix(name: str, settings: Mapping[str, object]) -> str:
    return name + "".join(f":{key}={value_text(value)}" for key, value in settings.items())


def split_commas(text: str) -> list[str]:
    """The items of a list, but for commas in brackets.

    >>> split_commas("a, (1,2),")
    ['a', '(1,2)']
    """
    return list(filter(None, map(str.strip, re.split(r",(?![^(\[{]*[)\]}])", text))))


def parse_value(text: str) -> object:
    """A number, a Python literal in brackets or quotes, None, True or False, or else the text.

    >>> [parse_value(text) for text in ("1e-3", "(1,2)", "none", "db4", "4x")]
    [0.001, (1, 2), None, 'db4', '4x']
    """
    if not _LITERAL.fullmatch(text.strip()):
        return _WORDS.get(text.strip().casefold(), text)
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError) as error:
        raise InputError(f"Cannot read the value {text}. Put any word in it in quotes.") from error


def value_text(value: object) -> str:
    """As `parse_value` reads it, if it is a plain value."""
    plain = (
        isinstance(value, str) and not _LITERAL.fullmatch(value) and value.casefold() not in _WORDS
    )
    return str(value) if plain else "".join(repr(value).split())


def with_classifier(
    model: BaseEstimator,
    classifier: str | BaseEstimator,
    seed: int | None = None,
    *,
    task: str = "classes",
) -> Pipeline:
    """The model's feature stage, scaled if nothing in it scales, and then this classifier."""
    check_choice("task", task, TASKS)
    steps = live_steps(clone(model))
    own = steps.pop()[1] if can_predict(steps[-1][1]) else None
    if isinstance(classifier, str):
        check_choice("classifier", classifier, CLASSIFIERS)
        kind = CLASSIFIERS[classifier]
        classifier = own if type(own) is kind else kind(random_state=seed)
    # An ELM's neurons expect a variance of 1 a column. For the others, any scaler will do.
    suffices = gives_unit_variance if isinstance(classifier, ELMClassifier) else is_scaler
    if not any(suffices(step) for _, step in steps):
        steps.append(("standardise", Standardizer()))
    return with_steps(model, [*even_for(classifier, steps), ("classifier", clone(classifier))])


def parameters(model: BaseEstimator) -> list[str]:
    """The full paths of the settings that can change a result."""
    found = model.get_params()
    return [
        path
        for path, value in found.items()
        if path.rpartition("__")[2] not in _PLUMBING and not is_estimator(value)
    ]


def find_parameter(model: BaseEstimator, name: str, stage: str = "") -> str | None:
    """The one path that ends in this name. Before a dot can come steps, or the model's `stage`."""
    if name in model.get_params() and "__" in name:
        return name
    *steps, last = re.split(r"\.|__", name)
    own = type(live_steps(model)[-1][1])
    steps = ["classifier" if CLASSIFIERS.get(step) is own else step for step in steps]
    steps = [step for step in steps if step != stage]
    paths = [path.split("__") for path in parameters(model)]
    found = [path for path in paths if path[-1] == last and set(steps) <= set(path[:-1])]
    # A join's own parameter, such as its region, stands for those of the families inside it.
    for outer in found:
        if all(path[:-2] == outer[:-1] for path in found if path is not outer):
            return "__".join(outer)
    if len(found) > 1:
        choices = " or ".join(".".join(path[-2:]) for path in found)
        raise InputError(f"More than one step has a parameter {name!r}. Name one: {choices}.")
    return "__".join(found[0]) if found else None


def has_setting(model: BaseEstimator, name: str, values: Iterable[object], stage: str) -> bool:
    """Whether the name is one of its parameters, or a step of its own to switch on and off."""
    if switch := switch_named(name, values):
        return has_switch(model, switch)
    return find_parameter(model, name, stage) is not None


def unknown_parameter(name: str, models: Iterable[BaseEstimator]) -> InputError:
    if switch := switch_named(name, []):
        return InputError(f"None of these models has any {switch} that can be turned on and off.")
    by_step: dict[str, dict[str, None]] = {}
    for path in (path.split("__") for model in models for path in parameters(model)):
        by_step.setdefault("".join(path[-2:-1]) or "model", {})[path[-1]] = None
    known = "".join(f"\n  {step}: {', '.join(names)}" for step, names in by_step.items())
    return InputError(
        f"Unknown parameter {name!r}. You can turn augmentation, segmentation and equalisation on "
        f"and off. The parameters, by step:{known}"
    )


def with_settings(
    model: BaseEstimator, settings: Mapping[str, object], stage: str
) -> BaseEstimator:
    """A clone with these parameters, each named as for `find_parameter`."""
    changed = clone(model)
    for name, value in settings.items():
        switch = switch_named(name, [value])
        if not has_setting(model, name, [value], stage):
            raise unknown_parameter(name, [model])
        if isinstance(value, str) and value == TUNED:
            raise InputError(
                f"To tune {name}, give its values with --vary, or the run with --from."
            )
        if switch:
            set_switch(changed, switch, value)
        else:
            changed.set_params(
                **{str(find_parameter(model, name, stage)): clone(value, safe=False)}
            )
    return changed
