"""Rules for a loop that has stopped doing anything."""

from collections.abc import Callable
from itertools import pairwise

from ralph_tui.display.phrases import iterations_words
from ralph_tui.display.remedies import remedy
from ralph_tui.evidence.flags.finding import Finding, History
from ralph_tui.journal.records import LOG_ENTRIES_COMPARED, Point
from ralph_tui.system.text import listing

_IDLE_ITERATIONS = 3
_PROSE_ITERATIONS = 5
_TEST_ITERATIONS = 15


def stuck(history: History) -> Finding | None:
    idle = history.streak(lambda point: not point.changed and not point.completed_task)
    if len(idle) < _IDLE_ITERATIONS:
        return None
    notes = sorted({path for point in idle for path in point.also_changed})
    evidence = f"Nothing {f'but {listing(notes)} ' if notes else ''}changed in {iterations_words(idle)}."
    if history.latest.error:
        evidence += f" The agent failed: {history.latest.error}"
        advice = remedy("Fix the agent's command or settings in the brief {edit}, or stop the run {stop}.")
        return Finding(evidence, advice)
    advice = remedy("Name one small first step {message}, or split it in the brief {edit}.")
    return Finding(evidence, advice, cause="The goal may be too large or unclear.")


def busywork(history: History) -> Finding | None:
    """Flag a stretch of iterations that write only prose or only tests.

    An iteration that changes nothing neither counts nor ends the stretch.
    """

    def stretch(holds: Callable[[Point], bool]) -> list[Point]:
        points = history.streak(lambda point: not point.gains and (not point.changed or holds(point)))
        return [point for point in points if point.changed]

    prose = stretch(lambda point: point.filler == "prose")
    tests = stretch(lambda point: point.filler is not None and not point.check_fails)
    if len(prose) >= _PROSE_ITERATIONS:
        points, what = prose, "Only reports and other prose were written"
    elif sum(point.filler == "tests" for point in tests) >= _TEST_ITERATIONS:
        points, what = tests, "Only more tests were written"
    else:
        return None
    files = list(dict.fromkeys(path for point in reversed(points) for path in point.changed))
    return Finding(
        f"{what} in {iterations_words(points)}: {listing(files)}.",
        remedy("Stop the run {stop}, or name what is still to do {message}."),
        cause="It may have run out of real work.",
    )


def same_file(history: History) -> Finding | None:
    subject, recent = history.latest.log_subject, history.points[-LOG_ENTRIES_COMPARED - 1 :]
    if subject is None or len(recent) <= LOG_ENTRIES_COMPARED:
        return None
    if any(after.completed_task or _errors_fell(before, after) for before, after in pairwise(recent)):
        return None
    return Finding(
        f"The last {LOG_ENTRIES_COMPARED} log entries name only {subject} and show no gain.",
        remedy("Say in the brief when that file is finished {edit}."),
        "note",
        cause="It may not know when to move on.",
    )


def silent(history: History) -> Finding | None:
    quiet = history.streak(lambda point: point.cut == "silent")
    if not quiet:
        return None
    return Finding(
        f"The agent printed nothing for the whole idle_timeout in {iterations_words(quiet)}, and was ended.",
        remedy("Tell it to avoid that command {message}, or raise idle_timeout {edit}."),
        cause="It may be waiting for input.",
    )


def _errors_fell(before: Point, after: Point) -> bool:
    return before.counted is not None and after.counted is not None and after.counted < before.counted
