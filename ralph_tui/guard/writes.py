"""Whether a path may be written. Links and `..` are resolved before any rule is applied."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ralph_tui.agents.catalog import BUILT_IN
from ralph_tui.agents.hooks import Refusal, uncheckable
from ralph_tui.guard.policy import Policy
from ralph_tui.guard.shell.words import Unknown

_AGENT_SETTINGS = re.compile("|".join(agent.project_settings for agent in BUILT_IN))
_MOST_FILES_LOOKED_AT = 5000


def resolve(path: str, folder: str | None, follow: bool = True) -> Path:
    """Without `follow` a final link is the thing meant, as it is to `rm`."""
    if isinstance(path, Unknown) or (folder is None and not path.startswith("/")):
        raise uncheckable(f"A path that is only known when it runs (`{path}`)")
    if path.startswith("/proc/"):
        raise uncheckable(f"A path through /proc (`{path}`)")
    full = Path(folder or "/", path)
    keeps_last = not follow and not path.endswith(("/", "."))
    return full.parent.resolve() / full.name if keeps_last else full.resolve()


def is_inside(policy: Policy, path: Path) -> bool:
    """In the workspace, or in a writable folder. Of folders within each other, the innermost decides."""
    folders = dict.fromkeys(policy.writable, True) | dict.fromkeys(policy.protected, False)
    folders[policy.workdir] = True
    return next((folders[str(folder)] for folder in (path, *path.parents) if str(folder) in folders), False)


def is_temporary(policy: Policy, path: Path) -> bool:
    guarded = [*policy.protected, str(Path.home().resolve())]
    return any(map(path.is_relative_to, policy.temporary)) and not any(map(path.is_relative_to, guarded))


def require_writable(policy: Policy, path: Path, folder_only: bool = False) -> None:
    if policy.read_only:
        raise Refusal("a dry run changes nothing. Put what you found in your answer.")
    if not is_inside(policy, path):
        raise Refusal(f"{path} is outside the workspace. Write inside it; the operator can add to writable.")
    if not path.is_relative_to(policy.workdir):
        return
    relative = path.relative_to(policy.workdir)
    if ".git" in relative.parts or _AGENT_SETTINGS.fullmatch(str(relative)):
        raise Refusal(f"{relative} holds settings that only the operator may change.")
    if folder_only:
        if policy.scope.forbids(f"{relative}/"):
            raise Refusal(f"{relative} is in forbidden_paths.")
        return
    for file in _files(policy, path):
        name = str(file.relative_to(policy.workdir))
        if objection := policy.scope.objection(name):
            raise Refusal(f"{name} {objection}.")


def _files(policy: Policy, path: Path) -> Iterator[Path]:
    if not path.is_dir() or path.is_symlink():
        return iter([path])
    if not (policy.scope.allowed or policy.scope.forbidden):
        return iter([])
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return itertools.islice(files, _MOST_FILES_LOOKED_AT)
