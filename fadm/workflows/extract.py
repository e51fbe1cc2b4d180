"""Writing a dataset's features as a table."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from fadm.catalogue.named import make_model
from fadm.catalogue.names import split_name
from fadm.catalogue.settings import refuse_replaced
from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import load_dataset
from fadm.datasets.manifests import companion_of
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import as_photos
from fadm.engine.run import Plan, run
from fadm.imaging.masks import on_masks
from fadm.models.parts import split_model
from fadm.report.table_files import (
    Block,
    check_table_name,
    feature_cells,
    left_out_file,
    left_out_table,
    write_blocks,
    write_table,
)
from fadm.report.text import count
from fadm.support.errors import InputError
from fadm.support.outputs import claim_file
from fadm.support.parallel import Work
from fadm.support.printout import Printout

_ROWS_A_BLOCK = 128


def run_extract(data: Path, out: Path, *, model: str, legend: Path | None, work: Work) -> Printout:
    """`fadm extract`."""
    dataset = load_dataset(data, features=False, labelled=False).with_legend(legend)
    if (extractor := split_model(make_model(model)).extractor) is None:
        raise InputError(f"{model} learns from the pixels, so it has no features to write.")
    extractor = on_masks(extractor, dataset)
    refuse_replaced(extractor, split_name(model)[2])
    check_table_name(out)
    companions = companion_of(out), left_out_file(out)
    output = claim_file("extract", out, [*dataset.input_files(), legend], companions)
    with output.writing() as draft:
        written = _write_features(dataset, extractor, out, draft, work)
    features = count(len(extractor.feature_names()), "feature")
    return Printout(
        [f"Wrote {features} of {count(len(written), 'image')} to {out}"], written.left_out
    )


def _write_features(
    dataset: Dataset, extractor: FeatureExtractor, target: Path, draft: Path, work: Work
) -> Dataset:
    """Write `path,label` and the features, and return the dataset less its unreadable images.

    Groups and other columns go to `NAME.fadm-columns.csv`, where they cannot be taken for
    features, and the files left out to `NAME.left_out.csv`.
    """
    keys = dataset.manifest(target.parent).filter(["path", "label"])
    failures: dict[int, str] = {}
    plans = [Plan(chain) for chain in extractor.chains()]
    results = enumerate(
        run(as_photos(dataset), plans, work, True, finish=partial(feature_cells, target))
    )

    def blocks() -> Iterator[Block]:
        while some := list(islice(results, _ROWS_A_BLOCK)):
            failures.update({at: result.failure.cause for at, result in some if result.failure})
            rows = {at: result.outputs for at, result in some if not result.failure}
            yield keys.iloc[list(rows)], list(rows.values())

    table = draft / target.name
    write_blocks([*keys, *extractor.feature_names()], blocks(), table)
    kept = dataset.without(failures)
    if (manifest := kept.manifest(target.parent)).shape[1] > keys.shape[1]:
        write_table(manifest, companion_of(table))
    if kept.left_out:
        write_table(left_out_table(kept.left_out), left_out_file(table))
    return kept
