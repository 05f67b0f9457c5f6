"""The tools of the agent CLIs, by what the gate must look at. Their names do not clash."""

import re
from typing import Any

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
UNSEEN = ("PowerShell", "EnterWorktree", "CronCreate", "ScheduleWakeup", "Workflow")
_PATCHED = re.compile(r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$", re.MULTILINE)


def paths_written(tool: str, given: dict[str, Any]) -> list[str] | None:
    """None for a tool that is no file tool."""
    if tool in ("apply_patch", "patch"):
        return [path.strip() for path in _PATCHED.findall(given.get("patchText") or given["command"])]
    return [given[_WRITERS[tool]]] if tool in _WRITERS else None
