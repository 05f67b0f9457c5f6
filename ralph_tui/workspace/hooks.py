"""The user's own git hooks and signing, which run only when they ask for it."""

import os
import re
from pathlib import Path

from ralph_tui.journal.records import CommitId
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import one_line
from ralph_tui.workspace.git import Git

_COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
# A hook's tools are usually installed in the checkout, and git ignores them.
_TOOL_FOLDERS = ("node_modules/.bin", ".venv/bin")
# A formatter's hook fails when it has changed a file, and passes when that change is committed too.
_TRIES = 2
_ANY_EXIT = tuple(range(256))


def in_use(checkout: Git) -> list[str]:
    """What `git commit` would do there besides committing, in words."""
    folder, git = _folder(checkout), checkout.as_configured()
    present = [folder / name for name in _COMMIT_HOOKS if os.access(folder / name, os.X_OK)]
    hooks = [f"the {hook.name} hook" for hook in present if not _is_only_lfs(hook)]
    return hooks + (["signing"] if git.maybe("config", "--type=bool", "commit.gpgSign") == "true" else [])


def commit(checkout: Git, scratch: Git, message: str) -> CommitId:
    """Run `git commit` in a scratch worktree, so that a hook which refuses has changed nothing."""
    tools = [str(checkout.folder / folder) for folder in _TOOL_FOLDERS]
    git = scratch.using({"PATH": os.pathsep.join([os.environ["PATH"], *tools])})
    git = git.as_configured(f"core.hooksPath={_folder(checkout)}")
    before = git.head()
    for _ in range(_TRIES):
        git.raw("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "-m", message, fine=_ANY_EXIT)
        said = one_line(re.sub(r"\.{4,}", ": ", git.warnings)[-600:], 600).rstrip(".") or "it printed nothing"
        if (made := git.head()) and made != before:
            return made
        if not git.text("diff", "--name-only"):
            break
        git.raw("add", "--update")
    raise CockpitError(
        f"A hook or the signing refused the commit, so nothing was changed: {said}. "
        "If the work is at fault, send that to the agent as a message, and resume the run."
    )


def _folder(checkout: Git) -> Path:
    return checkout.folder / checkout.as_configured().text("rev-parse", "--git-path", "hooks")


def _is_only_lfs(hook: Path) -> bool:
    return hook.name == "post-commit" and hook.read_bytes().rstrip().endswith(b'git lfs post-commit "$@"')
