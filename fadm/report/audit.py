"""The files and findings of an audit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fadm.datasets.target import Task
from fadm.evaluation.audit import COLOUR, Audit
from fadm.evaluation.uncertainty import ALPHA
from fadm.report.figures import draw_all, figure_files
from fadm.report.folder import Content, as_json, write_files
from fadm.report.pictures import thumbnail
from fadm.report.rendering import page_frame, render
from fadm.report.scales import WORDS, Scale, audit_guess
from fadm.report.score_figures import MAIN_FIGURES, audit_charts
from fadm.report.table_files import left_out_table
from fadm.report.text import count, points, private_name, private_text
from fadm.report.trust import border_verdict
from fadm.support.files import PathLike
from fadm.support.outputs import claim_folder
from fadm.support.printout import Printout

N_SETS = 6
N_IN_SET = 6
N_SUSPECTS = 72
IMBALANCE = 3
_TABLES = ("balance", "conflicts", "leaks", "shared_scenes", "split_scenes", "scores", "suspects")
AUDIT_FILES = (
    *(f"{name}.csv" for name in ("groups", *_TABLES, "left_out")),
    *figure_files(MAIN_FIGURES),
    "audit.json",
    "report.html",
)
"""Every file that an audit may write."""


def write_audit(audit: Audit, folder: PathLike) -> None:
    """Write an audit's tables and its report.

    Parameters
    ----------
    audit : Audit
        What `audit` returned.
    folder : path
        Made if need be. An earlier audit's files in it are replaced or removed. A table without
        rows gets no file.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> fadm.write_audit(fadm.audit("leaves"), "audit")
    >>> len(fadm.load_dataset("audit/groups.csv"))
    18
    """
    contents = audit_contents(audit, Path(folder))
    with claim_folder("audit", folder, contents, audit.dataset.input_files()).writing() as draft:
        write_files(draft, contents)


def audit_contents(audit: Audit, folder: Path) -> dict[str, Content]:
    tables = {name: vars(audit)[name] for name in _TABLES}
    tables["groups"] = audit.dataset.manifest(folder)
    tables["left_out"] = left_out_table(audit.dataset.left_out)
    figures = draw_all(audit_charts(audit))
    return {
        **{f"{name}.csv": table for name, table in tables.items() if len(table)},
        **figures.files,
        "report.html": _page(audit, figures.shown),
        "audit.json": as_json(audit.settings | {"notes": audit.notes}),
    }


def audit_printout(audit: Audit, folder: Path) -> Printout:
    files = (
        f"The report is {folder / 'report.html'}\n"
        f"A manifest with the groups is {folder / 'groups.csv'}"
    )
    return Printout([*audit_findings(audit), files], audit.dataset.left_out)


def audit_findings(audit: Audit) -> list[str]:
    """Copies, leaks, conflicts, shortcuts and balance, in sentences."""
    return [*_copies(audit), *_scores(audit), *_labels(audit), *audit.notes]


def _copies(audit: Audit) -> Iterator[str]:
    dataset = audit.dataset
    sizes = pd.Series(dataset.groups).value_counts()
    if shared := sizes[sizes > 1].sum():
        yield (
            f"{shared:,} of the {len(dataset):,} images share a group with another: they are "
            f"near-duplicates, or your own groups join them. "
            f"There are {count(len(sizes), 'group')}, and the "
            f"largest has {sizes.max():,} images. groups.csv keeps them together."
        )
    else:
        yield f"No near-duplicate was found among the {len(dataset):,} images."
    parts = dataset.columns.get("split", pd.Series([], dtype=object)).value_counts()
    for part, leaked in audit.leaks["split"].value_counts(sort=False).items():
        earlier = "train or valid" if part == "test" and "valid" in parts else "train"
        yield (
            f"{leaked:,} of the {parts[part]:,} {part} images ({points(leaked / parts[part], 0)}%) "
            f"leak: their group is also in {earlier}. They are in leaks.csv."
        )
    if audit.leaks.empty and len(parts) > 1:
        yield "No leak was found across the data's own split."
    if scenes := audit.shared_scenes["scene"].nunique():
        yield (
            f"The sources share {count(scenes, 'scene')}, of {len(audit.shared_scenes):,} images "
            "in all (shared_scenes.csv), so they are not independent."
        )
    elif dataset.sources:
        yield "No scene was found in two sources."
    if scenes := audit.split_scenes["scene"].nunique():
        yield (
            f"Your own groups separate the photos of {count(scenes, 'scene')} (split_scenes.csv). "
            "groups.csv joins those groups, and so does every command."
        )
    if scenes := audit.conflicts["scene"].nunique():
        yield (
            f"Labels conflict within {count(scenes, 'scene')}, of {len(audit.conflicts):,} images "
            "in all (conflicts.csv). Either a label is wrong, or the photos show different "
            "leaves on the same background."
        )


def _scores(audit: Audit) -> Iterator[str]:
    if audit.scores.empty:
        return
    model, scores = audit.settings["model"], audit.scores.set_index(["model", "protocol"])
    grouped, random = (scores["score"][model, name] for name in ("grouped", "random"))
    leak, scale = scores.loc[model, "random"], Scale(audit.scorer)
    both = (
        f"the {model} model has {scale.named(random)} on random folds, and {scale.text(grouped)} "
        "with groups kept together."
    )
    if leak["p_value"] < ALPHA and leak["gain"] > 0:
        interval = f"95% interval {scale.between(leak['gain_low'], leak['gain_high'])}"
        yield f"A random split adds {scale.gap(leak['gain'])} ({interval}): {both}"
    else:
        yield f"A random split adds nothing clear: {both}"
    yield border_verdict(
        "border", scores.loc["border", "grouped"], grouped, audit_guess(audit), scale
    )


def _labels(audit: Audit) -> Iterator[str]:
    target = audit.dataset.target
    words = WORDS[target.task]
    if suspects := len(audit.suspects):
        quick = ""
        if audit.settings["model"] == COLOUR:
            quick = " `--model plus` is slower, and ranks them better."
        sign = f"that look more like another {words.one}"
        if target.is_numeric:
            sign = "with a value far from the prediction"
        yield (
            f"suspects.csv ranks {count(suspects, 'image')} {sign}. "
            f"Check its first rows for wrong labels.{quick}"
        )
    sizes = audit.balance.set_index("label")["images"]
    if not target.is_numeric and len(sizes) and sizes.max() >= IMBALANCE * sizes.min():
        fair = "balanced accuracy" if target.task == Task.CLASSES else "weighted kappa"
        yield (
            f"The {words.many} are uneven: {sizes.idxmax()} has {sizes.max():,} images and "
            f"{sizes.idxmin()} has {sizes.min():,}. Judge models by {fair}."
        )
    if left_out := len(audit.dataset.left_out):
        yield f"{count(left_out, 'file')} could not be used (left_out.csv)."


def _page(audit: Audit, figures: dict[str, dict[str, object]]) -> str:
    dataset, leaks = audit.dataset, audit.leaks
    paths = dict(zip(dataset.names, dataset.paths, strict=True))

    shown = "{:.4g}".format if dataset.target.is_numeric else str

    def pictures(table: pd.DataFrame, caption: str) -> list[dict[str, str]]:
        """The first images of a set, with every distinct caption among them."""
        turn = table.groupby(caption).cumcount().to_numpy()
        some = table.iloc[np.sort(np.argsort(turn, kind="stable")[:N_IN_SET])]
        return [
            {"picture": thumbnail(paths[name]), "path": private_name(name), "title": title}
            for name, title in zip(
                some["path"], some[caption].astype(str).map(private_name), strict=True
            )
        ]

    def sets(table: pd.DataFrame, by: str, caption: str, smallest: bool) -> list[dict[str, Any]]:
        sizes = table.groupby(by).size().sort_values(ascending=smallest, kind="stable").head(N_SETS)
        return [
            {"size": size, "images": pictures(table[table[by] == name], caption)}
            for name, size in sizes[sizes > 1].items()
        ]

    pairs = [
        pd.DataFrame({"path": [row.path, row.seen_as], "split": [row.split, row.seen_in]})
        for row in leaks.drop_duplicates("seen_as").tail(N_SETS).itertuples()
    ]
    return render(
        "audit.html",
        **page_frame(dataset, audit.settings),
        noun="range" if dataset.target.is_numeric else WORDS[dataset.target.task].one,
        n_images=len(dataset),
        n_groups=audit.settings["n_groups"],
        n_leaks=len(leaks),
        findings=[private_text(text).replace("`", "") for text in audit_findings(audit)],
        figures=figures,
        n_suspects=len(audit.suspects),
        suspects=[
            {
                "picture": thumbnail(paths[row.path]),
                "path": private_name(row.path),
                "title": f"#{row.rank}: {shown(row.label)} → {shown(row.suggested)}?",
            }
            for row in audit.suspects.head(N_SUSPECTS).itertuples()
        ],
        balance=[
            [
                str(row.label),
                f"{row.images:,}",
                points(row.share),
                f"{row.groups:,}",
                row.largest_group,
            ]
            for row in audit.balance.itertuples()
        ],
        groups=sets(dataset.table(), "group", "label", smallest=False),
        # A large scene is mostly a shared backdrop, and a small one more often a wrong label.
        conflicts=sets(audit.conflicts, "scene", "label", smallest=True),
        split_scenes=sets(audit.split_scenes, "scene", "group", smallest=False),
        leaks=[image for pair in pairs for image in pictures(pair, "split")],
    )
