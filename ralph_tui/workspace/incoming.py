"""Finding the commits of others that have been merged or rebased into a branch."""

import re
from collections.abc import Sequence

from ralph_tui.journal.records import CommitId
from ralph_tui.workspace.git import Git

# The entries of HEAD's reflog that make a commit, as opposed to moving to one.
_MAKES_A_COMMIT = re.compile(
    r"commit|cherry-pick|revert|am\b|[^:]*\((pick|continue|reword|squash|fixup|edit)\)|[^:]*: Merge made"
)


def tips(git: Git, since: str, head: str, own_branches: Sequence[str]) -> list[CommitId]:
    """The newest commits that `head` has gained which are on another branch, and were not made here.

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
