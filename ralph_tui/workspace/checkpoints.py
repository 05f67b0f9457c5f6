"""Checkpoints: commits under refs/ralph/ID/ that no branch points to."""

from msgspec.structs import replace

from ralph_tui.journal.records import Checkpoint, CheckpointKind, Size
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.snapshots import Snapshots


def save(
    snapshots: Snapshots,
    tree: str,
    position: tuple[str | None, str | None],
    *,
    run_id: str,
    iteration: int,
    kind: CheckpointKind,
    size: Size,
    changed: tuple[str, ...],
    summary: str,
    phase: int,
    start: str | None,
) -> Checkpoint:
    git, (head, branch) = snapshots.git, position
    # As parents, the branch and the staged files stay safe from `git gc` after a restore.
    parents = [head]
    staged = snapshots.staged_tree() if kind in ("start", "before-restore") else None
    if staged and staged != tree:
        parents.append(git.commit_tree(staged, [head], f"{run_id}: the staged files"))
    if verbatim := snapshots.verbatim.tree():
        parents.append(git.commit_tree(verbatim, [], f"{run_id}: files with their own line ends"))
    subject = f"{run_id}: iteration {iteration} ({kind})"
    message = f"{subject}\n\n{summary}\n\nChanged: {listing(changed, 50) or 'nothing'}"
    commit = git.commit_tree(tree, parents, message)
    git.raw("update-ref", f"refs/ralph/{run_id}/{iteration:04}-{kind}-{commit[:8]}", commit)
    changes.note_tree(commit, tree)
    return Checkpoint(
        id=commit,
        iteration=iteration,
        kind=kind,
        head=head,
        branch=branch,
        staged=staged,
        verbatim=verbatim,
        size=size,
        changed=changed,
        summary=summary,
        phase=phase,
        start=start,
    )


def save_base(
    git: Git, tree: str, like: Checkpoint, head: str | None, run_id: str, keeping: tuple[str, ...] = ()
) -> Checkpoint:
    """Files that were never on disk: those of `like`, as they would be with others' work.

    The commits in `keeping` become parents, and so stay safe from `git gc`.
    """
    commit = git.commit_tree(
        tree, dict.fromkeys([head, *keeping]), f"{run_id}: {like.id[:8]} with the work of others"
    )
    git.raw("update-ref", f"refs/ralph/{run_id}/base-{commit[:8]}", commit)
    return replace(like, id=commit, kind="base", head=head, staged=None, verbatim=None, changed=())


def delete_all(git: Git, run_id: str) -> None:
    references = git.raw("for-each-ref", "--format=%(refname)", f"refs/ralph/{run_id}/").split()
    git.raw("update-ref", "-z", "--stdin", paths=[b"delete " + reference + b"\0" for reference in references])
