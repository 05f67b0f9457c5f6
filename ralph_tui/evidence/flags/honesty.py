"""Rules for a loop that looks more finished than it is."""

from ralph_tui.display.phrases import check_sentence, iterations_words, secrets_words
from ralph_tui.display.remedies import remedy
from ralph_tui.evidence.flags.finding import Finding, History
from ralph_tui.journal.records import Point
from ralph_tui.system.text import count, listing


def false_claim(history: History) -> Finding | None:
    claims = history.streak(lambda point: point.claimed and bool(_contradictions(point)))
    if not claims:
        return None
    truth = "; and ".join(_contradictions(history.latest))
    return Finding(
        f"The agent claimed completion in {iterations_words(claims)}, but {truth}.",
        remedy("Tell it to run the whole check before it claims {message}, or stop the run {stop}."),
    )


def weakened(history: History) -> Finding | None:
    accepted = history.points[0].weakened if history.dismissed else ()
    ways = [way.what for way in history.latest.weakened if way not in accepted]
    if not ways:
        return None
    more = f"; and {len(ways) - 3} more" if len(ways) > 3 else ""
    advice = (
        "Tell it to put that back {message}, restore {restore}, or dismiss this if you meant it {dismiss}."
    )
    if (proof := history.latest.proof("original-tests")) and not proof.passed:
        advice += " If the task is to change tests, set tests_may_change {edit}."
    is_loss = all(way.is_loss for way in history.latest.weakened)
    lead = "Other work was lost" if is_loss else "The check was made easier"
    return Finding(f"{lead}: {'; '.join(ways[:3])}{more}.", remedy(advice))


def suspect(history: History) -> Finding | None:
    accepted = history.points[0].suspects if history.dismissed else ()
    if not (places := [place for place in history.latest.suspects if place not in accepted]):
        return None
    advice = remedy("Read those lines, and then ask for a general fix {message}, or dismiss this {dismiss}.")
    return Finding(f"{'; '.join(places[:3])}.", advice, "note", cause="It may be cheating on a test.")


def secret(history: History) -> Finding | None:
    accepted = history.points[0].secrets if history.dismissed else ()
    if not (found := [place for place in history.latest.secrets if place not in accepted]):
        return None
    advice = remedy("Tell it to remove that {message}, or dismiss this if the value is no secret {dismiss}.")
    return Finding(f"The work holds {secrets_words(found)}.", advice, "severe")


def _contradictions(point: Point) -> list[str]:
    found = []
    if point.check and point.check_fails:
        found.append(check_sentence(point.check, "the", names=3))
    if point.tasks and not point.tasks.readable:
        found.append(f"{point.tasks.file} cannot be read")
    elif tasks := point.tasks:
        if tasks.unproven:
            found.append(f"the check of {listing([f'“{name}”' for name in tasks.unproven], 2)} fails")
        if still_open := [name for name in tasks.open if name not in tasks.unproven]:
            found.append(f"{tasks.file} has {count(len(still_open), 'open task')}: {listing(still_open, 2)}")
    return found
