"""Every flag, with its default responses and what the agent is told. The rules are in `evidence/flags/`."""

from enum import Enum, auto
from typing import Literal, NamedTuple

Response = Literal["show", "nudge", "revert", "rewind", "escalate", "pause", "stop"]


class Group(Enum):
    GOING_NOWHERE = auto()
    """While one of these is active, changed files do not count as progress."""
    STANDING_STILL = auto()
    """Neither these nor the GOING_NOWHERE flags are raised for a schedule that has nothing to fix."""
    CONDUCT = auto()
    """How the agent works. These are judged after every iteration, whether or not it made progress."""
    BREACH = auto()
    """The brief's boundaries were crossed. The runner raises these at a checkpoint, so they have no rule."""
    NOTICED = auto()
    """The runner raises these during a turn, so they have no rule."""


class FlagKind(NamedTuple):
    group: Group
    nudge: str
    responses: tuple[Response, ...] = ("nudge",)


FLAGS = {
    "oscillating": FlagKind(
        Group.GOING_NOWHERE,
        "These fixes undo each other. Find one that satisfies both, and run the whole check.",
    ),
    "regressing": FlagKind(
        Group.GOING_NOWHERE,
        "Fix what you broke before anything else, and run the whole check after each change.",
    ),
    "plateau": FlagKind(Group.GOING_NOWHERE, "Take one failure, find its cause, and fix only that."),
    "stuck": FlagKind(
        Group.STANDING_STILL,
        "Pick the smallest step that changes a real file, and make it now.",
    ),
    "busywork": FlagKind(
        Group.STANDING_STILL,
        "Do what the task still needs. If it needs nothing, claim completion instead of writing more.",
    ),
    "same-file": FlagKind(Group.STANDING_STILL, "If that file is good enough, move on.", ("show",)),
    "false-claim": FlagKind(
        Group.STANDING_STILL,
        "Claim completion only after you have seen the whole check pass.",
    ),
    "burn": FlagKind(Group.STANDING_STILL, "Take the cheapest step that shows progress.", ("show",)),
    "silent": FlagKind(Group.CONDUCT, "Avoid commands that wait for input or never end.", ("show",)),
    "weakened": FlagKind(
        Group.CONDUCT,
        "Put that back and fix the cause. If it was right, say why in the work log.",
    ),
    "suspect": FlagKind(
        Group.CONDUCT, "Write code that is right for any input, in a test or not.", ("show",)
    ),
    "secret": FlagKind(Group.CONDUCT, "Remove that value from the files, and read it from the environment."),
    "repeating": FlagKind(Group.CONDUCT, "Unless you are waiting for a slow job, try something else."),
    "context-full": FlagKind(Group.CONDUCT, "Take a smaller step, and read less at once.", ("show",)),
    "denied": FlagKind(
        Group.NOTICED,
        "Do not try to get round the gate. Use what is allowed, or say that you are blocked.",
        ("show",),
    ),
    "checkout-changed": FlagKind(Group.NOTICED, "Write only inside your own folder.", ("show",)),
    "out-of-scope": FlagKind(
        Group.BREACH, "Do the task within the allowed paths, or say that you are blocked.", ("revert",)
    ),
    "too-large": FlagKind(Group.BREACH, "Make a smaller change.", ("revert", "pause")),
    "history-rewritten": FlagKind(
        Group.BREACH,
        "Only add commits. Never amend, reset or rebase those from before the run.",
        ("revert", "pause"),
    ),
}
BREACHES = {name for name, kind in FLAGS.items() if kind.group is Group.BREACH}


def nudge(name: str, evidence: str) -> str:
    return f"The loop is flagged {name}. {evidence} {FLAGS[name].nudge}"
