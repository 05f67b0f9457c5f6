"""The brief as it will be saved, beside the form."""

import re

from ralph_tui.ui.form.fields import FieldView
from ralph_tui.ui.pages.entries import Entry

OWN = "own"


def entries(text: str, field: FieldView | None) -> list[Entry]:
    """Return the brief's lines. Those that the field writes have the key `OWN`."""
    rows = text.rstrip().split("\n")
    own = _rows_of(field, rows) if field else range(0)
    return [
        Entry(row, "heading" if row.startswith("##") else "plain", key=OWN if index in own else "")
        for index, row in enumerate(rows)
    ]


def _rows_of(field: FieldView, rows: list[str]) -> range:
    name = field.field.key.partition(".")[0]
    start = re.compile(rf"\s*#+ {name}" if field.is_section else rf"{name}:")
    if (first := next((index for index, row in enumerate(rows) if start.match(row)), None)) is None:
        return range(0)
    after = rows[first + 1 :] if field.is_section else []
    return range(
        first, first + 1 + next(n for n, row in enumerate([*after, "#"]) if row.strip().startswith("#"))
    )
