"""Ending the runs whose runners have died: their processes are killed, and their files are checkpointed."""

from pathlib import Path

from ralph_tui.fleet import listing
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder, all_run_folders
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary, summarize
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.locks import BusyError


def recover(folder: RunFolder) -> Summary:
    """End the run if its runner has died, and return its summary either way."""
    run = listing.summary(folder)
    if not run.is_live or folder.is_held:
        return run
    from ralph_tui.engine import takeover  # Rarely needed, and it would double the time that `status` takes.

    try:
        with folder.locked(timeout=0):
            return summarize(takeover.end_if_abandoned(folder))
    except BusyError:
        return run
    except (CockpitError, OSError) as error:
        return listing.unreadable(folder, error)


def recover_all() -> list[Summary]:
    """Recover every run, and return the summaries oldest first, each with all its flags."""
    runs = {folder: recover(folder) for folder in all_run_folders()}
    whole = (summarize(store.read_state(folder)) if run.lacks_flags else run for folder, run in runs.items())
    return sorted(whole, key=lambda run: run.created_at)


def recovered_state(folder: RunFolder) -> RunState:
    recover(folder)
    return store.read_state(folder)


def follow_move(folder: RunFolder) -> None:
    """Find an ended run's repository if it has moved, through the worktree or the current folder."""
    run = listing.summary(folder)
    if not run.repo or not run.kind.runner or Path(run.repo, ".git").exists() or folder.is_held:
        return
    from ralph_tui.workspace import checkpoints
    from ralph_tui.workspace.git import Git, GitError

    for start in (run.workdir, "."):
        try:
            listed = Git(Path(start)).text("worktree", "list", "--porcelain")
        except GitError:  # It lies in no repository.
            continue
        repo = Path(listed.partition("\n")[0].removeprefix("worktree "))
        if repo.is_dir() and checkpoints.exist(Git.at_top(repo), folder.id):
            with folder.locked(), store.writing(folder) as journal:
                journal.append(ev.RepositoryMoved(str(repo.resolve())))
            Git.at_top(repo).attempt("worktree", "repair", run.workdir)
            return
