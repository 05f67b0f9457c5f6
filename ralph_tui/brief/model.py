"""The brief: what a run is to do, and within which limits. Each key is declared here, and only here."""

from dataclasses import dataclass, fields, replace
from typing import Any

from ralph_tui.agents.catalog import AGENTS
from ralph_tui.brief import other_tools, schedule, sections
from ralph_tui.brief import values as read
from ralph_tui.brief.approved import Approved
from ralph_tui.brief.assignment import Assignment
from ralph_tui.brief.document import Entry
from ralph_tui.brief.flags import FLAGS, Response
from ralph_tui.brief.keys import Key, Trait, key, read_all, require_known
from ralph_tui.brief.metric import Metric, read_metric
from ralph_tui.brief.values import Choice, Raw
from ralph_tui.journal.records import ProofKind

_PHASE, _FIXED, _LIMIT, _WATCH, _OBSERVED = Trait.PHASE, Trait.FIXED, Trait.LIMIT, Trait.WATCH, Trait.OBSERVED
_CHECKING = _PHASE | _OBSERVED
_MODES = Choice("real", "plan", "dry-run", "report")
Texts = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Verifier:
    prompt: str = ""
    agent: str | None = None
    model: str | None = None
    agent_command: Texts = ()


def read_verifier(raw: Raw) -> Verifier | None:
    if isinstance(raw, list):
        raise ValueError("expected its prompt, or keys such as {prompt: Review the diff, model: opus}")
    if isinstance(raw, dict):
        return Verifier(**read_all(raw, VERIFIER_KEYS))
    try:
        return Verifier() if read.switch(raw) else None
    except ValueError:
        return Verifier(prompt=prompt) if (prompt := read.optional_text(raw)) else None


@dataclass(frozen=True, kw_only=True)
class Rung:
    """An entry of `escalate` or `fallback`: another agent. What it leaves out is as in the brief."""

    agent: str | None = None
    model: str | None = None
    agent_command: Texts = ()


def read_rungs(raw: Raw) -> tuple[Rung, ...]:
    rungs = []
    for number, given in enumerate(() if read.is_none(raw) else raw if isinstance(raw, list) else [raw], 1):
        try:
            if not (given and isinstance(given, dict)):
                raise ValueError("expected keys, such as {model: opus} or {agent: codex}")
            rungs.append(Rung(**read_all(given, RUNG_KEYS)))
        except ValueError as error:
            raise ValueError(f"entry {number}: {error}") from None
    return tuple(rungs)


def read_phases(raw: Raw) -> tuple[dict[str, Any], ...]:
    if isinstance(raw, dict):
        raise ValueError("expected a list: begin each phase with a dash")
    phases, allowed = [], keys_with(_PHASE)
    for number, given in enumerate(raw if isinstance(raw, list) else read.texts(raw), 1):
        phase: dict[str, Raw] = given if isinstance(given, dict) else {"task": given}
        try:
            if whole := [name for name in phase if name in KEYS and name not in allowed]:
                raise ValueError(f"{whole[0]} holds for the whole run. Move it out of phases")
            phases.append(read_all(phase, allowed))
        except ValueError as error:
            raise ValueError(f"phase {number}: {error}") from None
    return tuple(phases)


