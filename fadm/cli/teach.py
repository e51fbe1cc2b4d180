"""`fadm teach`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import (
    Jobs,
    Legend,
    Seed,
    print_table,
    report_left_out,
    say,
    working,
)


def teach(
    manifest: Annotated[
        Path,
        typer.Argument(metavar="MANIFEST", help="path,mask[,leaf_mask], such as a severity.csv."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The segmenter's file.")],
    legend: Legend = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
) -> None:
    """Learn a segmenter from about 20 drawn or corrected masks."""
    import pandas as pd

    from fadm.datasets.loading import load_photos
    from fadm.support.outputs import check_outputs
    from fadm.trained.files import save_model
    from fadm.workflows import teach as teaching

    dataset = load_photos(manifest)
    check_outputs([out], [*dataset.input_files(), *filter(None, [legend])])
    with working() as progress:
        taught = teaching.teach(
            dataset, legend=legend, random_state=seed, n_jobs=jobs, progress=progress
        )
    save_model(taught, out)
    report_left_out(taught.left_out_)
    titles = {
        "lesion_iou": "Lesion IoU",
        "concordance": "Concordance",
        "error": "Error (points)",
        "leaf_iou": "Leaf IoU",
    }
    scores = pd.DataFrame(taught.agreement_).T.rename(columns=titles)
    say(f"Agreement with {taught.n_drawings_} drawings, each held out of the teaching in turn:\n")
    print_table(scores.map("{:.2f}".format).reset_index(names="Segmenter"))
    if "taught" not in scores.index:
        say("\nThere are too few drawings of lesions to hold any out, so it is unmeasured.")
    elif scores["Lesion IoU"].idxmax() == "default":
        say("\nThe default agrees better. Keep to it, or draw more photos.")
    say(f"\nSaved to {out}. Use it with: fadm segment DATA --out DIR --segmenter {out}")
