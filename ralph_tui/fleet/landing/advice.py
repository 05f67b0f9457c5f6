"""What to do about work that cannot land. Each piece of advice is given only where it can help."""

from collections.abc import Sequence

from ralph_tui.engine.held import Run
from ralph_tui.fleet.landing import catching_up
from ralph_tui.journal.records import Checkpoint, CommitId, TreeId
from ralph_tui.proof import ignored, subject
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import is_within
from ralph_tui.system.text import listing
from ralph_tui.workspace import branches, changes, merge
from ralph_tui.workspace.git import Git


def for_conflict(run: Run, git: Git, branch: str, tip: CommitId | None, paths: Sequence[str]) -> str:
    if marked := merge.with_markers(git, run.state.checkpoints.taken[-1].id, paths):
        return f"The run has left conflict markers in {listing(marked, 10)}. {for_markers(run)}"
    if not run.files.are_ours:
        cause = "The run worked in your checkout, where its edits and yours are mixed."
        return f"{cause} Accept only the other files, with --path, or commit them all with git."
    if update := _update(run, git, branch, tip):
        return f"{update} hands that to the agent."
    return f"They build on work that {branch} lacks. {_bring_yours(git, branch)}"


def for_markers(run: Run) -> str:
    return f"Resume {run.folder.id}, or resolve them in {run.files.folder}."


def for_failure(
    run: Run, git: Git, branch: str, tip: CommitId | None, tree: TreeId, target: Checkpoint
) -> str:
    if update := _update(run, git, branch, tip):
        return f"{update} brings the run up to date and has the agent fix that."
    differing = changes.between(git, tree, subject.tree_of(run, target.id), with_counts=False)
    if lacking := [change.path for change in differing if not is_within(change.path, *run.brief.own_files)]:
        return f"It differs from the run's own files in {listing(lacking)}. {_bring_yours(git, branch)}"
    causes = list(run.state.checkpoints.left_out)
    if run.files.are_ours and run.files.folder.is_dir() and run.state.stage.current.fails_in_a_clean_checkout:
        causes = ignored.changed(run) or causes
    lacks = f"It lacks {listing(causes)}, which git ignores or no checkpoint holds. " if causes else ""
    ways = "`git add -f` such a file in the worktree, give the brief a setup, or send" if causes else "Send"
    return f"{lacks}{ways} the run back with `ralph-cockpit say {run.folder.id} TEXT` and `resume`."


def _update(run: Run, git: Git, branch: str, tip: CommitId | None) -> str | None:
    """Return the command that brings the branch into the run, if the run lacks anything of it."""
    try:
        is_behind = run.files.are_ours and tip and catching_up.arrival_from(run, git, branch, tip)
    except InputError:
        return None
    onto = "" if branch == catching_up.original_branch(run) else f" --onto {branch}"
    return f"`ralph-cockpit update {run.folder.id}{onto}`" if is_behind else None


def _bring_yours(git: Git, branch: str) -> str:
    if branches.named(git, branch).remote:
        return "If the run began from work of yours that is not pushed, commit and push that first."
    return (
        "Commit the work of yours that the run began from, merge any branch that the run has merged, "
        "or accept the rest of its work with it."
    )
