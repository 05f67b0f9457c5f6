"""Bringing a run's changes into the user's checkout, beside whatever is uncommitted there."""

import os
from collections.abc import Sequence

from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes, merge
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.restore import require_clear_way

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class ConflictError(CockpitError):
    pass


def uncommitted(git: Git, wanted: Sequence[Change], only_staged: bool = False) -> set[str]:
    """Those of these paths that hold something of the user's which is in no commit."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames")
    status = git.using({"GIT_OPTIONAL_LOCKS": "0"}).fields("status", *options)
    dirty = {entry[3:] for entry in status if not only_staged or entry[:1] not in b" ?"}
    tracked = set(git.fields("ls-files", "-z"))

    def is_ignored_file(path: bytes) -> bool:
        file = git.folder / os.fsdecode(path)
        return not only_staged and path not in tracked and (file.is_file() or file.is_symlink())

    return {change.path for change in wanted if change.raw_path in dirty or is_ignored_file(change.raw_path)}


def staged_already(git: Git, base: str, old: str, new: str, wanted: Sequence[Change]) -> set[str]:
    """The paths that are just as this accept would leave them, as after one that was cut short."""
    tree, conflicts = merge.apply(git, base, old, new, wanted)
    options = ("--name-only", "-z", "--no-renames", "--no-ext-diff", tree)
    quiet = git.using({"GIT_OPTIONAL_LOCKS": "0"})
    differing = {*quiet.fields("diff", *options), *quiet.fields("diff", "--cached", *options)}
    return {
        change.path
        for change in wanted
        if change.raw_path not in differing
        and change.path not in conflicts
        and (change.after != changes.ABSENT or not os.path.lexists(git.folder / os.fsdecode(change.raw_path)))
    }


def merged_tree(git: Git, base: str, old: str, new: str, wanted: Sequence[Change]) -> TreeId:
    """The tree of `base` with these changes. Worked out in a private index, so a conflict changes nothing."""
    if under_way := [name for name in _UNDER_WAY if (git.index_file.parent / name).exists()]:
        raise CockpitError(f"A merge or rebase is under way in {git.folder} ({under_way[0]}). Finish it.")
    tree, conflicts = merge.apply(git, base, old, new, wanted)
    if conflicts:
        raise ConflictError(
            f"The run's changes conflict with your commits in {listing(conflicts, 10)}. Nothing was "
            "changed. Merge its branch with git, or leave those out with `restore --to start --path`."
        )
    return tree


def check_out(git: Git, base: str, tree: str) -> None:
    """Move index and files from `base` to the tree. git keeps every other local change, or refuses."""
    require_clear_way(git.folder, changes.between(git, base, tree))
    git.maybe("update-index", "-q", "--refresh")
    git.raw("read-tree", "-m", "-u", base, tree)


def stage(git: Git, base: str, tree: str) -> None:
    """Stage changes that are in the files already."""
    merge.copy_entries(git, tree, [change.raw_path for change in changes.between(git, base, tree)])
    git.maybe("update-index", "-q", "--refresh")


def commit(git: Git, head: CommitId | None, tree: TreeId, message: str) -> CommitId:
    """Fails unless HEAD is still at `head`."""
    made = git.commit_tree(tree, [head], message, as_user=True)
    git.raw("update-ref", "-m", "ralph-cockpit: accept", "HEAD", made, head or "")
    return made
