"""Writing a run's files into a folder, together."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from fadm.datasets.tables import write_table
from fadm.support.files import atomic, write_text


def write_run(
    contents: Mapping[str, str | pd.DataFrame],
    settings: Mapping[str, Any],
    record: Path,
    possible: Sequence[Path],
) -> None:
    """Write the named texts and tables beside `record`, a JSON file of the settings.

    No file is replaced until all are written, so a full disk leaves the earlier run whole. Of the
    `possible` files, those that only the earlier run wrote are then removed. Its record lists
    them, which spares a user's own file of the same name.
    """
    folder, earlier = record.parent, []
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = [folder / name for name in json.loads(record.read_bytes())["files"]]
    listing = {**settings, "files": sorted(contents)}
    text = json.dumps(listing, indent=2, ensure_ascii=False, default=str) + "\n"
    with ExitStack() as drafts:
        for name, content in {record.name: text, **contents}.items():
            draft = drafts.enter_context(atomic(folder / name))
            if isinstance(content, str):
                write_text(draft, content)
            else:
                write_table(content, draft)
        for stale in set(earlier).intersection(possible) - {folder / name for name in contents}:
            stale.unlink(missing_ok=True)
