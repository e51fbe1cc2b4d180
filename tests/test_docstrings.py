"""Every public name is described in full. `--doctest-modules` runs the examples."""

import inspect
import re
from operator import attrgetter

import pytest

import fadm

docscrape = pytest.importorskip("numpydoc.docscrape")
validate = pytest.importorskip("numpydoc.validate").validate

# A summary starts on the first line and may be a noun. Nothing needs padding out.
STYLE = {"GL01", "SS05", "ES01", "SA01"}
NAMES = [name for name in fadm.__all__ if callable(getattr(fadm, name))]
SHARED = {"random_state": 0, "n_jobs": -1, "cache": True}
SHOWN = {
    *("fit", "transform", "inverse_transform", "get_feature_names_out", "split", "get_n_splits"),
    *("predict", "predict_proba", "decision_function", "score"),
}


def faults(name, allowed):
    # numpydoc would take `fadm.review` for the package of that name.
    path = "fadm.review.server.review" if name == "review" else f"fadm.{name}"
    return [text for code, text in validate(path)["errors"] if code not in allowed]


def methods():
    """scikit-learn's, and any other with a section, which puts it in the reference. Each once."""
    found = {}
    for name in NAMES:
        for method, code in inspect.getmembers(getattr(fadm, name), inspect.isfunction):
            shown = method in SHOWN or "---" in (code.__doc__ or "")
            if shown and code.__module__.startswith("fadm.") and not method.startswith("_"):
                found.setdefault(code.__qualname__, f"{name}.{method}")
    return [pytest.param(name, id=owner) for owner, name in found.items()]


@pytest.mark.parametrize("name", NAMES)
def test_a_public_name_has_parameters_returns_and_an_example_that_runs(name):
    public = getattr(fadm, name)
    text = public.__doc__
    if vars(public).keys() & {"__dataclass_fields__", "_fields"}:
        # Users get these back and do not call them, so their fields are attributes.
        assert not faults(name, STYLE | {"PR01"})
        described = [a.name for a in docscrape.NumpyDocString(text)["Attributes"] if a.desc]
        assert set(inspect.signature(public).parameters) <= set(", ".join(described).split(", "))
    else:
        assert not faults(name, STYLE)
    assert ">>>" in text
    assert "+SKIP" not in text


@pytest.mark.parametrize("name", methods())
def test_a_public_method_has_parameters_and_returns(name):
    method = attrgetter(name)(fadm)
    if method.__doc__ is None:
        assert "Returns" in (inspect.getdoc(method) or ""), "It has no docstring, nor inherits one."
    else:
        assert not faults(name, STYLE | {"EX01"})


@pytest.mark.parametrize("name", [name for name in NAMES if name != "InputError"])
def test_shared_parameters_have_one_name_and_one_default(name):
    public = getattr(fadm, name)
    parameters = inspect.signature(public).parameters
    assert not parameters.keys() & {"seed", "jobs", "no_cache"}
    for shared in SHARED.keys() & parameters.keys():
        assert parameters[shared].default == SHARED[shared], shared
        assert re.search(rf"{shared} : .*, default={SHARED[shared]}\n", public.__doc__), shared
