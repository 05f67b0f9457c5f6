"""The keys of a brief, and how each is read."""

import difflib
from collections.abc import Callable, Collection

from ralph_tui.brief import responses, values
from ralph_tui.brief.values import Raw
from ralph_tui.system.errors import InputError

READERS: dict[str, Callable[[Raw], object]] = {
    "task": values.text,
    "name": values.text,
    "agent": values.choice("claude", "custom", later=("codex", "gemini", "opencode")),
    "model": values.optional_text,
    "agent_command": values.arguments,
    "mode": values.choice("real", "dry-run", later=("report",)),
    "context": values.choice("fresh", "continue"),
    "check": values.commands,
    "check_timeout": values.seconds,
    "error_pattern": values.patterns,
    "known_failures": values.switch,
    "tasks": values.optional_inner_path,
    "completion_promise": values.promise,
    "require_claim": values.switch,
    "work_log": values.inner_path,
    "notes": values.path_patterns,
    "duration": values.seconds,
    "max_iterations": values.iteration_limit,
    "budget": values.dollars,
    "max_tokens": values.tokens,
    "retry": values.whole_number,
    "idle_timeout": values.seconds,
    "iteration_timeout": values.seconds,
    "checkpoint": values.seconds,
    "workspace": values.choice("worktree", "in-place"),
    "copy": values.inner_paths,
    "setup": values.commands,
    "commit": values.switch,
    "allowed_paths": values.path_patterns,
    "forbidden_paths": values.path_patterns,
    "allowed_commands": values.command_prefixes,
    "max_files": values.whole_number,
    "max_lines": values.whole_number,
    "sandbox": values.switch,
    "writable": values.texts,
    "start_at": values.clock_time,
    "until": values.clock_time,
    "notify": values.texts,
    "respond": responses.read,
    "log_level": values.choice("info", "debug"),
}

# Refused by name: a user who writes one counts on a protection that this version lacks.
RESERVED = frozenset({"verifier", "phases", "branch", "push", "upstream", "every", "precondition"})

FIXED_AT_START = ("workspace", "copy", "mode")


def normal(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def read(key: str, raw: Raw, where: str) -> object:
    require_known(key, READERS, RESERVED, where)
    try:
        return READERS[key](raw)
    except ValueError as error:
        raise InputError(f"{where}: {key}: {error}.") from None


def require_known(key: str, known: Collection[str], reserved: Collection[str], where: str) -> None:
    if key in reserved:
        raise InputError(f"{where}: {key} is not supported in this version. Remove it to run without it.")
    if key not in known:
        nearest = difflib.get_close_matches(key, [*known, *reserved], n=1, cutoff=0.5)
        nearest = nearest or difflib.get_close_matches(key, list(known), n=1, cutoff=0)
        caveat = " (not supported in this version)" if nearest[0] in reserved else ""
        raise InputError(f"{where}: unknown key {key}. The nearest is {nearest[0]}{caveat}.")
