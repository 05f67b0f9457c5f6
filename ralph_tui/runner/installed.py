"""Whether the agents that a brief names are installed."""

import os
import shutil
from pathlib import Path

from ralph_tui.agents.catalog import AGENTS
from ralph_tui.brief.model import Brief


def missing_agent(brief: Brief, workdir: Path | None) -> str | None:
    """The cause and the remedy, if any agent that the run may need cannot be found.

    Without `workdir`, the run does not have all its files yet, so a program among them counts as found.
    """
    for each in (each for part in brief.parts for each in part.with_each_agent.values()):
        if not _is_there(program := each.program[0], workdir):
            cause = f"The agent `{program}` was not found, or is not executable."
            return f"{cause} {AGENTS[each.agent].how_to_install}"
    return None


def _is_there(program: str, workdir: Path | None) -> bool:
    """The agent starts in `workdir`, so that is where a relative path begins, in PATH too."""
    folders = [""] if os.sep in program else os.get_exec_path()
    places = [Path(workdir or "", folder, program) for folder in folders]
    return any(not place.is_absolute() or shutil.which(place) for place in places)
