"""Principal components, linear and by kernel."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from fadm.models.base import FLOATS, Reducer, check_positive, in_chunks
from fadm.models.low_rank import nystroem, rbf_kernel, scale_gamma, top_eigenpairs
from fadm.support.errors import check_whole
from fadm.support.seeds import RandomState

NOISE = 1e-6
"""An eigenvalue below this share of the largest is rounding error."""


class PCAReducer(Reducer):
    """The leading principal components.

    Parameters
    ----------
    n_components : int, default=70
        How many to keep. A table with too few rows or columns gives fewer.

    Attributes
    ----------
    n_components_ : int
        How many were kept.
    components_ : ndarray of shape (n_components, n_features)
        Their directions.
    explained_variance_ : ndarray of shape (n_components,)
        The variance along each.

    Examples
    --------
    These rows lie on a line, 5 apart:

    >>> import fadm
    >>> abs(fadm.PCAReducer(1).fit_transform([[0, 0], [3, 4], [6, 8]])).round(2).tolist()
    [[5.0], [0.0], [5.0]]
    """

    def __init__(self, n_components: int = 70) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a photo.
        y : None
            Ignored.

        Returns
        -------
        self
            Fitted.
        """
        check_whole("n_components", self.n_components, 1)
        X = validate_data(self, X, dtype=FLOATS)
        freedom = max(len(X) - 1, 1)
        self.n_components_ = count = min(self.n_components, X.shape[1], freedom)
        self.mean_ = X.mean(axis=0, dtype=float).astype(X.dtype)
        centred, random = X - self.mean_, np.random.RandomState(0)
        if len(X) >= X.shape[1]:
            values, vectors = top_eigenpairs(centred.T @ centred, count, random)
        else:
            values, vectors = top_eigenpairs(centred @ centred.T, count, random)
            vectors = centred.T @ _over_roots(vectors, values)
        self.components_, self.explained_variance_ = vectors.T.copy(), values / freedom
        return self

    def _encode(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) @ self.components_.T


class KPCAReducer(Reducer):
    """The leading principal components under an RBF kernel, for standardised features.

    A large table is fitted by Nyström's method [2]_.

    Parameters
    ----------
    n_components : int, default=65
        How many to keep. A table with too few distinct rows gives fewer.
    gamma : float or "scale", default="scale"
        What multiplies squared distances. "scale" is one over the sum of the columns' variances.
    max_exact : int, default=2048
        With more rows than this, the kernel is approximated from landmarks, and time and memory
        grow linearly.
    n_landmarks : int, default=1024
        The rows drawn for that approximation.
    random_state : int, RandomState or None, default=0
        Draws any landmarks, and starts the search for a large kernel's eigenvectors.

    Attributes
    ----------
    n_components_ : int
        How many were kept.
    gamma_ : float
        The value that was used.

    References
    ----------
    .. [1] Schölkopf, B., Smola, A. and Müller, K.-R. (1997). Kernel principal component analysis.
       International Conference on Artificial Neural Networks.
    .. [2] Williams, C. K. I. and Seeger, M. (2001). Using the Nyström method to speed up kernel
       machines. Advances in Neural Information Processing Systems.

    Examples
    --------
    The kernel makes two far rows unit vectors at right angles, each √½ from their middle:

    >>> import fadm
    >>> abs(fadm.KPCAReducer(1, gamma=1).fit_transform([[0], [10]])).round(3).tolist()
    [[0.707], [0.707]]
    """

    def __init__(
        self,
        n_components: int = 65,
        *,
        gamma: float | str = "scale",
        max_exact: int = 2048,
        n_landmarks: int = 1024,
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.max_exact = max_exact
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a photo.
        y : None
            Ignored.

        Returns
        -------
        self
            Fitted.
        """
        for name in ("n_components", "max_exact", "n_landmarks"):
            check_whole(name, vars(self)[name], 1)
        check_positive("gamma", self.gamma, "scale")
        X = validate_data(self, X, dtype=FLOATS)
        random = check_random_state(self.random_state)
        self.mean_ = X.mean(axis=0, dtype=float).astype(X.dtype)
        X = (X - self.mean_).astype(np.float32, copy=False)
        self.gamma_ = scale_gamma(X) if self.gamma == "scale" else float(self.gamma)
        exact = len(X) <= self.max_exact
        self.landmarks_ = X if exact else X[random.permutation(len(X))[: self.n_landmarks]]
        count = min(self.n_components, len(self.landmarks_))
        kernel = self._kernel(self.landmarks_)
        if exact:
            centre = kernel.mean(axis=0, dtype=float).astype(np.float32)
            kernel -= centre
            kernel -= centre[:, None] - centre.mean()
            values, vectors = top_eigenpairs(kernel, count, random)
            projection = _over_roots(vectors - vectors.mean(axis=0), values)
            offset = centre @ projection
        else:
            factor = nystroem(kernel)
            features = in_chunks(lambda rows: factor.whiten(self._kernel(rows)), X)
            centre = features.mean(axis=0, dtype=float).astype(np.float32)
            features -= centre
            values, vectors = top_eigenpairs(features.T @ features, count, random)
            projection, offset = factor.unwhiten(vectors), centre @ vectors
        self.n_components_ = count = max(int(np.sum(values > NOISE * values[0])), 1)
        self.projection_, self.offset_ = projection[:, :count].copy(), offset[:count]
        return self

    def _kernel(self, centred: np.ndarray) -> np.ndarray:
        return rbf_kernel(centred, self.landmarks_, self.gamma_)

    def _encode(self, X: np.ndarray) -> np.ndarray:
        return self._kernel(X - self.mean_) @ self.projection_ - self.offset_


def _over_roots(vectors: np.ndarray, values: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.where(values > NOISE * values[0], values, np.inf))