@dataclass(frozen=True, kw_only=True)
class Brief:
    """The task and the settings of a run. Times are in seconds, and None lifts a limit."""

    task: str = key("", read.text, "What the agent is to do. In Markdown it is the body.", _PHASE)
    name: str = key("", read.text, "Shown everywhere. Default: the file's name.", _PHASE | _OBSERVED)
    agent: str = key("claude", Choice(*AGENTS), "The agent CLI.", _PHASE)
    model: str | None = key(None, read.optional_text, "The agent's model.", _PHASE)
    agent_command: Texts = key((), read.arguments, "What to run in place of the agent's executable.", _PHASE)
    mode: str = key("real", _MODES, "Work, write a plan and its tests, only read, or only observe.", _FIXED)
    questions: bool = key(True, read.switch, "A planner may ask before it plans.")
    context: str = key("fresh", Choice("fresh", "continue"), "A new conversation each time, or one.", _PHASE)

    check: Texts = key((), read.commands, "Shell commands that must all exit 0.", _CHECKING)
    check_timeout: float | None = key(600, read.seconds, "For each command of the check.", _CHECKING)
    error_pattern: Texts = key((), read.patterns, "Regular expressions for the check's errors.", _CHECKING)
    known_failures: bool = key(False, read.switch, "The failures of the first check do not count.", _CHECKING)
    final_check: Texts = key((), read.commands, "Commands that the agent never sees, run last.", _PHASE)
    tests_may_change: bool = key(False, read.switch, "The task is to change the tests.", _CHECKING)
    tasks: str | None = key(None, read.optional_inner_path, "A list in Markdown, JSON or YAML.", _CHECKING)
    task_checks: bool = key(False, read.switch, "A task is done only once its own check passes.", _PHASE)
    parallel: int | None = key(None, read.at_least_one, "Run each task on its own, so many at once.")
    completion_promise: str = key("DONE", read.promise, "What the agent claims with.", _PHASE | _WATCH)
    require_claim: bool = key(False, read.switch, "Finishing needs the agent's claim too.", _PHASE)
    verifier: Verifier | None = key(None, read_verifier, "A second agent: true, its prompt or keys.", _PHASE)
    metric: Metric | None = key(None, read_metric, "A number to improve: its command, goal and target.")
    phases: tuple[dict[str, Any], ...] = key((), read_phases, "Partial briefs, run in order.")
    work_log: str = key("LOG.md", read.inner_path, "Where the agent keeps its notes.", _OBSERVED)
    notes: Texts = key((), read.path_patterns, "More bookkeeping files, in gitignore syntax.", _OBSERVED)

    duration: float | None = key(7200, read.seconds, "Working time.", _LIMIT)
    max_iterations: int | None = key(50, read.iteration_limit, "0 means no limit.", _LIMIT)
    budget: float | None = key(None, read.dollars, "US dollars.", _LIMIT)
    max_tokens: int | None = key(None, read.tokens, "Tokens, such as 500k or 2M.", _LIMIT)
    retry: int | None = key(3, read.whole_number, "Retries in a row after iterations without progress.")
    escalate: tuple[Rung, ...] = key((), read_rungs, "Agents that take over when retry is used up.", _PHASE)
    fallback: tuple[Rung, ...] = key((), read_rungs, "Agents for a usage limit or an outage.", _PHASE)
    idle_timeout: float | None = key(600, read.seconds, "Silence that ends an iteration.", _PHASE | _WATCH)
    iteration_timeout: float | None = key(None, read.seconds, "Running time that ends an iteration.", _PHASE)
    checkpoint: float | None = key(600, read.seconds, "Time between checkpoints in an iteration.", _WATCH)

    workspace: str = key("worktree", Choice("worktree", "in-place"), "Where the agent works.", _FIXED)
    branch: str | None = key(None, read.branch, "The branch to start from, such as origin/fix.", _FIXED)
    push: bool = key(False, read.switch, "Push to branch before each check.")
    upstream: str | None = key(None, read.branch, "The branch that the agent may rebase onto.", _FIXED)
    copy: Texts = key((), read.inner_paths, "Git-ignored paths to copy into the worktree.", _FIXED | _WATCH)
    setup: Texts = key((), read.commands, "Commands that prepare the workspace.", _OBSERVED)
    commit: bool | None = key(None, read.switch, "Commit each iteration's work.")

    allowed_paths: Texts = key((), read.path_patterns, "What may change, as in .gitignore.", _PHASE | _WATCH)
    forbidden_paths: Texts = key((), read.path_patterns, "What must not change.", _PHASE | _WATCH)
    allowed_commands: Texts | None = key(None, read.command_prefixes, "Prefixes of commands.", _PHASE)
    max_files: int | None = key(None, read.whole_number, "The most files that may change.", _WATCH)
    max_lines: int | None = key(None, read.whole_number, "The most lines that may change.", _WATCH)
    sandbox: bool = key(
        True, read.switch, "Confine the agent and the commands with the operating system.", _WATCH
    )
    writable: Texts = key((), read.texts, "More paths that may be written.", _WATCH)
    readable: Texts = key((), read.texts, "Keys or credentials that the sandbox must not hide.", _WATCH)

    every: schedule.Every | None = key(None, schedule.read, "An interval such as 15m, or a cron line.")
    precondition: Texts = key((), read.commands, "Commands that must exit 0 before each iteration.", _PHASE)
    start_at: str | None = key(None, read.clock_time, "A clock time such as 23:00.")
    until: str | None = key(None, read.clock_time, "A clock time such as 7am.", _LIMIT)
    keep_awake: bool = key(True, read.switch, "Hold off idle sleep while the run works or waits.")
    notify: Texts = key((), read.texts, "Apprise URLs.", _WATCH)
    respond: dict[str, tuple[Response, ...]] = key({}, read.responses, "What to do about each flag.", _PHASE)
    log_level: str = key("info", Choice("info", "debug"), "debug adds the runner's reasoning.", _WATCH)

    plan: str | None = None
    """Not a key: what a dry run of this brief planned."""
    approved: Approved | None = None
    """Not a key: the list and the tests that a planner wrote for this plan."""
    list_to_write: str | None = None
    """Not a key: a planner's `tasks`. It writes that list, and does not work through it."""
    assignment: Assignment | None = None
    """Not a key: set if the run does one task of a plan."""
    committed_caches: tuple[str, ...] = ()
    """Not a key: the folders and files that are named like a cache, and that the project has committed."""

    @property
    def in_place(self) -> bool:
        return self.workspace == "in-place"

    @property
    def commits(self) -> bool:
        return not self.in_place if self.commit is None else self.commit

    @property
    def judges(self) -> list[ProofKind]:
        """The proofs that this brief asks for besides its check."""
        keys: dict[ProofKind, object] = {"verifier": self.verifier, "final-check": self.final_check}
        return [kind for kind, given in keys.items() if given]

    @property
    def has_final_check(self) -> bool:
        return bool(self.final_check or any(phase.get("final_check") for phase in self.phases))

    @property
    def promises(self) -> set[str]:
        """What counts as a claim. A promise in the task counts too, unless completion_promise is set."""
        is_chosen = self.completion_promise != KEYS["completion_promise"].default
        in_the_text = None if is_chosen else other_tools.sole_promise(self.task)
        return {self.completion_promise, in_the_text or self.completion_promise}

    @property
    def program(self) -> Texts:
        return self.agent_command or (self.agent,)

    @property
    def own_files(self) -> list[str]:
        """The work log and the task lists, which are copied and checkpointed even if git ignores them."""
        assigned = self.assignment.file if self.assignment else None
        lists = [self.tasks, self.list_to_write, assigned, *(phase.get("tasks") for phase in self.phases)]
        return list(dict.fromkeys([self.work_log, *filter(None, lists)]))

    @property
    def private_files(self) -> set[str]:
        """The files that stay with the run and never land: the work log, and a list that a planner wrote."""
        return {self.work_log, *([self.tasks] if self.approved and self.tasks else [])}

    @property
    def own_paths(self) -> tuple[Texts, Texts]:
        """The allowed and the forbidden paths of this run's agent. A planner's keys are for its tasks."""
        return ((), ()) if self.mode == "plan" else (self.allowed_paths, self.forbidden_paths)

    @property
    def planner(self) -> str | None:
        source = self.approved or self.assignment
        return source.planner if source else None

    @property
    def goal(self) -> str:
        return sections.goal(self.task)

    @property
    def headline(self) -> str:
        """The first line of the goal."""
        return self.goal.strip().split("\n")[0].lstrip("# ")

    @property
    def phase_count(self) -> int:
        """The number of phases to run. It is 0 for a dry run, which plans all phases at once."""
        return len(self.phases) if self.mode == "real" else 0

    @property
    def parts(self) -> list["Brief"]:
        """The brief as it applies in each phase. Without phases there is one."""
        return [self.in_phase(number) for number in range(self.phase_count or 1)]

    def within_its_mode(self) -> "Brief":
        """Return the brief without the settings that its mode overrules, so other code need not check."""
        if self.mode == "real":
            return self
        # In the user's checkout, undoing the agent's changes could undo the user's too.
        brief = replace(self, workspace="worktree", commit=False, push=False, parallel=None, metric=None)
        if self.mode == "plan":
            brief = replace(brief, list_to_write=self.tasks, tasks=None, task_checks=False)
            return replace(
                brief, tests_may_change=True, max_files=None, max_lines=None, start_at=None, until=None
            )
        return replace(brief, every=None, precondition=(), start_at=None) if self.mode == "dry-run" else brief

    def in_phase(self, number: int) -> "Brief":
        """Return the brief as it applies in one phase, counted from 0.

        The phase's task follows the brief's own.
        """
        if not self.phase_count:
            tasks = (f"## Phase {n}\n\n{phase.get('task', '')}" for n, phase in enumerate(self.phases, 1))
            return replace(self, task="\n\n".join([self.task, *tasks]).strip())
        own = self.phases[min(number, len(self.phases) - 1)]
        settings = {name: value for name, value in own.items() if name not in ("name", "task", "agent")}
        if number + 1 < len(self.phases):
            settings.setdefault("final_check", ())  # The brief's final check is for the last phase only.
        task = "\n\n".join(filter(None, [self.task, own.get("task")]))
        return replace(self._run_by(own.get("agent")), task=task, **settings)

    def phases_that_outrank(self, name: str) -> list[int]:
        """Return the phases in which the brief's own value for this key does not hold."""
        if name == "task":  # A phase adds to the brief's task, and never replaces it.
            return []
        differing = [number for number, part in enumerate(self.parts) if name in part.differences(self)]
        return [number for number in differing if name != "final_check" or name in self.phases[number]]

    def at_rung(self, rung: int, fallback: int = 0) -> "Brief":
        """Return the brief for an entry of `escalate` or `fallback`, counted from 1.

        0 means no entry, and so does the number of one that was removed.
        """
        others = (*self.escalate[rung - 1 : rung], *self.fallback[fallback - 1 : fallback])
        return self._with_agent(others[-1]) if others else self

    @property
    def with_each_agent(self) -> dict[str, "Brief"]:
        """The brief for each agent that may work on it, keyed by a message prefix like `fallback 1: `."""
        rungs = {f"escalate {n}: ": self._with_agent(each) for n, each in enumerate(self.escalate, 1)}
        fallbacks = {f"fallback {n}: ": self._with_agent(each) for n, each in enumerate(self.fallback, 1)}
        return {"": self} | rungs | fallbacks | ({"verifier: ": self.as_verifier()} if self.verifier else {})

    def as_verifier(self) -> "Brief":
        same = self._with_agent(self.verifier or Verifier())
        can_list = "allowed_commands" not in AGENTS[same.agent].unsupported_keys
        commands = self.allowed_commands if can_list else None
        return replace(same, context="fresh", allowed_commands=commands)

    def responses(self, kind: str) -> tuple[Response, ...]:
        if kind in self.respond:
            return self.respond[kind]
        # In the user's own checkout a change may be the user's, so nothing is reverted unasked.
        return tuple("nudge" if r == "revert" and self.in_place else r for r in FLAGS[kind].responses)

    def tells_agent_of(self, kind: str) -> bool:
        return not {"nudge", "revert"}.isdisjoint(self.responses(kind))

    def differences(self, other: "Brief") -> list[str]:
        return [name for name in KEYS if getattr(self, name) != getattr(other, name)]

    def _with_agent(self, other: Rung | Verifier) -> "Brief":
        same = self._run_by(other.agent)
        return replace(
            same, agent_command=other.agent_command or same.agent_command, model=other.model or same.model
        )

    def _run_by(self, agent: str | None) -> "Brief":
        """Return the brief for this agent.

        Another agent does not inherit the model or the command, which would mean nothing to it.
        """
        if not agent or agent == self.agent:
            return self
        return replace(self, agent=agent, model=None, agent_command=())


KEYS: dict[str, Key] = {field.name: field.metadata["key"] for field in fields(Brief) if field.metadata}
VERIFIER_KEYS = {field.name: KEYS.get(field.name, KEYS["task"]) for field in fields(Verifier)}
RUNG_KEYS = {field.name: KEYS[field.name] for field in fields(Rung)}


def keys_with(trait: Trait) -> dict[str, Key]:
    return {name: declared for name, declared in KEYS.items() if trait in declared.traits}


def read_key(name: str, raw: Raw, where: str) -> object:
    require_known(name, KEYS, where)
    return Entry(raw, where).read(name, KEYS[name].read)
