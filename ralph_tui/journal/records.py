"""The facts that events carry. These are stored: add fields with defaults, and keep the stored names."""

from typing import Literal, NamedTuple, NewType

from msgspec import Struct, field

TreeId = NewType("TreeId", str)
CommitId = NewType("CommitId", str)
State = Literal["starting", "running", "checking", "waiting", "paused", "ended"]
Outcome = Literal[
    "done", "claimed", "partial", "planned", "gave-up", "max-iterations", "timeout", "budget",
    "stopped", "killed", "halted", "interrupted", "failed", "replayed",
]  # fmt: skip
Review = Literal["accepted", "rejected"]
Severity = Literal["note", "warn", "severe"]
Command = Literal["pause", "freeze", "resume", "stop", "kill", "halt", "unwatch"]
Cut = Literal["silent", "iteration-timeout", "duration", "until", "budget", "boundary", "handover"]
TaskState = Literal["waiting", "running", "merging", "landed", "parked"]
ProofKind = Literal[
    "check",
    "clean-checkout",
    "original-tests",
    "new-tests",
    "task-checks",
    "verifier",
    "final-check",
    "metric",
]
JUDGES: dict[ProofKind, str] = {"verifier": "the verifier", "final-check": "the final check"}
"""The proofs that a brief can ask for besides its check, and their names in a sentence."""
CheckpointKind = Literal["start", "timed", "iteration", "end", "before-restore", "restored", "base"]

LOG_ENTRIES_COMPARED = 5
COMPLETE: tuple[Outcome, ...] = ("done", "claimed")
FINISHED: tuple[Outcome, ...] = (*COMPLETE, "partial")
RESUMED_TOGETHER: tuple[Outcome, ...] = ("halted", "interrupted")
"""The outcomes of runs that ended through no decision about the run itself."""
WORKING: tuple[State, ...] = ("starting", "running", "checking")


class Record(Struct, frozen=True, omit_defaults=True):
    pass


class Limits(Struct, frozen=True):
    retry: int | None = None
    max_iterations: int | None = None
    duration_s: float | None = None
    budget_usd: float | None = None
    max_tokens: int | None = None
    start_at: float | None = None
    """A Unix time, as is `until`."""
    until: float | None = None
    phases: int = 0

    def reached(self, used: "Used", worked: float, now: float) -> list[str]:
        """Return the brief's keys of the limits that are reached, in the order in which they end a run."""
        pairs: dict[str, tuple[float | None, float | None]] = {
            "duration": (self.duration_s, worked),
            "until": (self.until, now),
            "budget": (self.budget_usd, used.cost_usd),
            "max_tokens": (self.max_tokens, used.tokens),
            "max_iterations": (self.max_iterations, used.iterations),
        }
        return [key for key, (limit, value) in pairs.items() if limit is not None and (value or 0) >= limit]


class Usage(Record, frozen=True):
    """Tokens and dollars spent. None means unknown, which is not the same as zero."""

    tokens: int | None = None
    cost_usd: float | None = None


class Pane(Record, frozen=True, kw_only=True):
    socket: str
    target: str


class CheckResult(Record, frozen=True, kw_only=True):
    passed: bool
    errors: int | None
    """The number of errors. None when the check failed and its output could not be read."""
    partial: bool = False
    """Whether the count was cut short, so that there may be more errors."""
    failing: tuple[str, ...] = ()
    tests: int | None = None
    skipped: int | None = None
    ran_tests: bool = False
    """Whether a test runner has reported, even if it gave no count."""
    reports_passes: bool = False
    """Whether that runner also reports when every test passes."""
    excused: int = 0
    """The number of known failures, which `errors` and `failing` leave out."""
    failed_commands: tuple[int, ...] = ()
    """Which of its commands failed, if it has several."""
    commands: str = ""
    """The id of the check. Results with different ids are not compared."""
    by: Literal["check", "verifier", "final-check", "report", "plan"] = "check"
    """Whose errors these are. Once the check passes, those of the next judge take their place."""

    @property
    def judge(self) -> str:
        return self.by.replace("-", " ")

    @property
    def counted(self) -> int | None:
        """The number of errors, or None if the count is incomplete."""
        return None if self.partial else self.errors

    @property
    def may_hide_new_failures(self) -> bool:
        """Whether old failures were excused, although the output cannot show that there are no others."""
        return self.passed and self.partial and bool(self.excused)

    @property
    def tests_run(self) -> int | None:
        return None if self.tests is None else self.tests - (self.skipped or 0)


