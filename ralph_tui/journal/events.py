"""What can happen to a run. These are stored: add fields with defaults, and keep the stored names."""

import re
import time
from typing import Annotated

from msgspec import Meta, Struct, field

from ralph_tui.journal import records
from ralph_tui.journal.elsewhere import Watched
from ralph_tui.journal.kinds import KINDS, Kind, KindName
from ralph_tui.journal.records import Checkpoint, CommitId, Cut, Flag, Limits, Outcome, Point, TreeId

FORMAT_VERSION = 1


def _tag(class_name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "-", class_name).lower()


class Event(Struct, kw_only=True, omit_defaults=True, tag_field="event", tag=_tag):
    time: Annotated[float, Meta(ge=0, le=1e11)] = field(default_factory=time.time)
    worked: float | None = None
    """Seconds of working time so far, on the runner's monotonic clock."""


class Created(Event):
    version: int
    id: str
    name: str
    repo: str
    workdir: str
    branch: str | None
    in_place: bool
    limits: Limits
    replay: bool = False
    reports: bool = False
    watched: Watched | None = None
    source_branch: str | None = None
    """The branch that the user had checked out at the start."""
    is_planner: bool = False
    is_plan: bool = False
    parent: str | None = None
    """The plan of which this run is a task."""
    after: str | None = None
    """The run that this one waits for, and begins from."""
    forked_from: str | None = None
    planned_by: str | None = None
    """The run that wrote the list and the tests of this plan, or of this task's plan."""

    @property
    def kind_name(self) -> KindName:
        """The kind of run. The stored format has a field for each kind, and only this reads them."""
        if self.replay or self.watched:
            return "replay" if self.replay else "watched"
        if self.is_plan or self.parent:
            return "plan" if self.is_plan else "task"
        if self.reports:
            return "report-in-place" if self.in_place else "report"
        return "planner" if self.is_planner else "in-place" if self.in_place else "loop"

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]


class RepositoryMoved(Event):
    repo: str


class Launched(Event):
    pid: int
    pane: records.Pane | None


class Confined(Event):
    sandbox: str | None
    """The kind of sandbox in which the run's programs start from now on."""


class Resumed(Event):
    """An ended run is about to get a new runner."""


class StateChanged(Event):
    state: records.State
    reason: str | None = None
    until: float | None = None
    """When a wait ends, if that is known."""


class Asked(Event):
    request: records.Command
    because: str | None = None
    """The reason, set when the request comes from a flag or a plan and not from the user."""


class BriefChanged(Event):
    keys: tuple[str, ...]
    name: str
    limits: Limits


class MessageSent(Event):
    id: str
    text: str
    answers: tuple[records.OpenQuestion, ...] = ()

    @property
    def for_the_agent(self) -> str:
        """The message with the questions that it answers, since a fresh agent does not know them."""
        asked = (
            f"The agent{f' of “{each.task}”' if each.task else ''} asked: “{' '.join(each.text.split())}”"
            for each in self.answers
        )
        return " ".join([*asked, f"The answer: {self.text}"]) if self.answers else self.text


class AgentChosen(Event):
    agent: str
    model: str | None = None
    replaces: bool = False
    """Whether another agent or model did the work so far."""


class HandoverAsked(Event):
    """The user wants the agent ended now, for the next rung or else for the agent that the brief names."""

    escalates: bool
    because: str | None = None
    """The reason, set when the request comes from a plan."""


class Escalated(Event):
    rung: int
    reason: str
    tried: str
    """What the rung before did, from our own evidence."""


class Unavailable(Event):
    """The agent, or this fallback, has met a usage limit or an outage."""

    fallback: int
    until: float


class FellBack(Event):
    """This fallback works from here on. With 0, the agent itself does again."""

    fallback: int


class Forked(Event):
    """The events before this one are those of the run that it was forked from."""

    label: str
    checkpoint: CommitId | None = None
    deliveries: tuple[records.Delivery, ...] = ()
    """The deliveries of that run so far, since it may be removed before this one is accepted."""


class SetUp(Event):
    """The brief's setup has run in the run's own files."""

    made: tuple[str, ...] = ()
    """The untracked files and folders that it added."""
    reason: str | None = None
    """Why it failed."""


