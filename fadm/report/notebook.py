"""How a comparison looks in a notebook."""

from html import escape

from fadm.evaluation.comparison import Comparison
from fadm.report.answer_figures import answer_charts
from fadm.report.figures import drawn_alone
from fadm.report.findings import findings
from fadm.report.plotting import as_address, as_file
from fadm.report.score_figures import all_rows
from fadm.report.tables import caption, score_table
from fadm.report.text import leak_warning
from fadm.support.display import notebook_html

_PIXELS_AN_INCH = 130


def as_html(comparison: Comparison) -> str:
    """Its findings, its main figure and its table of scores. For one row, that row's answers."""
    found = all_rows(comparison) if len(comparison.results) > 1 else {}
    chart, *_ = (found or answer_charts(comparison, comparison.ranking()[0])).values()
    assert chart
    address = as_address(as_file(drawn_alone(chart, leak_warning(comparison.settings)), "svg"))
    items = "".join(f"<li>{escape(text)}</li>" for text in findings(comparison))
    body = (
        f'<ul>{items}</ul><figure style="margin: 1em 0"><img src="{address}" alt="The main figure" '
        f'width="{chart.width * _PIXELS_AN_INCH:.0f}" style="max-width: 100%">'
        f"<figcaption>{escape(chart.caption)}</figcaption></figure>"
    )
    return notebook_html(repr(comparison), score_table(comparison), [caption(comparison)], body)
