"""What `fadm teach` tells its user."""

from pathlib import Path

import pandas as pd

from fadm.report.text import count
from fadm.severity.teaching import NextPhoto, Teaching
from fadm.support.printout import Printout

_TITLES = {
    "lesion_iou": "Lesion IoU",
    "concordance": "Concordance",
    "error": "Error (points)",
    "leaf_iou": "Leaf IoU",
    "stroke_accuracy": "Accuracy on strokes",
}


def teaching_printout(teaching: Teaching, out: Path) -> Printout:
    blocks: list[str | pd.DataFrame] = [_learnt_from(teaching)]
    if "taught" in teaching.agreement:
        scores = pd.DataFrame(teaching.agreement).T.rename(columns=_TITLES)
        blocks.append("Agreement with your work, with each photo held out of the teaching in turn:")
        blocks.append(scores.map("{:.2f}".format).reset_index(names="Segmenter"))
    blocks += [_verdict(teaching, out), _next_step(teaching.next_photo)]
    return Printout(blocks, teaching.left_out)


def _learnt_from(teaching: Teaching) -> str:
    sources = {
        "colour sample": teaching.n_samples,
        "drawing": teaching.n_drawings,
        "painted photo": teaching.n_painted,
    }
    text = " and ".join(count(number, noun) for noun, number in sources.items() if number)
    text = f"Learnt from {text}."
    if teaching.n_unedited:
        text += (
            f" Of the drawings, {teaching.n_unedited:,} came unedited from a segmenter, and are "
            "not scored."
        )
    if teaching.n_painted:
        text += " On a painted photo, every painted pixel comes out as painted."
    if not teaching.changes_other_photos:
        return (
            f"{text} It changes nothing on other photos yet. For that, paint more where the "
            "default is wrong."
        )
    if teaching.mends_outlines:
        return f"{text} It finds both outlines and lesions."
    return f"{text} It finds lesions, within the default's outlines."


def _verdict(teaching: Teaching, out: Path) -> str:
    use = f"Saved to {out}. Use it with: fadm segment DATA --out DIR --segmenter {out}"
    if teaching.is_worse:
        return (
            "The default agrees better with your work, so keep to the default, or teach more "
            f"photos. This segmenter is saved in {out} all the same."
        )
    if "taught" in teaching.agreement:
        return use
    if teaching.n_unedited == teaching.n_drawings + teaching.n_painted > 0:
        return (
            "No mask has been edited, so this segmenter can only imitate the one that wrote them. "
            f"Correct some masks, or paint strokes, and teach again. It is saved in {out}."
        )
    cause = "Samples cannot score it" if teaching.n_samples else "Too few photos to hold any out"
    return f"{cause}, so it is unmeasured: check its overlays. {use}"


def _next_step(photo: NextPhoto | None) -> str:
    if photo is None:
        return "To be told which photo to teach it next, give it photos that you have not marked."
    if photo.is_taught:
        return f"Teach it next more photos like {photo.name}, on which it did worst."
    if photo.doubt:
        return f"Teach it next {photo.name}, which is doubtful: {photo.doubt.reason}."
    return f"Teach it next {photo.name}. It is unsure of {photo.unsure:.1%} of the leaf area there."
