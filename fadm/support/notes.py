"""Facts that a reader of results must be told. `report/notes.py` puts them into words."""

from typing import Any


class Note:
    """One such fact: its kind, and the numbers and names that its sentence needs."""

    def __init__(self, kind: str, **details: Any) -> None:
        self.kind, self.details = kind, details

    def __repr__(self) -> str:
        return f"Note({self.kind!r}, {self.details})"
