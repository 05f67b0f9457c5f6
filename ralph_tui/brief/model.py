"""The brief: what a run is to do, and within which limits."""

from typing import Literal

from msgspec import Struct

from ralph_tui.brief.responses import DEFAULTS, Response


class Brief(Struct, frozen=True, kw_only=True):
    """Times are in seconds, and None lifts a limit. docs/brief.md explains each key."""

    task: str
    name: str
    agent: Literal["claude", "custom"] = "claude"
    model: str | None = None
    agent_command: tuple[str, ...] = ()
    mode: Literal["real", "dry-run"] = "real"
    context: Literal["fresh", "continue"] = "fresh"

    check: tuple[str, ...] = ()
    check_timeout: float | None = 600
    error_pattern: tuple[str, ...] = ()
    known_failures: bool = False
    tasks: str | None = None
    completion_promise: str = "DONE"
    require_claim: bool = False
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

    start_at: str | None = None
    until: str | None = None
    notify: tuple[str, ...] = ()
    respond: dict[str, tuple[Response, ...]] = {}
    log_level: Literal["info", "debug"] = "info"

    plan: str | None = None
    """Not a key: what a dry run of this brief planned."""

    @property
    def in_place(self) -> bool:
        """A dry run always gets a worktree: undoing its changes could otherwise undo the user's."""
        return self.workspace == "in-place" and self.mode == "real"

    @property
    def commits(self) -> bool:
        return self.mode == "real" and (not self.in_place if self.commit is None else self.commit)

    @property
    def own_files(self) -> list[str]:
        """The loop's own files, which are copied and checkpointed even if git ignores them."""
        return [self.work_log, *([self.tasks] if self.tasks else [])]

    def responses(self, kind: str) -> tuple[Response, ...]:
        if kind in self.respond:
            return self.respond[kind]
        # In the user's own checkout a change may be the user's, so nothing is reverted unasked.
        return tuple("nudge" if r == "revert" and self.in_place else r for r in DEFAULTS[kind])

    def differences(self, other: "Brief") -> list[str]:
        return [key for key in self.__struct_fields__ if getattr(self, key) != getattr(other, key)]
