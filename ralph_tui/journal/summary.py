"""What a list of runs needs of each. It is derived from the journal, and kept beside it for speed."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.journal import records
from ralph_tui.journal.elsewhere import Session, Watched
from ralph_tui.journal.kinds import KINDS, Kind, KindName
from ralph_tui.journal.records import (
    WORKING,
    Doing,
    Flag,
    Limits,
    OpenQuestion,
    Outcome,
    Pane,
    PlannedTask,
    Point,
    Review,
    Severity,
    Size,
)

if TYPE_CHECKING:
    from ralph_tui.journal.state import RunState

Item = TypeVar("Item")
_RECENT, _TREND_LENGTH = 12, 24
_MOST_FLAGS = 30
_WAITS_FOR_NO_ANSWER = (*records.COMPLETE, "planned", "stopped", "killed", "replayed")
_OF_THE_ORIGIN = "id repo workdir branch kind_name watched parent after forked_from planned_by"
_OF_THE_LIFECYCLE = "name state outcome reason asked runner_pid pane limits updated_at worked worked_at"


class Summary(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a list of runs shows of one. The stored copy is a cache, and one of another shape is made anew."""

    id: str
    name: str
    host: str | None = None
    unreachable: str | None = None
    """Why the run's machine cannot be reached. The summary is then only the last that was known."""
    state: records.State
    outcome: Outcome | None = None
    reason: str | None = None
    review: Review | None = None
    partly_accepted: bool = False
    can_undo_accept: bool = False
    pull_request: str | None = None
    left_out: dict[str, str] = {}
    asked: records.Command | None = None
    iteration: int = 0
    phase: int = 0
    repo: str = ""
    workdir: str = ""
    branch: str | None = None
    kind_name: KindName = "loop"
    watched: Watched | None = None
    taken_over_by: str | None = None
    session: Session | None = None
    """Set for a session that nothing watches. It is listed as a run is, but has no journal."""
    children: tuple[PlannedTask, ...] = ()
    task_iterations: int = 0
    parent: str | None = None
    joined_plan: str | None = None
    after: str | None = None
    forked_from: str | None = None
    planned_by: str | None = None
    inherited: int = 0
    runner_pid: int | None = None
    pane: Pane | None = None
    limits: Limits = Limits()
    cost_usd: float | None = None
    tokens: int | None = None
    flags: tuple[Flag, ...] = ()
    lacks_flags: bool = False
    """Whether the run has had so many flags that only the active ones are here."""
    current: Point | None = None
    check_is_stale: bool = False
    has_unjudged_work: bool = False
    """Whether the files have changed since the last point."""
    failed_at_first: bool | None = None
    """Whether the check failed when it first ran. None without a check."""
    agent: str | None = None
    model: str | None = None
    size: Size | None = None
    """The size of the work at the latest checkpoint, which may lie within an iteration."""
    task: str | None = None
    parked: dict[str, str] = {}
    error_trend: tuple[int | None, ...] = ()
    """The errors of the latest points."""
    trend: tuple[float | None, ...] = ()
    """The metric or the errors, at points spread evenly over the whole run."""
    better_iteration: int | None = None
    """The iteration of the best point, if the files are no longer those."""
    first_errors: int | None = None
    """What the present check counted when it first ran."""
    first_metric: float | None = None
    failures: int = 0
    questions: tuple[OpenQuestion, ...] = ()
    is_advised: bool = False
    doing: Doing | None = None
    """What the agent is doing. Its activity writes no summary, so only a monitor fills this in."""
    paused_itself: bool = False
    waiting_until: float | None = None
    allowable: str | None = None
    sandbox: str | None = None
    cost_is_estimate: bool = False
    can_undo: bool = False
    created_at: float = 0
    updated_at: float = 0
    worked: float = 0
    worked_at: float = 0
    journal_size: int = 0

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]

    @property
    def is_live(self) -> bool:
        return self.state != "ended"

    @property
    def question(self) -> str | None:
        return self.questions[0].text if self.questions else None

    @property
    def needs_answer(self) -> bool:
        is_settled = (
            self.review or self.joined_plan or self.taken_over_by or self.outcome in _WAITS_FOR_NO_ANSWER
        )
        return not is_settled and any(question.is_blocking for question in self.questions)

    @property
    def iterations_used(self) -> int:
        return self.task_iterations if self.kind.has_tasks else self.iteration - self.inherited

    @property
    def metric(self) -> float | None:
        """The metric of the files as they are. After a restore it is not known until the run goes on."""
        is_outdated = self.has_unjudged_work and not self.is_live
        return self.current.metric if self.current and not is_outdated else None

    @property
    def is_judged(self) -> bool:
        """Whether the current point's check and proofs have seen the files as they are."""
        return not (self.check_is_stale or self.has_unjudged_work)

    @property
    def repo_name(self) -> str:
        return self.repo.rpartition("/")[2]

    @property
    def can_resume(self) -> bool:
        is_waiting = self.state == "waiting" and self.kind.is_steered
        return self.asked is not None or self.state == "ended" or is_waiting

    @property
    def awaits_review(self) -> bool:
        leaves_work = bool(self.workdir) and self.kind.leaves_work and self.kind.stands_alone
        leaves_work &= self.taken_over_by is None
        return self.state == "ended" and (self.review is None or self.partly_accepted) and leaves_work

    @property
    def awaits_approval(self) -> bool:
        return self.outcome == "planned" and self.awaits_review

    @property
    def active_flags(self) -> list[Flag]:
        """The active flags: the most severe first, then the oldest, which most often caused the others."""
        active = [flag for flag in self.flags if flag.active]
        return sorted(active, key=lambda flag: (-get_args(Severity).index(flag.severity), flag.iteration))

    def working_time(self) -> float:
        is_working = self.state in WORKING and not self.unreachable
        return self.worked + (max(time.time() - self.worked_at, 0) if is_working else 0)


