"""A run's iterations, and the points that were judged after them."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import FINISHED, CheckResult, CommitId, Point, Scale


class Stage(Struct):
    """A stretch of a run that one check measures. The counts of different stages are never compared."""

    points: list[Point] = []
    """The stage's points, beginning with the first that this check saw."""
    recent: list[Point] = []
    """The points since the last restore, beginning with what it restored. The flags' rules judge these."""
    reached: list[Point] = []
    """Like `recent`, but a restore in response to a flag does not shorten it. Progress must beat these."""
    baseline: CheckResult | None = None
    known_failures: tuple[str, ...] = ()
    is_stale: bool = False
    """Whether the check has yet to see the files as they are."""
    failures: int = 0
    """Iterations in a row without progress."""
    dismissed_at: dict[str, int] = {}
    _best_of_first: tuple[int, Point | None] = 0, None
    """A number of points, and the best among them. Each summary asks for the best, however long the run."""

    @property
    def current(self) -> Point:
        return self.recent[-1]

    @property
    def check_id(self) -> str:
        return self.baseline.commands if self.baseline else ""

    def for_new_check(self) -> "Stage":
        files = [replace(point, check=None, proofs=(), look_at=()) for point in self.recent[-1:]]
        return Stage(recent=files, reached=[*files])

    @property
    def best(self) -> Point | None:
        seen, best = self._best_of_first
        best = best_of([*filter(None, [best]), *self.points[seen:]])
        self._best_of_first = len(self.points), best
        return best

    @property
    def best_to_return_to(self) -> Point | None:
        """The best point that the run may go back to: none before the user's restore or a finished task."""
        finished = [place for place, point in enumerate(self.reached) if point.completed_task]
        return best_of(self.reached[max(finished, default=0) :])


class Phase(Struct):
    """The state of one phase. A run without phases has one of these too."""

    stage: Stage = field(default_factory=Stage)
    start: Point | None = None
    ending: ev.PhaseEnded | None = None
    task: str | None = None
    blocked: str | None = None
    parked: dict[str, str] = {}
    """The parked tasks, each with the reason."""
    stranded: set[str] = set()
    """Those of the parked tasks that need another, or that the list has set aside."""


