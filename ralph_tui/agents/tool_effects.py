"""What a tool call would do, as far as the gate must know. The tools' names do not clash between the CLIs."""

import os
import re
from typing import Any
from urllib.parse import unquote

from ralph_tui.agents.catalog import BUILT_IN

SHELLS = {tool: field for agent in BUILT_IN for tool, field in agent.shell_tools.items()}
HARMLESS = {tool for agent in BUILT_IN for tool in agent.harmless_tools.split()}
_WRITERS = {tool: field for agent in BUILT_IN for tool, field in agent.file_tools.items()}
_UNSEEN = {tool for agent in BUILT_IN for tool in agent.unseen_tools.split()}
_PATCHED = re.compile(r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$", re.MULTILINE)


def paths_written(tool: str, given: dict[str, Any]) -> list[str] | None:
    """Return the paths that a file tool writes, or None for any other tool."""
    if tool in ("apply_patch", "patch"):
        return [path.strip() for path in _PATCHED.findall(given.get("patchText") or given["command"])]
    if tool not in _WRITERS:
        return None
    path = given[_WRITERS[tool]]
    # Gemini CLI also tries a path without a leading @, and with %XX decoded.
    is_gemini = tool in ("write_file", "replace")
    return [path, unquote(path), unquote(path.removeprefix("@"))] if is_gemini else [path]


def objection(tool: str, given: dict[str, Any], folder: str) -> str | None:
    """Return why a call is refused, if its effect would not be where the gate looks."""
    if tool in _UNSEEN:
        return f"the tool {tool} is not available in this run."
    if tool in ("Agent", "Task") and given.get("isolation"):
        return f"the tool {tool} is not available in this run with isolation."
    # Gemini CLI would edit any file whose path ends in the same way.
    edits = tool == "replace" and given.get("old_string")
    if edits and not os.path.exists(os.path.join(folder, given["file_path"])):
        return f"{given['file_path']} does not exist. Give the whole path."
    return None
