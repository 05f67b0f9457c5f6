"""Checking that this machine has what runs need."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from ralph_tui.agents import hooks
from ralph_tui.agents.catalog import BUILT_IN, Agent
from ralph_tui.brief import settings
from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.display import sandboxes
from ralph_tui.fleet.requests import Request
from ralph_tui.guard import from_brief, sandbox
from ralph_tui.runner import notifications
from ralph_tui.runner.agent import installed
from ralph_tui.system import awake, folders, platforms, tmux
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.text import last_line

_LEAST_FREE_BYTES = 500_000_000


class Finding(NamedTuple):
    subject: str
    status: Literal["ok", "warn", "fail"]
    """"warn" is for something that only some runs need."""
    detail: str


class Diagnose(Request[list[Finding]]):
    is_repeatable = True

    def perform(self) -> list[Finding]:
        return list(_findings())


def _findings() -> Iterator[Finding]:
    yield _program("git", "--version", "2.32", "Install git with your package manager.")
    yield _tmux()
    agents = [agent for agent in BUILT_IN if agent.name == Brief().agent or shutil.which(agent.name)]
    checks: dict[str, Callable[[], Finding]] = {agent.name: partial(_agent, agent) for agent in agents}
    checks |= {"gate": _gate, "sandbox": _sandbox, "sleep": _sleep, "config": _config, "state": _state}
    checks |= {"keychain": _keychain} if platforms.current.is_mac else {}
    for subject, check in checks.items():
        try:
            yield check()
        except (CockpitError, OSError, subprocess.SubprocessError) as error:
            yield Finding(subject, "fail", explain(error))


def _run(*command: str, given: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=given, capture_output=True, text=True, errors="replace", timeout=60)


def _program(name: str, option: str, least: str, remedy: str) -> Finding:
    if shutil.which(name) is None:
        if brewed := shutil.which(name, path=os.pathsep.join(folders.HOMEBREW)):
            remedy = f"It is in {Path(brewed).parent}, which is not on PATH. For SSH, add that in ~/.zshenv."
        return Finding(name, "fail", f"Not found. {remedy}")
    said = last_line(_run(name, option).stdout)
    version = installed.version_in(said)
    if not said or (version and version < installed.version_in(least)):
        return Finding(name, "fail", f"{said or 'It does not run'}; {least} or later is needed. {remedy}")
    return Finding(name, "ok", said)


def _agent(agent: Agent) -> Finding:
    found = _program(agent.name, "--version", agent.oldest_version, agent.how_to_install)
    if found.status != "ok":
        return found._replace(status="warn", detail=f"{found.detail} Other agents work without it.")
    if not agent.login_check:
        return found
    if _run(agent.name, *agent.login_check).returncode:
        return Finding(agent.name, "warn", f"{found.detail}, not logged in. {agent.how_to_log_in}.")
    return found._replace(detail=f"{found.detail}, with a login or key")


def _gate() -> Finding:
    push = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    call = {"hook_event_name": "PreToolUse", "cwd": "/", **push}
    with tempfile.NamedTemporaryFile() as file:
        file.write(from_brief.policy(Brief(), Path.cwd(), Path.cwd()).dumps())
        file.flush()
        trial = _run(*hooks.gate_command(file.name), given=json.dumps(call))
    if "a push" in trial.stdout:
        return Finding("gate", "ok", "It refuses a trial `git push`.")
    said = last_line(trial.stderr or trial.stdout)
    return Finding("gate", "fail", f"It does not work: {said}. Reinstall ralph-cockpit.")


def _sandbox() -> Finding:
    words, obstacles = sandboxes.limits_of(sandbox.best().name), sandbox.obstacles()
    if obstacles:
        return Finding("sandbox", "warn", f"{words} A stronger sandbox cannot be used: {obstacles}")
    return Finding("sandbox", "ok", words)


def _tmux() -> Finding:
    found = _program("tmux", "-V", "3.2", "Install tmux with your package manager.")
    if found.status == "ok" and (problem := tmux.server_of_another_version()):
        return Finding("tmux", "warn", problem)
    return found


def _sleep() -> Finding:
    best, *others = platforms.current.sleep_holders
    if not (obstacle := awake.obstacle(best)):
        return Finding("sleep", "ok", f"{best[0]} holds off idle sleep while a run works or waits.")
    is_partial = any(awake.obstacle(holder) is None for holder in others)
    effect = "a desktop may still" if is_partial else "this machine may"
    remedy = "If it sleeps when idle, turn that off in its power settings."
    return Finding("sleep", "warn", f"{obstacle}, so {effect} sleep during a run. {remedy}")


def _keychain() -> Finding:
    """Check that runs can read the macOS keychain, where Claude Code keeps its login."""
    query, instead = "security show-keychain-info", "Or give the agent its key in a variable."
    in_server = tmux.succeeds_in_server(query)
    if in_server is False:
        cause = "Runs cannot read a login in it: their tmux server was started without it, as over SSH."
        remedy = f"When no run is live, do `tmux -S {shlex.quote(str(tmux.socket_path()))} kill-server`"
        return Finding("keychain", "warn", f"{cause} {remedy}, and start one from the desktop. {instead}")
    if in_server is None and _run("sh", "-c", query).returncode:
        cause = "It is locked here, as over SSH, so runs cannot read a login in it."
        return Finding("keychain", "warn", f"{cause} Start the first run from the desktop. {instead}")
    return Finding("keychain", "ok", "Runs can read it.")


def _config() -> Finding:
    path, loaded = folders.config_file(), settings.load()
    brief = BriefSource("config.yaml", "task: none", {"agent_command": "none"}, loaded.defaults).resolve()
    if problem := next(filter(None, map(notifications.problem_with, brief.notify)), None):
        return Finding("config", "fail", f"{path}: notify: {problem}. Fix that URL.")
    return Finding("config", "ok", str(path) if path.exists() else f"None; it would be {path}.")


def _state() -> Finding:
    folder = folders.state_folder()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return Finding(
            "state", "fail", f"{folder} cannot be written. Set {folders.HOME_VARIABLE} to another."
        )
    free = shutil.disk_usage(nearest).free
    if free < _LEAST_FREE_BYTES:
        return Finding("state", "warn", f"{folder} has only {free // 10**6} MB free. Make room for runs.")
    if " " in str(work := folders.work_folder()):
        cause = f"Worktrees lie in {work}, and its space breaks some builds."
        return Finding("state", "warn", f"{cause} Set {folders.HOME_VARIABLE} to a path without one.")
    return Finding("state", "ok", str(folder))
