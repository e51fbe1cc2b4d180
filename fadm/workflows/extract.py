"""Writing a dataset's features as a table."""

from collections.abc import Iterator
from pathlib import Path

from fadm.datasets.dataset import Dataset
from fadm.datasets.manifests import companion_of
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import as_photos
from fadm.engine.tables import read_blocks
from fadm.report.table_files import (
    Block,
    check_table_name,
    left_out_file,
    left_out_table,
    write_blocks,
    write_table,
)
from fadm.support.outputs import check_outputs, together
from fadm.support.parallel import Work


def export_features(
    dataset: Dataset, extractor: FeatureExtractor, target: Path, work: Work
) -> Dataset:
    """Write `path,label` and the features, and return the dataset less its unreadable images.

    Groups and other columns go to `NAME.fadm-columns.csv`, where they cannot be taken for
    features, and the files left out to `NAME.left_out.csv`.
    """
    check_table_name(target)
    files = target, companion_of(target), left_out_file(target)
    check_outputs(files, dataset.input_files())
    keys = dataset.manifest(target.parent).filter(["path", "label"])
    failures: dict[int, str] = {}

    def blocks() -> Iterator[Block]:
        for block in read_blocks(as_photos(dataset), [extractor.chains()], work, skip=True):
            failures.update(block.causes())
            yield keys.iloc[block.positions], block.tables[0]

    with together(target.parent, [file.name for file in files]) as draft:
        table, companion, left_out = (draft / file.name for file in files)
        write_blocks([*keys, *extractor.feature_names()], blocks(), table)
        kept = dataset.without(failures)
        if (manifest := kept.manifest(target.parent)).shape[1] > keys.shape[1]:
            write_table(manifest, companion)
        if kept.left_out:
            write_table(left_out_table(kept.left_out), left_out)
    return kept