class Size(Record, frozen=True, kw_only=True):
    """How far the files are from the start, notes aside."""

    added: int = 0
    removed: int = 0
    files: int = 0


class TaskChanges(Record, frozen=True):
    """How the journal stores the names of a long task list."""

    base: int
    """A checksum of the names in the last list that it holds whole."""
    pieces: dict[str, tuple[str | tuple[int, int], ...]]
    """For each field, its names: new ones written out, and the others as ranges in that list."""


class Tasks(Record, frozen=True, kw_only=True):
    """A task list. Each task goes by the name under which it was first seen."""

    file: str
    moved_from: str | None = None
    """The path that the brief gives, if the list has been filed away since."""
    tag: str | None = None
    """Which of the lists in a Taskmaster file it is."""
    open: tuple[str, ...] = ()
    """The open tasks, in the order in which they would be taken."""
    closed: tuple[str, ...] = ()
    aside: tuple[str, ...] = ()
    """The deferred, blocked and optional tasks. They are not counted."""
    unproven: tuple[str, ...] = ()
    """The open tasks that are marked done, and whose own check fails."""
    unmarked: tuple[str, ...] = ()
    """The tasks that are done although the list, which cannot be written, has them open."""
    all_proven: bool = False
    """Whether every task has its own check, which passed on these files. Each may have passed before too."""
    boxes: dict[str, int] = {}
    """The most boxes that each story has had."""
    completed: tuple[str, ...] = field(default=(), name="ticked")
    """The tasks that were marked done in this iteration."""
    vanished: tuple[str, ...] = ()
    """Open tasks that were removed, and are still missing."""
    readable: bool = True
    """Whether the list could be read. If not, the other fields are the last good reading."""
    problem: str | None = None
    changes: TaskChanges | None = None
    """The packed form of the names. It is set only in the journal's file."""

    @property
    def first_file(self) -> str:
        return self.moved_from or self.file

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.open, *self.vanished, *self.closed, *self.aside)

    @property
    def done(self) -> int:
        return len(self.closed)

    @property
    def total(self) -> int:
        return len(self.closed) + len(self.open)

    @property
    def all_done(self) -> bool:
        return self.readable and not self.open


class TaskResult(Record, frozen=True, kw_only=True):
    """What the run of a task has done, once it has landed or is parked."""

    answer: str = ""
    headline: str = ""
    """What the agent said that it did, apart from resolving conflicts."""
    question: str | None = None
    verified_by: str = ""
    look_at: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    """The kinds of warning that were raised against it, even if they were cleared or dismissed."""
    files: int = 0
    dependencies: tuple[str, ...] = ()
    """The packages that it has added."""
    cost_usd: float | None = None
    is_estimate: bool = False
    worked: float = 0


class PlannedTask(Record, frozen=True, kw_only=True):
    """A task of a plan, and how far it has come."""

    name: str
    id: str
    """The id as the list writes it. A task that has none goes by its name."""
    new_name: str | None = None
    """What the list called the task when it landed, if the user had reworded it."""
    needs: tuple[str, ...] = ()
    batch: int = 0
    is_listed: bool = True
    """Whether the task is open in the list. If not, it is for a late message, or mends what it `broke`."""
    state: TaskState = "waiting"
    run: str | None = None
    reason: str | None = None
    """Why it is parked, or was sent back."""
    setbacks: int = 0
    """How often its run has died, or has been sent back through its own fault."""
    commit: CommitId | None = None
    is_marked: bool = False
    """Whether the list says that the task is done. Some lists cannot be written."""
    is_parent: bool = False
    began_beside: tuple[str, ...] = ()
    """The earlier tasks of its batch that were still at work when it began. It may have needed them."""
    has_had_second_try: bool = False
    broke: tuple[str, ...] = ()
    """The tasks whose checks fail since this one landed. It runs again to mend them."""
    result: TaskResult | None = None
    landed_before: TaskResult | None = None

    @property
    def title(self) -> str:
        return self.new_name or self.name


