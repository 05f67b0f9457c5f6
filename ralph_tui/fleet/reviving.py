"""Giving a run its worktree back, after a reject or after someone deleted it."""

from pathlib import Path

from ralph_tui.journal import events as ev
from ralph_tui.runner.run import Run
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import restore, worktrees


def ensure_workspace(run: Run) -> None:
    origin = run.state.origin
    if run.workdir.is_dir():
        return
    last = run.state.checkpoints[-1] if run.state.checkpoints else None
    if origin.in_place or not (origin.branch and last and last.head and Path(origin.repo).is_dir()):
        raise CockpitError(f"{run.workdir} is gone, and cannot be made again. Start a new run.")
    repo = Path(origin.repo)
    worktrees.recreate(repo, run.workdir, origin.branch, last.head, worktrees.matches(repo, run.brief.copy))
    (run.folder.git / "index").unlink(missing_ok=True)
    tree = restore.tree_before(run.snapshots, last)
    restore.put_files_back(run.snapshots, last, restore.plan(run.snapshots, tree, last, ["."]))
    run.record(ev.Revived())