class Progress(Struct):
    iteration: int = 0
    points: list[Point] = []
    """The start, and then one for each finished iteration."""
    phase_number: int = 0
    phases: defaultdict[int, Phase] = field(default_factory=lambda: defaultdict(Phase))
    finish: tuple[str, ev.Ended] | None = None
    """The digest of the work with which the run last finished, and the verdict on that."""
    steered_at: set[int] = set()
    """The iterations in which the user stepped in."""
    inherited: int = 0
    """The iterations that a fork has from its parent."""
    began_at: float = 0
    """When the first iteration began."""
    unjudged: CommitId | None = None
    """The latest checkpoint, if it holds work that no check has seen."""

    @property
    def phase(self) -> Phase:
        return self.phases[self.phase_number]

    @property
    def stage(self) -> Stage:
        return self.phase.stage

    @property
    def scale(self) -> Scale | None:
        return self.points[0].score.scale if self.points and self.points[0].score else None

    @property
    def first_metric(self) -> float | None:
        """The number from which gains count: that of the first files that passed the check."""
        if not (self.points and self.points[0].score):
            return None
        return next((point for point in self.points if point.kept), self.points[0]).metric

    def on_iteration_began(self, event: ev.IterationBegan) -> None:
        self.iteration, self.phase.task, self.phase.blocked = event.iteration, event.task, None
        self.began_at = self.began_at or event.time

    def on_checkpointed(self, event: ev.Checkpointed) -> None:
        self.unjudged = event.checkpoint.id if event.checkpoint.has_new_work else None

    def on_postponed(self, event: ev.Postponed) -> None:
        self.iteration -= event.repeats

    def on_judged(self, event: ev.Judged) -> None:
        phase, point = self.phase, event.point
        if event.known_failures is not None:
            phase.stage = phase.stage.for_new_check()
            phase.stage.baseline, phase.stage.known_failures = point.check, event.known_failures
        stage = phase.stage
        phase.start, stage.is_stale = phase.start or point, False
        if not event.again or point.checkpoint == self.unjudged:
            self.unjudged = None
        if not (event.again and stage.points):
            stage.points.append(point)
        if event.again:
            stage.recent[-1:] = stage.reached[-1:] = [point]
            return
        has_failed = self.points and not point.progress and point.cut != "handover"
        stage.failures = stage.failures + 1 if has_failed else 0
        phase.blocked = point.blocked
        for points in (self.points, stage.recent, stage.reached):
            points.append(point)

    def on_base_moved(self, event: ev.BaseMoved) -> None:
        recent = self.stage.recent
        recent[-1:] = [replace(point, checkpoint=event.current.id) for point in recent[-1:]]

    def on_restored(self, event: ev.Restored) -> None:
        self.phase_number, self.unjudged = event.point.phase, None
        stage = self.stage
        stage.recent, stage.is_stale = [event.point], True
        stage.dismissed_at = stage.dismissed_at if event.is_update else {}
        stage.reached = [*stage.reached, event.point] if event.because else [event.point]

    def on_phase_ended(self, event: ev.PhaseEnded) -> None:
        self.phase.ending, files = (
            event,
            [replace(point, proofs=(), look_at=()) for point in self.stage.recent[-1:]],
        )
        self.phase_number += 1
        self.phases[self.phase_number] = Phase(Stage(recent=files, reached=[*files], is_stale=True))

    def on_tick_ended(self, event: ev.TickEnded) -> None:
        if event.at_rest:
            stage = self.stage
            stage.recent, stage.reached = stage.recent[-1:], stage.recent[-1:]
            stage.failures, stage.dismissed_at = 0, {}

    def on_fresh_start(self, event: ev.Escalated | ev.Forked) -> None:
        """Forget the recent failures: how the last agent fared is no evidence against the next."""
        stage = self.stage
        stage.recent, stage.failures, self.phase.blocked = stage.recent[-1:], 0, None
        if isinstance(event, ev.Forked):
            self.inherited, stage.reached, stage.is_stale = self.iteration, stage.recent[:], True

    def on_task_parked(self, event: ev.TaskParked) -> None:
        self.phase.parked[event.task], self.phase.blocked, self.stage.failures = event.reason, None, 0

    def on_answered(self, event: ev.MessageSent) -> None:
        for question in event.answers:
            self.phase.parked.pop(question.task or "", None)

    def on_tasks_stranded(self, event: ev.TasksStranded) -> None:
        phase = self.phase
        for name in event.freed:
            phase.parked.pop(name, None)
        phase.parked |= event.reasons
        phase.stranded = phase.stranded.difference(event.freed).union(event.reasons)
        if phase.task in event.reasons:
            phase.blocked, self.stage.failures = None, 0

    def on_resumed(self, event: ev.Resumed) -> None:
        self.phase.stranded = set()
        self.phase.parked, self.phase.blocked, self.stage.failures = {}, None, 0

    def on_flag_cleared(self, event: ev.FlagCleared) -> None:
        if event.dismissed and self.stage.recent:
            self.stage.dismissed_at[event.kind] = self.stage.current.iteration

    def on_steered(self, event: ev.Asked | ev.BriefChanged | ev.MessageSent | ev.Restored) -> None:
        if not getattr(event, "because", None):
            self.steered_at.add(self.iteration)

    def on_ended(self, event: ev.Ended) -> None:
        if event.outcome in FINISHED and self.stage.recent:
            self.finish = self.stage.current.digest, event


def best_of(points: Sequence[Point]) -> Point | None:
    """Return the best point: the fewest fully counted errors, then the most tasks done, then the latest.

    Returns None without a count. With a metric the best is the last that was kept. It is never a weakened
    point, whose count means nothing.
    """
    if kept := next((point for point in reversed(points) if point.kept), None):
        return kept

    def badness(point: Point) -> tuple[bool, float, int, int]:
        errors = float("inf") if point.counted is None else point.counted
        # A point that came before the verifier has passed the check, however many findings it got.
        unverified = not point.is_past_the_check or point.counted is None
        return unverified, errors, -(point.tasks.done if point.tasks else 0), -point.iteration

    counted = (point for point in points if (point.counted is not None or point.tasks) and not point.weakened)
    return min(counted, key=badness, default=None)
