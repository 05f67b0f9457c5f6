"""Rules for a loop that spends calls, context or money for nothing."""

from collections.abc import Sequence

from ralph_tui.display.phrases import iterations_words
from ralph_tui.display.remedies import remedy
from ralph_tui.evidence.flags.finding import Finding, History
from ralph_tui.journal.records import Call
from ralph_tui.system.text import clip

_REPEATS = 4
_LONGEST_CYCLE = 4
CALLS_COMPARED = _REPEATS * _LONGEST_CYCLE
_FULL = 0.8
_BURN = 0.25


def cycle_in(calls: Sequence[Call]) -> str | None:
    """Describe the latest calls if they have just given the same results several times in a row."""
    for length in range(1, _LONGEST_CYCLE + 1):
        cycle = list(calls[-length:])
        if list(calls[-length * _REPEATS :]) == cycle * _REPEATS and cycle:
            return ", then ".join(f"`{clip(call.label, 80)}`" for call in cycle)
    return None


def repeated(cycle: str, iteration: int) -> Finding:
    return Finding(
        f"In iteration {iteration}, {cycle} gave the same results {_REPEATS} times in a row.",
        remedy("Unless it is waiting for a slow job, tell it what to try instead {message}."),
        "note",
    )


def repeating(history: History) -> Finding | None:
    return repeated(history.latest.cycle, history.latest.iteration) if history.latest.cycle else None


def context_full(history: History) -> Finding | None:
    point = history.latest
    if not point.compacted and (point.context_used or 0) < _FULL:
        return None
    how = "was compacted" if point.compacted else f"was {min(point.context_used or 0, 1):.0%} full"
    evidence = f"The agent's context {how} in iteration {point.iteration}."
    advice = remedy("If this keeps happening, ask for smaller steps {edit}.")
    return Finding(evidence, advice, "note", cause="The next iteration starts afresh.")


def burn(history: History) -> Finding | None:
    wasted = history.streak(lambda point: not point.progress)
    if not wasted:
        return None
    before = history.points[-len(wasted) - 1]
    budget, most_tokens = history.limits.budget_usd, history.limits.max_tokens
    dollars = (history.latest.cost_usd or 0) - (before.cost_usd or 0)
    tokens = (history.latest.tokens or 0) - (before.tokens or 0)
    if budget and dollars >= budget * _BURN:
        share = f"${dollars:.2f} of the ${budget:.2f} budget"
    elif most_tokens and tokens >= most_tokens * _BURN:
        share = f"{tokens:,} of the {most_tokens:,} tokens allowed"
    else:
        return None
    return Finding(
        f"{share} went on {iterations_words(wasted)}, with no progress.",
        remedy("Lower retry {lower_retry} so that it gives up sooner, or stop the run {stop}."),
    )
