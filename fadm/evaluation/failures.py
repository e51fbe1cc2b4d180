"""Naming the cause when a model fails on its inputs."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fadm.evaluation.rows import Inputs, Row
from fadm.models.parts import refuse_missing_values
from fadm.support.errors import InputError


@contextmanager
def naming_causes(row: Row, X: Inputs, photo_names: np.ndarray) -> Iterator[None]:
    """Turn a failure into an `InputError` where the user can put it right. Nothing is retried."""
    try:
        yield
    except MemoryError:
        raise
    except InputError as error:
        if row.has_typed_settings:
            raise InputError(f"Cannot fit {row.name}. {error}") from error
        raise
    except Exception as error:
        if isinstance(error, ValueError) and (columns := row.feature_names()):
            refuse_missing_values(np.asarray(X), photo_names, columns, error)
        if row.has_default_features:
            raise InputError(
                f"{row.name} failed on the paper's 252 features, which it got because none "
                f"of its steps declares that it takes photos ({type(error).__name__}: {error}). If "
                "it wants their paths, use make_pipeline(fadm.PhotoPaths(), your_model)."
            ) from error
        if row.has_typed_settings and isinstance(error, ValueError | TypeError):
            raise InputError(f"Cannot fit {row.name}. {error}") from error
        raise
