"""Labelling photos with a saved model."""

from dataclasses import replace
from pathlib import Path

from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import load_photos
from fadm.datasets.sheets import TABLE_SUFFIXES
from fadm.engine.photo import Photo, as_photos
from fadm.report.model_printouts import prediction_printout
from fadm.report.table_files import check_table_name, left_out_file, left_out_table, write_table
from fadm.support.errors import InputError
from fadm.support.outputs import claim_file
from fadm.support.parallel import Work
from fadm.support.printout import Printout
from fadm.trained.files import load_model
from fadm.trained.prediction import as_trained, diagnose


def run_predict(
    model_file: Path,
    sources: list[Path],
    out: Path | None,
    *,
    legend: Path | None,
    trusted: list[str],
    work: Work,
) -> Printout:
    """`fadm predict`."""
    model = as_trained(load_model(model_file, trusted=trusted, n_jobs=work.n_jobs))
    # The datasets stay in hand, as an unpacked ZIP is kept only while its dataset is.
    datasets, left_out = _load_collections(sources, legend)
    photos = _photos_in_order(sources, datasets)
    output = None
    if out:
        files = [file for photo in photos for file in (photo.source, *photo.masks.values())]
        inputs = [model_file, legend, *sources, *files]
        output = claim_file("predict", out, inputs, [left_out_file(out)])
        check_table_name(out)

    table = diagnose(
        model, photos, skip_unreadable=True, n_jobs=work.n_jobs, progress=work.progress
    )
    left_out |= table.attrs["left_out"]
    if table.empty:
        name, cause = next(iter(left_out.items()))
        raise InputError(f"No photo could be read, so there is nothing to predict. {name}: {cause}")
    if out and output:
        with output.writing() as draft:
            write_table(table, draft / out.name)
            if left_out:
                write_table(left_out_table(left_out), left_out_file(draft / out.name))
    return prediction_printout(table, left_out, out)


def _is_collection(source: Path) -> bool:
    return source.is_dir() or source.suffix.casefold() in (*TABLE_SUFFIXES, ".zip")


def _shown(source: Path, name: str) -> str:
    """A photo's path from where the command was run, as the user would write it."""
    is_manifest = source.is_file() and source.suffix.casefold() != ".zip"
    return ((source.parent if is_manifest else source) / name).as_posix()


def _load_collections(
    sources: list[Path], legend: Path | None
) -> tuple[dict[Path, Dataset], dict[str, str]]:
    """The folders, manifests and archives, and the cause for each one or file that is not used."""
    datasets, left_out = {}, {}
    for source in filter(_is_collection, sources):
        try:
            dataset = load_photos(source)
        except InputError as error:
            left_out[source.as_posix()] = str(error)
        else:
            datasets[source] = dataset.with_legend(legend)
            left_out |= {_shown(source, name): why for name, why in dataset.left_out.items()}
    return datasets, left_out


def _photos_in_order(sources: list[Path], datasets: dict[Path, Dataset]) -> list[Photo]:
    photos = []
    for source in sources:
        if source in datasets:
            pairs = zip(as_photos(datasets[source]), datasets[source].names, strict=True)
            photos += [replace(photo, shown=_shown(source, name)) for photo, name in pairs]
        elif not _is_collection(source):
            photos.append(Photo(source, shown=source.as_posix()))
    return photos
