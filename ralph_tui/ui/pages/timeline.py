"""What each iteration fixed, broke and changed. An iteration folds to one line, and so do its repeats."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from ralph_tui.display import health
from ralph_tui.display.failures import failure_words
from ralph_tui.display.narration import LABEL_WIDTH, Line
from ralph_tui.display.phrases import Tone, in_plain_words, size_words, without_markup
from ralph_tui.fleet.views.activity import Iteration, Lines
from ralph_tui.fleet.views.shown_diff import ShownDiff
from ralph_tui.system.text import one_line, span
from ralph_tui.ui.pages import diff
from ralph_tui.ui.pages.entries import Entry, Part, Prose, Verbatim, View, row, verbatim

_INDENT = 4
_GLIMPSED_LINES, _STREAMED_LINES = 4, 6
_STEP_NEEDS, _TIME_NEEDS, _COST_NEEDS = 60, 90, 50
_FEWEST_FOLDED, _MOST_NAMED, _MOST_FILES = 3, 12, 200
_REPEATS = {1: "nothing changed", 2: "the same two edits in turn", 3: "the same three edits in turn"}


def entries(view: View) -> list[Entry]:
    detail = view.detail
    read = {lines.iteration: lines for lines in detail.activity}
    latest, at_cursor = detail.iterations[-1], detail.cursor and detail.cursor.iteration
    recent = detail.iterations[-50:]
    columns = (
        len(str(latest.number)),
        max(len(each.errors) for each in recent),
        max(len(_step(e)) for e in recent),
    )
    best = detail.best.iteration if detail.best and (detail.best.check or detail.best.score) else None

    def one(iteration: Iteration) -> Iterator[Entry]:
        key, lines = f"iteration:{iteration.number}", read.get(iteration.number)
        is_open = bool(view.search) or view.is_open(key, iteration.number == at_cursor)
        is_running = view.run.is_live and iteration is latest
        yield _heading(iteration, is_open, is_running, iteration.number == best, columns, view.width)
        if is_open:
            yield from () if view.search else _outcome(view, iteration)
            yield from _within(view, lines) if lines else ()
        elif iteration is latest and lines and at_cursor is None:
            yield from map(_glimpse, [line for line in lines.lines if line.label][-_GLIMPSED_LINES:])

    def period(iteration: Iteration) -> int:
        is_special = iteration.number in (latest.number, at_cursor) or iteration.is_steered
        return 0 if is_special or view.search else iteration.period

    found: list[Entry] = []
    listed = [each for each in detail.iterations if each.number in read] if view.search else detail.iterations
    for length, group in groupby(listed, period):
        same = list(group)
        is_open = not length or len(same) < _FEWEST_FOLDED
        if not is_open:
            is_open = view.is_open(f"repeats:{same[0].number}")
            found.append(_repeats(same, is_open, best, view.width))
        for iteration in same if is_open else ():
            found += one(iteration)
    if detail.check and not view.search:
        found += verbatim(detail.check.output, _INDENT, "quiet")[-_STREAMED_LINES:]
    return found


def iteration_of(entry: Entry) -> int | None:
    """Return the iteration to which an entry that can be picked belongs."""
    kind, _, rest = entry.key.partition(":")
    return int(rest.partition(":")[0]) if kind in ("iteration", "file", "call", "raw", "earlier") else None


@lru_cache(maxsize=8192)
def _heading(
    iteration: Iteration,
    is_open: bool,
    is_running: bool,
    is_best: bool,
    columns: tuple[int, int, int],
    width: int,
) -> Entry:
    number, seconds, (digits, for_errors, for_step) = iteration.number, iteration.seconds, columns
    if not number:
        headline = "The start"
    elif seconds is None:
        headline = ": ".join(filter(None, ["running" if is_running else "unfinished", iteration.headline]))
    else:
        headline = iteration.headline or "It said nothing."
    mark: Part = ("▲", "warn") if iteration.is_flagged else ("★" if is_best else " ", "good")
    left: list[Part] = [(f"{number:>{digits}} ", "heading"), mark, (" ", "plain")]
    if seconds is not None and for_errors:
        left.append((f"{iteration.errors:<{for_errors}}  ", iteration.tone))
    if seconds is not None and for_step and width >= _STEP_NEEDS:
        left.append((f"{_step(iteration):<{for_step}}  ", "quiet"))
    right: list[Part] = [("◆ ", "heading")] if iteration.is_steered else []
    if seconds is not None and width >= _TIME_NEEDS:
        right.append((f"{span(max(round(seconds), 1))} ", "quiet"))
    right += _cost([iteration], width)
    return row(*left, (headline, "plain"), right=right, key=f"iteration:{number}", is_open=is_open)


def _step(iteration: Iteration) -> str:
    return f"+{iteration.step.added} −{iteration.step.removed}" if iteration.step.files else ""


def _cost(iterations: Sequence[Iteration], width: int) -> list[Part]:
    dollars = sum(iteration.cost_usd or 0 for iteration in iterations)
    return [(health.cost(dollars), "quiet")] if dollars and width >= _COST_NEEDS else []


def _repeats(same: Sequence[Iteration], is_open: bool, best: int | None, width: int) -> Entry:
    first, period = same[0].number, same[0].period
    what = same[0].headline.rstrip(".") if period == 1 and same[0].step.files else _REPEATS[period]
    times = f", {len(same) // period} times" if len(same) >= 2 * period else ""
    return row(
        (f"{first}–{same[-1].number} ", "heading"),
        ("▲ " if any(iteration.is_flagged for iteration in same) else "", "warn"),
        ("★ " if any(iteration.number == best for iteration in same) else "", "good"),
        (what + times, "warn" if period > 1 else "quiet"),
        right=_cost(same, width),
        key=f"repeats:{first}",
        is_open=is_open,
    )


def _outcome(view: View, iteration: Iteration) -> Iterator[Entry]:
    number = iteration.number
    if iteration.broke:
        yield Entry(failure_words(iteration.broke, _MOST_NAMED), "bad", label="broke", indent=_INDENT)
    if iteration.fixed:
        yield Entry(failure_words(iteration.fixed, _MOST_NAMED), "good", label="fixed", indent=_INDENT)
    yield from _changes(view, number, view.detail.steps.get(number, ShownDiff()))
    for saved in view.detail.checkpoints:
        if saved.iteration == number and saved.kind == "timed" and saved.changed:
            words = f"on the timer, with {size_words(saved.size)} in all"
            yield Entry(words, "quiet", label="saved", key=f"checkpoint:{saved.id}", indent=_INDENT)


def _changes(view: View, number: int, step: ShownDiff) -> Iterator[Entry]:
    if step.trouble:
        yield Entry(step.trouble, "warn", indent=_INDENT)
    for change in step.files[:_MOST_FILES]:
        is_open = view.is_open(key := f"file:{number}:{change.path}", step.is_small)
        name: list[Part] = [(f"{'changed':<{LABEL_WIDTH}} ", "quiet"), (one_line(change.path, 400), "plain")]
        yield row(*name, ("  ", "plain"), *diff.counts(change), key=key, is_open=is_open, indent=_INDENT)
        yield from diff.of_patch(step.patches.get(change.path, ""), change.path) if is_open else ()
    if more := len(step.files[_MOST_FILES:]):
        yield Entry(view.keymap.spelled(f"and {more} more {{diff}}"), "quiet", label=" ", indent=_INDENT)


def _within(view: View, lines: Lines) -> Iterator[Entry]:
    if lines.has_earlier:
        yield row(("Earlier lines", "quiet"), key=f"earlier:{lines.iteration}", is_open=False, indent=_INDENT)
    for line in lines.lines:
        key = f"call:{lines.iteration}:{line.time}" if line.detail else ""
        is_open = bool(key) and view.is_open(
            key, bool(view.search) and view.search.lower() in line.detail.lower()
        )
        yield _entry(line, key, is_open if key else None)
        yield from map(_of_detail, line.detail.split("\n")) if is_open else ()
    if not view.search and any(_is_cut(line) for line in lines.lines):
        is_open = view.is_open(key := f"raw:{lines.iteration}")
        yield row(("All that the agent printed, uncut", "quiet"), key=key, is_open=is_open, indent=_INDENT)
        yield from verbatim(view.detail.agent_output.get(lines.iteration, ""), _INDENT) if is_open else ()


@lru_cache(maxsize=4096)
def _entry(line: Line, key: str, is_open: bool | None) -> Entry:
    if _is_the_agents(line):
        return Prose(line.text, indent=_INDENT)
    return Entry(line.text, line.tone, line.clock, line.label or " ", key, is_open, _INDENT)


@lru_cache(maxsize=64)
def _glimpse(line: Line) -> Entry:
    """Return a line of the latest iteration, while that is closed. The agent's own words are cut short."""
    if _is_the_agents(line):
        return row((in_plain_words(line.text) or "It claims to be finished.", "quiet"), indent=_INDENT)
    if line.tone == "plain":
        return row((f"{line.label} {one_line(line.text, 400)}", "quiet"), indent=_INDENT)
    return Entry(without_markup(line.text), line.tone, label=line.label, indent=_INDENT)


def _is_the_agents(line: Line) -> bool:
    return line.label == "agent" and line.tone == "plain"


def _of_detail(line: str) -> Entry:
    tones: dict[str, Tone] = {"+": "good", "-": "bad"}
    return Verbatim(f"│ {line}", tones.get(line[:1], "quiet"), indent=_INDENT)


def _is_cut(line: Line) -> bool:
    """Tell whether a line was cut: the journal keeps only so much of each message and command output."""
    return line.text.endswith("…") or "\n…\n" in line.detail
