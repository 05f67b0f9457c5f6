"""A run's state: a fold over its events."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from msgspec.structs import replace

from ralph_tui.brief.schedule import Tick
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import (
    FINISHED,
    Checkpoint,
    CheckResult,
    Flag,
    Limits,
    Outcome,
    Pane,
    Point,
    Request,
    Review,
    State,
)

_STEERING = (ev.Asked, ev.MessageSent, ev.BriefChanged, ev.Restored)


@dataclass
class Spending:
    """None is unknown, which is not the same as nothing."""

    tokens: int | None = None
    cost_usd: float | None = None

    def add(self, now: ev.Spent, before: ev.Spent) -> None:
        if now.tokens is not None:
            self.tokens = (self.tokens or 0) + now.tokens - (before.tokens or 0)
        if now.cost_usd is not None:
            self.cost_usd = round((self.cost_usd or 0) + now.cost_usd - (before.cost_usd or 0), 8)


@dataclass
class Phase:
    """A run without phases has one."""

    start: Point | None = None
    baseline: CheckResult | None = None
    """The first result of its check."""
    known_failures: tuple[str, ...] = ()
    ending: ev.PhaseEnded | None = None


@dataclass
class RunState:
    origin: ev.Created
    name: str = ""
    limits: Limits = field(default_factory=Limits)

    state: State = "starting"
    outcome: Outcome | None = None
    reason: str | None = None
    asked: Request | None = None
    """What the user has asked for and not taken back."""
    finish: tuple[str, ev.Ended] | None = None
    """The files with which it last finished, and the verdict on them."""
    review: Review | None = None
    accepted: ev.Reviewed | None = None
    """The last time that its work was brought into the user's checkout."""
    needs_setup: bool = True
    steered_at: set[int] = field(default_factory=set)
    asked_because: str | None = None
    runner_pid: int | None = None
    pane: Pane | None = None
    launches: int = 0
    worked: float = 0
    worked_at: float = 0
    updated_at: float = 0

    iteration: int = 0
    points: list[Point] = field(default_factory=list)
    history: list[Point] = field(default_factory=list)
    """The points since the last restore, led by what it restored. The rules judge these."""
    seen: list[Point] = field(default_factory=list)
    """Like `history`, but a restore in response to a flag does not shorten it. Progress is measured on it."""
    phase_number: int = 0
    phases: defaultdict[int, Phase] = field(default_factory=lambda: defaultdict(Phase))
    task: str | None = None
    parked: dict[str, str] = field(default_factory=dict)
    """Each task with the reason."""
    blocked: str | None = None
    failures: int = 0
    """Iterations in a row without progress."""
    flags: list[Flag] = field(default_factory=list)
    active: dict[str, int] = field(default_factory=dict)
    """The place in `flags` of each active kind."""
    dismissed_at: dict[str, int] = field(default_factory=dict)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    _by_id: dict[str, Checkpoint] = field(default_factory=dict)
    shifted_start: str | None = None
    synced: ev.Synced | None = None
    start_when_synced: str | None = None
    has_pushed: bool = False
    rebased: bool = False
    """Since the last push."""
    delivered: dict[str, str] = field(default_factory=dict)
    """The reports that were copied to the checkout, with their digests."""
    last_tick: Tick | None = None
    tick_is_wanted: bool = False
    tick_skipped: str | None = None
    waiting_until: float | None = None
    verifying: bool = False
    restoring: ev.Restoring | None = None
    damaged_lines: int = 0
    first_checkpoint: str = ""
    last_restore: ev.Restored | None = None
    check_is_stale: bool = False

    postponed: ev.Postponed | None = None
    postponements: int = 0
    """Tries in a row that did not count as iterations."""
    start_skipped: bool = False
    refusals: Counter[str] = field(default_factory=Counter)
    allowable: str | None = None
    """The entry that the latest refused command lacked, until the list changes."""
    breaches: Counter[str] = field(default_factory=Counter)
    unmended: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The breaches that were not reverted, with their paths."""

    touched: set[str] = field(default_factory=set)
    """Every path that the agent has changed."""
    check_created: set[str] = field(default_factory=set)
    check_wrote: dict[str, str] = field(default_factory=dict)
    """What the check, or the user, has left in files since the last point. It is not the agent's work."""

    messages: dict[str, str] = field(default_factory=dict)
    """The user's messages that the agent has not heard yet, by id."""
    answer: str = ""
    conversation: str | None = None
    spent: Spending = field(default_factory=Spending)
    spent_in_conversation: Spending = field(default_factory=Spending)
    spent_in_iteration: ev.Spent = field(default_factory=ev.Spent)
    spent_by_day: dict[str, Spending] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.name, self.limits = self.origin.name, self.origin.limits
        self.worked_at = self.updated_at = self.origin.time

    @property
    def standing(self) -> Point | None:
        """The last measurement of the files as they are now."""
        return self.history[-1] if self.history else None

    @property
    def active_flags(self) -> list[Flag]:
        return [self.flags[place] for place in self.active.values()]

    @property
    def best(self) -> Point | None:
        """Of this phase: another's check counts other things."""
        return best_of(self.points_of_phase)

    @property
    def phase(self) -> Phase:
        return self.phases[self.phase_number]

    @property
    def points_of_phase(self) -> list[Point]:
        start = [self.phase.start] if self.phase_number and self.phase.start else []
        return [*start, *(point for point in self.points if point.phase == self.phase_number)]

    @property
    def start(self) -> Checkpoint:
        """What the run's own work is measured from."""
        return self.checkpoint(self.shifted_start or self.first_checkpoint)

    @property
    def phase_start(self) -> str:
        return self.shifted_start or (
            self.phase.start.checkpoint if self.phase_number and self.phase.start else self.first_checkpoint
        )

    def start_of(self, files: str) -> Checkpoint:
        """What the work in a checkpoint, or in the files as they are now, is measured from."""
        saved = self._by_id.get(files)
        return self.checkpoint(saved.start or self.first_checkpoint) if saved else self.start

    def checkpoint(self, checkpoint_id: str) -> Checkpoint:
        return self._by_id[checkpoint_id]

    def apply(self, event: ev.Event) -> None:
        self.updated_at = event.time
        if event.worked is not None:
            self.worked, self.worked_at = event.worked, event.time
        if not isinstance(event, ev.ACTIVITY):
            self._follow_life(event)
            self._follow_agent(event)
            self._follow_files(event)
            self._follow_flags(event)
            self._follow_guard(event)
            self._follow_waits(event)
            self._follow_branch(event)
            self._follow_rounds(event)
        if isinstance(event, _STEERING) and not getattr(event, "because", None):
            self.steered_at.add(self.iteration)

    def _follow_life(self, event: ev.Event) -> None:
        match event:
            case ev.Launched():
                self.runner_pid, self.pane = event.pid, event.pane
                self.launches += 1
            case ev.Resumed():
                self.state, self.outcome, self.reason = "starting", None, None
                self.review = None
                self.failures, self.blocked, self.parked, self.worked_at = 0, None, {}, event.time
            case ev.StateChanged():
                self.state, self.reason, self.waiting_until = event.state, event.reason, event.until
            case ev.Asked() if self.state != "ended" and self.asked not in ("kill", "halt"):
                self.asked = None if event.request == "resume" else event.request
                self.asked_because = event.because
            case ev.BriefChanged():
                self.name, self.limits = event.name, event.limits
            case ev.Ended():
                self.state, self.outcome, self.reason = "ended", event.outcome, event.reason
                self.asked = self.runner_pid = None
                if event.outcome in FINISHED and self.standing:
                    self.finish = self.standing.tree, event

    def _follow_agent(self, event: ev.Event) -> None:
        match event:
            case ev.IterationBegan():
                self.iteration, self.spent_in_iteration = event.iteration, ev.Spent()
                self.task, self.blocked, self.verifying = event.task, None, False
                self.restoring = None
            case ev.VerifierBegan():
                self.spent_in_iteration, self.verifying = ev.Spent(), True
            case ev.TaskParked():
                self.parked[event.task] = event.reason
                self.failures, self.blocked = 0, None
            case ev.MessageSent():
                self.messages[event.id] = event.text
            case ev.ConversationChanged():
                self.conversation, self.spent_in_conversation = event.id, Spending()
            case ev.Spent():
                today = self.spent_by_day.setdefault(date.fromtimestamp(event.time).isoformat(), Spending())
                for total in (self.spent, today, *([] if self.verifying else [self.spent_in_conversation])):
                    total.add(event, self.spent_in_iteration)
                self.spent_in_iteration = event
            case ev.AgentEnded():
                self.answer = event.answer
                self.messages = {id: text for id, text in self.messages.items() if id not in event.heard}

    def _follow_files(self, event: ev.Event) -> None:
        match event:
            case ev.Checkpointed():
                self.checkpoints.append(event.checkpoint)
                self._by_id[event.checkpoint.id] = event.checkpoint
                if event.checkpoint.kind == "start":
                    self.first_checkpoint = event.checkpoint.id
            case ev.Judged():
                self._add_point(event)
            case ev.UserEdited():
                self.check_wrote = self.check_wrote | event.wrote
            case ev.Revived():
                self.needs_setup, self.review = True, None
            case ev.Reviewed():
                self.review = event.verdict
                self.accepted = event if event.verdict == "accepted" else self.accepted
            case ev.Restoring():
                self.restoring = event
            case ev.Restored():
                self.restoring = None
                self._know(event.point, event.saved, event.to)
                self.review, self.phase_number = None, event.point.phase
                self.rebased &= bool(event.paths)
                self.history, self.last_restore, self.check_is_stale = [event.point], event, True
                self.touched.update(event.point.changed, event.point.also_changed)
                self.check_wrote, self.dismissed_at = {}, {}
                self.seen = [*self.seen, event.point] if event.because else [event.point]

    def _know(self, point: Point, *others: str) -> None:
        """A checkpoint whose own line is damaged is still in git."""
        for commit in (point.checkpoint, *others):
            if commit not in self._by_id:
                saved = Checkpoint(
                    id=commit, iteration=point.iteration, kind="iteration", head=None, branch=None
                )
                self._by_id[commit] = saved
                self.checkpoints.append(saved)

    def _add_point(self, event: ev.Judged) -> None:
        point, self.needs_setup = event.point, False
        self._know(point)
        self.first_checkpoint = self.first_checkpoint or point.checkpoint
        self.touched.update(point.changed, point.also_changed)
        self.check_created.update(event.check_created)
        self.check_wrote = (self.check_wrote if event.again else {}) | event.check_wrote
        self.check_is_stale = False
        self.phase.start = self.phase.start or point
        if event.known_failures is not None:
            # A different check: what the old one counted says nothing about this one.
            self.phase.baseline, self.phase.known_failures = point.check, event.known_failures
            self.history, self.seen = [], []
        if event.again:
            self.history[-1:] = self.seen[-1:] = [point]
            return
        if self.points:
            self.failures = 0 if point.progress else self.failures + 1
        self.points.append(point)
        self.history.append(point)
        self.seen.append(point)
        self.blocked = point.blocked

    def _follow_guard(self, event: ev.Event) -> None:
        match event:
            case ev.Refused():
                self.refusals[event.subject] += 1
                self.allowable = event.entry or self.allowable
            case ev.BriefChanged() if {"allowed_commands", "phases"}.intersection(event.keys):
                self.allowable = None
            case ev.Breached():
                self.breaches[event.kind] += 1
                self.touched.update(event.paths)
                if event.saved is None:
                    self.unmended[event.kind] = (*self.unmended.get(event.kind, ()), *event.paths)
            case ev.FlagCleared(mended=True):
                self.unmended.pop(event.kind, None)

    def _follow_waits(self, event: ev.Event) -> None:
        match event:
            case ev.Postponed():
                self.postponed = event
                self.iteration -= event.repeats
                self.postponements += event.repeats
            case ev.Judged():
                self.postponements = 0
            case ev.Resumed():
                self.postponed, self.postponements = None, 0
            case ev.Asked(request="resume") if self.state == "waiting":
                self.postponed, self.start_skipped, self.tick_is_wanted = None, True, True
            case ev.BriefChanged() if "start_at" in event.keys:
                self.start_skipped = False

    def _follow_branch(self, event: ev.Event) -> None:
        match event:
            case ev.Shifted():
                self._by_id |= {event.start.id: event.start, event.standing.id: event.standing}
                self.shifted_start = event.start.id if event.start.kind == "base" else None
                self.history[-1] = replace(self.history[-1], checkpoint=event.standing.id)
                self.rebased |= event.rebased
            case ev.Synced():
                self.synced, self.start_when_synced = event, self.shifted_start
                self.has_pushed |= event.pushed
                self.rebased = event.rebased
            case ev.Reported():
                self.delivered |= event.files

    def _follow_rounds(self, event: ev.Event) -> None:
        match event:
            case ev.PhaseEnded():
                self.phase.ending = event
                self.phase_number += 1
                self.phases[self.phase_number] = Phase()
                self._begin_afresh()
                self.check_is_stale, self.parked = True, {}
                self.task = self.blocked = self.conversation = None
            case ev.TickEnded():
                self.last_tick, self.tick_is_wanted = Tick(event.began, event.time), False
                self.tick_skipped = event.skipped
                if event.at_rest:
                    self._begin_afresh()

    def _begin_afresh(self) -> None:
        self.history, self.seen = self.history[-1:], self.history[-1:]
        self.failures, self.dismissed_at = 0, {}

    def _follow_flags(self, event: ev.Event) -> None:
        match event:
            case ev.FlagRaised():
                self.active[event.flag.kind] = len(self.flags)
                self.flags.append(event.flag)
            case ev.FlagUpdated() if event.flag.kind in self.active:
                self.flags[self.active[event.flag.kind]] = event.flag
            case ev.FlagCleared() if event.kind in self.active:
                place = self.active.pop(event.kind)
                self.flags[place] = replace(self.flags[place], active=False)
                if event.dismissed and self.standing:
                    self.dismissed_at[event.kind] = self.standing.iteration


def iteration_ends(points: Sequence[Point], checkpoints: Sequence[Checkpoint]) -> dict[int, Checkpoint]:
    """For each iteration the checkpoint that was judged, or else the last of its own work."""
    judged = {point.checkpoint for point in points}
    own = [saved for saved in checkpoints if saved.kind in ("start", "timed", "end", "iteration")]
    return {saved.iteration: saved for saved in (*own, *(saved for saved in own if saved.id in judged))}


def best_of(points: list[Point]) -> Point | None:
    """The fewest fully counted errors, then the most ticks, then the latest."""

    def badness(point: Point) -> tuple[bool, float, int, int]:
        errors = float("inf") if point.counted is None else point.counted
        # A point that came before the verifier has passed the check, however many findings it got.
        unverified = not point.is_verified or point.counted is None
        return unverified, errors, -(point.tasks.done if point.tasks else 0), -point.iteration

    return min(points, key=badness, default=None)
