"""Making several sources agree on the names of their classes."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.labels import one_spelling, spelling_key
from fadm.datasets.tables import as_text, read_table
from fadm.support.errors import InputError
from fadm.support.files import PathLike

ClassMap: TypeAlias = PathLike | Mapping[str, str | None] | None
_FILLERS = {"leaf", "leaves", "disease", "diseased", "plant", "the", "of"}
_ALIKE = 0.85


def _rows_of(source: ClassMap) -> list[tuple[str, str, str]]:
    """Each row's place, for messages, and its old and new name."""
    if source is None:
        return []
    if isinstance(source, Mapping):
        return [
            ("The class map", str(old), "" if pd.isna(new) else str(new))
            for old, new in source.items()
        ]
    table = read_table(Path(source), ("from",), ("to",)).rename(columns=str.casefold)
    if "to" not in table:
        raise InputError(f"{source} has no 'to' column. Expected: from,to.")
    return [(f"{source}, line {n}", row["from"], row["to"]) for n, row in table.iterrows()]


def read_class_map(source: ClassMap) -> dict[str, str]:
    """The new name for each `spelling_key`, from a table of `from,to` or a dict."""
    names: dict[str, str] = {}
    for place, old, new in _rows_of(source):
        if not old:
            raise InputError(f"{place}: which class is to be called {new!r}?")
        if spelling_key(names.setdefault(spelling_key(old), new)) != spelling_key(new):
            raise InputError(f"{place}: {old!r} has two new names.")
    return names


def check_class_map(
    classes: ClassMap, datasets: Iterable[Dataset], known: Iterable[object] = ()
) -> None:
    """Refuse a row that renames no class of the datasets, nor a `known` one, such as a model's.

    A map that is kept for several sources has spare rows. They cannot be typing mistakes if it
    lists every class here, and they only leave out a class or lead to one that is here.
    """
    names, applied = {str(name) for name in known}, set[str]()
    for dataset in datasets:
        names |= set(dataset.labels) - {""}
        applied |= set(dataset.class_map)
    class_map, keys = read_class_map(classes), set(map(spelling_key, names))
    # A model that was trained with this map knows its classes by their new names.
    listed = {*class_map, *map(spelling_key, class_map.values())}
    unlisted = [name for name in names if spelling_key(name) not in listed]
    targets = {"", *(spelling_key(renamed(name, class_map)) for name in names)}
    for place, old, new in _rows_of(classes):
        if spelling_key(old) in keys | applied:
            continue
        if not names:
            raise InputError(f"{place}: there is no class {old!r}, as the data has no labels.")
        if unlisted or spelling_key(new) not in targets:
            nearest = max(sorted(names), key=partial(_likeness, old))
            raise InputError(
                f"{place}: there is no class {old!r}. The nearest is {nearest!r}. Correct the "
                "row, or remove it."
            )


def renamed(name: object, class_map: Mapping[str, str]) -> str:
    return class_map.get(spelling_key(name), str(name))


def with_classes(dataset: Dataset, classes: ClassMap) -> Dataset:
    """The dataset with its classes renamed, and those that get no name left out."""
    if not (class_map := read_class_map(classes)):
        return dataset
    old = pd.Series(dataset.labels)
    new = old.map({name: renamed(name, class_map) for name in set(old)})
    dropped = np.flatnonzero((new == "") & (old != ""))
    if len(dropped) == len(dataset):
        raise InputError(f"The class map leaves out every photo of {dataset.name}.")
    mapped = replace(dataset, labels=one_spelling(new), class_map=class_map)
    return mapped.without({int(row): f"the class map leaves out {old[row]}" for row in dropped})


def check_near_misses(
    sources: Mapping[str, Collection[str]], class_map: Mapping[str, str] | None = None
) -> None:
    """Refuse two names that look like one class, each of which the other's source lacks.

    Names that the class map both mentions were told apart on purpose.
    """
    class_map = class_map or {}
    meant = {*class_map, *map(spelling_key, class_map.values())}
    keyed = {
        source: {spelling_key(name): name for name in sorted(names) if name}
        for source, names in sources.items()
    }
    pairs = [
        (first, ours[one], second, theirs[other])
        for (first, ours), (second, theirs) in combinations(keyed.items(), 2)
        for one, other in product(sorted(ours - theirs.keys()), sorted(theirs - ours.keys()))
        if not {one, other} <= meant and look_alike(ours[one], theirs[other])
    ]
    if not pairs:
        return
    guessed = {name: name for names in keyed.values() for name in names.values()}
    # Where a name is like several, the likest is written last.
    for _, one, _, other in sorted(pairs, key=lambda pair: _likeness(pair[1], pair[3])):
        guessed[other] = guessed[one]
    rows = [(old, guessed.get(new, new)) for old, new in class_map.items()]
    rows += [pair for pair in guessed.items() if spelling_key(pair[0]) not in class_map]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        map(as_text, row) for row in [("from", "to"), *rows]
    )
    first, one, second, other = pairs[0]
    raise InputError(
        f"{one!r} in {first} and {other!r} in {second} may be one class. Save the table below as "
        "classes.csv, correct its guesses, and pass --classes classes.csv. An empty 'to' leaves "
        f"that class out.\n\n{text.getvalue().rstrip()}"
    )


def look_alike(one: str, other: str) -> bool:
    """Whether one name is part of the other, its initials, or nearly its spelling.

    >>> look_alike("blast", "Leaf Blast"), look_alike("BLB", "bacterial leaf blight")
    (True, True)
    >>> look_alike("Early blight", "Late blight"), look_alike("grade 1", "grade 2")
    (False, False)
    """
    short, long = sorted((_words(one), _words(other)), key=len)
    numbers = [[word for word in words if word.isdigit()] for words in (short, long)]
    if all(numbers) and numbers[0] != numbers[1]:
        return False
    initials = len(long) > 1 and short == ["".join(word[0] for word in long)]
    ours, theirs = set(short) - _FILLERS, set(long) - _FILLERS
    part = bool(ours and theirs) and (ours <= theirs or theirs <= ours)
    return initials or part or _likeness(one, other) >= _ALIKE


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _likeness(one: str, other: str) -> float:
    fillers = "|".join(sorted(word for word in _FILLERS if len(word) > 3))
    one, other = (re.sub(fillers, "", "".join(_words(name))) or name for name in (one, other))
    return SequenceMatcher(None, one, other).ratio()
