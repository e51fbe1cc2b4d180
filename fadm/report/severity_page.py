"""The page of a severity run."""

import base64
import os
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

import fadm
from fadm.report.photo_files import Drawn, Pictures
from fadm.report.rendering import page_frame, render
from fadm.report.severity_text import grades_title, severity_findings, summary_table
from fadm.report.text import count, private_name
from fadm.severity.measure import Row
from fadm.severity.results import Severity

MOST_SHOWN = 120
"""Of the doubtful photos, and of the others."""


class Entry(NamedTuple):
    """A photo on the page. Its `picture` and the link to its `overlay` may be empty."""

    position: int
    name: str
    doubt: object
    leaves: list[Row]
    picture: str
    overlay: str


class Gallery:
    """Pictures of the first doubtful photos and of an even sample of the others, and the rest."""

    def __init__(self, n_photos: int) -> None:
        self.step = max(-(-n_photos // MOST_SHOWN), 1)
        self.doubtful: list[Entry] = []
        self.sure: list[Entry] = []
        self.rest: list[Entry] = []

    @property
    def wants_doubtful(self) -> bool:
        return len(self.doubtful) < MOST_SHOWN

    def offer(self, position: int, name: str, drawn: Drawn, overlay: str) -> None:
        doubt, leaves = drawn.rows.photo["doubt"], drawn.rows.leaves
        entry = Entry(position, private_name(name), doubt, leaves, "", quote(os.fsencode(overlay)))
        is_wanted = self.wants_doubtful if doubt else position % self.step == 0
        if drawn.thumbnail and is_wanted:
            address = f"data:image/jpeg;base64,{base64.b64encode(drawn.thumbnail).decode()}"
            (self.doubtful if doubt else self.sure).append(entry._replace(picture=address))
        else:
            self.rest.append(entry)


def severity_page(severity: Severity, gallery: Gallery, pictures: Pictures, taught: bool) -> str:
    trial, figures = severity.trial, {}
    if len(severity.summary) > 1 and severity.summary["n_leaves"].any():
        from fadm.report.severity_figures import severity_figures  # Matplotlib is slow to load.

        figures = severity_figures(severity)
    settings = {
        "segmenter": "taught" if taught else "default",
        "count": trial.count,
        "grades": grades_title(trial.grades),
        "summarise": ", ".join(trial.by) or None,
        "plot": ", ".join(trial.plot) or None,
        "time": trial.time,
        "smallest lesion": severity.min_lesion,
        "versions": {"fadm": fadm.__version__},
    }
    return render(
        "severity.html",
        **page_frame(severity.dataset, settings),
        n_leaves=count(len(severity.leaves), "leaf", "leaves"),
        n_photos=count(len(severity.photos), "photo"),
        findings=list(severity_findings(severity, pictures)),
        summary=summary_table(severity),
        figures=figures,
        gallery=gallery,
        grade_of=lambda leaf: trial.grades.of(np.array([leaf["diseased_share"]]))[0],
        has_plots=bool(trial.plot),
        n_doubtful=int((severity.photos["doubt"] != "").sum()),
        n_sure=int((severity.photos["doubt"] == "").sum()),
    )
