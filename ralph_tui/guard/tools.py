"""The tools of the agent CLIs, by what the gate must look at. Their names do not clash."""

import os
import re
from typing import Any
from urllib.parse import unquote

# With the field that may name another folder to run in.
SHELLS = {"Bash": "", "Monitor": "", "run_shell_command": "dir_path", "bash": "workdir"}
_WRITERS = {
    **dict.fromkeys(("Write", "Edit", "MultiEdit", "write_file", "replace"), "file_path"),
    **dict.fromkeys(("write", "edit", "multiedit"), "filePath"),
    "NotebookEdit": "notebook_path",
}
HARMLESS = (
    *("Read", "Glob", "Grep", "Agent", "Task", "Skill", "WebFetch", "WebSearch", "ToolSearch", "TodoWrite"),
    *("update_plan", "view_image", "web_search"),
    *(
        "read_file",
        "read_many_files",
        "list_directory",
        "glob",
        "grep_search",
        "google_web_search",
        "web_fetch",
    ),
    *("write_todos", "update_topic", "activate_skill", "invoke_agent", "complete_task"),
    *("read", "grep", "list", "task", "skill", "webfetch", "websearch", "todowrite", "todoread", "lsp"),
)
# What these do happens where the gate does not see it, or after the iteration.
_UNSEEN = ("PowerShell", "EnterWorktree", "CronCreate", "ScheduleWakeup", "Workflow", "RemoteTrigger")
_PATCHED = re.compile(r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$", re.MULTILINE)


def paths_written(tool: str, given: dict[str, Any]) -> list[str] | None:
    """None for a tool that is no file tool."""
    if tool in ("apply_patch", "patch"):
        return [path.strip() for path in _PATCHED.findall(given.get("patchText") or given["command"])]
    if tool not in _WRITERS:
        return None
    path = given[_WRITERS[tool]]
    # Gemini CLI also tries a path without a leading @, and with %XX decoded.
    return (
        [path, unquote(path), unquote(path.removeprefix("@"))]
        if tool in ("write_file", "replace")
        else [path]
    )


def objection(tool: str, given: dict[str, Any], folder: str) -> str | None:
    """To a call whose effect would not be where the gate looks."""
    if tool in _UNSEEN or (tool in ("Agent", "Task") and given.get("isolation")):
        return f"the tool {tool} is not available in this run" + (
            " with isolation." if tool not in _UNSEEN else "."
        )
    # It would edit any file whose path ends so.
    if (
        tool == "replace"
        and given.get("old_string")
        and not os.path.exists(os.path.join(folder, given["file_path"]))
    ):
        return f"{given['file_path']} does not exist. Give the whole path."
    return None
