"""The flags for a run that crosses the brief's boundaries. The runner raises these as they happen."""

from collections.abc import Sequence

from ralph_tui.display.remedies import remedy
from ralph_tui.evidence.flags.finding import Finding
from ralph_tui.journal.events import Refused
from ralph_tui.journal.records import Size
from ralph_tui.system.text import count, listing

WARN_FROM = 3


def denied(refusal: Refused, times: int, iteration: int) -> Finding:
    again = f" It has happened {times} times." if times > 1 else ""
    first = "Allow `{entry}` from now on {allow}" if refusal.entry else "Change the brief {edit}"
    what = f"the gate refused a call: {refusal.reason}"
    if refusal.by_sandbox:
        what, first = refusal.reason, "Add {entry} to `{key}` {allow}" if refusal.entry else first
    if refusal.how_to_allow:
        what, first = refusal.reason, "{how}"
    advice = first + (", or tell the agent another way {message}." if iteration else ".")
    return Finding(
        f"{f'In iteration {iteration}' if iteration else 'At the start'} {what}{again}",
        remedy(advice, entry=refusal.entry, key=refusal.key, how=refusal.how_to_allow),
        "warn" if times >= WARN_FROM else "note",
    )


def out_of_scope(paths: Sequence[str], iteration: int) -> Finding:
    return Finding(
        f"In iteration {iteration}, {listing(paths)} changed, which the brief does not allow.",
        remedy("Widen the paths in the brief if the task needs it {edit}, or suggest another way {message}."),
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
    advice = remedy("Raise that limit {edit}, or ask for a smaller change {message}; then resume {pause}.")
    return Finding(f"The {whose}'s changes came to {excess}.", advice, "severe")


def history_rewritten(start: str, iteration: int) -> Finding:
    return Finding(
        f"In iteration {iteration} the branch lost commit {start[:8]}, from before the run.",
        remedy("Tell the agent to add commits and never rewrite them {message}; then resume {pause}."),
        "severe",
    )


def checkout_changed(paths: Sequence[str], iteration: int, sign_of_the_agent: str | None) -> Finding:
    changed = f"During iteration {iteration}, {listing(paths)} changed in your own checkout"
    return Finding(
        f"{changed}, and {sign_of_the_agent}." if sign_of_the_agent else f"{changed}.",
        remedy("If that was you, dismiss this {dismiss}. If not, look at it, and set sandbox: true {edit}."),
        "warn" if sign_of_the_agent else "note",
    )
