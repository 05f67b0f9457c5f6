"""What the user can do: advice in words, together with the cockpit's actions that carry it out."""

from collections.abc import Callable
from string import Formatter
from typing import NamedTuple

from ralph_tui.journal.records import Remedy, Step
from ralph_tui.journal.summary import Summary

_AFTER_OUTCOME: dict[str | None, str] = {
    "done": "See its changes {diff}, and accept or reject them in the review {review}.",
    "gave-up": "Tell it what to try {message} or edit the brief {edit}, then resume {pause}.",
    "timeout": "To go on, raise duration in the brief {edit}, then resume {pause}.",
    "max-iterations": "To go on, raise max_iterations in the brief {edit}, then resume {pause}.",
    "budget": "To go on, raise that limit in the brief {edit}, then resume {pause}.",
    "partial": "Do the parked tasks yourself, or advise the agent {message} and resume {pause}.",
    "replayed": "Nothing in the repository was changed. The Flags tab has every flag.",
    "planned": "The Brief tab has the plan. Start the real run with it {go}.",
    "failed": "Fix the cause, then resume {pause}.",
    None: "Resume it {pause}, go back to a checkpoint {restore}, or review it {review}.",
}
_AFTER_WATCHING = "See its changes {diff}, restore a checkpoint {restore}, or watch it again {pause}."


class NextSteps(NamedTuple):
    remedy: Remedy
    """For the cockpit, once the run has ended."""
    commands: tuple[str, ...]


def remedy(template: str, **values: object) -> Remedy:
    """A field of the template is filled in from `values`. Any other field names an action, such as {edit}."""
    steps, words = [], ""
    for text, name, _, _ in Formatter().parse(template):
        words += text + str(values.get(name or "", ""))
        if name and name not in values:
            steps.append(Step(words.rstrip(), name))
            words = ""
    return (*steps, Step(words))


def spelled(steps: Remedy, key_of: Callable[[str], str] | None = None) -> str:
    """The remedy as a sentence; with `key_of`, each action's key follows its words."""
    return "".join(f"{s.words} ({key_of(s.action)})" if s.action and key_of else s.words for s in steps)


def what_next(run: Summary) -> NextSteps:
    can_go_on = run.state == "paused" or run.outcome not in (None, "done", "replayed")
    going_on = ("go" if run.outcome == "planned" else "resume",) if can_go_on else ()
    commands = ("logs",) if run.replay else ("diff", *("accept", "reject") * run.awaits_review, *going_on)
    if run.review:
        advice = f"You have {run.review} it. `ralph-cockpit clean` removes it."
    elif run.reports:
        advice = "Its reports are in your checkout. `ralph-cockpit clean` removes the run."
    elif run.watched:
        advice = _AFTER_WATCHING
    else:
        advice = _AFTER_OUTCOME.get("done" if run.outcome == "claimed" else run.outcome, _AFTER_OUTCOME[None])
    return NextSteps(remedy(advice), () if run.review == "rejected" else commands)
