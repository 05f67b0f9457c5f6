"""The files of one run, inside the state folder."""

import os
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from ralph_tui.journal import holders
from ralph_tui.system import folders
from ralph_tui.system.locks import is_locked, locked


def _file(name: str) -> "cached_property[Path]":
    return cached_property(lambda folder: folder.path / name)


class RunFolder(Struct, frozen=True, dict=True):
    path: Path

    journal = _file("journal.jsonl")
    summary = _file("summary.json")
    brief = _file("brief.json")
    starting = _file("starting")
    """Names the repository while a start is under way, so that one that is killed can be taken back."""
    writer_lock = _file(holders.WRITER_LOCK)
    """Held by whoever writes the journal: the runner for its whole life, or else a command."""
    command_lock = _file(holders.COMMAND_LOCK)
    """Held by a command while it acts on the run, so that commands act one at a time."""
    inbox = _file("inbox")
    wakeup_pipe = _file("doorbell")
    git = _file("git")
    """The private index, and what else checkpoints need."""
    policy = _file("agent/policy.json")
    """What the gate allows. It is read for every tool call, so a change applies at once."""
    verifier_policy = _file("agent/verifier-policy.json")
    agent_home = _file("agent")
    """All of the run's folder that the agent and its gate need. The sandbox may hide the rest."""
    watched = _file("watched.json")
    """Exists while a watched loop is ours to stop."""
    reserve = _file("reserve")
    """Disk space that a runner gives back at its end, so that it can say why it ends even on a full disk."""
    plan = _file("plan.md")
    """What a planner or a dry run has planned, as the user reads it."""
    usage = _file("usage.json")
    """What each task of a plan has used of the plan's limits."""
    usage_lock = _file("usage.lock")
    checks_lock = _file("checks.lock")
    """Held by each running check of a plan and its tasks. It gains a byte whenever one begins."""
    checks_door = _file("checks-door.lock")
    checks_clash = _file("checks-clash")
    """Exists once a check of the plan has failed beside another, and passed alone."""
    seen = _file("seen.jsonl")
    """The files that the user has looked at in the review."""
    comments = _file("comments.json")
    """The user's comments that have yet to be sent."""
    verdicts = _file("verdicts")
    """What has been seen in clean checkouts, for each tree and set of commands."""
    last_check = _file("last-check.txt")
    """The end of what the check last said, for the next prompt."""
    last_task_check = _file("last-task-check.txt")
    """What the tasks' own checks said when they last failed."""
    last_clean_check = _file("last-clean-check.txt")
    """What the check said when it last failed in a clean checkout."""
    final_check_log = _file("final-check.log")
    """What the final check last said. No event and no prompt holds any of it."""

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def has_runner(self) -> bool:
        """Whether a process holds the journal. Within `locked`, that can only be a runner."""
        return is_locked(self.writer_lock)

    @property
    def is_held(self) -> bool:
        return holders.is_held(self.path)

    def draft(self, suffix: str) -> Path:
        """Return the file for an edit of the brief that was refused or not yet applied.

        The suffix is that of the brief.
        """
        return self.path / f"draft{suffix}"

    def locked(self, timeout: float = 60) -> AbstractContextManager[None]:
        return locked(self.command_lock, timeout)

    def output(self, iteration: int, name: str) -> Path:
        return self.path / "iterations" / f"{iteration:04}" / name


def runs_folder() -> Path:
    return folders.state_folder() / "runs"


def run_folder(run_id: str) -> RunFolder:
    return RunFolder(runs_folder() / run_id)


def all_run_folders() -> list[RunFolder]:
    """Return the folder of every run. For hundreds of runs, strings are several times as fast as a glob."""
    top = runs_folder()
    names = sorted(os.listdir(top)) if top.is_dir() else []  # noqa: PTH208
    return [RunFolder(top / name) for name in names if os.access(f"{top}/{name}/journal.jsonl", os.F_OK)]
