"""Whether a path may be written. Links and `..` are resolved before any rule is applied."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ralph_tui.agents.catalog import BUILT_IN
from ralph_tui.agents.hooks import Refusal, uncheckable
from ralph_tui.guard.policy import Policy
from ralph_tui.guard.shell.words import Unknown
from ralph_tui.guard.wrappers import FROM_XARGS

DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr")

_AGENT_SETTINGS = "|".join(agent.project_settings for agent in BUILT_IN)
# Within a temporary folder: other runs' scratch folders, and the sockets that keep runs alive.
_NOT_SCRATCH = r"ralph-[0-9a-f]{10}|(?:ralph-cockpit|tmux)-\d+"
_MOST_FILES_LOOKED_AT = 5000


def resolve(path: str, folder: str | None, follow: bool = True) -> Path:
    """Return the real path. Without `follow`, a link at its end is not followed, just as `rm` does not."""
    if isinstance(path, Unknown):
        instead = "Use `find` with -exec or -delete." if path == FROM_XARGS else "Write the path out."
        raise uncheckable(f"A path that is only known when it runs (`{path}`)", instead)
    if folder is None and not path.startswith("/"):
        instead = "Give the whole path, or write the folder out after `cd`."
        raise uncheckable(f"A path in a folder that is only known when it runs (`{path}`)", instead)
    if path.startswith("/proc/"):
        raise uncheckable(f"A path through /proc (`{path}`)", "Give the file's own path.")
    full = Path(folder or "/", path)
    keeps_last = not follow and not path.endswith(("/", "."))
    return full.parent.resolve() / full.name if keeps_last else full.resolve()


def is_inside(policy: Policy, path: Path) -> bool:
    """Tell whether a path is in the workspace or a writable folder. The innermost folder decides."""
    folders = dict.fromkeys(policy.writable, True) | dict.fromkeys(policy.protected, False)
    folders[policy.workdir] = True
    holders = [folder for folder in folders if _below(policy, path, folder) is not None]
    return bool(holders) and folders[max(reversed(holders), key=len)]


def is_temporary(policy: Policy, path: Path) -> bool:
    places = [parts for folder in policy.temporary if (parts := _below(policy, path, folder)) is not None]
    if not places or any(parts and re.fullmatch(_NOT_SCRATCH, parts[0]) for parts in places):
        return False
    return all(_below(policy, path, folder) is None for folder in _guarded(policy))


def may_delete(policy: Policy, path: Path) -> bool:
    """Tell whether a path may be deleted. In a temporary folder, what is older than the run may not."""
    if is_inside(policy, path):
        return str(path) != policy.scratch
    if policy.is_strict or not is_temporary(policy, path):
        return False
    kept = [*_guarded(policy), *policy.temporary, policy.workdir]
    if any(_below(policy, Path(folder), str(path)) is not None for folder in kept):
        return False
    return not os.path.lexists(path) or path.lstat().st_ctime > (policy.run.began or float("inf"))


def require_writable(policy: Policy, path: Path, folder_only: bool = False) -> None:
    if policy.read_only:
        raise Refusal("a dry run changes nothing. Put what you found in your answer.")
    if not is_inside(policy, path):
        is_memory = policy.memory and re.match(policy.memory, str(path))
        if is_memory or (not policy.is_strict and is_temporary(policy, path)):
            return
        scratch = f", or in {policy.scratch} ($TMPDIR)" if policy.scratch else ""
        raise Refusal(
            f"{path} is outside the workspace. Write inside it{scratch}; the operator can add to writable."
        )
    parts = _below(policy, path, policy.workdir)
    if parts is None:
        return
    relative = "/".join(parts) or "."
    if ".git" in map(str.lower, parts) or re.fullmatch(_AGENT_SETTINGS, relative.lower()):
        raise Refusal(
            f"{relative} holds settings that only the operator may change. Say what you need there."
        )
    if folder_only:
        objections = {relative: "is in forbidden_paths"} if policy.scope.forbids(f"{relative}/") else {}
    else:
        names = (os.path.normpath(os.path.join(relative, name)) for name in _files(policy, path))
        objections = {name: why for name in names if (why := policy.scope.objection(name))}
    if objections:
        name, why = next(iter(objections.items()))
        raise Refusal(f"{name} {why}. Keep to the prompt's boundaries, and put throwaway files in $TMPDIR.")


def _below(policy: Policy, path: Path, folder: str) -> tuple[str, ...] | None:
    """Return the parts of the path below the folder, or None if it is not in that folder."""
    top = Path(folder).parts
    pairs = zip(path.parts, top, strict=False)
    is_same = all(a == b or (policy.ignores_case and a.lower() == b.lower()) for a, b in pairs)
    return path.parts[len(top) :] if is_same and len(path.parts) >= len(top) else None


def _guarded(policy: Policy) -> Iterable[str]:
    return (*policy.protected, str(Path.home().resolve()))


def _files(policy: Policy, path: Path) -> Iterator[str]:
    """Return the files that a change to the path would touch, relative to it."""
    if not path.is_dir() or path.is_symlink():
        return iter(["."])
    if not (policy.scope.allowed or policy.scope.forbidden):
        return iter([])
    files = (
        os.path.relpath(f"{folder}/{name}", path) for folder, _, names in os.walk(path) for name in names
    )
    return itertools.islice(files, _MOST_FILES_LOOKED_AT)
