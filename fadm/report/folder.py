"""Writing a run's files into a folder, together."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from fadm.report.table_files import write_table
from fadm.support.drafts import together

Content: TypeAlias = str | bytes | pd.DataFrame


def write_files(draft: Path, contents: Mapping[str, Content]) -> None:
    """Write the named texts and tables into the folder that `Output.writing` gave."""
    for name, content in contents.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (draft / name).write_text(content, encoding="utf-8", errors="replace")
        elif isinstance(content, bytes):
            (draft / name).write_bytes(content)
        else:
            write_table(content, draft / name)


def as_json(settings: Mapping[str, object]) -> str:
    return json.dumps(settings, indent=2, ensure_ascii=False, default=str) + "\n"


def write_run(
    contents: Mapping[str, Content],
    settings: Mapping[str, object],
    record: Path,
    possible: Sequence[Path],
) -> None:
    """Write the named texts and tables beside `record`, a JSON file of the settings."""
    with new_run(list(contents), record, possible) as draft:
        write_contents(draft, contents, settings, record.name)


@contextmanager
def new_run(names: Sequence[str], record: Path, possible: Sequence[Path]) -> Iterator[Path]:
    """A draft folder for these names, which takes the place of the earlier run as a whole.

    Of the `possible` files, those that only the earlier run wrote are removed. Its record lists
    them, which spares a user's own file of the same name.
    """
    earlier = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = [
            n for n in json.loads(record.read_bytes())["files"] if record.parent / n in possible
        ]
    with together(record.parent, dict.fromkeys([*names, *earlier, record.name])) as draft:
        yield draft


def write_contents(
    draft: Path,
    contents: Mapping[str, Content],
    settings: Mapping[str, object],
    record: str,
    names: Sequence[str] = (),
) -> None:
    listing = {**settings, "files": sorted({*contents, *names})}
    write_files(draft, {record: as_json(listing), **contents})
