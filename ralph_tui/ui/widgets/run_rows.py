"""A run as a row of the list, and which columns the list has room for."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from ralph_tui.display import course, health
from ralph_tui.display.phrases import Tone
from ralph_tui.journal.summary import Summary, evenly
from ralph_tui.system.text import one_line
from ralph_tui.ui.outside import fitted, shown
from ralph_tui.ui.pages import names

# Not the full block, which would merge with the row above.
_BARS = "▁▂▃▄▅▆▇"
_SIGN, _GAP = 2, 2
_TO_THE_RIGHT = ("errors", "iter", "cost")
# What each column gets of the room, in turn: first what it cannot do without, and then what it can use.
_SHARES = (
    ("run", 14), ("now", 12), ("errors", 14), ("trend", 6), ("now", 20), ("cost", 16), ("repo", 10),
    ("iter", 10), ("run", 24), ("trend", 12), ("now", 36), ("repo", 20), ("run", 60), ("trend", 24),
    ("repo", 40),
)  # fmt: skip


class Cells(NamedTuple):
    health: health.Health
    lead: str
    """What goes before the name, and shows which tasks belong to which plan."""
    name: str
    suffix: str
    """The end of the run's id, if the run has a namesake in the same repository."""
    repo: str
    trend: tuple[float | None, ...]
    tasks: tuple[int, int] | None
    """How many tasks are done, and how many there are. They are drawn in place of the trend."""
    errors: str
    direction: Tone
    iter: str
    cost: str
    now: str


class Widths(NamedTuple):
    """The width of each column. One of 0 is left out."""

    run: int = 0
    repo: int = 0
    trend: int = 0
    errors: int = 0
    iter: int = 0
    cost: int = 0
    now: int = 0


def cells(runs: Sequence[Summary], leads: Sequence[str]) -> list[Cells]:
    namesakes = Counter((repository(run), run.name) for run in runs)
    found = []
    for run, lead in zip(runs, leads, strict=True):
        listed = run.current.tasks if run.current and run.kind.stands_alone else None
        found.append(
            Cells(
                health=health.health(run),
                lead=lead,
                name=one_line(run.name, 200),
                suffix=f" {run.id.rpartition('-')[2]}" if namesakes[repository(run), run.name] > 1 else "",
                repo=one_line(repository(run), 40),
                trend=run.trend if any(value is not None for value in run.trend) else (),
                tasks=(listed.done, listed.total) if listed and listed.total else None,
                errors=course.figure(run),
                direction=course.direction(run),
                iter=health.iterations(run),
                cost=health.cost_of_budget(run),
                now=one_line(course.now(run), 200),
            )
        )
    return found


def repository(run: Summary) -> str:
    return f"{run.host}:{run.repo_name}" if run.host else run.repo_name


def sparkline(values: Sequence[float | None], length: int) -> str:
    """Draw a whole run in at most `length` bars, scaled from zero. Only zero gets the lowest bar."""
    known = [value for value in values if value is not None]
    low, high = min([0, *known]), max([0, *known])

    def bar(value: float) -> str:
        return _BARS[0 if value == low else max(round((value - low) * (len(_BARS) - 1) / (high - low)), 1)]

    return "".join("·" if value is None else bar(value) for value in evenly(values, length))


def widths(rows: Sequence[Cells], width: int) -> Widths:
    """Share `width` out among the columns. A column that no row fills is left out."""
    wanted = {
        name: max(cell_len(getattr(row, name)) for row in rows) for name in ("repo", *_TO_THE_RIGHT, "now")
    }
    wanted["run"] = max(cell_len(row.lead + row.name + row.suffix) for row in rows)
    wanted["trend"] = max(row.tasks[1] if row.tasks else len(row.trend) for row in rows)
    given, room = dict[str, int](), width - _SIGN + _GAP
    for name, most in (share for share in _SHARES if wanted[share[0]]):
        size = min(max(wanted[name], len(name)), most)
        if name in given:
            size = min(size, given[name] + room)
        elif size + _GAP > room and name not in ("run", "now"):
            continue
        room -= size - given.get(name, -_GAP)
        given[name], room = size, max(room, 0)
    return Widths(**given)._replace(now=given.get("now", 0) + room)


def with_short_names(rows: Sequence[Cells], width: int) -> list[Cells]:
    """Return the rows with their names cut to the column."""
    by_room: dict[int, set[str]] = {}
    for row in rows:
        by_room.setdefault(_room_for_name(row, width), set()).add(row.name)
    short = {room: names.shortened(same, room) for room, same in by_room.items()}
    return [row._replace(name=short[_room_for_name(row, width)][row.name]) for row in rows]


def heading(room: Widths) -> Content:
    return Content(" " * _SIGN) + _in_columns(
        {name: shown(name.upper(), "quiet") for name in room._fields}, room
    )


def row(own: Cells, room: Widths) -> Content:
    tone = own.health.tone
    columns = {
        "run": Content.assemble(shown(own.lead), shown(own.name).stylize("bold"), shown(own.suffix, "quiet")),
        "repo": shown(_with_shorter_host(own.repo, room.repo), "quiet"),
        "trend": shown(_trend(own, room.trend), tone),
        "errors": shown(own.errors, own.direction),
        "iter": shown(own.iter, "quiet"),
        "cost": shown(own.cost, "quiet"),
        "now": shown(own.now, "plain" if own.health.urgency is health.Urgency.WORKING else tone),
    }
    return shown(f"{own.health.sign} ", tone) + _in_columns(columns, room)


def _room_for_name(own: Cells, width: int) -> int:
    return max(width - len(own.lead + own.suffix), 1)


def _in_columns(columns: dict[str, Content], room: Widths) -> Content:
    parts = []
    for name, width in ((name, width) for name, width in room._asdict().items() if width):
        lacking = width - columns[name].cell_length if name in _TO_THE_RIGHT else 0
        parts.append(fitted(columns[name].pad_left(max(lacking, 0)), width))
    return Content(" " * _GAP).join(parts)


def _trend(own: Cells, width: int) -> str:
    if own.tasks is None:
        return sparkline(own.trend, width)
    done, total = own.tasks
    length = min(total, width)
    return ("■" * (done * length // total)).ljust(length, "□")


def _with_shorter_host(repo: str, width: int) -> str:
    """Shorten HOST:REPOSITORY towards `width` by cutting the host, down to one letter."""
    host, colon, name = repo.partition(":")
    if not colon or cell_len(repo) <= width:
        return repo
    return f"{shown(host).truncate(max(width - cell_len(name) - 1, 2), ellipsis=True).plain}:{name}"
