"""Whether the agents that a brief names can serve it: installed, new enough, and with a known price."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ralph_tui.agents import prices
from ralph_tui.agents.adapter import Turn, adapter_for
from ralph_tui.agents.catalog import AGENTS, BUILT_IN, Agent
from ralph_tui.brief.model import Brief
from ralph_tui.system.text import one_line

_UNKNOWN_OPTION = re.compile(r"(?i)(?:unexpected|unknown|unrecognized) (?:argument|option)s?\b.*")


def missing_agent(brief: Brief, workdir: Path | None) -> str | None:
    """Return the cause and the remedy, if any agent that the run may need cannot be found.

    Without `workdir`, the run does not have all its files yet, so a program among them counts as found.
    """
    for each in (each for part in brief.parts for each in part.with_each_agent.values()):
        if not _is_there(program := each.program[0], workdir):
            cause = f"The agent `{program}` was not found, or is not executable."
            return f"{cause} {AGENTS[each.agent].how_to_install}"
    return None


def model_without_a_price(brief: Brief) -> str | None:
    """Return the cause and the remedy, if the brief has a budget that one of its models would escape."""
    if brief.budget is None:
        return None
    for each in (each for part in brief.parts for each in part.with_each_agent.values()):
        model = adapter_for(Turn(AGENTS[each.agent], model=each.model)).model_to_price()
        if model and prices.dollars(prices.Tokens(model, 1, 0, 1)) is None:
            return prices.no_price(model)
    return None


def too_old(agent: Agent, program: Sequence[str], stderr: str) -> str | None:
    """Return the cause and the remedy, if an agent has failed because of its version.

    The agent is asked for its version only after a failure, since some take seconds to answer.
    """
    if agent not in BUILT_IN:
        return None
    remedy = f"{agent.oldest_version} or later is needed. {agent.how_to_install}"
    if Path(program[-1]).name == agent.name:
        with suppress(OSError, subprocess.TimeoutExpired):
            said = subprocess.run([*program, "--version"], input=b"", capture_output=True, timeout=60).stdout
            version = version_in(said.decode(errors="replace"))
            if version and version < version_in(agent.oldest_version):
                return f"{agent.title} has version {'.'.join(map(str, version))}, and {remedy}"
    if found := _UNKNOWN_OPTION.search(stderr):
        complaint = f"{agent.title} says “{one_line(found[0], 120)}”."
        return f"{complaint} Unless your own settings add that option, version {remedy}"
    return None


def version_in(text: str) -> tuple[int, ...]:
    found = re.search(r"\d+(?:\.\d+){1,2}", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def _is_there(program: str, workdir: Path | None) -> bool:
    """Tell whether the program can be found.

    The agent starts in `workdir`, so that is where a relative path begins, in PATH too.
    """
    folders = [""] if os.sep in program else os.get_exec_path()
    places = [Path(workdir or "", folder, program) for folder in folders]
    return any(not place.is_absolute() or shutil.which(place) for place in places)
