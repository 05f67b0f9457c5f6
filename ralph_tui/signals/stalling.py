"""Rules for a loop that has stopped doing anything."""

from itertools import pairwise

from ralph_tui.journal.records import LOG_ENTRIES_COMPARED, Point
from ralph_tui.signals.finding import Case, Finding, iterations
from ralph_tui.system.text import listing

_IDLE_ITERATIONS = 3


def stuck(case: Case) -> Finding | None:
    idle = case.streak(lambda point: not point.changed and not point.ticked)
    if len(idle) < _IDLE_ITERATIONS:
        return None
    notes = sorted({path for point in idle for path in point.also_changed})
    evidence = f"Nothing {f'but {listing(notes)} ' if notes else ''}changed in {iterations(idle)}."
    if case.latest.error:
        evidence += f" The agent failed: {case.latest.error}"
        return Finding(
            evidence, "Mend the agent's command or settings in the brief (e), or stop the run (s)."
        )
    return Finding(
        evidence,
        "The goal may be too large or unclear. Name one small first step (m), or split it in the brief (e).",
    )


def same_file(case: Case) -> Finding | None:
    subject, recent = case.latest.log_subject, case.points[-LOG_ENTRIES_COMPARED - 1 :]
    if subject is None or len(recent) <= LOG_ENTRIES_COMPARED:
        return None
    if any(after.ticked or _errors_fell(before, after) for before, after in pairwise(recent)):
        return None
    return Finding(
        f"The last {LOG_ENTRIES_COMPARED} log entries name only {subject}, with no fall in errors or tick.",
        "It may not know when to move on. Say in the brief when that file is finished (e).",
        "note",
    )


def silent(case: Case) -> Finding | None:
    quiet = case.streak(lambda point: point.cut == "silent")
    if not quiet:
        return None
    return Finding(
        f"The agent printed nothing for the whole idle_timeout in {iterations(quiet)}, and was ended.",
        "It may be waiting for input. Tell it to avoid that command (m), or raise idle_timeout (e).",
    )


def _errors_fell(before: Point, after: Point) -> bool:
    return before.counted is not None and after.counted is not None and after.counted < before.counted
