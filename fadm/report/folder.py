"""Writing a run's texts and tables."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from fadm.report.table_files import write_table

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