class SetupWrote(Event):
    """A later setup has changed these files. The fields are as in `Judged`."""

    wrote: dict[str, str]
    output: dict[str, tuple[str, ...]]


class NotPushed(Event):
    """The run's latest commits are not on the remote branch."""

    reason: str
    """Why they were not pushed. Empty once nothing is left to push."""


class IterationBegan(Event):
    iteration: int
    task: str | None = None


class VerifierBegan(Event):
    """The verifier's turn begins. What is said and spent from here to the next iteration is its own."""


class PhaseEnded(Event):
    """A phase has finished, and the next one begins."""

    outcome: Outcome
    reason: str


class TickEnded(Event):
    began: float
    at_rest: bool
    """Whether nothing is left to do, so that this tick is no evidence against a later one."""
    skipped: str | None = None


class Reported(Event):
    files: dict[str, str]
    """Each path in the checkout that was written, with a digest of its content."""


class Synced(Event):
    """The remote branch is known to be at this commit, and the run's branch has all of it."""

    commit: CommitId
    pushed: bool = False
    forced: bool = False
    rebased: bool = False
    """Whether the run's branch has only copies of the remote's commits."""


class BaseMoved(Event, tag="shifted"):
    """Commits from another branch were merged in or removed. `base` and `current` are adjusted to match."""

    base: Checkpoint = field(name="start")
    current: Checkpoint = field(name="standing")
    reason: str = ""
    rebased: bool = False
    between: tuple[str, str] | None = None
    """The two commits whose difference came in."""


class UpdatePrepared(Event):
    """An update has been prepared.

    A restore to `merged` follows, which brings in what a branch has gained.
    """

    base: Checkpoint
    merged: Checkpoint


class Conflicted(Event):
    """A merge has left conflict markers in these files."""

    paths: tuple[str, ...]


class LeftOut(Event):
    """No checkpoint holds these paths at present. Each has the reason."""

    paths: dict[str, str]


class TaskParked(Event):
    task: str
    reason: str


class TasksStranded(Event):
    """Tasks that are parked without a try, each with the reason; and those that no longer are."""

    reasons: dict[str, str]
    freed: tuple[str, ...] = ()


class TasksListed(Event):
    """A plan's tasks that are new or have changed in the list, and those that have left it."""

    tasks: tuple[records.PlannedTask, ...]
    removed: tuple[str, ...] = ()


class TaskMoved(Event):
    """A task of a plan has moved to another state."""

    task: records.PlannedTask
    collided: bool = False
    """Whether the task was sent back because of what had landed since it began."""


class TasksClashed(Event):
    """A plan's tasks get in each other's way, so its checks or its whole tasks now run one at a time."""

    reason: str
    whole_tasks: bool = False


class TaskResumed(Event):
    """The user has resumed the run of one of the plan's tasks."""

    run: str


class TaskLanded(Event):
    """A task's commit is on the plan's tip. The plan's files now go from `before` to `after`."""

    task: records.PlannedTask
    before: TreeId
    after: TreeId


class TasksUsed(Event):
    """What all the tasks of a plan have used so far."""

    used: records.Used


class MessagesRelayed(Event):
    """The user's messages to a plan have reached the agent of a task."""

    heard: tuple[str, ...]


class JoinedPlan(Event):
    """This run's work is on the tip of its plan."""

    commit: CommitId


class BeganAfter(Event):
    """The run has taken over the files of the run that it waited for, as of this checkpoint."""

    checkpoint: CommitId


class Said(Event):
    text: str


class ToolCalled(Event):
    tool: str
    target: str
    detail: str = ""


class ToolReturned(Event):
    note: str
    failed: bool
    seconds: float
    detail: str = ""


class Refused(Event):
    call: str
    reason: str
    entry: str | None = None
    """The entry that would allow the call, in the brief's list named by `key`."""
    how_to_allow: str | None = None
    """Set if the agent's CLI refused the call, and not the gate."""
    by_sandbox: bool = False
    key: str = "allowed_commands"

    @property
    def subject(self) -> str:
        """What was refused. It is equal for all refusals of one command."""
        return self.entry or self.reason


class Breached(Event):
    kind: str
    paths: tuple[str, ...]
    saved: str | None = None
    """If the breach was reverted, the checkpoint that keeps it."""


