"""What a new check, phase or agent starts afresh, and what it leaves alone."""

import pytest
from support.history import History

from ralph_tui.display import narration
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Limits, Point, Tasks
from ralph_tui.journal.summary import summarize


def waiting_in_a_session():
    return History("ab").then(
        ev.AgentChosen("gemini", "pro"),
        ev.ConversationChanged("s1"),
        ev.Postponed(9e9, "limit", repeats=False),
    )


@pytest.mark.parametrize(
    ("event", "agent", "session", "waits"),
    [
        (ev.BriefChanged(("retry",), "r", History().state.limits), ("gemini", "pro"), "s1", True),
        (ev.AgentChosen("opencode", replaces=True), ("opencode", None), None, False),
        (ev.AgentChosen("gemini", "flash", replaces=True), ("gemini", "flash"), None, False),
        (ev.PhaseEnded("done", ""), ("gemini", "pro"), None, True),
        (ev.Resumed(), ("gemini", "pro"), "s1", False),
    ],
)
def test_what_ends_a_session_and_a_wait(event, agent, session, waits):
    state = waiting_in_a_session().then(event).state
    assert (summarize(state).agent, summarize(state).model) == agent
    assert (state.conversation.session, state.waits.postponed is not None) == (session, waits)


def test_the_model_that_the_agent_reports_is_shown_until_another_agent_takes_over():
    history = History().then(ev.AgentChosen("claude")).step(agent="claude", model="opus")
    assert summarize(history.state).model == "opus"
    assert summarize(history.then(ev.AgentChosen("codex", replaces=True)).state).model is None


@pytest.mark.parametrize(
    ("history", "best"),
    [
        (History(5).steps(2, 3), 1),
        (History(5).steps(2, 2), 2),
        (History(2).steps(1).new_check(9).steps(7, 8), 2),
        (History(2).steps(1).new_check(9).steps(10), 1),
        (History().step(tasks=Tasks(file="p", closed=("a",))).step(tasks=Tasks(file="p", open=("a",))), 1),
        (History().step().step(), None),
        (History(3, check={"partial": True}).step(1, check={"partial": True}), None),
    ],
)
def test_the_best_point(history, best):
    assert (history.state.best and history.state.best.iteration) == best


def test_counts_of_different_checks_are_never_compared():
    history = History(2).step(1).new_check(9).step(8).step(7)
    assert [point.new_low for point in history.state.progress.points[1:]] == [True] * 3
    assert (history.state.stage.baseline.errors, history.flags) == (9, [])


def test_a_restore_into_an_earlier_phase_brings_its_baseline_back():
    history = History(2).steps(1, 0).then(ev.PhaseEnded("done", "")).new_check(9).step(8)
    assert (history.state.progress.phase_number, history.state.stage.baseline.errors) == (1, 9)
    history.then(ev.Restored("", "iteration 1", "", Point(iteration=3, checkpoint="", phase=0)))
    assert (history.state.progress.phase_number, history.state.stage.baseline.errors) == (0, 2)
    assert history.state.stage.is_stale


def test_a_lifted_retry_limit_is_told_as_the_brief_writes_it():
    line = narration.tell(ev.BriefChanged(("retry",), "r", Limits(retry=None)))
    assert line.text == "changed retry to none in the brief"
