"""Whether a commit or a process is the run's own, so that changing it harms nobody else.

Few calls come here, and only those pay for the imports.
"""

import os
import re
from pathlib import Path

from ralph_tui.guard.policy import Policy
from ralph_tui.guard.programs import Program
from ralph_tui.guard.shell.words import Unknown

_SIGNAL = r"-\d+|-(?:SIG)?[A-Z]{3,}\d?|--signal=\w+"


def is_own_commit(policy: Policy, folder: str) -> bool:
    """Whether HEAD was made since the run's base, and is on no other branch, tag or remote."""
    start = policy.run.base
    if start is None or (start and _exit_code(folder, "merge-base", "--is-ancestor", "HEAD", start) != 1):
        return False
    refs = ("refs/heads", "refs/remotes", "refs/tags")
    holders = _output(["git", "-C", folder, "for-each-ref", "--contains=HEAD", "--format=%(HEAD)", *refs])
    return holders == "*\n"


def stops_only_own(policy: Policy, program: Program, starts_one: bool) -> bool:
    """Whether `pkill` or `killall` would reach only what the run started, and not the agent or the runner.

    With `starts_one` the same line starts a job, so it is no wonder if nothing matches yet.
    """
    from ralph_tui.system import platforms, processes

    words = [word for word in program.arguments if not re.fullmatch(_SIGNAL, word)]
    *switches, pattern = words or ["-"]
    if not policy.run.folder or pattern.startswith("-") or any(isinstance(w, Unknown) for w in words):
        return False
    if not all(program.name == "pkill" and re.fullmatch("-[fxino]+", word) for word in switches):
        return False
    listed = _output(["pgrep", *(switches if program.name == "pkill" else ["-x"]), pattern], fine=(0, 1))
    if listed is None:
        return False
    own = processes.of_runs([Path(policy.run.folder)])
    parents, pid = platforms.current.parents(), os.getpid()
    while pid := parents.pop(pid, 0):
        own.discard(pid)
    matched = set(map(int, listed.split())) - {os.getpid()}
    return matched <= own and (starts_one or bool(matched))


def _exit_code(folder: str, *arguments: str) -> int:
    import subprocess

    return subprocess.run(["git", "-C", folder, *arguments], capture_output=True).returncode


def _output(command: list[str], fine: tuple[int, ...] = (0,)) -> str | None:
    import subprocess

    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except OSError:
        return None
    return done.stdout if done.returncode in fine else None
