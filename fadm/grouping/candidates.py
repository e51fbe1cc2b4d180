"""The few pairs of images that are worth checking, found without comparing all pairs."""

from collections.abc import Iterable
from itertools import starmap

import numpy as np
import scipy  # Its parts load on first use, and `predict` needs none of them.

from fadm.grouping.alignment import is_fixed
from fadm.grouping.descriptors import WORD, distance
from fadm.grouping.signature import KEYPOINTS
from fadm.support.kernels import helper, kernel
from fadm.support.parallel import dask_client, run_tasks

WINDOW = 4
"""How many descriptors before it in a sorted table each one is compared with."""
FARTHEST_VOTE = 30
_BLOCK = 4096
_IN_PARALLEL = range(256, 16_385)
"""Images. Fewer take less time than handing out the tables. With more, each takes over 75 MB."""
CANDIDATES = 4
"""For each image, in each call of `KeypointIndex.pairs`."""


class KeypointIndex:
    """For every keypoint, the image with the most alike one yet seen in another group.

    Each table sorts all descriptors by a different choice of their bits, which puts alike ones
    side by side. The work grows with the number of images, however alike they are.
    """

    def __init__(self, signatures: np.ndarray, rows: np.ndarray) -> None:
        """The images are those `rows` of the signatures, which are too large to copy."""
        self._signatures, self._rows = signatures, rows
        self._nearest = np.zeros((len(rows), KEYPOINTS), np.int32)
        self._weight = np.zeros((len(rows), KEYPOINTS), np.uint8)

    def pairs(
        self, groups: np.ndarray, tables: Iterable[int], skip_fixed: bool, n_jobs: int | None = 1
    ) -> np.ndarray:
        """Each image with those of other groups that most of its keypoints vote for.

        With `skip_fixed`, a keypoint does not vote for one at the same place in the frame.
        """
        tasks = [(self._signatures, self._rows, groups, table, skip_fixed) for table in tables]
        # A cluster would spend longer on receiving the signatures.
        in_turn = dask_client() or len(self._rows) not in _IN_PARALLEL
        found = (
            starmap(_search_table, tasks)
            if in_turn
            else run_tasks(_search_table, tasks, n_jobs, threads_suffice=True)
        )
        for nearest, weight in found:
            np.copyto(self._nearest, nearest, where=weight > self._weight)
            np.maximum(self._weight, weight, out=self._weight)
        pairs = np.empty((len(groups) * CANDIDATES, 2), np.int64)
        return pairs[: _tally(self._nearest, self._weight, np.zeros(len(groups), np.int64), pairs)]


def _search_table(
    signatures: np.ndarray, rows: np.ndarray, groups: np.ndarray, table: int, skip_fixed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each keypoint's nearest image in one table, and the weight of its vote."""
    keys = np.empty(signatures["count"][rows].sum(), np.uint64)
    _write_keys(signatures, rows, table, keys)
    keys.sort()
    nearest, weight = (np.zeros((len(rows), KEYPOINTS), kind) for kind in (np.int32, np.uint8))
    words = np.empty((2, _BLOCK + WINDOW), np.uint64)
    _compare_neighbours(signatures, rows, groups, keys, skip_fixed, words, nearest, weight)
    return nearest, weight


@kernel
def _write_keys(signatures: np.ndarray, rows: np.ndarray, table: int, keys: np.ndarray) -> None:
    """32 bits that a mirror leaves alone, then the keypoint's number."""
    shift = np.uint64(table * 23 % 63 + 1)
    from_even = np.uint64(0x6666666666666666 if table // 2 % 2 else 0x5555555555555555)
    from_even = ~from_even if table % 2 else from_even
    count = 0
    for image in range(rows.shape[0]):
        signature = signatures[rows[image]]
        even, odd = signature.even, signature.odd
        for k in range(signature.count):
            unmirrored = ~odd[k] if odd[k] >> np.uint64(table) & np.uint64(1) else odd[k]
            word = even[k] & from_even | unmirrored & ~from_even
            word = word << shift | word >> np.uint64(WORD) - shift
            keys[count] = word >> np.uint64(32) << np.uint64(32) | np.uint64(image * KEYPOINTS + k)
            count += 1


@kernel
def _compare_neighbours(
    signatures: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
    keys: np.ndarray,
    skip_fixed: bool,
    words: np.ndarray,
    nearest: np.ndarray,
    weight: np.ndarray,
) -> None:
    even, odd = words[0], words[1]
    for start in range(0, keys.shape[0], _BLOCK):
        some = keys[start : start + _BLOCK + WINDOW]
        # Fetched in a loop of their own, the scattered reads overlap.
        for k in range(some.shape[0]):
            a, i = _owner(some[k])
            even[k], odd[k] = signatures[rows[a]].even[i], signatures[rows[a]].odd[i]
        for k in range(min(_BLOCK, some.shape[0])):
            for other in range(k + 1, min(k + WINDOW + 1, some.shape[0])):
                vote = FARTHEST_VOTE + 1 - distance(even[k], odd[k], even[other], odd[other])
                if vote <= 0:
                    continue
                (a, i), (b, j) = _owner(some[k]), _owner(some[other])
                if groups[a] == groups[b] or (
                    skip_fixed and is_fixed(signatures[rows[a]], i, signatures[rows[b]], j)
                ):
                    continue
                if vote > weight[a, i]:
                    weight[a, i], nearest[a, i] = vote, b
                if vote > weight[b, j]:
                    weight[b, j], nearest[b, j] = vote, a


@helper
def _owner(key: int) -> tuple[np.int64, np.int64]:
    """A key's image and keypoint."""
    number = np.int64(np.uint32(key))
    return number // KEYPOINTS, number % KEYPOINTS


@kernel
def _tally(nearest: np.ndarray, weight: np.ndarray, totals: np.ndarray, pairs: np.ndarray) -> int:
    count = 0
    for image in range(nearest.shape[0]):
        chosen = nearest[image]
        for k in range(KEYPOINTS):
            if weight[image, k]:
                totals[chosen[k]] += weight[image, k] + 4
        for _ in range(CANDIDATES):
            best = chosen[0]
            for k in range(KEYPOINTS):
                best = chosen[k] if totals[chosen[k]] > totals[best] else best
            if totals[best]:
                pairs[count, 0], pairs[count, 1] = image, best
                count += 1
            totals[best] = 0
        for k in range(KEYPOINTS):  # A vote that has had its pair checked makes room for another.
            weight[image, k] *= totals[chosen[k]] > 0
        for k in range(KEYPOINTS):
            totals[chosen[k]] = 0
    return count


def thumbnail_pairs(signatures: np.ndarray, images: np.ndarray) -> np.ndarray:
    """Each image with the two most like it as a whole, at any stretch, flip or quarter turn."""
    rows, columns = np.triu_indices(4)
    outlines = []
    for some in np.split(images, range(1024, len(images), 1024)):
        thumbnails = signatures["thumbnail"][some]
        slowest = np.abs(scipy.fft.dctn(np.asarray(thumbnails, np.float32), axes=(1, 2))[:, :4, :4])
        outlines.append((slowest[:, rows, columns] + slowest[:, columns, rows])[:, 1:])
    outline = np.concatenate(outlines)
    outline /= np.linalg.norm(outline, axis=1, keepdims=True) + 1
    nearest = scipy.spatial.KDTree(outline).query(outline, min(3, len(outline)), eps=2)[1]
    return np.column_stack([np.indices(nearest.shape)[0].ravel(), nearest.ravel()])
