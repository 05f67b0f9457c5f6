"""Removing old runs, with all that they added to the repository."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from ralph_tui.fleet import runs, settling, starting
from ralph_tui.journal.folder import RunFolder, run_folder, runs_folder
from ralph_tui.journal.summary import Summary
from ralph_tui.system import folders, tmux
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.text import count
from ralph_tui.workspace import changes, checkpoints, worktrees
from ralph_tui.workspace.git import Git


def clean(older_than: float, unreviewed: bool, pretend: bool) -> Iterator[str]:
    """A line for each run that is removed, or that could not be; then one for those that were spared."""
    old = [run for run in runs.summaries() if not run.is_live and time.time() - run.updated_at >= older_than]
    doomed = [run for run in old if unreviewed or _is_disposable(run)]
    for run in doomed:
        try:
            if not pretend:
                _remove(run_folder(run.id), run, with_edits=unreviewed)
            yield f"{'Would remove' if pretend else 'Removed'} {run.id}."
        except (CockpitError, OSError) as error:
            yield f"Kept {run.id}. {explain(error)}"
    cut_short = _starts_cut_short()
    for folder in cut_short:
        if not pretend:
            _take_back_start(folder)
        yield f"{'Would remove' if pretend else 'Removed'} {folder.id}, whose start was cut short."
    if not pretend:
        _remove_unused_demo_projects()
    if spared := len(old) - len(doomed):
        yield f"Spared {count(spared, 'unreviewed run')}: accept or reject each, or use --all."
    elif not doomed and not cut_short:
        yield "There is nothing to clean."


def _demo_folder() -> Path:
    return folders.state_folder() / "demo"


def _is_disposable(run: Summary) -> bool:
    is_over = run.reports and run.outcome not in ("interrupted", "halted")
    return run.review is not None or run.replay or is_over or Path(run.repo).parent == _demo_folder()


def _remove(folder: RunFolder, summary: Summary, with_edits: bool) -> None:
    if not summary.workdir:
        raise CockpitError(f"It cannot be read: {summary.reason}")
    with settling.turn(folder):
        if settling.has_runner(folder):
            raise CockpitError("It has been resumed.")
        repo = Path(summary.repo)
        with settling.taking_over(folder) as run:
            last = run.state.checkpoints[-1] if run.state.checkpoints else None
            has_worktree = not summary.in_place and repo.is_dir() and run.workdir.is_dir()
            if (
                has_worktree
                and last
                and not with_edits
                and changes.names(run.git, last.id, run.snapshots.tree())
            ):
                raise CockpitError("Its worktree has changed since the review. Accept or reject it again.")
        if repo.is_dir() and not summary.replay:
            if summary.branch and not summary.in_place:
                worktrees.discard(repo, run.workdir, summary.branch, only_at=last.head if last else None)
            checkpoints.delete_all(Git.at_top(repo), folder.id)
        shutil.rmtree(starting.worktree_of(folder.id), ignore_errors=True)
        if summary.pane and shutil.which("tmux"):
            tmux.remove(folder.id)
        shutil.rmtree(folder.path)


def _starts_cut_short() -> list[RunFolder]:
    """No agent has worked for these. A run that has merely lost its journal is not among them."""
    begun = [RunFolder(path) for path in runs_folder().glob("*/")]
    return [f for f in begun if f.starting.exists() and not f.is_held and not f.journal.exists()]


def _take_back_start(folder: RunFolder) -> None:
    repo, workdir = Path(os.fsdecode(folder.starting.read_bytes())), starting.worktree_of(folder.id)
    if repo.is_dir():
        worktrees.discard(repo, workdir, starting.branch_of(folder.id))
    shutil.rmtree(workdir, ignore_errors=True)
    shutil.rmtree(folder.path)


def _remove_unused_demo_projects() -> None:
    in_use = {run.repo for run in runs.summaries()}
    for project in _demo_folder().glob("almanac-*"):
        if str(project) not in in_use:
            shutil.rmtree(project)
