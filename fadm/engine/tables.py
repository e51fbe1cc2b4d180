"""Gathering the engine's rows into a table for each extractor."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fadm.engine.photo import Photo
from fadm.engine.run import Plan, run
from fadm.engine.stage import Chain
from fadm.support.errors import ImageError
from fadm.support.parallel import Work

_TIMED = 2000
Layout = tuple[int, ...]
"""The plans whose rows make up a table."""


@dataclass(frozen=True)
class Tables:
    """The rows of a run of photos.

    Attributes
    ----------
    positions : ndarray of int
        The photos that have a row.
    tables : list of ndarray
        One for each list of chains. Equal lists get the same array, and a part of a list a view.
    failures : dict of int to ImageError
    milliseconds : list of float
        The CPU time that a photo costs for each table, as measured when it was first described.
    """

    positions: np.ndarray
    tables: list[np.ndarray]
    failures: dict[int, ImageError]
    milliseconds: list[float]

    def causes(self) -> dict[int, str]:
        return {position: error.cause for position, error in self.failures.items()}


def read_tables(
    photos: Sequence[Photo], wanted: Sequence[Sequence[Chain]], work: Work, skip: bool = False
) -> Tables:
    """All the photos' rows. One that fails raises an `ImageError` or, with `skip`, gets no row."""
    (whole,) = read_blocks(photos, wanted, work, max(len(photos), 1), skip)
    return whole


def read_blocks(
    photos: Sequence[Photo],
    wanted: Sequence[Sequence[Chain]],
    work: Work,
    size: int = 1024,
    skip: bool = False,
) -> Iterator[Tables]:
    """As `read_tables`, for `size` photos at a time."""
    planned = [[Plan(chain) for chain in chains] for chains in wanted]
    plans = list({plan.keys[-1]: plan for some in planned for plan in some}.values())
    place = {plan.keys[-1]: at for at, plan in enumerate(plans)}
    layouts = [tuple(place[plan.keys[-1]] for plan in some) for some in planned]
    hosts = {layout: _host(layout, layouts, plans) for layout in layouts}
    results = run(photos, plans, work, skip)
    for start in range(0, max(len(photos), 1), size):
        block = range(start, min(start + size, len(photos)))
        tables = {
            layout: _empty(len(block), [plans[at] for at in layout])
            for layout in layouts
            if hosts[layout][0] == layout
        }
        positions: list[int] = []
        failures: dict[int, ImageError] = {}
        seconds: dict[str, list[float]] = defaultdict(list)
        for position, result in zip(block, results, strict=False):
            if result.failure:
                failures[position] = result.failure
                continue
            for layout, table in tables.items():
                np.concatenate([result.outputs[at] for at in layout], out=table[len(positions)])
            positions.append(position)
            for key, took in result.seconds.items():
                if len(seconds[key]) < _TIMED:
                    seconds[key].append(took)
        tables = {
            layout: tables[host][: len(positions), columns]
            for layout, (host, columns) in hosts.items()
        }
        usual = {key: float(np.median(times)) for key, times in seconds.items()}
        steps = [{key for plan in some for key in plan.keys} for some in planned]
        costs = [1e3 * sum(usual.get(key, np.nan) for key in keys) for keys in steps]
        yield Tables(np.array(positions, int), [tables[some] for some in layouts], failures, costs)
    next(results, None)  # Lets the run end.


def _host(layout: Layout, layouts: list[Layout], plans: list[Plan]) -> tuple[Layout, slice]:
    """The widest table that has these columns side by side, and where. It saves holding both."""
    return next(
        (other, slice(*(sum(plans[at].width for at in other[:end]) for end in (start, stop))))
        for other in sorted(layouts, key=len, reverse=True)
        if other == layout or len({plans[at].dtype for at in other}) == 1
        for start, stop in enumerate(range(len(layout), len(other) + 1))
        if other[start:stop] == layout
    )


def _empty(count: int, plans: list[Plan]) -> np.ndarray:
    dtype = np.result_type(*(plan.dtype for plan in plans))
    return np.empty((count, sum(plan.width for plan in plans)), dtype)
