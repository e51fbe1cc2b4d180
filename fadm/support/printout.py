"""What a job tells its user."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Printout:
    """Paragraphs and tables of text, in order, and the cause for each file that was not used."""

    blocks: "list[str | pd.DataFrame]"
    left_out: dict[str, str] = field(default_factory=dict)
