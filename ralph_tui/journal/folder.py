"""The files of one run, inside the state folder."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec import Struct

from ralph_tui.system import folders
from ralph_tui.system.locks import is_locked, locked


class RunFolder(Struct, frozen=True):
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def journal(self) -> Path:
        return self.path / "journal.jsonl"

    @property
    def summary(self) -> Path:
        return self.path / "summary.json"

    @property
    def brief(self) -> Path:
        return self.path / "brief.json"

    @property
    def starting(self) -> Path:
        """Names the repository while a start is under way, so that one that is killed can be taken back."""
        return self.path / "starting"

    @property
    def writer_lock(self) -> Path:
        """Held by whoever writes the journal: the runner for its whole life, or else a command."""
        return self.path / "writer.lock"

    @property
    def command_lock(self) -> Path:
        """Held by a command while it acts on the run, so that commands act one at a time."""
        return self.path / "command.lock"

    def locked(self, timeout: float = 60) -> AbstractContextManager[None]:
        return locked(self.command_lock, timeout)

    @property
    def has_runner(self) -> bool:
        """Within `locked`, only a runner can be holding the journal."""
        return is_locked(self.writer_lock)

    @property
    def is_held(self) -> bool:
        return self.has_runner or is_locked(self.command_lock)

    @property
    def inbox(self) -> Path:
        return self.path / "inbox"

    @property
    def wakeup_pipe(self) -> Path:
        return self.path / "doorbell"

    @property
    def git(self) -> Path:
        """The private index, and what else checkpoints need."""
        return self.path / "git"

    @property
    def policy(self) -> Path:
        """What the gate allows. It is read for every tool call, so a change applies at once."""
        return self.path / "policy.json"

    @property
    def verifier_policy(self) -> Path:
        return self.path / "verifier-policy.json"

    @property
    def agent_home(self) -> Path:
        return self.path / "agent"

    @property
    def watched(self) -> Path:
        """There while a watched loop is ours to stop."""
        return self.path / "watched.json"

    @property
    def reserve(self) -> Path:
        """Room that a runner gives back at its end, so that it can say why it ends even on a full disk."""
        return self.path / "reserve"

    @property
    def plan(self) -> Path:
        return self.path / "plan.md"

    @property
    def last_check(self) -> Path:
        """The end of what the check last said, for the next prompt."""
        return self.path / "last-check.txt"

    def output(self, iteration: int, name: str) -> Path:
        return self.path / "iterations" / f"{iteration:04}" / name


def runs_folder() -> Path:
    return folders.state_folder() / "runs"


def run_folder(run_id: str) -> RunFolder:
    return RunFolder(runs_folder() / run_id)


def all_run_folders() -> list[RunFolder]:
    """With strings, which for hundreds of runs are several times as fast as a glob."""
    top = runs_folder()
    names = sorted(os.listdir(top)) if top.is_dir() else []  # noqa: PTH208
    return [RunFolder(top / name) for name in names if os.access(f"{top}/{name}/journal.jsonl", os.F_OK)]
