"""Dollars for the agents that report only tokens, from the price list that genai-prices ships."""

import math
from typing import NamedTuple

from ralph_tui.journal import events as ev

# Some models cost more for a request with over 200,000 tokens.
_ORDINARY_REQUEST = 100_000


class Tokens(NamedTuple):
    model: str
    input: int
    """The input tokens, including the cached ones."""
    cached: int
    output: int
    is_one_request: bool = True


def dollars(used: Tokens) -> float | None:
    """Return what the tokens cost, or None for a model that has no price."""
    import genai_prices  # It takes a third of a second and 30 MB, and Claude Code needs none.

    requests = 1 if used.is_one_request else max(math.ceil(used.input / _ORDINARY_REQUEST), 1)
    usage = genai_prices.Usage(
        input_tokens=max(used.input, 0) // requests,
        cache_read_tokens=max(min(used.cached, used.input), 0) // requests,
        output_tokens=max(used.output, 0) // requests,
    )
    try:
        return float(genai_prices.calc_price(usage, used.model.rpartition("/")[2]).total_price) * requests
    except (LookupError, ValueError):
        return None


def no_price(model: str) -> str:
    return (
        f"No price is known for the model {model}, so budget could not hold. Use max_tokens instead, "
        "or get newer prices with `pip install -U genai-prices`."
    )


class Bill:
    """What one turn has used. An entry replaces an earlier one with the same id."""

    def __init__(self) -> None:
        self.entries: dict[str, Tokens] = {}
        self._dollars: dict[str, float | None] = {}

    def add(self, entry_id: str, used: Tokens) -> None:
        if used.input + used.output > 0:
            self.entries[entry_id], self._dollars[entry_id] = used, dollars(used)

    @property
    def unpriced(self) -> str | None:
        return next(
            (self.entries[entry].model for entry, cost in self._dollars.items() if cost is None), None
        )

    @property
    def spent(self) -> ev.Spent:
        tokens = sum(used.input + used.output for used in self.entries.values())
        known = [cost for cost in self._dollars.values() if cost is not None]
        return ev.Spent(tokens or None, round(sum(known), 8) if known else None, is_estimate=bool(known))
