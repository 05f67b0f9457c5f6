"""A pull request's branch, and what others have pushed to it.

Their changes are merged into the run's files, and count as its work. The run's own git history says how much
has been merged, so if a restore takes the changes out, they are merged in again.
"""

import re
from typing import NamedTuple

from ralph_tui.engine import enforcement
from ralph_tui.engine.base import Arrival
from ralph_tui.engine.held import Run
from ralph_tui.fleet.control import start
from ralph_tui.fleet.landing import catching_up, history
from ralph_tui.journal.records import CommitId
from ralph_tui.system.errors import InputError
from ralph_tui.workspace import branches, merge
from ralph_tui.workspace.branches import Branch
from ralph_tui.workspace.git import Git


class Branches(NamedTuple):
    base: Branch
    head: Branch
    owner: str | None = None
    """The owner of the fork that has the head branch, if the base is in another repository."""


class Known(NamedTuple):
    """The newest state of the pull request's branch that the run's files build on."""

    commit: str
    files: str


def branches_of(run: Run, git: Git) -> Branches:
    """Find the base as `gh` does, and the remote for the head as `git push` does."""
    source, remotes = catching_up.original_branch(run), git.text("remote").split()
    named = branches.named(git, source)
    followed = named if named.remote else branches.remote_of(git, source)
    chosen = [name for name in remotes if git.ask("config", f"remote.{name}.gh-resolved") == "base"]
    parent = next(iter(chosen), "upstream" if "upstream" in remotes else None)
    # A branch that exists only in the fork is the base of a pull request within the fork.
    is_of_the_parent = not named.remote and parent and git.commit_of(f"refs/remotes/{parent}/{followed.name}")
    base = Branch(parent, followed.name) if is_of_the_parent else followed
    configured = git.ask("config", f"branch.{source}.pushRemote") or git.ask("config", "remote.pushDefault")
    own = configured or ("origin" if "origin" in remotes and base.remote == parent else base.remote)
    head = Branch(own, start.branch_of(run.folder.id))
    return Branches(base, head, _owner(git, str(own)) if own != base.remote else None)


def taken(run: Run, git: Git, pushed: CommitId, base_tip: CommitId) -> CommitId | None:
    """Return the newest commit of the pull request's own that is in the run's history."""
    shared = git.merge_base(pushed, run.state.checkpoints.taken[-1].head)
    return None if shared is None or git.is_ancestor(shared, base_tip) else shared


def known(run: Run, git: Git, pushed: CommitId, base_tip: CommitId) -> Known:
    head, newest = str(run.state.checkpoints.taken[-1].head), taken(run, git, pushed, base_tip)
    valid = (
        push
        for push in reversed(run.state.landing.pushes)
        if not push.taken or git.is_ancestor(push.taken, head)
    )
    push = next(valid, None)
    if newest and not (push and push.taken and git.is_ancestor(newest, push.taken)):
        return Known(newest, newest)
    if push:
        return Known(push.commit, push.own)
    fork = git.merge_base(pushed, base_tip) or base_tip
    return Known(fork, fork)


def take_in(run: Run, git: Git, name: str, pushed: CommitId, base_tip: CommitId) -> bool:
    """Merge what others have pushed into the run's files. Return False if there is nothing to merge."""
    last, seen = run.state.checkpoints.taken[-1], known(run, git, pushed, base_tip)
    if git.tree_of(seen.files) == git.tree_of(pushed) or history.has_changes_of(git, base_tip, pushed):
        return False
    # They may have merged the base in, or rebased onto it. That much is not the run's work.
    theirs = git.merge_base(pushed, base_tip) or base_tip
    ours = git.merge_base(theirs, last.head) or theirs
    old = merge.apply(git, seen.files, git.merge_base(seen.commit, base_tip) or theirs, ours).tree
    arrival = Arrival(ours, theirs, name, theirs if theirs != ours else None)
    catching_up.bring_in(run, last, arrival, step=Arrival(old, pushed, name))
    return True


def catch_up(run: Run, git: Git) -> str | None:
    """Fetch the run's pull request, and merge in what others have pushed. Return its branch if they had."""
    base, head, _ = branches_of(run, git)
    if not (pushed := fetch_if_there(git, head)):
        return None
    run.files.get_ready()
    enforcement.save_edits(run)
    return str(head) if take_in(run, git, str(head), pushed, branches.fetch(git, base)) else None


def fetch_if_there(git: Git, branch: Branch) -> CommitId | None:
    try:
        return branches.fetch(git, branch)
    except InputError:
        return None


def _owner(git: Git, remote: str) -> str | None:
    address = git.ask("config", f"remote.{remote}.pushurl") or git.ask("config", f"remote.{remote}.url")
    found = re.search(r"^[^/].*[:/]([\w.-]+)/[^/]+/?$", address or "")
    return found[1] if found else None
