"""The flags for a run that crosses the brief's boundaries. The runner raises these as they happen."""

from collections.abc import Sequence

from ralph_tui.journal.events import Refused
from ralph_tui.journal.records import Size
from ralph_tui.signals.finding import Finding
from ralph_tui.system.text import count, listing

BREACHES = ("out-of-scope", "too-large", "history-rewritten")
KINDS = ("denied", *BREACHES)
WARN_FROM = 3


def denied(refusal: Refused, times: int, iteration: int) -> Finding:
    again = f" That is {times} times." if times > 1 else ""
    remedy = f"Allow `{refusal.entry}` from now on (A)" if refusal.entry else "Change the brief (e)"
    return Finding(
        f"In iteration {iteration} the guard refused a call: {refusal.reason}{again}",
        f"{remedy}, or tell the agent another way (m).",
        "warn" if times >= WARN_FROM else "note",
    )


def out_of_scope(paths: Sequence[str], iteration: int) -> Finding:
    return Finding(
        f"In iteration {iteration}, {listing(paths)} changed, which the brief does not allow.",
        "If the task needs that, widen the paths in the brief (e). Otherwise tell the agent another way (m).",
        "severe",
    )


def too_large(size: Size, max_files: int | None, max_lines: int | None, whose: str = "run") -> Finding | None:
    lines = size.added + size.removed
    if max_files is not None and size.files > max_files:
        excess = f"{count(size.files, 'file')}, and max_files is {max_files}"
    elif max_lines is not None and lines > max_lines:
        excess = f"{count(lines, 'line')}, and max_lines is {max_lines}"
    else:
        return None
    remedy = "Raise that limit in the brief (e), or ask for a smaller change (m); then resume (p)."
    return Finding(f"The {whose}'s changes came to {excess}.", remedy, "severe")


def history_rewritten(start: str, iteration: int) -> Finding:
    return Finding(
        f"In iteration {iteration} the branch lost commit {start[:8]}, from before the run.",
        "Tell the agent to add commits and never rewrite them (m); then resume (p).",
        "severe",
    )
