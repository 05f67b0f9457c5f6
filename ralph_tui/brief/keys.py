"""The keys of a brief, and how each is read."""

import difflib
from collections.abc import Callable, Collection
from typing import Any, get_args

from ralph_tui.brief import responses, schedule, values
from ralph_tui.brief.model import Agent, Verifier
from ralph_tui.brief.values import Raw
from ralph_tui.system.errors import InputError

READERS: dict[str, Callable[[Raw], object]] = {
    "task": values.text,
    "name": values.text,
    "agent": values.choice(*get_args(Agent)),
    "model": values.optional_text,
    "agent_command": values.arguments,
    "mode": values.choice("real", "dry-run", "report"),
    "context": values.choice("fresh", "continue"),
    "check": values.commands,
    "check_timeout": values.seconds,
    "error_pattern": values.patterns,
    "known_failures": values.switch,
    "tasks": values.optional_inner_path,
    "completion_promise": values.promise,
    "require_claim": values.switch,
    "verifier": lambda raw: _verifier(raw),
    "phases": lambda raw: _phases(raw),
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
    "branch": values.branch,
    "push": values.switch,
    "upstream": values.branch,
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
    "every": schedule.read,
    "precondition": values.commands,
    "start_at": values.clock_time,
    "until": values.clock_time,
    "notify": values.texts,
    "respond": responses.read,
    "log_level": values.choice("info", "debug"),
}

FIXED_AT_START = ("workspace", "copy", "mode", "branch", "upstream")
# The limits and the workspace are the whole run's.
OF_A_PHASE = (
    "name", "task", "agent", "model", "agent_command", "context", "check", "check_timeout", "error_pattern",
    "known_failures", "tasks", "completion_promise", "require_claim", "verifier", "idle_timeout",
    "iteration_timeout", "allowed_paths", "forbidden_paths", "allowed_commands", "precondition", "respond",
)  # fmt: skip
_OF_A_VERIFIER = {"prompt": values.text} | {key: READERS[key] for key in ("agent", "model", "agent_command")}


def normal(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def read(key: str, raw: Raw, where: str) -> object:
    require_known(key, READERS, where)
    try:
        return READERS[key](raw)
    except ValueError as error:
        raise InputError(f"{where}: {key}: {error}.") from None


def require_known(key: str, known: Collection[str], where: str) -> None:
    if key not in known:
        raise InputError(f"{where}: {_unknown(key, known)}.")


def _unknown(key: str, known: Collection[str]) -> str:
    return f"unknown key {key}. The nearest is {difflib.get_close_matches(key, known, n=1, cutoff=0)[0]}"


def _verifier(raw: Raw) -> Verifier | None:
    if isinstance(raw, list):
        raise ValueError("expected its prompt, or keys such as {prompt: Review the diff, model: opus}")
    if isinstance(raw, dict):
        return Verifier(**_typed(raw, _OF_A_VERIFIER))
    try:
        return Verifier() if values.switch(raw) else None
    except ValueError:
        return Verifier(prompt=prompt) if (prompt := values.optional_text(raw)) else None


def _phases(raw: Raw) -> tuple[dict[str, Any], ...]:
    if isinstance(raw, dict):
        raise ValueError("expected a list: begin each phase with a dash")
    phases = []
    for number, given in enumerate(raw if isinstance(raw, list) else values.texts(raw), 1):
        try:
            phases.append(_phase(given if isinstance(given, dict) else {"task": given}))
        except ValueError as error:
            raise ValueError(f"phase {number}: {error}") from None
    return tuple(phases)


def _phase(raw: dict[str, Raw]) -> dict[str, Any]:
    if whole := [key for key in raw if key in READERS and key not in OF_A_PHASE]:
        raise ValueError(f"{whole[0]} holds for the whole run. Move it out of phases")
    return _typed(raw, {key: READERS[key] for key in OF_A_PHASE})


def _typed(raw: dict[str, Raw], readers: dict[str, Callable[[Raw], Any]]) -> dict[str, Any]:
    typed = {}
    for key, value in raw.items():
        if key not in readers:
            raise ValueError(_unknown(key, readers))
        try:
            typed[key] = readers[key](value)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    return typed
