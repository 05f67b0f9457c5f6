"""The brief: what a run is to do, and within which limits."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.brief import sections
from ralph_tui.brief.responses import DEFAULTS, Response
from ralph_tui.brief.schedule import Every

Agent = Literal["claude", "codex", "gemini", "opencode", "custom"]


class Verifier(Struct, frozen=True, kw_only=True):
    prompt: str = ""
    agent: Agent | None = None
    model: str | None = None
    agent_command: tuple[str, ...] = ()


class Brief(Struct, frozen=True, kw_only=True):
    """Times are in seconds, and None lifts a limit. docs/brief.md explains each key."""

    task: str
    name: str
    agent: Agent = "claude"
    model: str | None = None
    agent_command: tuple[str, ...] = ()
    mode: Literal["real", "dry-run", "report"] = "real"
    context: Literal["fresh", "continue"] = "fresh"

    check: tuple[str, ...] = ()
    check_timeout: float | None = 600
    error_pattern: tuple[str, ...] = ()
    known_failures: bool = False
    tasks: str | None = None
    completion_promise: str = "DONE"
    require_claim: bool = False
    verifier: Verifier | None = None
    phases: tuple[dict[str, Any], ...] = ()
    """The keys that each phase sets."""
    work_log: str = "LOG.md"
    notes: tuple[str, ...] = ()

    duration: float | None = 7200
    max_iterations: int | None = 50
    budget: float | None = None
    max_tokens: int | None = None
    retry: int | None = 3
    idle_timeout: float | None = 600
    iteration_timeout: float | None = None
    checkpoint: float | None = 600

    workspace: Literal["worktree", "in-place"] = "worktree"
    branch: str | None = None
    push: bool = False
    upstream: str | None = None
    copy: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    commit: bool | None = None

    allowed_paths: tuple[str, ...] = ()
    forbidden_paths: tuple[str, ...] = ()
    allowed_commands: tuple[str, ...] | None = None
    max_files: int | None = None
    max_lines: int | None = None
    sandbox: bool = False
    writable: tuple[str, ...] = ()

    every: Every | None = None
    precondition: tuple[str, ...] = ()
    start_at: str | None = None
    until: str | None = None
    notify: tuple[str, ...] = ()
    respond: dict[str, tuple[Response, ...]] = {}
    log_level: Literal["info", "debug"] = "info"

    plan: str | None = None
    """Not a key: what a dry run of this brief planned."""

    @property
    def in_place(self) -> bool:
        """Other modes always get a worktree: undoing their changes could otherwise undo the user's."""
        return self.workspace == "in-place" and self.mode == "real"

    @property
    def commits(self) -> bool:
        return self.mode == "real" and (not self.in_place if self.commit is None else self.commit)

    @property
    def own_files(self) -> list[str]:
        """The loop's own files, which are copied and checkpointed even if git ignores them."""
        lists = [self.tasks, *(phase.get("tasks") for phase in self.phases)]
        return list(dict.fromkeys([self.work_log, *filter(None, lists)]))

    @property
    def headline(self) -> str:
        """The first line of the goal."""
        return sections.goal(self.task).strip().split("\n")[0].lstrip("# ")

    @property
    def pushes(self) -> bool:
        return self.push and self.mode == "real"

    @property
    def is_scheduled(self) -> bool:
        return self.every is not None and self.mode != "dry-run"

    @property
    def parts(self) -> list["Brief"]:
        return [self.in_phase(number) for number in range(len(self.phases))] or [self]

    def in_phase(self, number: int) -> "Brief":
        """What holds in one phase, counted from 0. The brief's own task is the background to each."""
        if not self.phases:
            return self
        if self.mode == "dry-run":
            tasks = (f"## Phase {n}\n\n{phase.get('task', '')}" for n, phase in enumerate(self.phases, 1))
            return replace(self, task="\n\n".join([self.task, *tasks]).strip())
        own = self.phases[min(number, len(self.phases) - 1)]
        settings = {key: value for key, value in own.items() if key not in ("name", "task", "agent")}
        task = "\n\n".join(filter(None, [self.task, own.get("task")]))
        return replace(self._run_by(own.get("agent")), task=task, **settings)

    def as_verifier(self) -> "Brief":
        """The brief under which the verifier runs: a dry run's, which may only read."""
        verifier = self.verifier or Verifier()
        same = self._run_by(verifier.agent)
        return replace(
            same,
            agent_command=verifier.agent_command or same.agent_command,
            model=verifier.model or same.model,
            mode="dry-run",
            context="fresh",
            allowed_commands=None,
        )

    def responses(self, kind: str) -> tuple[Response, ...]:
        if kind in self.respond:
            return self.respond[kind]
        # In the user's own checkout a change may be the user's, so nothing is reverted unasked.
        return tuple("nudge" if r == "revert" and self.in_place else r for r in DEFAULTS[kind])

    def differences(self, other: "Brief") -> list[str]:
        return [key for key in self.__struct_fields__ if getattr(self, key) != getattr(other, key)]

    def _run_by(self, agent: Agent | None) -> "Brief":
        """One agent's model and command mean nothing to another."""
        return (
            self if agent in (None, self.agent) else replace(self, agent=agent, model=None, agent_command=())
        )
