"""The kinds of run, and what each can do. Other modules mostly ask about an ability, and not the kind."""

from typing import Literal, NamedTuple

KindName = Literal[
    "loop", "in-place", "report", "report-in-place", "planner", "plan", "task", "watched", "replay", "session"
]


class Kind(NamedTuple):
    runner: str | None = "runner"
    """The module of the process that writes the run's journal. Without one, nothing may change the run."""
    has_worktree: bool = True
    """Whether the run has a worktree. If not, it is in the user's checkout, where a change may be theirs."""
    is_steered: bool = True
    """Whether we start each iteration. Such a run takes messages, queues, and can go on after a limit."""
    has_agent: bool = True
    """Whether the run starts an agent itself, and keeps that agent's prompts and output."""
    has_tasks: bool = False
    """Whether the run starts another for each task, and lands each as a commit."""
    stands_alone: bool = True
    """Whether the run has limits and a review of its own. Otherwise its plan has them."""
    has_clock: bool = True
    """Whether the run's time and cost are known."""
    leaves_work: bool = True
    """Whether the run leaves changes to accept or reject once it has ended."""
    can_land: bool = True
    """Whether those changes can be accepted. A planner's tests fail, so they land only with their tasks."""
    copies_reports: bool = False
    """Whether the run's files go to the checkout as they are written."""


_REPORT = Kind(leaves_work=False, copies_reports=True)
_OF_OTHERS = Kind(has_worktree=False, is_steered=False, has_agent=False)
KINDS: dict[KindName, Kind] = {
    "loop": Kind(),
    "in-place": Kind(has_worktree=False),
    "report": _REPORT,
    "report-in-place": _REPORT._replace(has_worktree=False),
    "planner": Kind(can_land=False),
    "plan": Kind(runner="fleet.plans", has_agent=False, has_tasks=True),
    "task": Kind(stands_alone=False),
    "watched": _OF_OTHERS._replace(runner="runner.observe"),
    "replay": _OF_OTHERS._replace(runner=None, has_clock=False, leaves_work=False),
    "session": _OF_OTHERS._replace(runner=None, has_clock=False, leaves_work=False),
}
