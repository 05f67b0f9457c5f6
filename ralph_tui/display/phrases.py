"""Sizes, agents, iterations and check results in words, for use within a sentence."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from ralph_tui.display.failures import failure_words
from ralph_tui.journal.records import CheckResult, Cut, Point, Pointer, Size
from ralph_tui.system.text import count, listing, one_line

Tone = Literal["plain", "quiet", "heading", "good", "warn", "bad"]

CUTS: dict[Cut, str] = {
    "silent": "it printed nothing for the whole idle_timeout",
    "iteration-timeout": "it reached iteration_timeout",
    "duration": "the run's time was up",
    "until": "it was the time that until names",
    "boundary": "it crossed a boundary of the brief",
    "budget": "the run's budget was spent",
    "handover": "you had another take over",
}
"""Why an agent was cut off."""


def size_words(size: Size) -> str:
    return f"+{size.added} −{size.removed}, {count(size.files, 'file')}"


def left_out_words(left_out: dict[str, str]) -> str:
    return listing([f"{path} ({reason})" for path, reason in left_out.items()], 10)


def secrets_words(found: Sequence[Pointer]) -> str:
    return listing([f"the value of {place.why} in {place.path}" for place in found])


def agent_words(agent: str | None, model: str | None) -> str:
    return " ".join(filter(None, [agent, model]))


def stretches(points: Sequence[Point]) -> list[list[Point]]:
    """Return the iterations in groups, with a new group wherever another agent took over."""
    worked = (point for point in points if point.agent)
    return [list(own) for _, own in groupby(worked, lambda p: (p.agent, p.model, p.rung, p.fallback))]


def agents_words(points: Sequence[Point]) -> str:
    """Say which agent and model did which iterations, and what those cost."""
    parts, spent = [], 0.0
    by_agent = stretches(points)
    for own in by_agent:
        first, total = own[0], own[-1].cost_usd or spent
        role = "fallback" if first.fallback else f"rung {first.rung}" if first.rung else ""
        cost = f"${total - spent:.2f}" if total > spent else ""
        facts = ", ".join(filter(None, [role, iterations_words(own), cost]))
        parts.append(agent_words(first.agent, first.model) + (f" ({facts})" if len(by_agent) > 1 else ""))
        spent = total
    return ", then ".join(parts)


def iterations_words(points: Sequence[Point]) -> str:
    first, last = points[0].iteration, points[-1].iteration
    return f"iteration {last}" if first == last else f"iterations {first} to {last}"


def check_sentence(check: CheckResult, the: str = "The", names: int = 0) -> str:
    return f"{the} {check.judge} {check_words(check, names)}"


def check_words(check: CheckResult, names: int = 0, last_words: str = "") -> str:
    """Describe a check's result, such as `fails with 2 errors`.

    At most `names` failures follow, or `last_words` if none is named.
    """
    failures = failure_words(check.failing, names) if names else ""
    detail = (failures or last_words).rstrip(".: ")
    return _check_verdict(check) + (detail and f": {detail}")


def _check_verdict(check: CheckResult) -> str:
    if check.by == "report":
        return f"has {count(check.errors, 'FAIL line')}" if check.errors else "has no FAIL line"
    if check.by == "plan":
        return f"has {count(check.errors, 'problem')}" if check.errors else "has passed its trial"
    if check.by == "verifier" and not check.passed:
        return f"has {count(check.errors, 'finding')}" if check.errors else "gave no verdict"
    if check.by == "final-check":
        return "fails"
    if check.errors is None:
        return "fails, with no errors that could be counted"
    if check.may_hide_new_failures:
        return "fails as it did before, and cannot show whether anything new fails"
    errors = ("at least " if check.partial else "") + count(check.errors, "error")
    if check.excused:
        known = count(check.excused, "known failure")
        new = errors.replace(" error", " new error")
        return f"has {new} and {known}" if check.errors else f"has only {known}"
    if check.passed:
        return f"exits 0, but that hides {errors} in its output" if check.errors else "passes"
    return f"fails with {errors}"


def in_plain_words(said: str, longest: int = 400) -> str:
    """Return an agent's words in one line, without Markdown's signs and the loop's tags."""
    return one_line(without_markup(said[: 2 * longest]).lstrip("#>*- \t"), longest)


def without_markup(said: str) -> str:
    return re.sub(r"<promise>[^<]*</promise>|</?blocked>|`|(?<!\w)\*\*(?=\S)|(?<=\S)\*\*(?!\w)", "", said)
