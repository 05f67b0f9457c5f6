"""What the run did. Each iteration folds to one line."""

from collections.abc import Iterator
from functools import lru_cache

from ralph_tui.display import health
from ralph_tui.display.narration import Line
from ralph_tui.display.phrases import Tone
from ralph_tui.fleet.views.activity import Iteration, Lines
from ralph_tui.system.text import span
from ralph_tui.ui.pages.entries import Entry, Part, Prose, Verbatim, View, row, verbatim

_INDENT = 2
_STREAMED_LINES = 6
_FIGURES_NEED = 56


def entries(view: View) -> list[Entry]:
    detail, found = view.detail, []
    read = {lines.iteration: lines for lines in detail.activity}
    in_view = detail.cursor.iteration if detail.cursor else detail.iterations[-1].number
    digits = len(str(detail.iterations[-1].number))
    column = max(len(iteration.errors) for iteration in detail.iterations[-50:])
    for iteration in detail.iterations:
        lines = read.get(iteration.number)
        if lines is None and view.search:
            continue
        is_open = bool(view.search) or view.is_open(
            f"iteration:{iteration.number}", iteration.number == in_view
        )
        is_running = view.run.is_live and iteration is detail.iterations[-1]
        found.append(_heading(iteration, is_open, is_running, digits, column, view.width >= _FIGURES_NEED))
        found += _within(view, lines) if is_open and lines else ()
    if detail.check and not view.search:
        found += verbatim(detail.check.output, 2 * _INDENT, "quiet")[-_STREAMED_LINES:]
    return found


@lru_cache(maxsize=8192)
def _heading(
    iteration: Iteration, is_open: bool, is_running: bool, digits: int, column: int, has_figures: bool
) -> Entry:
    number, seconds, cost = iteration.number, iteration.seconds, iteration.cost_usd
    tone: Tone = "good" if iteration.has_progressed else "warn" if number else "plain"
    if not number:
        headline = "The start"
    elif seconds is None:
        headline = ": ".join(filter(None, ["running" if is_running else "unfinished", iteration.headline]))
    else:
        headline = iteration.headline or "It said nothing."
    left: list[Part] = [
        (f"{number:>{digits}}  ", "heading"),
        (f"{iteration.errors:<{column}}  " if column and seconds is not None else "", tone),
        (headline, "plain"),
    ]
    right: list[Part] = [("▲ " * iteration.is_flagged, "warn"), ("◆ " * iteration.is_steered, "heading")]
    if has_figures and seconds is not None:
        right.append(
            (f"{span(max(round(seconds), 1)):>3}" + (f" {health.cost(cost)}" if cost else ""), "quiet")
        )
    return row(*left, right=right, key=f"iteration:{number}", is_open=is_open)


def _within(view: View, lines: Lines) -> Iterator[Entry]:
    if lines.has_earlier:
        key = f"earlier:{lines.iteration}"
        yield row(("Earlier lines", "quiet"), key=key, is_open=False, indent=2 * _INDENT)
    for line in lines.lines:
        key = f"call:{line.time}" if line.detail else ""
        is_open = bool(key) and view.is_open(
            key, bool(view.search) and view.search.lower() in line.detail.lower()
        )
        yield _entry(line, key, is_open if key else None)
        yield from map(_of_detail, line.detail.split("\n")) if is_open else ()
    if not view.search and any(_is_cut(line) for line in lines.lines):
        is_open = view.is_open(key := f"raw:{lines.iteration}")
        yield row(
            ("All that the agent printed, uncut", "quiet"), key=key, is_open=is_open, indent=2 * _INDENT
        )
        yield from verbatim(view.detail.agent_output.get(lines.iteration, ""), 2 * _INDENT) if is_open else ()


@lru_cache(maxsize=4096)
def _entry(line: Line, key: str, is_open: bool | None) -> Entry:
    if line.label == "agent" and line.tone == "plain":
        return Prose(line.text, indent=2 * _INDENT)
    return Entry(line.text, line.tone, line.clock, line.label or " ", key, is_open, 2 * _INDENT)


def _of_detail(line: str) -> Entry:
    tones: dict[str, Tone] = {"+": "good", "-": "bad"}
    return Verbatim(f"│ {line}", tones.get(line[:1], "quiet"), indent=2 * _INDENT)


def _is_cut(line: Line) -> bool:
    """Tell whether a line was cut: the journal keeps only so much of each message and command output."""
    return line.text.endswith("…") or "\n…\n" in line.detail