class Used(Record, frozen=True):
    """How much of a plan's limits some of its tasks have used."""

    iterations: int = 0
    tokens: int | None = None
    cost_usd: float | None = None
    is_estimate: bool = False


class Weakening(Record, frozen=True, kw_only=True):
    what: str
    paths: tuple[str, ...] = ()
    since: CommitId | None = None
    """The checkpoint that it is measured from, if that is not the start."""
    is_loss: bool = False
    """Whether it is other work that was lost, and no check that was made easier."""


class Proof(Record, frozen=True):
    """What one way of judging the work showed."""

    kind: ProofKind
    passed: bool
    detail: str
    vouches: bool = False
    """Whether it shows that the work made the difference. A check that passed from the start does not."""


class Pointer(Record, frozen=True):
    """An edit that the user should read before any other."""

    path: str
    why: str


class Scale(Record, frozen=True):
    """How a metric's command prints its number."""

    unit: str = ""
    label: str = ""
    """What stands before the number on its line, with 0 for any other number."""


class Score(Record, frozen=True, kw_only=True):
    """What the brief's metric showed of a point."""

    value: float | None = None
    """The mean of the samples. None if it could not be measured."""
    samples: tuple[float, ...] = ()
    gain: float = 0
    """How much better the value is than at the start."""
    discarded: str | None = None
    """Why the iteration was not kept."""
    scale: Scale | None = None
    """That of the run's first number. Earlier releases did not store it, and compared bare numbers."""


class OpenQuestion(Record, frozen=True):
    text: str
    task: str | None = None
    is_blocking: bool = False
    """Whether work is held up until the user answers."""


class Doing(Record, frozen=True):
    """What a live run is waiting for."""

    label: str
    text: str
    since: float


class Tick(NamedTuple):
    """One firing of a schedule, in Unix time."""

    began: float
    ended: float


class Call(NamedTuple):
    """A finished tool call. Two are equal when they asked the same and got the same."""

    label: str
    digest: int


class Work(Record, frozen=True, kw_only=True):
    """What a run's files show of its work."""

    size: Size = Size()
    step: Size = Size()
    """How far the files are from the last point. Earlier releases did not store this."""
    digest: str = field(default="", name="tree")
    """A digest of the work files. It is empty when they are as at the start."""
    changed: dict[str, tuple[str, str]] = {}
    """The work files that changed since the last point, with their content ids before and after."""
    also_changed: tuple[str, ...] = ()
    """The notes and generated files that changed."""
    tasks: Tasks | None = None
    log_subject: str | None = None
    """The one file that each of the work log's last entries names."""
    nested: dict[str, TreeId] = {}
    """The files of each submodule and nested repository, as a tree in that repository."""
    conflicts: tuple[str, ...] = ()
    """The files that still hold the conflict markers of a merge."""


class Measurement(Work, frozen=True, kw_only=True):
    """The work in one snapshot of the files, before it is checked or judged."""

    snapshot: TreeId
    has_new_work: bool = False
    """Whether work or generated files have changed since the last point."""


