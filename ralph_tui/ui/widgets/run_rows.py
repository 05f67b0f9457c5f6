"""A run as a row of the table, or as a card on a narrow screen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual.content import Content

from ralph_tui.display import health
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import one_line
from ralph_tui.ui.outside import fitted, shown

# Not the full block, which would merge with the row above.
_BARS = "▁▂▃▄▅▆"
_GAP = 2
_WHY_NEEDS = 36
_LESSER_COLUMNS = ("DIFF", "ITER", "TASKS", "TIME", "COST")
# The lengths of the two sparklines, and how hard to squeeze: first empty columns go, then the lesser ones.
_LAYOUTS = [(12, 12, 0), (8, 8, 0), (6, 6, 1), (4, 0, 1), *((4, 0, squeeze) for squeeze in range(2, 7))]


class Column(NamedTuple):
    title: str
    width: int
    cell: Callable[[Summary], Content]


def sparkline(values: Sequence[int | None], length: int) -> str:
    """From zero, so that a flat line of errors does not look like none."""
    recent = values[-length:] if length else []
    top = max((value for value in recent if value), default=1)
    return "".join("·" if v is None else _BARS[-(-v * (len(_BARS) - 1) // top)] for v in recent).ljust(length)


def columns(runs: Sequence[Summary], width: int) -> list[Column]:
    """The fullest table that fits: sparklines shrink first, then the lesser columns go."""
    unused = [] if any(run.current and run.current.tasks for run in runs) else ["TASKS"]
    for error_trend, diff_trend, dropped in _LAYOUTS:
        if dropped and all(run.cost_usd is None for run in runs):
            unused.append("COST")
        fitting = [
            Column(title, max([len(title), *(cell(run).cell_length for run in runs)]), cell)
            for title, cell in _cells(error_trend, diff_trend).items()
            if title not in (*_LESSER_COLUMNS[: max(dropped - 1, 0)], *unused)
        ]
        name, rest = fitting[0], sum(column.width + _GAP for column in fitting[1:])
        if rest + min(name.width, 12) <= width:
            break
    fitting[0] = name._replace(width=max(min(name.width, width - rest), 4))
    if (left := width - rest - fitting[0].width - _GAP) >= _WHY_NEEDS:
        return [*fitting, Column("WHY", left, lambda run: shown(one_line(health.why(run), 300), "quiet"))]
    spare = min((width - rest - fitting[0].width) // len(fitting), 8)
    return [column._replace(width=column.width + max(spare, 0)) for column in fitting]


def heading(table: Sequence[Column]) -> Content:
    return shown((" " * _GAP).join(column.title.ljust(column.width) for column in table), "quiet")


def row(run: Summary, table: Sequence[Column]) -> Content:
    whole = Content(" " * _GAP).join(fitted(column.cell(run), column.width) for column in table)
    return shown(whole.plain, "quiet") if run.unreachable else whole


def card(run: Summary, width: int) -> list[Content]:
    verdict = _health(run)
    facts = f"{health.state_word(run)} {health.iterations(run)}  {health.working_time(run)}"
    errors = _errors(run, 6)
    return [
        Content.assemble(fitted(_name(run), max(width - verdict.cell_length, 1)), verdict),
        Content.assemble(fitted(shown(facts, "quiet"), max(width - errors.cell_length, 1)), errors),
    ]


def _cells(error_trend: int, diff_trend: int) -> dict[str, Callable[[Summary], Content]]:
    return {
        "NAME": _name,
        # Padded, so that the table does not shift as a state comes and goes.
        "STATE": lambda run: shown(f"{health.state_word(run):<8}", "plain" if run.is_live else "quiet"),
        "HEALTH": lambda run: fitted(_health(run), max(_health(run).cell_length, 13)),
        "ITER": lambda run: shown(health.iterations(run)),
        "ERRORS": lambda run: _errors(run, error_trend),
        "DIFF": lambda run: _trend(run.size_trend, diff_trend, "$accent", health.diff(run)),
        "TASKS": lambda run: shown(health.tasks(run)),
        "TIME": lambda run: shown(f"{health.working_time(run):<7}"),
        "COST": lambda run: shown(health.cost(run.cost_usd)),
    }


def _name(run: Summary) -> Content:
    return shown(f"{run.host}:" if run.host else "", "quiet") + shown(one_line(run.name, 40)).stylize("bold")


def _health(run: Summary) -> Content:
    found = health.health(run)
    return shown(str(found), found.tone)


def _errors(run: Summary, trend: int) -> Content:
    check = run.current and run.current.check
    passes = check and run.current and not run.current.check_fails
    has_counts = any(errors is not None for errors in run.error_trend)
    values = run.error_trend if has_counts or check else ()
    return _trend(values, trend, "$success" if passes else "$error", health.errors(run))


def _trend(values: Sequence[int | None], length: int, colour: str, figure: str) -> Content:
    return Content.assemble((sparkline(values, length), colour), " " if length else "", figure)
