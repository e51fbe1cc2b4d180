"""What `fadm pick` prints."""

from pathlib import Path

import pandas as pd

from fadm.datasets.partly_labelled import AT_RANDOM, LEAST_SURE, PICKED, SPREAD
from fadm.report.text import count
from fadm.support.printout import Printout

_PICKED = {
    SPREAD: "a spread over the collection",
    LEAST_SURE: "those that would teach most, given the labels so far",
    AT_RANDOM: "a random sample, to measure a model on",
}


def pick_printout(picks: pd.DataFrame, for_old_model: bool, file: Path, sheet: Path) -> Printout:
    how, facts = picks[PICKED].iloc[0], picks.attrs
    found = f"Picked {len(picks):,} of {count(facts['photos'], 'photo')}: {_PICKED[how]}."
    blocks = [found, *facts["notes"], f"Wrote {file}, and the numbered photos to {sheet}"]
    if how == AT_RANDOM:
        blocks.append("Label every photo, or delete its row. Then run `fadm evaluate` on it.")
    else:
        blocks.append(
            "Fill in the 'label' column, and leave it empty where you cannot tell. Then run `fadm "
            f"{'adapt' if for_old_model else 'train'}` on it with --unlabelled, or pick again with "
            "--labelled."
        )
    return Printout(list(blocks), facts["left_out"])
