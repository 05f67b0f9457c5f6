"""Putting files and branch back to a checkpoint."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ralph_tui.journal.records import Checkpoint, TreeId
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import changes
from ralph_tui.workspace.changes import ABSENT, Change
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.snapshots import Snapshots

_OTHER_LINE_ENDS = "line ends"


def tree_before(snapshots: Snapshots, target: Checkpoint) -> TreeId:
    """Take a snapshot that also holds any ignored or very large file which the restore would overwrite."""
    tree = snapshots.tree()
    differing = changes.between(snapshots.git, tree, target.id)
    unsaved = [c.raw_path for c in differing if c.before == ABSENT or c.raw_path in snapshots.too_large]
    in_the_way = [path for path in unsaved if snapshots.on_disk(path).is_file()]
    return snapshots.tree(also=in_the_way) if in_the_way else tree


def unknown_paths(workdir: Path, target: Checkpoint, paths: Sequence[str]) -> list[str]:
    git = Git.at_top(workdir)
    absent = [path for path in paths if not os.path.lexists(workdir / path)]
    return [p for p in absent if git.ask("rev-parse", "-q", "--verify", f"{target.id}:{p}") is None]


def changes_for(snapshots: Snapshots, current: str, target: Checkpoint, paths: Sequence[str]) -> list[Change]:
    """Return the changes that a restore would make. Raises CockpitError if it would lose something."""
    roots = set(paths or ["."])
    differing = changes.between(snapshots.git, current, target.id)
    wanted = [c for c in differing if not c.is_repository and _is_within(c.path, roots)]
    listed = {change.raw_path for change in wanted} | snapshots.too_large
    for path in snapshots.verbatim.differences(target.verbatim):
        if path not in listed and _is_within(changes.readable(path), roots) and _has(snapshots, target, path):
            wanted.append(Change(path, _OTHER_LINE_ENDS, _OTHER_LINE_ENDS))
    require_clear_way(snapshots.git.folder, wanted)
    if not paths:
        _require_movable_branch(snapshots.git, target)
    return wanted


def put_files_back(
    snapshots: Snapshots, target: Checkpoint, wanted: list[Change], spare_ignored: bool = True
) -> None:
    to_write = [change.raw_path for change in wanted if change.after != ABSENT]
    surplus = [change.raw_path for change in wanted if change.after == ABSENT]
    # The ignore rules go back first: a file that they cover is the user's, even if it was saved since.
    snapshots.check_out(target.id, list(filter(_is_ignore_file, to_write)))
    _delete(snapshots, list(filter(_is_ignore_file, surplus)))
    ignored = _ignored(snapshots.git, surplus) if spare_ignored and target.kind != "before-restore" else set()
    snapshots.forget(surplus)
    _delete(snapshots, [path for path in surplus if path not in ignored or path in snapshots.always])
    snapshots.check_out(target.id, to_write)
    snapshots.verbatim.write(target.verbatim, {*to_write, *surplus})
    snapshots.remember(to_write)


def put_branch_back(git: Git, target: Checkpoint) -> None:
    reason = ("-m", "ralph-cockpit: restore")
    if not (target.branch or target.head):
        return  # The journal's line of this checkpoint is damaged, and only its files are known.
    if target.branch:
        reference = f"refs/heads/{target.branch}"
        git.raw("update-ref", *reason, *((reference, target.head) if target.head else ("-d", reference)))
        git.raw("symbolic-ref", "HEAD", reference)
    elif target.head:
        git.raw("update-ref", *reason, "--no-deref", "HEAD", target.head)
    staged = target.staged or target.head
    git.raw("read-tree", *(("--reset", staged) if staged else ("--empty",)))
    git.attempt("update-index", "-q", "--refresh")


def files_lost_with_commits(git: Git, former_head: str, tree: str) -> tuple[str, ...]:
    """Return the files that the branch's lost commits changed, and that are back as they were before them."""
    base = git.merge_base(former_head, "HEAD") or git.empty_tree()
    since_changed = {change.path for change in changes.between(git, base, tree)}
    return tuple(c.path for c in changes.between(git, base, former_head) if c.path not in since_changed)


def commits_after(workdir: Path, head: str | None) -> int:
    if not (workdir / ".git").exists():
        return 0
    ends = ["HEAD", *([f"^{head}"] if head else [])]
    return int(Git.at_top(workdir).text("rev-list", "--count", "--ignore-missing", *ends, "--"))


def require_clear_way(top: Path, wanted: list[Change]) -> None:
    """Raise if something unsaved stands where a file or its folder must go. git would delete it."""
    saved = {top / os.fsdecode(change.raw_path) for change in wanted if change.after == ABSENT}
    for folder, arriving in changes.by_folder(c for c in wanted if c.after != ABSENT).items():
        above = [top / each for each in (folder, *folder.parents) if each.parts]
        if saved.intersection(above):
            continue
        in_the_way = dict.fromkeys(above, arriving[0])
        for change in arriving if (top / folder).is_dir() else ():
            if (file := top / os.fsdecode(change.raw_path)).is_dir() and not file.is_symlink():
                in_the_way |= dict.fromkeys(file.rglob("*"), change)
        for other, change in in_the_way.items():
            if other not in saved and (other.is_symlink() or other.is_file()):
                raise CockpitError(
                    f"{other} is not saved in git, and is in the way of {change.path}. Move it."
                )


def _has(snapshots: Snapshots, target: Checkpoint, path: bytes) -> bool:
    return snapshots.git.ask("rev-parse", "-q", "--verify", f"{target.id}:{os.fsdecode(path)}") is not None


def _require_movable_branch(git: Git, target: Checkpoint) -> None:
    if git.index_file.with_suffix(".lock").exists():
        raise CockpitError(f"{git.index_file}.lock exists. Let that git command finish, or delete the file.")
    if target.branch is None or target.branch == git.branch():
        return
    tip = git.commit_of(f"refs/heads/{target.branch}")
    if tip not in (None, target.head) and not git.is_ancestor(str(tip)):
        raise CockpitError(
            f"{target.branch} is no longer checked out, and has commits that no checkpoint would keep. "
            "Switch back to it, or restore only files with --path."
        )


def _ignored(git: Git, paths: list[bytes]) -> set[bytes]:
    # With ./ in front, a name that begins with a colon is not read as a pathspec.
    relative = (b"./" + path for path in paths)
    output = git.raw("check-ignore", "--no-index", "-z", "--stdin", paths=relative, fine=(0, 1))
    return {path.removeprefix(b"./") for path in output.split(b"\0")}


def _delete(snapshots: Snapshots, paths: list[bytes]) -> None:
    for path in paths:
        file = snapshots.on_disk(path)
        file.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in list(file.parents)[: path.count(b"/")]:
                folder.rmdir()


def _is_ignore_file(path: bytes) -> bool:
    return path.rpartition(b"/")[2] == b".gitignore"


def _is_within(path: str, roots: set[str]) -> bool:
    return not roots.isdisjoint([path, *map(str, PurePosixPath(path).parents)])
