"""Groups of copies, and of shots of one scene."""

import hashlib
import warnings
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fadm.engine.cache import RowCache, library_versions
from fadm.engine.photo import Photos
from fadm.grouping.candidates import KeypointIndex, thumbnail_pairs
from fadm.grouping.links import Link, judge_pairs
from fadm.grouping.order import by_group
from fadm.grouping.signature import SIGNATURE, SceneSignature
from fadm.support.errors import InputError
from fadm.support.parallel import Work, run_tasks

VERSION = 5
"""Raise it whenever the matching changes: cached links and groups depend on it."""
ROUNDS = 4
TABLES_A_ROUND = 6
MOST_JOINED_BY_PARTS = 8
MOST_PICTURES_A_SCENE = (30, 200)
"""The bounds on a tenth of the distinct pictures."""
_STAGE = "Finding copies"


def find_groups(images: Photos, *, n_jobs: int | None = -1, cache: bool = True) -> np.ndarray:
    """Number the photos so that copies, and shots of one scene, share a number.

    A copy may be re-encoded, resized, flipped, rotated, cropped or relit. Labels play no part.

    Parameters
    ----------
    images : sequence of paths, arrays or PIL images
        The photos.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Returns
    -------
    ndarray of int, of shape (n_photos,)
        Numbered from 0 in order of first appearance. Which photos share a group does not depend
        on their order.

    See Also
    --------
    SceneKFold : Folds that keep each group together.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> first, second = (fadm.draw_leaf("leaf_blast", seed).image for seed in (1, 2))
    >>> fadm.find_groups([first, second, np.rot90(first)]).tolist()
    [0, 1, 0]
    """
    signatures = SceneSignature(n_jobs=n_jobs, cache=cache).transform(images)
    found = group_signatures(signatures, Work(n_jobs, cache))
    if found.dropped_links:
        warnings.warn(
            f"{found.dropped_links:,} matches between photos were taken for a shared background "
            "or logo, and ignored. If those photos share a plant or a plot, give your own groups.",
            stacklevel=2,
        )
    return found.groups


class Scenes(NamedTuple):
    """Each image's group, and how many links between groups were taken for a shared backdrop."""

    groups: np.ndarray
    dropped_links: int


def group_signatures(signatures: np.ndarray, work: Work) -> Scenes:
    """`find_groups` for the rows that `SceneSignature` gives."""
    rows = np.require(signatures, requirements=["C", "W"])
    if rows.dtype != np.uint8 or rows.shape[1:] != (SIGNATURE.itemsize,):
        raise InputError(
            f"Expected the uint8 rows of SceneSignature, not {rows.dtype} of shape {rows.shape}. "
            "For paths or images, use find_groups."
        )
    if len(rows) == 0:
        return Scenes(np.zeros(0, np.intp), 0)
    # Identical images become one, and the rest come in an order that is their own.
    digests, first, image_of = np.unique(
        rows.view(SIGNATURE)["digest"][:, 0], return_index=True, return_inverse=True
    )
    release = hashlib.sha256(library_versions().encode()).digest()[:6]
    prefix, store = f"scene {SceneSignature.version}.{VERSION} ".encode() + release, RowCache()
    key = prefix + hashlib.sha256(digests.tobytes()).digest()
    with store if work.cache else nullcontext():
        if stored := store.get([key]):
            found = np.frombuffer(stored[key], np.int32)
        else:
            found = np.append(*_search(rows.view(SIGNATURE)[:, 0], first, work, store, prefix))
            store.put({key: found.astype(np.int32).tobytes()})
    return Scenes(pd.factorize(found[image_of])[0], int(found[-1]))


def _search(
    signatures: np.ndarray, rows: np.ndarray, work: Work, store: RowCache, prefix: bytes
) -> Scenes:
    """Each round looks past what is already joined, so many copies cannot hide a further shot."""
    count, index = len(rows), KeypointIndex(signatures, rows)
    joined = groups = np.arange(count, dtype=np.int32)
    pairs, links = np.zeros((0, 2), np.int64), np.zeros(0, np.uint8)
    for turn in range(ROUNDS):
        work.progress(_STAGE, turn, ROUNDS)
        tables = range(turn * TABLES_A_ROUND, (turn + 1) * TABLES_A_ROUND)
        found = index.pairs(joined, tables, skip_fixed=turn > 0, n_jobs=work.n_jobs)
        if turn == 0:
            found = np.concatenate([found, thumbnail_pairs(signatures, rows)])
        found = np.sort(found[joined[found[:, 0]] != joined[found[:, 1]]], axis=1)
        new = np.column_stack(divmod(np.setdiff1d(found @ [count, 1], pairs @ [count, 1]), count))
        pairs = np.concatenate([pairs, new])
        links = np.concatenate([links, _links(signatures, rows[new], work.n_jobs, store, prefix)])
        pictures, groups = join(count, pairs, links)
        # Weaker links may yet be dropped, so copies get two rounds of their own.
        joined = pictures if turn == 0 else groups
    work.progress(_STAGE, ROUNDS, ROUNDS)
    apart = groups[pairs[:, 0]] != groups[pairs[:, 1]]
    return Scenes(groups, int(np.count_nonzero(apart & (links != Link.NONE))))


def _links(
    signatures: np.ndarray, pairs: np.ndarray, n_jobs: int | None, store: RowCache, prefix: bytes
) -> np.ndarray:
    """The `Link` of each pair, from the cache where it was judged before."""
    keys = [prefix + digests for digests in signatures["digest"][pairs].view("V16")[:, 0].tolist()]
    known = store.get(keys)
    todo = [position for position, key in enumerate(keys) if key not in known]
    tasks = [(signatures, pairs[todo[at : at + 256]]) for at in range(0, len(todo), 256)]
    judged = (link for links in run_tasks(judge_pairs, tasks, n_jobs) for link in links)
    new = {keys[position]: bytes([link]) for position, link in zip(todo, judged, strict=True)}
    store.put(new)
    known |= new
    return np.array([known[key][0] for key in keys], np.uint8)


def join(count: int, pairs: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the images twice: by the picture that they are a copy of, and by group.

    What very many different pictures share is a backdrop or a logo, not a scene. So weaker links
    are dropped wherever they would join more pictures than a scene plausibly has.
    """
    groups = pictures = _components(count, pairs[links == Link.COPY])
    most_pictures = np.clip((pictures.max() + 1) // 10, *MOST_PICTURES_A_SCENE)
    for link, most in ((Link.SCENE, most_pictures), (Link.PART, MOST_JOINED_BY_PARTS)):
        edges = groups[pairs[links == link]]
        trial = _components(groups.max() + 1, edges)
        plausible = np.bincount(trial)[trial[edges[:, 0]]] <= most
        groups = _components(len(trial), edges[plausible])[groups]
    return pictures, groups


def merge_groups(groups: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    """Merge the groups that share a scene, under the name that sorts first."""
    first, second = pd.factorize(groups)[0], pd.factorize(scenes)[0] + len(groups)
    merged = _components(2 * len(groups), np.column_stack([first, second]))[first]
    order = by_group(np.arange(len(groups)), groups)
    names = pd.Series(groups[order], order).groupby(merged[order]).transform("first")
    return names.sort_index().to_numpy(object)


def _components(count: int, edges: np.ndarray) -> np.ndarray:
    graph = coo_array((np.ones(len(edges), bool), edges.T), (count, count))
    return connected_components(graph, directed=False)[1]