def summarize(state: "RunState", journal_size: int = 0, every_flag: bool = True) -> Summary:
    origin, life, progress, current = state.origin, state.lifecycle, state.progress, state.current
    checkpoints, conversation, landing = state.checkpoints, state.conversation, state.landing
    best, first_metric = state.best, progress.first_metric
    spread = evenly(progress.points, _TREND_LENGTH)
    lacks_flags = not every_flag and len(state.flags.raised) > _MOST_FLAGS
    questions = (
        state.plan.questions() if origin.kind.has_tasks else state.questions.open(life.outcome == "gave-up")
    )
    was_discarded = landing.review == "rejected" and origin.kind.has_worktree
    children = _children(state)
    parked = {task.name: task.reason or "" for task in children if task.state == "parked"}
    return Summary(
        **{name: getattr(origin, name) for name in _OF_THE_ORIGIN.split()},
        **{name: getattr(life, name) for name in _OF_THE_LIFECYCLE.split()},
        review=landing.review,
        partly_accepted=landing.review == "accepted" and landing.accepts[-1].is_partial,
        can_undo_accept=any(accept.commit or accept.tree for accept in landing.accepts),
        pull_request=landing.published.url if landing.published else None,
        left_out=checkpoints.left_out,
        iteration=progress.iteration,
        phase=progress.phase_number,
        cost_usd=state.spending.total.cost_usd,
        tokens=state.spending.total.tokens,
        flags=tuple(state.flags.active.values() if lacks_flags else state.flags.raised),
        lacks_flags=lacks_flags,
        current=current and replace(current, changed={}, also_changed=()),
        check_is_stale=state.stage.is_stale,
        has_unjudged_work=progress.unjudged is not None,
        failed_at_first=not state.stage.baseline.passed if state.stage.baseline else None,
        agent=conversation.agent,
        model=conversation.model or conversation.reported_model,
        size=checkpoints.taken[-1].size if checkpoints.taken else None,
        task=None if origin.kind.has_tasks else progress.phase.task,
        parked=parked if origin.kind.has_tasks else dict(progress.phase.parked),
        children=children,
        task_iterations=state.plan.iterations,
        joined_plan=landing.joined_plan,
        taken_over_by=landing.taken_over_by,
        error_trend=tuple(point.errors for point in progress.points[-_RECENT:]),
        trend=tuple(point.errors if first_metric is None else point.metric for point in spread),
        better_iteration=best.iteration if best and current and best.digest != current.digest else None,
        first_errors=state.stage.baseline.errors if state.stage.baseline else None,
        first_metric=first_metric,
        inherited=progress.inherited,
        failures=progress.stage.failures,
        questions=tuple(questions),
        is_advised=state.messages.is_advised,
        paused_itself=life.state == "paused" and life.asked_because is not None,
        waiting_until=life.waiting_until if life.state == "waiting" else None,
        allowable=state.flags.allowable,
        sandbox=state.lifecycle.sandbox,
        cost_is_estimate=state.spending.is_estimate,
        can_undo=bool(state.restore_to_undo) or was_discarded,
        created_at=origin.time,
        journal_size=journal_size,
    )


def evenly(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Return at most this many items, spread evenly from the first to the last."""
    if len(items) <= most:
        return items
    return [items[round(place * (len(items) - 1) / max(most - 1, 1))] for place in range(most)]


def _children(state: "RunState") -> tuple[PlannedTask, ...]:
    """Return a plan's tasks. One whose commit a restore has taken off the tip waits again."""
    listed = state.current and state.current.tasks
    undone = set(listed.open) if listed and state.stage.is_stale else ()
    return tuple(
        replace(task, state="waiting", run=None) if task.state == "landed" and task.name in undone else task
        for task in state.plan.tasks.values()
    )
