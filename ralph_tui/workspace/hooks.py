"""The user's own git hooks and signing. They apply only to what lands or is pushed."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ralph_tui.journal.records import CommitId
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import one_line
from ralph_tui.workspace.git import Git

AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
COMMIT_EVENTS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
# A hook's tools are usually installed in the checkout, and git ignores them.
_TOOL_FOLDERS = {"node_modules": ".bin", ".venv": "bin"}
_OF_ONE_WORKTREE = (b"core.worktree", b"core.bare", b"core.sparse", b"include")
# A formatter's hook fails when it has changed a file, and passes when that change is committed too.
_TRIES = 2
_ANY_EXIT = tuple(range(256))


def defined(checkout: Git, events: Sequence[str]) -> list[str]:
    """Return those of the events that have a hook, as a file or in the config."""
    listed = checkout.raw("config", "--get-regexp", r"^hook\..*\.event$", fine=(0, 1))
    in_config, folder = os.fsdecode(listed).split(), _folder(checkout)
    return [event for event in events if event in in_config or _is_a_hook(folder / event)]


def signs(checkout: Git) -> bool:
    return checkout.as_configured().ask("config", "--type=bool", "commit.gpgSign") == "true"


def signed(checkout: Git, commits: Sequence[str]) -> CommitId:
    """Make each of these commits again with a signature, oldest first. Returns the last."""
    made: dict[str, CommitId] = {}
    for commit in commits:
        facts = checkout.text("log", "-1", "--no-show-signature", "--format=%P%n%an%n%ae%n%aI%n%B", commit)
        parents, *author, message = facts.split("\n", len(AUTHOR) + 1)
        by_the_author = checkout.using(dict(zip(AUTHOR, author, strict=True)))
        new_parents = [made.get(parent, CommitId(parent)) for parent in parents.split()]
        made[commit] = by_the_author.commit_tree(
            checkout.tree_of(commit), new_parents, message, as_user=True, sign=True
        )
    return made[commits[-1]]


def in_use(checkout: Git) -> list[str]:
    """Say in words what `git commit` would do there besides committing."""
    hooks = [f"the {event} hook" for event in defined(checkout, COMMIT_EVENTS)]
    return [*hooks, "signing"] if signs(checkout) else hooks


def as_in(checkout: Git, folder: Path) -> Git:
    """Return a git for another worktree, with the hooks, the tools and the settings of the checkout."""
    other = Git.at_top(folder)
    # An `includeIf` may give the checkout a name, a key or a hook that a folder elsewhere does not get.
    own, its = (git.as_configured().fields("config", "--list", "-z") for git in (checkout, other))
    lacking = [entry for entry in own if entry not in its and not entry.startswith(_OF_ONE_WORKTREE)]
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(lacking))}
    for number, (key, has_value, value) in enumerate(
        (os.fsdecode(e).partition("\n") for e in lacking), first
    ):
        variables |= {
            f"GIT_CONFIG_KEY_{number}": key,
            f"GIT_CONFIG_VALUE_{number}": value if has_value else "true",
        }
    tools = [str(checkout.folder / name / inner) for name, inner in _TOOL_FOLDERS.items()]
    variables["PATH"] = os.pathsep.join([os.environ["PATH"], *tools])
    return other.using(variables).as_configured(f"core.hooksPath={_folder(checkout)}")


def link_tools(checkout: Git, folder: Path) -> None:
    """Let a hook that runs in a folder with no setup find the packages that the user has installed."""
    for name in _TOOL_FOLDERS:
        if (checkout.folder / name).is_dir() and not os.path.lexists(folder / name):
            (folder / name).symlink_to(checkout.folder / name)


def commit(git: Git, message: str) -> CommitId:
    """Run `git commit` with a git from `as_in`, so that a hook which refuses has changed nothing."""
    before = git.head()
    for _ in range(_TRIES):
        git.raw("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "-m", message, fine=_ANY_EXIT)
        said = what_it_said(git.warnings)
        if (made := git.head()) and made != before:
            return made
        if not git.text("diff", "--name-only"):
            break
        git.raw("add", "--update")
    raise CockpitError(
        f"A hook or the signing refused the commit, so nothing was changed: {said}. If the work is at fault, "
        "send that to the agent as a message, and resume the run. If the commit's message is, give another "
        "with -m. --no-hooks commits without them."
    )


def what_it_said(output: str) -> str:
    return one_line(re.sub(r"\.{4,}", ": ", output)[-600:], 600).rstrip(".") or "it printed nothing"


def _folder(checkout: Git) -> Path:
    return checkout.folder / checkout.as_configured().text("rev-parse", "--git-path", "hooks")


def _is_a_hook(file: Path) -> bool:
    """Tell whether a file is a hook.

    Those of Git LFS do not count: they do nothing that we need to wait for.
    """
    if not (file.is_file() and os.access(file, os.X_OK)):
        return False
    lines = [line for line in file.read_bytes().splitlines()[1:] if line.strip()]
    return not (lines and all(b"git-lfs" in line or b"git lfs" in line for line in lines))
