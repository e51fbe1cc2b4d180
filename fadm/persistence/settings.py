"""Reading the `settings.json` of a comparison, as this or any earlier release wrote it."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from fadm.catalogue.names import parse_value
from fadm.evaluation.study import Study
from fadm.support.errors import InputError
from fadm.support.files import PathLike

SETTINGS_FORMAT = 4


@dataclass(frozen=True)
class SavedStudy:
    """A study as its file records it.

    Attributes
    ----------
    study : Study
        Without the fields in `own_objects`.
    own_objects : list of str
        The fields that held Python objects of the user's, which a file cannot hold.
    inputs : list of Path
        The data's files or folders.
    record : dict
        The whole file, in today's format.
    """

    path: Path
    study: Study
    own_objects: list[str]
    inputs: list[Path]
    record: dict[str, Any]


def read_settings(path: PathLike) -> SavedStudy:
    """From the file, or from the folder that holds it."""
    file = Path(path) / "settings.json" if Path(path).is_dir() else Path(path)
    try:
        record = json.loads(file.read_bytes())
        if "format" not in record:
            record = _migrated(record)
        if record["format"] > SETTINGS_FORMAT:
            raise InputError(f"{file} was written by a newer fadm. Upgrade fadm.")
        return _saved_study(file, _from_format_3(record))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is not the settings.json of a comparison ({error!r}).") from error


def _saved_study(file: Path, record: dict[str, Any]) -> SavedStudy:
    options = {field.name: record[field.name] for field in fields(Study)}
    own = [name for name in ("models", "classifiers") if None in (options[name] or {}).values()]
    own += [name for name in ("scoring", "cv") if isinstance(options[name], dict)]
    if any(None in texts for texts in options["vary"].values()):
        own.append("vary")
    else:
        grid = options["vary"].items()
        options["vary"] = {name: list(map(parse_value, texts)) for name, texts in grid}
    study = Study(**{name: value for name, value in options.items() if name not in own})
    inputs = [file.parent / name for name in record.get("inputs", [])]
    if missing := {"rows", "n_images", "loading"} - record.keys():
        raise KeyError(min(missing))
    return SavedStudy(file, study, own, inputs, record)


def _from_format_3(old: dict[str, Any]) -> dict[str, Any]:
    """Every study was one of classes, by accuracy, on our own splits: the defaults."""
    return Study().as_json() | old if old["format"] == 3 else old


def _migrated(old: dict[str, Any]) -> dict[str, Any]:
    """0.2.0 kept what was asked under "asked". 0.1.0 kept only what ran."""
    ran_folds = old["folds"] if old["split"] == "folds" and not old["hold_out"] else None
    asked = {"models": {name: name for name in old["models"]}, "folds": ran_folds}
    asked |= old.get("asked") or {}
    column = None
    if old["groups"].startswith("column "):  # All that 0.1.0 says of `group_by`.
        column = old["groups"].removeprefix("column ").split(", and ")[0]
    return (
        Study().as_json()
        | old
        | {name: asked[name] for name in asked.keys() & vars(Study())}
        | {
            "format": 3,
            "vary": asked.get("vary") or {},
            "group_by": old.get("group_by", None if column == "group" else column),
            "augment": (old["augment"] or 0) if old["protocol"] == "paper" else old["augment"],
            "rows": old["models"],
            "loading": {name: asked.get(name) for name in ("features", "metadata", "legend")},
        }
    )
