"""A run as a row of the list."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from ralph_tui.display import course, health
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import one_line
from ralph_tui.ui.outside import fitted, shown

# Not the full block, which would merge with the row above.
_BARS = "▁▂▃▄▅▆▇"
_SIGN = 2
_SHORTEST_TREND, _LONGEST_TREND = 4, 12
_SHORT_NAME, _SHORT_REPO = 18, 12
_CRAMPED_STATE = 14


class Cells(NamedTuple):
    health: health.Health
    name: str
    suffix: str
    """The end of the run's id, if the run has a namesake in the same repository."""
    repo: str
    trend: tuple[float | None, ...]
    passes: bool
    figure: str
    word: str
    cost: str


class Widths(NamedTuple):
    name: int
    repo: int
    trend: int
    figure: int
    """0 if the figure and the word share a column."""
    word: int
    cost: int = 0


def cells(runs: Sequence[Summary], leads: Sequence[str]) -> list[Cells]:
    """Return each run's cells. `leads` go before the names, and show which tasks belong to which plan."""
    namesakes = Counter((repository(run), run.name) for run in runs)
    return [
        Cells(
            health.health(run),
            lead + one_line(run.name, 40),
            f" {run.id.rpartition('-')[2]}" if namesakes[repository(run), run.name] > 1 else "",
            one_line(repository(run), 28),
            run.metric_trend or (run.error_trend if any(n is not None for n in run.error_trend) else ()),
            bool(run.current and (run.current.check or run.metric_trend) and not run.current.check_fails),
            course.figure(run),
            course.word(run),
            health.cost_of_budget(run),
        )
        for run, lead in zip(runs, leads, strict=True)
    ]


def repository(run: Summary) -> str:
    return f"{run.host}:{run.repo_name}" if run.host else run.repo_name


def sparkline(values: Sequence[float | None], length: int) -> str:
    """Draw the last `length` values as bars.

    The bars are scaled from the lowest value to the highest, to show the shape. Only zero gets the lowest
    bar.
    """
    recent = values[-length:]
    known = [value for value in recent if value is not None]
    low, high = min(known, default=0), max(known, default=0)

    def bar(value: float) -> str:
        if value == 0 or low == high:
            return _BARS[len(_BARS) // 2 if value else 0]
        return _BARS[1 + round((value - low) * (len(_BARS) - 2) / (high - low))]

    return "".join("·" if value is None else bar(value) for value in recent)


def widths(rows: Sequence[Cells], width: int) -> Widths:
    """Share `width` out among the columns.

    Spare room goes to the names first, then to the sparklines and the cost.
    """
    name, repo = max(cell_len(r.name + r.suffix) for r in rows), max(cell_len(r.repo) for r in rows)
    figure, word = max(len(r.figure) for r in rows) + 1, max(len(r.word) for r in rows)
    cost, room = max(len(r.cost) for r in rows), width - _SIGN - 2
    fixed = _SHORTEST_TREND + 1 + figure + word
    is_cramped = min(name, _SHORT_NAME) + min(repo, _SHORT_REPO) + fixed > room
    if is_cramped:
        figure, word, fixed = 0, _CRAMPED_STATE - _SHORTEST_TREND - 1, _CRAMPED_STATE
    left = max(room - fixed, 2)
    repo = min(repo, max(left - name, left * 2 // 5))
    name = min(name, left - repo)
    spare = left - name - repo
    longer = 0 if is_cramped else min(spare, _LONGEST_TREND - _SHORTEST_TREND)
    cost = cost + 1 if spare - longer > cost else 0
    padding = min((spare - longer - cost) // 2, 2)
    return Widths(name + padding, repo + padding, _SHORTEST_TREND + longer, figure, word, cost)


def row(own: Cells, room: Widths) -> Content:
    name = shown(own.name).truncate(max(room.name - len(own.suffix), 1), ellipsis=True)
    return Content.assemble(
        shown(f"{own.health.sign} ", own.health.tone),
        fitted(name.stylize("bold") + shown(own.suffix, "quiet"), room.name),
        " ",
        fitted(shown(_with_shorter_host(own.repo, room.repo), "quiet"), room.repo),
        " ",
        fitted(_state(own, room), room.trend + 1 + room.figure + room.word),
        shown(own.cost.rjust(room.cost) if room.cost else "", "quiet"),
    )


def _with_shorter_host(repo: str, width: int) -> str:
    """Shorten HOST:REPOSITORY towards `width` by cutting the host, down to one letter."""
    host, colon, name = repo.partition(":")
    if not colon or cell_len(repo) <= width:
        return repo
    return f"{shown(host).truncate(max(width - cell_len(name) - 1, 2), ellipsis=True).plain}:{name}"


def _state(own: Cells, room: Widths) -> Content:
    trend = shown(sparkline(own.trend, room.trend).ljust(room.trend + 1), "good" if own.passes else "bad")
    word = shown(own.word, own.health.tone)
    if room.figure:
        return Content.assemble(trend, own.figure.ljust(room.figure), word)
    if own.word == "limit" and own.figure:
        return Content.assemble(own.figure, " ", word)
    words = word if own.word not in ("", "done") or not own.figure else Content(own.figure)
    return trend + words if words.cell_length <= room.word else words
