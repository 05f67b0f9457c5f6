"""What Claude Code has spent in one iteration, counted once."""

import re
from collections import OrderedDict

from ralph_tui.agents.adapter import increment
from ralph_tui.agents.fields import Fields
from ralph_tui.journal.events import Spent
from ralph_tui.journal.records import Usage

_MESSAGES_KEPT = 1000
_LIVE_TOKENS = {"input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"}
_FINAL_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Meter:
    """Counts one turn's tokens and dollars.

    Claude Code's dollars and final totals cover the whole conversation, so `before` is subtracted.
    """

    def __init__(self, before: Usage) -> None:
        self._before = before
        self._messages = OrderedDict[str, dict[str, int]]()
        self._tokens = 0
        self._dollars: float | None = None

    @property
    def spent(self) -> Spent:
        return Spent(self._tokens or None, self._dollars)

    def count(self, message_id: str, usage: Fields) -> None:
        """Add a message's new tokens. Its usage is repeated with each block, and its output comes last."""
        known = self._messages.setdefault(message_id, {})
        if len(self._messages) > _MESSAGES_KEPT:
            self._messages.popitem(last=False)
        for name in _LIVE_TOKENS.intersection(usage.raw):
            if (more := int(usage.number(name)) - known.get(name, 0)) > 0:
                known[name] = known.get(name, 0) + more
                self._tokens += more

    def read_estimate(self, text: str) -> bool:
        """Read the answer to a query for the cost so far. Its first line has the total."""
        found = re.search(r"\$(\d{1,9}\.\d+)", text.partition("\n")[0])
        if found:
            # It is rounded, so it can be a little below the exact figure of the iteration before.
            self._dollars = max(float(found[1]) - (self._before.cost_usd or 0), 0)
        return bool(found)

    def read_result(self, result: Fields) -> None:
        tokens = sum(usage.total(*_FINAL_TOKENS) for usage in _by_model(result).values())
        self._tokens = int(increment(tokens, self._before.tokens)) or self._tokens
        if result.raw.get("total_cost_usd") is not None:
            self._dollars = increment(result.number("total_cost_usd"), self._before.cost_usd)

    def context_used(self, result: Fields, last_message: Fields) -> float | None:
        if result.raw.get("terminal_reason") == "prompt_too_long":
            return 1.0
        models = _by_model(result)
        # The key may carry a suffix, such as [1m], that a message's own model name lacks.
        own = [usage for name, usage in models.items() if name.startswith(str(last_message.raw.get("model")))]
        window = max((usage.total("contextWindow") for usage in own or models.values()), default=0)
        filled = sum(self._messages.get(last_message.text("id", ""), {}).values())
        return round(filled / window, 3) if window else None


def _by_model(result: Fields) -> dict[str, Fields]:
    return {name: Fields(usage) for name, usage in result.part("modelUsage", required=False).raw.items()}
