"""The options of a severity run, which are kept beside its tables."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fadm.report.folder import as_json
from fadm.severity.grades import GRADE_SCALES
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.paths import path_from

OPTIONS_FILE = "options.json"


def options_text(folder: PathLike, options: Mapping[str, Any]) -> str:
    """For `OPTIONS_FILE` in this folder. The options are `segment`'s, and None is left out."""
    return as_json(
        {
            name: path_from(folder, value) if names_a_file(name, value) else value
            for name, value in options.items()
            if value is not None
        }
    )


def read_options(folder: Path) -> dict[str, Any]:
    """Those that a folder keeps, if any. Paths start from the current folder again."""
    if not (file := folder / OPTIONS_FILE).is_file():
        return {}
    try:
        options = dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{file} is damaged. Delete it.") from error
    return {
        name: path_from(".", folder / value) if names_a_file(name, value) else value
        for name, value in options.items()
    }


def names_a_file(option: str, value: object) -> bool:
    if not isinstance(value, str | os.PathLike):
        return False
    return option == "legend" or (option == "grades" and str(value) not in GRADE_SCALES)
