"""Checkpoints: commits under refs/ralph/ID/ that no branch points to."""

from msgspec.structs import replace

from ralph_tui.journal.records import Checkpoint, CommitId, TreeId
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.snapshots import Snapshots


def save(snapshots: Snapshots, tree: TreeId, draft: Checkpoint, run_id: str) -> Checkpoint:
    """Commit the tree. Returns the draft with its id, and with the trees that a restore needs."""
    git, head, kind = snapshots.git, draft.head, draft.kind
    # As parents, the branch and the staged files stay safe from `git gc` after a restore.
    parents = [head]
    staged = snapshots.staged_tree() if kind in ("start", "before-restore") else None
    if staged and staged != tree:
        parents.append(git.commit_tree(staged, [head], f"{run_id}: the staged files"))
    if verbatim := snapshots.verbatim.tree():
        parents.append(git.commit_tree(verbatim, [], f"{run_id}: files with their own line ends"))
    subject = f"{run_id}: iteration {draft.iteration} ({kind})"
    message = f"{subject}\n\n{draft.summary}\n\nChanged: {listing(draft.changed, 50) or 'nothing'}"
    commit = git.commit_tree(tree, parents, message)
    git.raw("update-ref", f"refs/ralph/{run_id}/{draft.iteration:04}-{kind}-{commit[:8]}", commit)
    changes.note_tree(commit, tree)
    return replace(draft, id=commit, staged=staged, verbatim=verbatim)


def save_base(
    git: Git, tree: TreeId, like: Checkpoint, parents: list[CommitId | None], run_id: str
) -> Checkpoint:
    """Save a checkpoint of files that were never on disk: those of `like`, with the work of others.

    The first parent becomes its head. The others are only kept safe from `git gc`.
    """
    commit = git.commit_tree(tree, dict.fromkeys(parents), f"{run_id}: {like.id[:8]} with the work of others")
    git.raw("update-ref", f"refs/ralph/{run_id}/base-{commit[:8]}", commit)
    return replace(like, id=commit, kind="base", head=parents[0], staged=None, verbatim=None, changed=())


def delete_all(git: Git, run_id: str) -> None:
    references = _references(git, run_id)
    git.raw("update-ref", "-z", "--stdin", paths=[b"delete " + reference + b"\0" for reference in references])


def keep(git: Git, tree: TreeId, run_id: str, *parents: CommitId | None) -> CommitId:
    """Keep a tree, and these commits, safe from `git gc` for as long as the run is kept."""
    commit = git.commit_tree(tree, parents, f"{run_id}: what has been landed")
    git.raw("update-ref", f"refs/ralph/{run_id}/landed-{commit[:8]}", commit)
    return commit


def share(git: Git, run_id: str, other_id: str) -> None:
    """Give another run references of its own to all of this run's checkpoints."""
    listed = git.text("for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", f"refs/ralph/{run_id}/")
    lines = [f"create refs/ralph/{other_id}/{line}".encode() for line in listed.splitlines()]
    git.raw("update-ref", "--stdin", paths=lines, end=b"\n")


def exist(git: Git, run_id: str) -> bool:
    return bool(_references(git, run_id))


def _references(git: Git, run_id: str) -> list[bytes]:
    """Return the run's references. Unlike `for-each-ref`, this also lists those whose commit is gone."""
    return git.raw("rev-parse", "--symbolic", f"--glob=refs/ralph/{run_id}/*").split()
