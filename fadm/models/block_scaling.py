"""Scaling a table whose columns come in blocks."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fadm.models.scaling import Standardizer
from fadm.support.errors import InputError, check_whole


class BlockScaler(Standardizer):
    """Centre the columns, even out their spreads halfway, and give each block a variance of 1.

    A column is divided by the square root of its standard deviation (Pareto scaling [1]_). Dividing
    by all of it would raise the faintest columns, which are mostly noise, to the level of the rest.

    Parameters
    ----------
    block : int, optional
        The number of columns in each block. By default there is one block.
    starts : sequence of int, optional
        For blocks of different widths: the first column of each but the first.

    Attributes
    ----------
    mean_, factor_ : ndarray of shape (n_features,)
        The result is ``(X - mean_) * factor_``.

    References
    ----------
    .. [1] van den Berg, R. A. et al. (2006). Centering, scaling, and transformations: improving the
       biological information content of metabolomics data. BMC Genomics 7, 142.

    Examples
    --------
    Spreads of 9 and 16 become 3 and 4, and then 0.6 and 0.8, whose squares sum to 1:

    >>> import fadm
    >>> fadm.BlockScaler().fit_transform([[-9, -16], [9, 16]]).round(2).tolist()
    [[-0.6, -0.8], [0.6, 0.8]]
    """

    unit_variance = False

    def __init__(self, block: int | None = None, *, starts: Sequence[int] | None = None) -> None:
        self.block = block
        self.starts = starts

    def phrase(self) -> str:
        return "Pareto scaling, with a total variance of 1 a family (van den Berg et al. 2006)"

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        super().fit(X)
        block = self.n_features_in_ if self.block is None else self.block
        check_whole("block", block, 1)
        if self.n_features_in_ % block:
            raise InputError(f"block must divide the {self.n_features_in_} columns, not {block}.")
        for factors in np.split(self.factor_, self.starts or self.n_features_in_ // block):
            variances = 1 / factors[factors > 0]  # What Pareto scaling leaves.
            factors[:] = np.sqrt(factors / max(variances.sum(), np.finfo(float).tiny))
        return self
