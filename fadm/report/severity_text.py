"""The sentences and the printed table of a severity run."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from fadm.report.photo_files import OVERLAYS, Pictures
from fadm.report.text import MISSING, count, listed, number, points
from fadm.segmentation.found import NO_LEAF
from fadm.severity.grades import DEFAULT_GRADES, Grades
from fadm.severity.results import Severity
from fadm.severity.scales import MM_AN_INCH
from fadm.support.printout import Printout

_MOST_PRINTED_ROWS = 60


def severity_printout(severity: Severity, pictures: Pictures, out: Path) -> Printout:
    table = summary_table(severity)
    blocks: list[str | pd.DataFrame] = [table.head(_MOST_PRINTED_ROWS)]
    if len(table) > _MOST_PRINTED_ROWS:
        blocks.append(f"and {len(table) - _MOST_PRINTED_ROWS:,} more rows in summary.csv.")
    blocks += severity_findings(severity, pictures)
    blocks.append(f"The report is {out / 'report.html'}, with the tables and masks beside it.")
    return Printout(blocks, severity.dataset.left_out)


def summary_table(severity: Severity) -> pd.DataFrame:
    """The summary as text, in percent."""
    summary, trial = severity.summary, severity.trial
    if summary.empty:
        return pd.DataFrame()
    figures = {"Plots": summary["n_units"].map("{:,}".format)} if trial.plot else {}
    bounds = 100 * summary[["diseased_share_low", "diseased_share_high"]]
    figures |= {
        "Leaves": summary["n_leaves"].map("{:,}".format),
        "Doubtful": summary["n_doubtful"].map("{:,}".format),
        "Severity": summary["diseased_share"].map(_percent),
        "95% interval": _intervals(bounds, ".1f"),
        "Dead": summary["necrotic_share"].map(_percent),
        "Yellow": summary["chlorotic_share"].map(_percent),
        "Incidence": summary["incidence"].map(lambda share: _percent(share, 0)),
        "Index": summary["percent_disease_index"].map(lambda index: number(index, ".1f")),
    }
    names = summary[[*trial.treatment, *trial.visit_keys[:1]]].map(_name)
    if trial.time:
        areas = {"AUDPC": summary["audpc"].map(lambda area: number(area, ",.1f"))}
        if trial.plot:
            areas["Its interval"] = _intervals(summary[["audpc_low", "audpc_high"]], ",.0f")
        areas["Over days"] = summary["audpc_days"].map(lambda days: number(days, "g"))
        # A curve has one area, which stands in the row of its last visit.
        curves = names[trial.treatment].assign(curve="")
        is_last = ~curves.duplicated(keep="last")
        figures |= {title: cells.where(is_last, "") for title, cells in areas.items()}
    return pd.concat([names, pd.DataFrame(figures)], axis=1)


def _name(cell: object) -> str:
    return f"{cell:g}" if isinstance(cell, float) else str(cell)


def _percent(share: float, digits: int = 1) -> str:
    return MISSING if pd.isna(share) else f"{points(share, digits)}%"


def _intervals(bounds: pd.DataFrame, spec: str) -> pd.Series:
    cells = [
        MISSING if pd.isna(low) else f"{low:{spec}}–{high:{spec}}"
        for low, high in bounds.to_numpy()
    ]
    return pd.Series(cells, bounds.index)


def grades_title(grades: Grades) -> str:
    if grades.name == DEFAULT_GRADES:
        return "Horsfall–Barratt, in the variant numbered 0 to 11 (the authors' is 1 to 12)"
    return grades.name


def severity_findings(severity: Severity, pictures: Pictures) -> Iterator[str]:
    grades = grades_title(severity.trial.grades)
    only_dead = severity.trial.count == "necrotic"
    yield (
        f"Severity is the mean percentage of a leaf that is {'dead' if only_dead else 'lesion'}, "
        "and incidence the percentage of leaves with any. The percent disease index is on the "
        f"scale {grades}."
    )
    if only_dead:
        yield "Yellow (chlorotic) tissue is measured, but only dead (necrotic) tissue is graded."
    else:
        yield (
            "A lesion is dead (necrotic) tissue and yellow (chlorotic) tissue. You can count the "
            "dead part alone (--count necrotic)."
        )
    yield from _doubts(severity)
    if len(severity.leaves):
        yield from _design(severity)
        yield from _progress(severity)
        yield _scale(severity)
    if n_specks := int(severity.leaves["n_specks"].sum()):
        yield (
            f"Spots under {severity.min_lesion} are taken for specks, and count in no figure. "
            f"That left out {n_specks:,}. You can set the smallest lesion (--min-lesion)."
        )
    if OVERLAYS in pictures.suffixes:
        yield f"{OVERLAYS}/ shows what was measured on each photo."
    if pictures.has_paper_mask:
        yield (
            "The paper's a* mask, in paper_masks/, is not what was measured. --threshold and "
            "--keep-aspect change that mask, and no measure of disease."
        )


def _doubts(severity: Severity) -> Iterator[str]:
    photos, leaves = severity.photos, severity.leaves
    doubtful = leaves[leaves["doubt"] != ""].groupby(["doubt", "remedy"]).size()
    for (reason, remedy), n in doubtful.sort_values(ascending=False, kind="stable").items():
        yield (
            f"The summary leaves out {n:,} of the {count(len(leaves), 'leaf', 'leaves')} as "
            f"doubtful: {reason}. {remedy}"
        )
    if len(doubtful):
        yield "If you see that a doubtful outline is right, accept its photo (--accept)."
    if leafless := int((photos["n_leaves"] == 0).sum()):
        yield (
            f"No leaf was found in {leafless:,} of {count(len(photos), 'photo')}, so they have no "
            f"severity. {NO_LEAF.remedy}"
        )


def _design(severity: Severity) -> Iterator[str]:
    trial, summary = severity.trial, severity.summary
    if trial.plot:
        n_plots = len(severity.plots.drop_duplicates(trial.plot_keys))
        text = (
            f"The unit is the plot, from column {' and '.join(map(repr, trial.plot))}: "
            f"{count(n_plots, 'plot')} in all. Each weighs the same, and is in plots.csv."
        )
        if trial.nested_in:
            text += f" Plot numbers restart in each {' and '.join(trial.nested_in)}."
        if (summary["n_units"] == 1).any():
            text += " A row with one plot has no interval."
        yield text
    else:
        yield (
            f"The unit is the leaf: {count(int(summary['n_units'].sum()), 'leaf', 'leaves')} in "
            "all. If some share a plot or a plant, the intervals are too narrow: name its column "
            "(--plot)."
        )
    if trial.respelt:
        pairs = [f"{cell!r} as {spelt!r}" for cell, spelt in trial.respelt.items()]
        yield f"Spellings of one name are read as one: {listed(pairs, 3)}."


def _progress(severity: Severity) -> Iterator[str]:
    trial, summary = severity.trial, severity.summary
    if not trial.time:
        return
    visits = sorted(set(trial.visits.values()), key=lambda visit: visit.days)
    yield (
        f"Column {trial.time!r} has {count(len(visits), 'visit')}, from {visits[0].name} to "
        f"{visits[-1].name}: a span of {visits[-1].days - visits[0].days:g} days. AUDPC is the "
        "area under the disease progress curve, in percent × days."
    )
    curves = summary.drop_duplicates(trial.treatment) if trial.treatment else summary.head(1)
    if (curves["audpc"].notna() & (curves["audpc_n_plots"] == 0)).any():
        yield "Where no plot was visited twice, the area is under the means, and has no interval."
    elif trial.plot:
        n_plots = len(severity.plots.drop_duplicates(trial.plot_keys))
        n_used = int(curves["audpc_n_plots"].sum())
        if 0 < n_used < n_plots:
            yield (
                f"The mean AUDPC leaves out {n_plots - n_used:,} of the {n_plots:,} plots, whose "
                "first or last visit differs from the rest. Their own areas are in plots.csv."
            )
    if curves["audpc_days"].nunique() > 1:
        yield "The groups span different days, so their areas cannot be compared."


def _scale(severity: Severity) -> str:
    sizes = severity.leaves["mm_per_pixel"].astype(float)
    known = sizes.dropna().unique()
    if not len(known):
        return "Sizes are in pixels. For millimetres, give the scale (--dpi or --mm-per-pixel)."
    text = "Sizes in millimetres are at each photo's own scale."
    if len(known) == 1:
        dpi = MM_AN_INCH / known[0]
        text = f"Sizes in millimetres are at {known[0]:.4g} mm a pixel ({dpi:.4g} dpi)."
    if lacking := int(sizes.isna().sum()):
        text += f" {count(lacking, 'leaf', 'leaves')} had no scale."
    return text
