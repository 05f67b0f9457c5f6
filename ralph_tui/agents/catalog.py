"""Every agent CLI, declared once. The gate imports this before each tool call, so it imports nothing slow."""

from typing import NamedTuple


class Agent(NamedTuple):
    name: str
    """The agent's name in a brief, which is also that of its executable."""
    title: str
    adapter: str
    """The class that starts it and reads its output, as `module:Class` within this package."""
    how_to_install: str
    how_to_log_in: str = ""
    oldest_version: str = ""
    """The first version that has all the options which we give it."""
    login_check: tuple[str, ...] = ()
    """The arguments that make it exit 0 only if it has a login or a key."""
    settings_folder: str = ""
    """The folder of its settings, within the home folder. No agent may write there."""
    project_settings: str = ""
    """A regular expression for the files in a project that could switch the gate off."""
    unsupported_keys: tuple[str, ...] = ()
    """The keys of a brief that it could not honour."""

    shell_tools: dict[str, str] = {}
    """The tools that run a shell, each with the field that may name another folder to run in."""
    file_tools: dict[str, str] = {}
    """The tools that write a file, each with the field that names it."""
    harmless_tools: str = ""
    unseen_tools: str = ""
    """The tools whose effects come after the iteration, or where the gate cannot see them."""


CLAUDE = Agent(
    name="claude",
    title="Claude Code",
    adapter="claude:Claude",
    how_to_install="Install Claude Code (npm install -g @anthropic-ai/claude-code), or set agent_command.",
    how_to_log_in="Log in with `claude`, or set a valid ANTHROPIC_API_KEY",
    oldest_version="2.1",
    login_check=("auth", "status"),
    settings_folder=".claude",
    project_settings=r"\.claude/settings[^/]*\.json",
    shell_tools={"Bash": "", "Monitor": ""},
    file_tools=dict.fromkeys(("Write", "Edit", "MultiEdit"), "file_path") | {"NotebookEdit": "notebook_path"},
    harmless_tools="Read Glob Grep Agent Task Skill WebFetch WebSearch ToolSearch TodoWrite",
    unseen_tools="PowerShell EnterWorktree CronCreate ScheduleWakeup Workflow RemoteTrigger "
    "ListAgents SendMessage",
)
CODEX = Agent(
    name="codex",
    title="Codex",
    adapter="codex:Codex",
    how_to_install="Install Codex (npm install -g @openai/codex), or set agent_command.",
    how_to_log_in="Log in with `codex login`, or set a valid key",
    oldest_version="0.154.0",
    settings_folder=".codex",
    project_settings=r"\.codex/(config\.toml|hooks\.json)",
    shell_tools={"Bash": ""},
    harmless_tools="update_plan view_image web_search",
)
GEMINI = Agent(
    name="gemini",
    title="Gemini CLI",
    adapter="gemini:Gemini",
    how_to_install="Install Gemini CLI (npm install -g @google/gemini-cli), or set agent_command.",
    how_to_log_in="Log in with `gemini`, or set a valid GEMINI_API_KEY",
    oldest_version="0.39.1",
    settings_folder=".gemini",
    project_settings=r"\.gemini/settings[^/]*\.json",
    shell_tools={"run_shell_command": "dir_path"},
    file_tools=dict.fromkeys(("write_file", "replace"), "file_path"),
    harmless_tools="read_file read_many_files list_directory glob grep_search google_web_search web_fetch "
    "write_todos update_topic activate_skill invoke_agent complete_task",
)
OPENCODE = Agent(
    name="opencode",
    title="OpenCode",
    adapter="opencode:OpenCode",
    how_to_install="Install OpenCode (npm install -g opencode-ai), or set agent_command.",
    how_to_log_in="Log in with `opencode auth login`, or set a valid key",
    oldest_version="1.17.18",
    settings_folder=".config/opencode",
    project_settings=r"(\.opencode/)?opencode\.jsonc?|\.opencode/(plugin|tool)s?/.*",
    shell_tools={"bash": "workdir"},
    file_tools=dict.fromkeys(("write", "edit", "multiedit"), "filePath"),
    harmless_tools="read glob grep list task skill webfetch websearch todowrite todoread lsp",
)
CUSTOM = Agent(
    name="custom",
    title="A custom agent",
    adapter="custom:Custom",
    how_to_install="Check agent_command in the brief.",
    unsupported_keys=("budget", "max_tokens", "allowed_commands"),
)

BUILT_IN = (CLAUDE, CODEX, GEMINI, OPENCODE)
AGENTS = {agent.name: agent for agent in (*BUILT_IN, CUSTOM)}


def unsupported_keys(name: str) -> tuple[str, ...]:
    """Return the keys that an agent cannot honour.

    The name is as the user typed it, and may be no agent's.
    """
    return AGENTS[name].unsupported_keys if name in AGENTS else ()