class Point(Work, frozen=True, kw_only=True):
    """A measurement that has been checkpointed, checked and judged: at the start, or after an iteration."""

    iteration: int
    checkpoint: CommitId
    phase: int = 0
    check: CheckResult | None = None
    weakened: tuple[Weakening, ...] = ()
    suspects: tuple[str, ...] = ()
    """Where the code seems to special-case a test."""
    secrets: tuple[Pointer, ...] = ()
    """The files that now hold a masked value, each with the name of its variable."""
    proofs: tuple[Proof, ...] = ()
    """The proofs, which are gathered only once all else holds."""
    look_at: tuple[Pointer, ...] = ()
    filler: Literal["prose", "tests"] | None = None
    """Set if the iteration wrote only prose or only tests, and the brief asks for something else."""

    agent: str | None = None
    model: str | None = None
    rung: int = 0
    fallback: int = 0
    """The fallback that worked, counted from 1 like `rung`. It is 0 for the brief's own agent."""
    score: Score | None = None
    claimed: bool = False
    blocked: str | None = None
    """What the agent needs from a person: its <blocked> reason, or a question that it asked twice in vain."""
    error: str | None = None
    """The agent's own failure."""
    cut: Cut | None = None
    cycle: str | None = None
    """Tool calls that went round in a circle."""
    context_used: float | None = None
    compacted: bool = False
    cost_usd: float | None = None
    """The whole run's cost so far. `tokens` is the whole run's too."""
    tokens: int | None = None

    new_low: bool = False
    progress: bool = False

    @property
    def completed_task(self) -> bool:
        return bool(self.tasks and self.tasks.completed)

    @property
    def is_idle(self) -> bool:
        """Whether the iteration neither changed the work, nor finished a task, nor claimed to be done."""
        return not (self.changed or self.completed_task or self.claimed)

    @property
    def metric(self) -> float | None:
        return self.score.value if self.score else None

    @property
    def kept(self) -> bool | None:
        return self.score.discarded is None if self.score else None

    @property
    def gains(self) -> bool:
        """Whether it made progress that counts whatever flags are raised: a new low, or a finished task."""
        return self.new_low or self.completed_task

    @property
    def errors(self) -> int | None:
        return self.check.errors if self.check else None

    @property
    def counted(self) -> int | None:
        return self.check.counted if self.check else None

    @property
    def failing(self) -> tuple[str, ...]:
        return self.check.failing if self.check else ()

    @property
    def tests(self) -> int | None:
        return self.check.tests if self.check else None

    @property
    def is_past_the_check(self) -> bool:
        """Whether its errors are those of the verifier or the final check."""
        return self.check is not None and self.check.by in ("verifier", "final-check")

    def proof(self, kind: str) -> Proof | None:
        return next((proof for proof in self.proofs if proof.kind == kind), None)

    @property
    def fails_in_a_clean_checkout(self) -> bool:
        return any(proof.kind == "clean-checkout" and not proof.passed for proof in self.proofs)

    @property
    def check_fails(self) -> bool:
        return self.check is not None and not self.check.passed


class Step(Record, frozen=True):
    """A part of a remedy: some words, and the action of the cockpit that does what they say."""

    words: str
    action: str | None = None


Remedy = tuple[Step, ...]


class Flag(Record, frozen=True, kw_only=True):
    kind: str
    severity: Severity
    iteration: int
    evidence: str
    remedy: str
    """The remedy in words. The first release put the default key after each action."""
    steps: Remedy = ()
    """The same remedy with its actions. Flags of the first release have none."""
    active: bool = True


class Checkpoint(Record, frozen=True, kw_only=True):
    id: CommitId
    iteration: int
    kind: CheckpointKind
    head: CommitId | None
    """The commit that was checked out; None before the first commit."""
    branch: str | None
    staged: TreeId | None = None
    """The tree of git's index. Only kept at the start and before a restore."""
    verbatim: TreeId | None = None
    """The tree of the files whose own line ends git would not give back."""
    size: Size = Size()
    changed: tuple[str, ...] = ()
    """The files that differ from the checkpoint before."""
    has_new_work: bool = False
    """Whether more than notes and the check's output differ from the last point."""
    summary: str = ""
    phase: int = 0
    base: CommitId | None = field(default=None, name="start")
    """The checkpoint that its own work is measured from, if that is no longer the run's first."""


class Delivery(Record, frozen=True, kw_only=True):
    """Work of a run that was accepted, or pushed for a pull request. A branch may have lost it since."""

    checkpoint: CommitId
    landed: CommitId | None = None
    """The checkpoint's base with all that has been delivered so far."""
    commit: CommitId | None = None
    before: CommitId | None = None
    """The commit of the user's branch onto which it was merged."""
    tree: TreeId | None = None
    is_partial: bool = False
    remote_branch: str | None = None
    time: float = 0
