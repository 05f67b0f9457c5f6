"""Committing an iteration's work to the branch."""

from collections.abc import Collection

from ralph_tui.workspace.changes import readable
from ralph_tui.workspace.git import OUR_IDENTITY, Git


def commit_leftovers(git: Git, own_paths: Collection[str], message: str) -> None:
    """Commit those of the agent's own paths that it left uncommitted, and nothing else."""
    status = git.fields("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    own = [entry for entry in status if readable(entry[3:]) in own_paths]
    if not own:
        return
    if unstaged := [entry[3:] for entry in own if entry[1:2] != b" "]:
        git.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", paths=unstaged)
    staged = git.fields("diff", "--cached", "--name-only", "-z", "--no-renames")
    paths = [path for path in staged if readable(path) in own_paths]
    if not paths:
        return
    # In the user's checkout, other files may be staged. Naming paths is refused during a merge.
    only = ["--only", "--pathspec-from-file=-", "--pathspec-file-nul"] if len(paths) < len(staged) else []
    identity = {} if git.maybe("config", "user.email") and git.maybe("config", "user.name") else OUR_IDENTITY
    git.using(identity).raw("--literal-pathspecs", "commit", "--quiet", "-m", message, *only, paths=paths)
