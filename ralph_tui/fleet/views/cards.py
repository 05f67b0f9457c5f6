"""The decision that a run needs: the whole evidence, and the ways on."""

from collections.abc import Iterator
from typing import NamedTuple

from ralph_tui.brief.flags import FLAGS, Group
from ralph_tui.display import course, health, more_room, plans
from ralph_tui.display.actions import BY_ID
from ralph_tui.display.command_lines import steps_of
from ralph_tui.display.phrases import without_markup
from ralph_tui.display.remedies import spelled
from ralph_tui.journal.records import Flag
from ralph_tui.journal.summary import Summary


class Way(NamedTuple):
    id: str
    """The name of the method that does it."""
    words: str
    needs: str = ""
    """The action that must be possible for the run, if that is not the way's own name."""


class Card(NamedTuple):
    title: str
    evidence: str
    ways: list[Way]


def card_of(run: Summary) -> Card:
    ways = [way for way in _ways(run) if way.id == "look" or not BY_ID[way.needs or way.id].obstacle(run)]
    title = f"{run.name} asks" if run.needs_answer else f"{run.name}: {course.verdict(run).lower()}"
    return Card(title, "\n\n".join(filter(None, _evidence(run))), ways)


def question_of(run: Summary) -> str:
    """Return the run's first question, with the task that asks it."""
    question = run.questions[0]
    return (f"“{question.task}”\n" if question.task else "") + without_markup(question.text)


def advice_for_the_agent(run: Summary) -> str:
    """Return the message that the run's worst flag suggests, or ""."""
    flag = _flag_to_answer(run)
    return f"{flag.evidence} {FLAGS[flag.kind].nudge}" if flag else ""


def _flag_to_answer(run: Summary) -> Flag | None:
    return next((flag for flag in run.active_flags if flag.kind in FLAGS), None)


def _evidence(run: Summary) -> Iterator[str]:
    if run.needs_answer:
        yield question_of(run)
        yield "" if run.kind.is_steered else "Answer it in its own terminal."
    elif run.state in ("ended", "paused") and not (run.paused_itself and run.active_flags):
        yield run.reason or ""
    for flag in run.active_flags:
        # No way of the card can tell a watched loop anything.
        remedy = "" if run.kind.is_steered else spelled(steps_of(flag))
        yield f"▲ {flag.kind} since iteration {flag.iteration}: {flag.evidence} {remedy}".strip()
    if run.kind.copies_reports and run.current:
        yield "\n".join(run.current.failing)
    if not run.needs_answer:
        yield from plans.decisions(run)
    so_far = filter(
        None, [course.sentence(run), f"iteration {health.iterations(run)}", health.cost_of_budget(run)]
    )
    yield f"So far: {' · '.join(so_far)}"


def _ways(run: Summary) -> Iterator[Way]:
    """Yield the ways on, the likeliest first. One that resumes the run raises a limit that ended it."""
    flag, is_held = _flag_to_answer(run), run.state in ("ended", "paused")
    raised = more_room.words(run)
    and_go_on = f", raise {raised}, and go on" if raised else ", and go on"
    extend = [Way("extend", f"Raise {raised}, and go on")] if raised else []
    is_gaining = bool(raised) and not health.warnings(run)
    yield Way("takeover", "Take it over…")
    if run.needs_answer:
        yield Way("answer", f"Answer it{and_go_on}…", "message")
    if plans.disputing_run(run):
        yield Way("unlock_tests", f"Let it correct its tests{and_go_on}", "edit")
    if run.allowable and flag and flag.kind == "denied":
        yield Way("allow_and_go_on", f"Allow {run.allowable}{and_go_on}", "allow")
    if flag and flag.kind == "too-large":
        yield Way("lift_size_limits", f"Lift max_files and max_lines{and_go_on}", "edit")
    yield from extend if is_gaining else ()
    if flag and not run.needs_answer:
        yield Way("nudge", f"Tell it: “{FLAGS[flag.kind].nudge}”", "message")
    if run.better_iteration is not None and run.first_metric is None and run.kind.is_steered:
        best = f"iteration {run.better_iteration} ★" if run.better_iteration else "the start"
        yield Way("go_back", f"Go back to {best}{and_go_on}", "restore")
    if is_held and not raised:
        yield Way("go_on", "Try the parked tasks again" if run.parked else "Go on as it is", "pause")
    yield from () if is_gaining else extend
    if not run.needs_answer:
        yield Way("answer", "Tell it in your own words…", "message")
    yield Way("try_again", "Try again, with another model or afresh…")
    yield from _ways_out(run, flag)


def _ways_out(run: Summary, flag: Flag | None) -> Iterator[Way]:
    if run.outcome == "failed" or (flag and FLAGS[flag.kind].group is Group.BREACH):
        yield Way("edit", "Edit the brief…")
    if run.is_live:
        yield Way("stop", "Stop…")
        yield Way(
            "dismiss_and_go_on", "Dismiss the flag" + (", and go on" if run.paused_itself else ""), "dismiss"
        )
    else:
        yield Way("diff", "Review what it has")
    yield Way("look", "Look into it")
