"""Finding every estimator in a loaded model."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from sklearn.base import BaseEstimator


def estimators_in(value: object, seen: set[int]) -> Iterator[BaseEstimator]:
    """At any depth, among settings and among what was learnt, such as a search's best model."""
    if id(value) in seen:
        return
    if isinstance(value, BaseEstimator):
        yield value
        members: Iterable[object] = vars(value).values()
    elif isinstance(value, Mapping):
        members = value.values()
    elif isinstance(value, list | tuple):
        members = value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        members = np.asarray(value).flat
    else:
        return
    seen.add(id(value))
    for member in members:
        yield from estimators_in(member, seen)
