"""One adapter per agent CLI."""

from ralph_tui.agents.adapter import Adapter
from ralph_tui.agents.claude import Claude
from ralph_tui.agents.custom import Custom

ADAPTERS: dict[str, type[Adapter]] = {"claude": Claude, "custom": Custom}
