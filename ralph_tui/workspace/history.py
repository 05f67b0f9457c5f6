"""Reading a repository's past, and finding the commits of others in a branch."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.journal.records import CommitId
from ralph_tui.system.errors import InputError
from ralph_tui.workspace.changes import readable
from ralph_tui.workspace.git import Git, GitError

# The entries of HEAD's reflog that make a commit, as opposed to moving to one.
_MAKES_A_COMMIT = re.compile(
    r"commit|cherry-pick|revert|am\b|[^:]*\((pick|continue|reword|squash|fixup|edit)\)|[^:]*: Merge made"
)


class Commit(NamedTuple):
    id: CommitId
    time: float
    subject: str


def first_parents(git: Git, revisions: str) -> tuple[str, list[Commit]]:
    """Return what a range starts from, and its commits, oldest first.

    Before a repository's first commit, the start is the empty tree.
    """
    options = ("--first-parent", "--reverse", "--no-show-signature", "-z", "--format=%H %ct %s")
    try:
        entries = git.fields("log", *options, "--end-of-options", revisions, "--")
    except GitError:
        entries = []
    if not entries:
        raise InputError(f"{revisions} names no commit in {git.folder}. Give a range such as HEAD~20..HEAD.")
    parts = (entry.decode(errors="replace").split(" ", 2) for entry in entries)
    commits = [Commit(CommitId(commit_id), float(time), subject) for commit_id, time, subject in parts]
    parent = git.commit_of(f"{commits[0].id}^")
    return parent or git.empty_tree(), commits


def most_changed(git: Git, start: str, end: str) -> dict[str, list[str]]:
    """Return each path with the commits that changed it, the path with the most commits first."""
    since = [f"^{start}"] if git.text("cat-file", "-t", start) == "commit" else []
    options = ("--first-parent", "--no-show-signature", "--no-renames", "--name-only", "-z", "--format=/%H")
    commits, commit = defaultdict(list), ""
    for field in git.fields("log", *options, end, *since, "--"):
        # No path begins with a slash.
        if field.startswith(b"/"):
            commit = field[1:].decode()
        else:
            commits[readable(field.lstrip(b"\n"))].append(commit)
    return dict(sorted(commits.items(), key=lambda item: -len(item[1])))


def last_changed(git: Git, paths: list[str]) -> dict[str, float]:
    """Return the time of the latest commit that changed each of these paths, if one did."""
    options = ("--no-show-signature", "--no-renames", "--name-only", "-z", "--format=/%ct")
    times, time = dict[str, float](), 0.0
    for field in git.fields("--literal-pathspecs", "log", *options, "--", *paths) if git.head() else ():
        if field.startswith(b"/"):
            time = float(field[1:])
        else:
            times.setdefault(readable(field.lstrip(b"\n")), time)
    return times


def tips_of_others(git: Git, since: str, head: str, own_branches: Sequence[str]) -> list[CommitId]:
    """Return the newest commits that `head` has gained which are on another branch, and were not made here.

    `own_branches` are patterns for short names, such as `autobot/*` or `origin/fix`.
    """
    gained = set(git.text("rev-list", head, f"^{since}").split())
    excluded = [f"--exclude={pattern}" for pattern in own_branches]
    others = (*excluded, "--branches", *excluded, "--remotes", "--tags")
    theirs = gained and gained.difference(git.text("rev-list", head, "--not", since, *others).split())
    theirs = theirs and theirs - _made_here(git)
    if not theirs:
        return []
    lines = git.text("rev-list", "--parents", head, f"^{since}").splitlines()
    parents = {parent for commit, *own in map(str.split, lines) if commit in theirs for parent in own}
    return [CommitId(commit) for commit, *_ in map(str.split, lines) if commit in theirs - parents]


def _made_here(git: Git) -> set[str]:
    reflog = git.text("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs")
    entries = (line.partition(" ") for line in reflog.splitlines())
    return {commit for commit, _, action in entries if _MAKES_A_COMMIT.match(action)}
