"""Writing a dataset's features as a table."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import companion_of
from fadm.datasets.tables import as_text, left_out_file, left_out_table, write_or_remove
from fadm.features.extraction import extract_routes
from fadm.features.routes import Route
from fadm.imaging.masks import with_masks
from fadm.support.files import atomic, check_outputs
from fadm.support.parallel import Progress, chunks, silent

_ROWS_AT_ONCE = 4096


def export_features(
    dataset: Dataset,
    routes: Sequence[Route],
    target: Path,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Dataset:
    """Write `path,label` and the features, and return the dataset less its unreadable images.

    Groups and other columns go to `NAME.fadm-columns.csv`, where they cannot be taken for
    features, and the files left out to `NAME.left_out.csv`.
    """
    companion, left_out = companion_of(target), left_out_file(target)
    check_outputs([target, companion, left_out], dataset.input_files())
    names = [name for route in routes for name in route[-1].feature_names()]
    keys = dataset.manifest(target.parent)[["path", "label"]].to_numpy()
    failures: dict[int, str] = {}
    with atomic(target) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.write(_line(["path", "label", *names]) + "\n")
        for images, start in chunks(with_masks(dataset), _ROWS_AT_ONCE):
            failed: dict[int, str] = {}
            shown = _offset(progress, start, len(dataset))
            (rows,) = extract_routes(images, [routes], n_jobs, cache, shown, failed)
            failures |= {start + row: cause for row, cause in failed.items()}
            # One format for the whole row is five times as fast as pandas' cell by cell.
            numbers = ",%.12g" if rows.dtype == np.float64 else ",%.9g"
            for row, values in enumerate(rows):
                if row not in failed:
                    cells = numbers * len(names) % tuple(values.tolist())
                    file.write(f"{_line(keys[start + row])}{cells}\n")
        dataset = dataset.without(failures)
        manifest = dataset.manifest(target.parent)
        write_or_remove(manifest if manifest.shape[1] > 2 else manifest[:0], companion)
        write_or_remove(left_out_table(dataset.left_out), left_out)
    return dataset


def _line(cells: Sequence[str]) -> str:
    csv.writer(line := io.StringIO()).writerow(map(as_text, cells))
    return line.getvalue().removesuffix("\r\n")


def _offset(progress: Progress, start: int, total: int) -> Progress:
    return lambda stage, done, _: progress(stage, start + done, total)
