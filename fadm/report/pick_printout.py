"""What `fadm pick` prints."""

from collections.abc import Sized
from pathlib import Path

from fadm.datasets.dataset import Dataset
from fadm.datasets.partly_labelled import AT_RANDOM, LEAST_SURE, SPREAD
from fadm.report.notes import sentences
from fadm.report.text import count
from fadm.support.notes import Note
from fadm.support.printout import Printout

_PICKED = {
    SPREAD: "a spread over the collection",
    LEAST_SURE: "those that would teach most, given the labels so far",
    AT_RANDOM: "a random sample, to measure a model on",
}


def pick_printout(
    positions: Sized,
    how: str,
    collection: Dataset,
    notes: list[Note],
    for_old_model: bool,
    file: Path,
    sheet: Path,
) -> Printout:
    found = f"Picked {len(positions):,} of {count(len(collection), 'photo')}: {_PICKED[how]}."
    blocks = [found, *sentences(notes), f"Wrote {file}, and the numbered photos to {sheet}"]
    if how == AT_RANDOM:
        blocks.append("Label every photo, or delete its row. Then run `fadm evaluate` on it.")
    else:
        blocks.append(
            "Fill in the 'label' column, and leave it empty where you cannot tell. Then run `fadm "
            f"{'adapt' if for_old_model else 'train'}` on it with --unlabelled, or pick again with "
            "--labelled."
        )
    return Printout(list(blocks), collection.left_out)