class Postponed(Event):
    until: float
    reason: str
    repeats: bool = False
    """Whether the current iteration did not count, and will be begun again."""
    limited: bool = False
    """Whether the cause is a usage limit."""


class Noted(Event):
    """A remark of the runner's own."""

    text: str
    debug: bool = False


class Spent(Event):
    """What the current iteration has cost so far. It replaces the iteration's earlier figures."""

    tokens: int | None = None
    cost_usd: float | None = None
    is_estimate: bool = False
    """Whether the dollars are worked out from a price list."""


class ConversationChanged(Event):
    id: str | None
    borrowed: records.Usage | None = None
    """Set if the conversation is another session's, and so must be forked. It is what that has cost."""


class SessionWaits(Event):
    """A watched session waits for its user with this question, or no longer does."""

    question: str | None


class TakenOver(Event):
    """Another run carries this one on: it takes over a watched loop, or does what a planner has planned."""

    by: str


class AgentEnded(Event):
    answer: str
    heard: tuple[str, ...] = ()
    """The ids of the messages that reached the agent."""
    error: str | None = None
    cut: Cut | None = None


class Checkpointed(Event):
    checkpoint: Checkpoint


class Judged(Event):
    point: Point
    again: bool = False
    """Whether the same files were checked anew, as after a restore, with no iteration behind this point."""
    check_wrote: dict[str, str] = {}
    """The content ids that the check left in the files that it changed."""
    check_output: dict[str, tuple[str, ...]] | None = None
    """For the written files that hold no work of the run, the content ids that are the check's."""
    known_failures: tuple[str, ...] | None = None
    """The failures that do not count. They are given only with the first result of a check."""


class FlagRaised(Event):
    flag: Flag


class FlagUpdated(Event):
    """An active flag has newer evidence."""

    flag: Flag


class FlagCleared(Event):
    kind: str
    dismissed: bool = False
    fixed: bool = field(default=False, name="mended")
    """Whether the breach behind the flag is gone."""


class Restoring(Event):
    """Files are about to be put back. Until `Restored` follows, they may be neither the old nor the new."""

    to: CommitId
    label: str
    saved: CommitId
    paths: tuple[str, ...] = ()
    because: str | None = None
    keeps_log: bool = False


class Restored(Event):
    to: CommitId
    label: str
    saved: CommitId
    """The checkpoint of what was there before."""
    point: Point
    paths: tuple[str, ...] = ()
    because: str | None = None
    """The reason, set when the loop restored the files itself, as in response to a flag."""
    is_update: bool = False


class UserEdited(Event):
    """The user edited files. Only the first release wrote this; such edits now move the base."""

    wrote: dict[str, str]


class WorktreeRemade(Event, tag="revived"):
    """The run's worktree was gone, and has been made again from the last checkpoint."""


class Reviewed(Event):
    verdict: records.Review
    checkpoint: CommitId | None = None
    """What was accepted, or the last state of what was rejected."""
    commit: CommitId | None = None
    """The commit that it became in the user's checkout."""
    landed: CommitId | None = None
    """The checkpoint's base with all that has been accepted so far."""
    is_partial: bool = False
    branch: str | None = None
    is_new_branch: bool = False
    before: CommitId | None = None
    """The commit at which `branch` was before."""
    tree: TreeId | None = None
    """The tree that the accept made, committed or staged."""
    ticked: tuple[str, str, str] | None = None
    """The user's uncommitted task list: its path, and its content ids before and after it was ticked."""


class AcceptUndone(Event):
    pass


class Published(Event):
    """The run's work was pushed for a pull request."""

    branch: str
    commit: CommitId
    own: CommitId
    """The pushed files, without what others have pushed to the branch and the run does not have."""
    url: str | None = None
    taken: CommitId | None = None
    """The newest commit of that branch which the run had taken in."""
    delivery: records.Delivery | None = None


class PullRequestMerged(Event):
    commit: CommitId
    """A commit of the base that has all that was pushed, as the reviewers left it."""


class Ended(Event):
    outcome: Outcome
    reason: str


# The agent's running commentary. It changes no state, and may be thinned out in a flood.
ACTIVITY = (Said, ToolCalled, ToolReturned)
