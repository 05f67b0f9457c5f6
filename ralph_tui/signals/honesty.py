"""Rules for a loop that looks more finished than it is."""

from ralph_tui.journal.story import check_words, failure_words
from ralph_tui.signals.finding import Case, Finding, iterations


def false_claim(case: Case) -> Finding | None:
    claims = case.streak(lambda point: point.claimed and point.check_fails)
    check = case.latest.check
    if not claims or check is None:
        return None
    names = f": {failure_words(check.failing)}" if check.failing else ""
    return Finding(
        f"The agent claimed completion in {iterations(claims)}, but the check {check_words(check)}{names}.",
        "Tell it to run the whole check before it claims (m), or stop the run (s).",
    )
