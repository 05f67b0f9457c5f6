"""What counts as a question, how long it stays open, and what its card offers."""

import pytest
from support.history import History

from ralph_tui.brief.flags import FLAGS
from ralph_tui.display import course, health
from ralph_tui.display.phrases import in_plain_words
from ralph_tui.fleet.views import cards
from ralph_tui.journal import events as ev
from ralph_tui.journal.parts.questions import closing_question
from ralph_tui.journal.records import Flag
from ralph_tui.journal.summary import summarize
from ralph_tui.ui.interventions import Interventions


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        ("Done.\nMetres or feet?\n", "Metres or feet?"),
        ("**Metres or feet?**\n<promise>DONE</promise>", "**Metres or feet?**"),
        ("用米还是英尺？", "用米还是英尺？"),
        ("I looked.\n\nWhich unit?\n1. Metres\n2. Feet", "Which unit?\n1. Metres\n2. Feet"),
        ("Hm.\nTwo ways:\n- CSV\n- Parquet\n\nWhich?", "Two ways:\n- CSV\n- Parquet\n\nWhich?"),
        ("Why did it fail?\nThe path was wrong.", None),
        ("- a\n" * 3000 + "? no", None),
        ("", None),
    ],
)
def test_the_closing_question_comes_with_its_choices(answer, question):
    assert closing_question(answer) == question


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("**Fixed** `total`. <promise>DONE</promise>", "Fixed total."),
        ("<blocked>No key</blocked>", "No key"),
        ("## Used 2**8 and __init__", "Used 2**8 and __init__"),
    ],
)
def test_a_headline_is_in_plain_words(said, words):
    assert in_plain_words(said) == words


def test_a_question_comes_before_a_flag_and_stays_until_it_is_answered():
    history = History(2).step(2, {}).step(2, {}).step(2, {}, task="T1", blocked="Which key?")
    history.then(ev.TaskParked("T1", "Blocked.")).step(2, {}, task="T2")
    run = summarize(history.state)
    assert (course.now(run), health.needs_user(run)) == ("asks: Which key?", True)
    history.then(ev.MessageSent("m", "The test key.", run.questions))
    assert (
        history.state.messages.unheard["m"]
        == "The agent of “T1” asked: “Which key?” The answer: The test key."
    )
    assert (summarize(history.state).question, history.state.progress.phase.parked) == (None, {})


def test_a_flagged_run_that_has_been_told_needs_the_user_again_only_after_its_next_iteration():
    history = History(2).step(2, {}).step(2, {}).step(2, {}).then(ev.MessageSent("m", "Begin."))
    assert not health.needs_user(summarize(history.state))
    history.then(ev.AgentEnded("", heard=("m",))).step(2, {})
    assert health.needs_user(summarize(history.state))


def ways(history, *events):
    run = summarize(history.then(*events).state)
    found = [way.id for way in cards.card_of(run).ways]
    assert all(hasattr(Interventions, way) for way in found if way not in ("look", "diff"))
    return found


@pytest.mark.parametrize("kind", FLAGS)
def test_the_first_way_on_from_any_flag_sets_the_run_to_work(kind):
    flag = Flag(kind=kind, severity="warn", iteration=2, evidence="So.", remedy="")
    first = ["lift_size_limits", "nudge"] if kind == "too-large" else ["nudge", "go_back"]
    assert ways(History(5).steps(1, 2), ev.FlagRaised(flag))[:2] == first


@pytest.mark.parametrize(
    ("limits", "outcome", "first"),
    [
        ({"max_iterations": 2}, "max-iterations", "extend"),
        ({"duration": 5}, "timeout", "extend"),
        ({}, "failed", "go_on"),
        ({}, "halted", "go_on"),
    ],
)
def test_the_first_way_on_from_an_ending_sets_the_run_to_work(limits, outcome, first):
    assert ways(History(5, **limits).steps(4, 3), ev.Ended(outcome, "", worked=9))[0] == first
