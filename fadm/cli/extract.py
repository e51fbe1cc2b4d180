"""`fadm extract`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fadm.cli.common import Data, Jobs, Legend, NoCache, Scheduler, report_left_out, say, working
from fadm.support.errors import InputError

if TYPE_CHECKING:
    from fadm.engine.extractors import FeatureExtractor


def extract(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE.csv|xlsx", help="The table to write.")],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="Write this model's features, such as glcm or plus.")
    ] = "all-features",
    legend: Legend = None,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Write a table of features, one row a photo. By default they are the paper's 252."""
    from fadm.datasets.loading import load_dataset
    from fadm.features.paper import segmented
    from fadm.imaging.masks import on_masks
    from fadm.support.parallel import Work
    from fadm.workflows.extract import export_features

    dataset = load_dataset(data, features=False, labelled=False).with_legend(legend)
    # The default needs none of the catalogue, which takes as long to load as 500 photos.
    extractor = on_masks(segmented() if model == "all-features" else _features_of(model), dataset)
    with working(scheduler) as progress:
        written = export_features(dataset, extractor, out, Work(jobs, not no_cache, progress))
    report_left_out(written.left_out)
    say(f"Wrote {len(extractor.feature_names()):,} features of {len(written):,} images to {out}")


def _features_of(model: str) -> "FeatureExtractor":
    from fadm.models.catalogue import make_model
    from fadm.models.parts import split_model

    if (extractor := split_model(make_model(model)).extractor) is None:
        raise InputError(f"{model} learns from the pixels, so it has no features to write.")
    return extractor
