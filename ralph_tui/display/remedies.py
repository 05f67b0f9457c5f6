"""What the user can do: advice in words, together with the cockpit's actions that carry it out."""

from collections.abc import Callable
from string import Formatter
from typing import NamedTuple

from ralph_tui.display import course, more_room
from ralph_tui.display.health import AT_A_LIMIT, warnings
from ralph_tui.journal.records import Remedy, Step
from ralph_tui.journal.summary import Summary

_AFTER_OUTCOME: dict[str | None, str] = {
    "done": "See its changes {diff}, then accept or reject them {review}.",
    "claimed": "It is not proven. Read its changes {diff} before you accept them {review}.",
    "gave-up": "Tell it what to try {message} or edit the brief {edit}, then resume {pause}.",
    "partial": "Do the parked tasks yourself, or advise the agent {message} and resume {pause}.",
    "replayed": "Nothing in the repository was changed. Its flags show where it went wrong.",
    "planned": "Read its plan {diff}, and start it {go}.",
    "failed": "Fix the cause, then resume {pause}.",
    "halted": "Resume it {pause}, or all that were halted {resume_all}.",
    "interrupted": "Resume it {pause}, or all that were interrupted {resume_all}.",
    None: "Resume it {pause}, go back to a checkpoint {restore}, or review it {review}.",
}
_AFTER_TROUBLE: dict[course.Trouble | None, str] = {
    "agent crashed": "Fix what made the agent fail, or choose another {edit}; then resume {pause}.",
    "false claim": "Do not trust its summary. Tell it what still fails {message}, then resume {pause}.",
    "blocked": "It has your answer. Resume it {pause}.",
    "agent silent": "If its commands are that slow, raise idle_timeout {edit}; then resume {pause}.",
}
_STILL_GAINING = "It was still gaining. Raise {raised} and go on {extend}, or review it {review}."
_NO_LONGER_GAINING = "More of the same may not help. Advise it {message}, then raise {raised} {extend}."
_SHORT_OF_THE_GOAL = "Review what it has {review}, or advise it {message} and resume {pause}."
_AT_A_LIMIT = "Raise {raised} and go on {extend}, or review it {review}."
_AFTER_WATCHING = "See its changes {diff}, restore a checkpoint {restore}, or watch it again {pause}."


class NextSteps(NamedTuple):
    remedy: Remedy
    """The advice to show once the run has ended."""
    commands: tuple[str, ...]


def remedy(template: str, **values: object) -> Remedy:
    """Turn a template into a remedy.

    A field is filled in from `values` if it is there. Any other field names an action, such as {edit}.
    """
    steps, words = [], ""
    for text, name, _, _ in Formatter().parse(template):
        words += text + str(values.get(name or "", ""))
        if name and name not in values:
            steps.append(Step(words.rstrip(), name))
            words = ""
    return (*steps, Step(words))


def spelled(steps: Remedy, key_of: Callable[[str], str] | None = None) -> str:
    """Return the remedy as a sentence. With `key_of`, each action's key follows its words."""
    return "".join(f"{s.words} ({key_of(s.action)})" if s.action and key_of else s.words for s in steps)


def what_next(run: Summary) -> NextSteps:
    can_go_on = run.state == "paused" or run.outcome not in (None, "done", "replayed")
    going_on = ("go" if run.outcome == "planned" else "resume",) if can_go_on else ()
    verdicts = ("accept", "reject") if run.kind.can_land else ("reject",)
    reviewing = (*(["pr"] if run.pull_request else []), *verdicts) if run.awaits_review else ()
    commands = ("diff", *reviewing, *going_on) if run.kind.runner else ("logs",)
    if run.joined_plan:
        return NextSteps(remedy("It has landed in its plan. See its changes {diff}."), ("diff", "logs"))
    if run.taken_over_by:
        return NextSteps(remedy("It goes on as {run}.", run=run.taken_over_by), ("logs",))
    if not run.kind.stands_alone and run.outcome in ("done", "claimed", "interrupted", "halted", *AT_A_LIMIT):
        return NextSteps(
            remedy("Its plan decides what happens next, once the plan is running."), ("diff", "logs")
        )
    if run.review:
        advice = f"You have {run.review} it. `ralph-cockpit clean` removes it."
    elif run.kind.copies_reports:
        advice = "Its reports are in your checkout. `ralph-cockpit clean` removes the run."
    elif run.kind.runner and not run.kind.is_steered:
        advice = _AFTER_WATCHING
    else:
        advice = _advice(run)
    steps = remedy(advice, raised=more_room.words(run))
    return NextSteps(steps, () if run.review == "rejected" else commands)


def _advice(run: Summary) -> str:
    is_at_a_limit = run.outcome in (*AT_A_LIMIT, "partial") and more_room.settings(run)
    if run.needs_answer:
        return "Answer its question, and it goes on {message}."
    if run.outcome == "partial" and not (run.parked or is_at_a_limit):
        return _SHORT_OF_THE_GOAL
    if not is_at_a_limit:
        usual = _AFTER_OUTCOME.get(run.outcome, _AFTER_OUTCOME[None])
        return _AFTER_TROUBLE.get(course.trouble(run), usual)
    if course.is_falling(run):
        return _STILL_GAINING
    return _NO_LONGER_GAINING if warnings(run) or run.failures else _AT_A_LIMIT
