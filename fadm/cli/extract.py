"""`fadm extract`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fadm.cli.common import Data, Jobs, NoCache, Scheduler, report_left_out, say, working
from fadm.support.errors import InputError


def extract(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The table to write.")],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="Write this model's features, such as glcm or plus.")
    ] = "all-features",
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Write a table of features, one row a photo. By default they are the paper's 252."""
    from fadm.datasets.loading import load_dataset
    from fadm.features.export import export_features
    from fadm.imaging.masks import mask_paths

    dataset = load_dataset(data, features=False)
    routes = _routes(model, masked=any(mask_paths(dataset, "mask")))
    with working(scheduler) as progress:
        written = export_features(dataset, routes, out, jobs, not no_cache, progress)
    report_left_out(written.left_out)
    width = sum(len(route[-1].feature_names()) for route in routes)
    say(f"Wrote {width:,} features of {len(written):,} images to {out}")


def _routes(model: str, masked: bool) -> list[Any]:
    if model == "all-features" and not masked:
        from fadm.features.paper_row import PaperRow

        return [(PaperRow(),)]
    from fadm.evaluation.contestants import drop_segmenter
    from fadm.models.catalogue import make_model

    pipeline = make_model(model)
    first = (drop_segmenter(pipeline) if masked else pipeline)[0]
    if not hasattr(first, "routes"):
        raise InputError(f"{model} learns from the pixels, so it has no features to write.")
    first.check_params()
    return first.routes()
