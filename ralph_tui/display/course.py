"""How a run has gone, in a few words: its errors from start to end, and what ended it."""

import time
from typing import Literal

from ralph_tui.display import health, proofs
from ralph_tui.display.phrases import Tone, in_plain_words
from ralph_tui.journal.records import WORKING
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, span

Trouble = Literal["agent crashed", "false claim", "blocked", "agent silent"]
IN_FULL = {
    "held": "paused",
    "gave-up": "gave up",
    "max-iterations": "iteration limit",
    "timeout": "time limit",
    "budget": "budget spent",
}
_RECENT = 3


def is_falling(run: Summary) -> bool:
    """Tell whether the errors have reached a new low within the last few iterations."""
    counts = [errors for errors in run.error_trend if errors is not None]
    earlier = counts[: max(len(counts) - _RECENT + 1, 1)]
    return (
        bool(counts)
        and run.outcome != "gave-up"
        and run.error_trend[-1] == min(counts)
        and 0 < counts[-1] < min(earlier)
    )


def figure(run: Summary) -> str:
    """Return the run's progress for a narrow column: `40→26`, `5/8 tasks` or nothing."""
    if run.current and run.current.tasks and run.current.tasks.total and run.kind.stands_alone:
        return f"{health.tasks(run)} tasks"
    if not run.kind.stands_alone and run.current and not run.current.check_fails:
        return ""  # Only new failures count against a task, so it usually has none.
    if not run.kind.can_land:
        return ""
    return errors(run, "→") if run.first_metric is None else health.metric(run, "→")


def errors(run: Summary, arrow: str = " → ") -> str:
    if not (run.current and run.current.check):
        return ""
    first, now = "?" if run.first_errors is None else str(run.first_errors), health.errors(run)
    return now if first == now else f"{first}{arrow}{now}"


def sentence(run: Summary) -> str:
    """Say how the run has gone, such as `50 → 12 errors and falling`, with no capital and no full stop."""
    point, parts = run.current, list[str]()
    if (cause := trouble(run)) and not run.needs_answer:
        parts.append(cause)
    if point and point.tasks and point.tasks.total and run.kind.stands_alone:
        parts.append(f"{point.tasks.done} of {count(point.tasks.total, 'task')}")
    if run.first_metric is not None:
        parts.append(f"metric {health.metric(run)}")
    elif point and not run.kind.can_land:
        parts += [f"{count(point.errors, 'problem')} in its plan"] if point.errors else []
    elif point and point.check and point.errors is None:
        parts.append(f"the {point.check.judge} fails")
    elif point and point.check:
        noun = "error" if errors(run) == "1" else "errors"
        parts.append(f"{errors(run)} {noun}" + (" and falling" if is_falling(run) else ""))
    return ", ".join(parts)


def trouble(run: Summary) -> Trouble | None:
    """Return why the run gave up, if that was more than a lack of progress."""
    if run.outcome != "gave-up" or run.current is None:
        return None
    last = run.current
    if last.error:
        return "agent crashed"
    if last.blocked:
        return "blocked"
    if last.cut == "silent":
        return "agent silent"
    return "false claim" if last.claimed and last.check_fails else None


def direction(run: Summary) -> Tone:
    """Return the tone of the run's figure: good if it is better than at the start, and bad if worse."""
    point = run.current
    if point is None or (point.tasks and run.kind.stands_alone):
        return "plain"
    if point.score:
        return "good" if point.score.gain > 0 else "plain"
    return tone_of_change(run.first_errors, point.errors)


def tone_of_change(before: int | None, now: int | None) -> Tone:
    if before is None or now is None or before == now:
        return "plain"
    return "good" if now < before else "bad"


def now(run: Summary) -> str:
    """Say what the run needs or does now, or how it has ended."""
    found = health.health(run)
    if run.unreachable or run.review:
        return health.state_word(run)
    if run.session:
        asked = in_plain_words(run.session.question or "", 200)
        return f"waits for you: {asked}" if asked else f"{found.word}, not watched"
    if run.needs_answer:
        return f"{found.word.removesuffix(' you')}: {in_plain_words(run.question or '', 200)}"
    if not run.is_live:
        return _ending(run)
    if flags := health.warnings(run):
        after = "paused" if run.state == "paused" else "told" if run.is_advised else ""
        return ", ".join(filter(None, [f"{flags[0].kind} since {flags[0].iteration}", after]))
    if health.needs_user(run):
        return found.word
    return health.state_word(run) if run.asked else _work(run) or found.word


def _ending(run: Summary) -> str:
    word = health.health(run).word
    if run.joined_plan or run.taken_over_by or run.is_advised:
        return IN_FULL.get(word, word)
    flag = next((flag.kind for flag in health.warnings(run)), None)
    if run.outcome == "done" and (proof := proofs.verified_by(run)):
        return f"done, by {proof}"
    cause = trouble(run) or flag
    return ": ".join(filter(None, [IN_FULL.get(word, word), cause]))


def _work(run: Summary) -> str:
    if run.state not in WORKING:
        return ""
    if run.state != "running":
        return (run.reason or run.state).rstrip(".…")
    if run.kind.has_tasks:
        return ", ".join(task.name for task in run.children if task.state in ("running", "merging"))
    if run.doing is None:
        return run.task or ""
    minutes = int(time.time() - run.doing.since) // 60
    return f"{span(60 * minutes)}: {run.doing.text}" if minutes > 0 else run.doing.text


def verdict(run: Summary) -> str:
    """Return the run's health as the start of a sentence, such as `Gave up`."""
    word = health.health(run).word
    word = health.state_word(run) if run.asked and not health.needs_user(run) else IN_FULL.get(word, word)
    return word[:1].upper() + word[1:]
