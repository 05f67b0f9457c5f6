"""One adapter per agent CLI."""

from ralph_tui.agents.adapter import Adapter
from ralph_tui.agents.claude import Claude
from ralph_tui.agents.codex import Codex
from ralph_tui.agents.custom import Custom
from ralph_tui.agents.gemini import Gemini
from ralph_tui.agents.opencode import OpenCode

ADAPTERS: dict[str, type[Adapter]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
    "custom": Custom,
}
