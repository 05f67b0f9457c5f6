"""The end of a dry run: keep the plan, and make sure that nothing else is left of it."""

from ralph_tui.runner.decide import Ending
from ralph_tui.runner.rollback import Target, put_back
from ralph_tui.runner.run import Run
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import count, listing
from ralph_tui.workspace import changes


def undo_changes(run: Run) -> int:
    """Returns how many files had to be put back."""
    start = run.state.checkpoint(run.state.first_checkpoint)
    if not _differences(run) and run.git.head() == start.head:
        return 0
    return put_back(run, Target(start, "the start"), because="It is a dry run.")


def conclude(run: Run, plan: str) -> Ending:
    undone = undo_changes(run)
    write_atomically(run.folder.plan, plan.encode())
    if left := _differences(run):
        return Ending(
            "failed", f"The dry run changed {listing(left)} in its worktree, which could not be undone."
        )
    proof = f"Its files are identical to checkpoint {run.state.first_checkpoint[:8]}, the start"
    how = f", once {count(undone, 'file')} had been put back" if undone else ""
    return Ending("planned", f"It made a plan. {proof}{how}.")


def _differences(run: Run) -> tuple[str, ...]:
    return changes.names(run.git, run.state.first_checkpoint, run.snapshots.tree())
