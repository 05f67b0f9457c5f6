"""A run's state: what `folding` makes of its events."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct, field

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import (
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
    Tick,
)


class Spending(Struct):
    """None is unknown, which is not the same as nothing."""

    tokens: int | None = None
    cost_usd: float | None = None

    def add(self, now: ev.Spent, before: ev.Spent) -> None:
        if now.tokens is not None:
            self.tokens = (self.tokens or 0) + now.tokens - (before.tokens or 0)
        if now.cost_usd is not None:
            self.cost_usd = round((self.cost_usd or 0) + now.cost_usd - (before.cost_usd or 0), 8)


class Phase(Struct):
    """A run without phases has one."""

    start: Point | None = None
    baseline: CheckResult | None = None
    """The first result of its check."""
    known_failures: tuple[str, ...] = ()
    ending: ev.PhaseEnded | None = None


class RunState(Struct):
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
    steered_at: set[int] = set()
    asked_because: str | None = None
    runner_pid: int | None = None
    pane: Pane | None = None
    launches: int = 0
    worked: float = 0
    worked_at: float = 0
    updated_at: float = 0

    iteration: int = 0
    points: list[Point] = []
    history: list[Point] = []
    """The points since the last restore, led by what it restored. The rules judge these."""
    seen: list[Point] = []
    """Like `history`, but a restore in response to a flag does not shorten it. Progress is measured on it."""
    phase_number: int = 0
    phases: defaultdict[int, Phase] = field(default_factory=lambda: defaultdict(Phase))
    task: str | None = None
    parked: dict[str, str] = {}
    """Each task with the reason."""
    blocked: str | None = None
    failures: int = 0
    """Iterations in a row without progress."""
    flags: list[Flag] = []
    active: dict[str, int] = {}
    """The place in `flags` of each active kind."""
    dismissed_at: dict[str, int] = {}
    checkpoints: list[Checkpoint] = []
    by_id: dict[str, Checkpoint] = {}
    """The checkpoints, and those that stand for others' work coming in."""
    shifted_start: str | None = None
    came_in: dict[str, tuple[str | None, tuple[str, str]]] = {}
    """For each shifted start, the one before it and the two commits whose difference it took in."""
    synced: ev.Synced | None = None
    start_when_synced: str | None = None
    has_pushed: bool = False
    rebased: bool = False
    """Since the last push."""
    delivered: dict[str, str] = {}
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
    unmended: dict[str, tuple[str, ...]] = {}
    """The breaches that were not reverted, with their paths."""

    touched: set[str] = set()
    """Every path that the agent has changed."""
    check_created: set[str] = set()
    check_wrote: dict[str, str] = {}
    """What the check, or the user, has left in files since the last point. It is not the agent's work."""

    messages: dict[str, str] = {}
    """The user's messages that the agent has not heard yet, by id."""
    answer: str = ""
    conversation: str | None = None
    spent: Spending = field(default_factory=Spending)
    spent_in_conversation: Spending = field(default_factory=Spending)
    spent_in_iteration: ev.Spent = field(default_factory=ev.Spent)
    spent_by_day: dict[str, Spending] = {}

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
        if self.phases.keys() <= {0}:
            return self.points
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
        saved = self.by_id.get(files)
        return self.checkpoint(saved.start or self.first_checkpoint) if saved else self.start

    def others_work(self, start: str | None) -> list[tuple[str, str]]:
        """All that has come in up to that start, oldest first."""
        steps = []
        while start in self.came_in:
            start, between = self.came_in[start]
            steps.append(between)
        return steps[::-1]

    def checkpoint(self, checkpoint_id: str) -> Checkpoint:
        return self.by_id[checkpoint_id]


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
