"""Branches that others work on too: fetching, pushing, and telling a rebase from a loss."""

from pathlib import Path
from typing import NamedTuple

from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import one_line
from ralph_tui.workspace import hooks
from ralph_tui.workspace.git import Git, GitError

_TIME_LIMIT = 300
_TIME_LIMIT_WITH_A_HOOK = 3600
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0"}


class RejectedError(GitError):
    """The remote answered, and refused the push."""


class HookError(GitError):
    """The user's pre-push hook refused the push."""


class Branch(NamedTuple):
    remote: str | None
    name: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.name}" if self.remote else self.name

    @property
    def reference(self) -> str:
        return f"refs/remotes/{self}" if self.remote else f"refs/heads/{self.name}"


def named(git: Git, written: str) -> Branch:
    fitting = [remote for remote in git.text("remote").split() if written.startswith(f"{remote}/")]
    remote = max(fitting, key=len, default=None)
    return Branch(remote, written.removeprefix(f"{remote}/") if remote else written)


def remote_of(git: Git, local: str) -> Branch:
    """Return the branch on a remote that a local one follows, or else its namesake on the usual remote."""
    followed = named(
        git, git.text("for-each-ref", "--format=%(upstream:short)", f"refs/heads/{local}") or local
    )
    if followed.remote:
        return followed
    if not (remotes := git.text("remote").split()):
        raise InputError(f"{git.folder} has no remote. Add one with `git remote add origin URL`.")
    return Branch("origin" if "origin" in remotes else remotes[0], local)


def holding(git: Git, commit: str, *prefixes: str) -> list[str]:
    """Return the references under these prefixes that contain the commit."""
    if not git.commit_of(commit):
        return []
    return git.text("for-each-ref", "--format=%(refname:short)", "--contains", commit, *prefixes).split()


def tip(git: Git, branch: Branch) -> CommitId | None:
    """Return the branch's commit as of the last fetch."""
    return git.commit_of(branch.reference)


def fetch(git: Git, branch: Branch) -> CommitId:
    """Fetch a branch, and return its tip.

    Raises InputError if there is no such branch, and GitError if the remote is out of reach.
    """
    if branch.remote:
        wanted = f"+refs/heads/{branch.name}:{branch.reference}"
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        try:
            git.using(_UNATTENDED).raw("fetch", *options, branch.remote, wanted, timeout=_TIME_LIMIT)
        except GitError as error:
            if "couldn't find remote ref" in str(error):
                raise InputError(f"{branch.remote} has no branch {branch.name}.") from None
            raise
    if commit := tip(git, branch):
        return commit
    raise InputError(f"There is no branch {branch}, and no remote of that name.")


def push(git: Git, branch: Branch, commit: str, lease: str | None, hook_in: Path | None = None) -> None:
    """Push a commit. With a `lease` it is forced, but only while the remote is still at that commit.

    With `hook_in`, a worktree that is at this commit, the user's pre-push hook runs there.
    """
    target, remote = f"refs/heads/{branch.name}", str(branch.remote)
    # Git LFS uploads its content from a hook, which may not run.
    if git.ask("grep", "-q", "filter=lfs", commit, "--", ":(glob)**/.gitattributes") is not None:
        git.as_configured().using(_UNATTENDED).raw("lfs", "push", remote, commit)
    pushing = (hooks.as_in(git, hook_in) if hook_in else git).using(_UNATTENDED)
    forcing = [f"--force-with-lease={target}:{lease}"] if lease else []
    options = ("--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", *forcing)
    command = (*_from_elsewhere(git, remote), "push", *options, remote, f"{commit}:{target}")
    said = pushing.raw(*command, fine=(0, 1), timeout=_TIME_LIMIT_WITH_A_HOOK if hook_in else _TIME_LIMIT)
    lines, warnings = said.decode(errors="replace").splitlines(), pushing.warnings.splitlines()
    own = [line for line in lines if f":{target}\t" in line]
    if own and own[0].startswith("!"):
        quoted = [line.removeprefix("remote:") for line in warnings if line.startswith("remote:")]
        reason = " ".join([*quoted, own[0].rpartition("\t")[2]])
        raise RejectedError(f"{remote} refused the push: {one_line(reason, 600)}.")
    if not own:
        printed = "\n".join(line for line in (*lines, *warnings) if "failed to push some refs" not in line)
        if hook_in and "failed to push some refs" in pushing.warnings:
            raise HookError(f"The pre-push hook refused the push: {hooks.what_it_said(printed)}.")
        raise GitError(f"The push to {branch} failed: {hooks.what_it_said(printed)}.")


def _from_elsewhere(git: Git, remote: str) -> tuple[str, ...]:
    """Return the options with which an address that is a relative path holds in another folder too."""
    address = git.text("remote", "get-url", "--push", remote)
    is_relative = not address.startswith("/") and (git.folder / address).exists()
    return ("-c", f"url.{git.folder / address}.insteadOf={address}") if is_relative else ()


def survives_rebase(git: Git, commit: str, old_base: str) -> bool:
    """Tell whether HEAD has each commit from `old_base` to `commit`: by patch, or by date and subject."""

    def described(revisions: str) -> dict[str, str]:
        lines = git.text("log", "--no-merges", "--no-show-signature", "--format=%H %at %s", revisions)
        return dict(line.split(" ", 1) for line in lines.splitlines())

    before, now = described(f"{old_base}..{commit}"), set(described(f"{old_base}..HEAD").values())
    compared = git.text("cherry", "HEAD", commit, old_base).splitlines()
    unmatched = [line[2:] for line in compared if line[0] == "+"]
    return all(before[missing] in now for missing in unmatched if missing in before)


def merge(git: Git, commit: str, branch: Branch) -> bool:
    """Merge a commit into HEAD. Returns False, with nothing changed, if it conflicts."""
    options = ("--quiet", "--ff", "--no-edit", "--no-autostash", "-m", f"Merge {branch}")
    return _or_abort(git, "merge", *options, commit)


def pick(git: Git, since: str, commit: str) -> bool:
    """Cherry-pick the commits after `since`. Returns False, with nothing changed, if that conflicts."""
    return _or_abort(git, "cherry-pick", "--keep-redundant-commits", f"{since}..{commit}")


def _or_abort(git: Git, action: str, *arguments: str) -> bool:
    try:
        git.as_user().raw(action, *arguments)
    except GitError:
        has_conflicts = bool(git.fields("ls-files", "-uz"))
        git.attempt(action, "--abort")
        if not has_conflicts:
            raise
        return False
    return True


def was_merged_in(git: Git, commit: str, since: str) -> bool:
    """Tell whether the commit came in by a merge, and is not on HEAD's own line of first parents."""
    return commit not in git.text("rev-list", "--first-parent", f"{since}..HEAD").split()


def commit_on(git: Git, parent: CommitId, tree: TreeId, message: str) -> None:
    """Move the branch to `parent`, with one more commit if the tree differs."""
    is_same = tree == git.tree_of(parent)
    move_to(git, parent if is_same else git.commit_tree(tree, [parent], message, as_user=True))


def move_to(git: Git, commit: str, discarding: bool = False) -> None:
    """Reset the branch and the files to a commit. Untracked files stay, unless it has one of that name."""
    git.attempt("update-index", "-q", "--refresh")
    git.raw("reset", "--quiet", "--hard" if discarding else "--keep", commit)


def abort_rebase(git: Git) -> None:
    git.raw("rebase", "--abort")
