"""Moved."""

from fadm.catalogue.classifiers import *  # noqa: F403
from fadm.catalogue.names import *  # noqa: F403
from fadm.catalogue.settings import _holders, _no_effect, with_settings  # noqa: F401
from fadm.catalogue.switches import has_switch, switch_named


def find_parameter(model, name, stage=""):  # type: ignore[no-untyped-def]  # noqa: ANN
    return next(iter(_holders(model, name, stage)), None)


def has_setting(model, name, values, stage):  # type: ignore[no-untyped-def]  # noqa: ANN
    switch = switch_named(name, values)
    return has_switch(model, switch) if switch else bool(_holders(model, name, stage))


def unknown_parameter(name, models):  # type: ignore[no-untyped-def]  # noqa: ANN
    return _no_effect(name, [], [(model, "") for model in models])
