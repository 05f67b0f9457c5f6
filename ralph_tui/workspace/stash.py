"""The stash, which all worktrees of a repository share."""

from ralph_tui.workspace import changes
from ralph_tui.workspace.git import Git


def entries(git: Git) -> dict[str, str]:
    """Each commit with its description, the newest first."""
    if not git.commit_of("refs/stash"):
        return {}
    lines = git.text("stash", "list", "--no-show-signature", "--format=%H %gs").splitlines()
    return {line.partition(" ")[0]: line.partition(" ")[2] for line in lines}


def changes_of(git: Git, commit: str) -> dict[str, str]:
    """The content id of each file that it changes, untracked ones too."""
    found = changes.between(git, f"{commit}^", commit)
    found += changes.between(git, git.empty_tree(), f"{commit}^3") if git.commit_of(f"{commit}^3") else []
    return {change.path: change.after for change in found}


def store(git: Git, commit: str, description: str) -> None:
    git.as_user().raw("stash", "store", "--quiet", "-m", description, commit)
