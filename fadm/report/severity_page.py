"""The page of a severity run."""

import base64

import fadm
from fadm.report.photo_files import Drawn, Pictures
from fadm.report.rendering import page_frame, render
from fadm.report.severity_text import grades_title, severity_findings, summary_table
from fadm.report.text import count, private_name
from fadm.severity.results import Severity

MOST_SHOWN = 120
"""Of the doubtful photos, and of the others."""


class Gallery:
    """The first doubtful photos, and an even sample of the others."""

    def __init__(self, n_photos: int) -> None:
        self.step = max(-(-n_photos // MOST_SHOWN), 1)
        self.doubtful: list[dict[str, object]] = []
        self.sure: list[dict[str, object]] = []

    @property
    def wants_doubtful(self) -> bool:
        return len(self.doubtful) < MOST_SHOWN

    def offer(self, position: int, name: str, drawn: Drawn) -> None:
        doubt = drawn.rows.photo["doubt"]
        is_wanted = self.wants_doubtful if doubt else position % self.step == 0
        if not (drawn.thumbnail and is_wanted):
            return
        address = f"data:image/jpeg;base64,{base64.b64encode(drawn.thumbnail).decode()}"
        shown = self.doubtful if doubt else self.sure
        shown.append(
            {
                "picture": address,
                "path": private_name(name),
                "leaves": drawn.rows.leaves,
                "doubt": doubt,
            }
        )


def severity_page(severity: Severity, gallery: Gallery, pictures: Pictures, taught: bool) -> str:
    trial, figures = severity.trial, {}
    if len(severity.summary) > 1 and severity.summary["n_leaves"].any():
        from fadm.report.severity_figures import severity_figures  # Matplotlib is slow to load.

        figures = severity_figures(severity)
    settings = {
        "segmenter": "taught" if taught else "default",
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
        n_doubtful=int((severity.photos["doubt"] != "").sum()),
        n_sure=int((severity.photos["doubt"] == "").sum()),
    )
