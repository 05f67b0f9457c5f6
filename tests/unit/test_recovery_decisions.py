"""Rungs, fallbacks and the metric's number, as tables."""

import random

import pytest
from support.history import History

from ralph_tui.agents.adapter import Reply
from ralph_tui.brief import editing
from ralph_tui.brief.metric import Metric
from ralph_tui.brief.model import Rung
from ralph_tui.brief.source import BriefSource
from ralph_tui.evidence import noise
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Score, Tasks
from ralph_tui.runner import decide, waits
from ralph_tui.system.errors import InputError

RUNGS = (Rung(model="opus"), Rung(agent="codex"))
OUTAGE = Reply("", "Overloaded", transient=True)


def brief_with(**keys):
    return BriefSource("a.md", "Go.", keys).resolve()


def test_each_rung_gets_retry_anew_and_only_the_last_gives_up():
    history, seen = History("a", retry=1, escalate=RUNGS), []
    for _ in range(6):
        history.step("a", write={})
        if reason := decide.to_escalate(history.state, history.brief):
            history.then(ev.Escalated(history.state.recovery.rung + 1, reason, ""))
        seen.append((history.state.recovery.rung, (ending := history.ending()) and ending.outcome))
    assert seen == [(0, None), (1, None), (1, None), (2, None), (2, None), (2, "gave-up")]


@pytest.mark.parametrize(
    ("rung", "fallback", "who"),
    [
        (0, 0, ("claude", "haiku", ("mine",))),
        (1, 0, ("claude", "opus", ("mine",))),
        (2, 0, ("codex", None, ())),
        (3, 0, ("claude", "haiku", ("mine",))),
        (1, 1, ("gemini", None, ())),
    ],
)
def test_a_rung_keeps_what_fits_its_agent(rung, fallback, who):
    rungs = [{"model": "opus"}, {"agent": "codex"}]
    brief = brief_with(model="haiku", agent_command="mine", escalate=rungs, fallback={"agent": "gemini"})
    chosen = brief.at_rung(rung, fallback)
    assert (chosen.agent, chosen.model, chosen.agent_command) == who


@pytest.mark.parametrize(("time", "available"), [(5, None), (15, 2), (25, 1), (35, 0)])
def test_the_first_agent_that_is_available_works(time, available):
    history = History(fallback=RUNGS).then(
        ev.Unavailable(0, 30), ev.Unavailable(1, 20), ev.Unavailable(2, 10)
    )
    assert decide.available(history.state, history.brief, time) == available


@pytest.mark.parametrize(
    ("limited", "retry", "tried"), [(None, 0, "0120"), (None, 2, "0120120"), (0, 0, "1212121212")]
)
def test_in_an_outage_every_agent_is_tried_before_it_counts_against_the_run(limited, retry, tried):
    history, seen = History(fallback=RUNGS, retry=retry), ""
    history.then(*([] if limited is None else [ev.Unavailable(limited, 99)]))
    while len(seen) < 10:
        seen += str(agent := decide.available(history.state, history.brief, 1))
        if not waits.after_turn(history.then(ev.FellBack(agent)).state, history.brief, OUTAGE):
            break
        history.then(ev.Unavailable(agent, 0))
    assert seen == tried


@pytest.mark.parametrize(
    ("still_open", "events", "rung"),
    [
        (("A", "B"), [], 1),
        (("A1", "A2", "B"), [], 0),
        (("A", "B"), [ev.TasksStranded({"A": "It is marked blocked in the list."}, ())], 0),
        (("A", "B"), [ev.HandoverAsked(escalates=False)], 0),
    ],
)
def test_what_hands_back_to_the_first_agent(still_open, events, rung):
    history = History(escalate=RUNGS).then(ev.Escalated(1, "", ""))
    history.step(task="A", tasks=Tasks(file="p.md", open=still_open)).then(*events)
    assert history.state.recovery.rung == rung


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        (
            {"budget": "5", "escalate": [{"model": "a"}, {"agent": "custom", "agent_command": "x"}]},
            "escalate 2: a custom agent reports no cost",
        ),
        (
            {"allowed_commands": "ls", "fallback": {"agent": "custom", "agent_command": "x"}},
            "fallback 1: a custom",
        ),
        ({"escalate": "opus"}, "such as {model: opus}"),
        ({"escalate": [{"modle": "opus"}]}, "The nearest is model"),
        ({"respond": {"stuck": "escalate"}}, "there is no rung"),
        ({"metric": {"goal": "max"}}, "needs command"),
        ({"metric": {"command": "x", "target": "nan"}}, "expected a number"),
        ({"metric": {"command": "x", "repeat": "0"}}, "from 1 to 100"),
        ({"metric": "x", "workspace": "in-place"}, "your own edits"),
    ],
)
def test_what_is_refused_at_the_start(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        brief_with(**keys)


@pytest.mark.parametrize(
    ("goal", "best", "samples", "beats"),
    [
        ("max", [5], [5.001], True),
        ("max", [5], [5], False),
        ("min", [5], [6], False),
        ("min", [0.1] * 6, [0.1] * 3, False),
        ("min", [10, 11, 9, 10, 11, 9], [9, 10, 9], False),
        ("min", [10, 11, 9, 10, 11, 9], [7, 8, 6], True),
    ],
)
def test_a_gain_must_exceed_the_noise(goal, best, samples, beats):
    assert noise.beats(Metric(goal=goal), best, samples) == beats


def test_a_lucky_best_fades():
    metric, chance, best = Metric(goal="min", repeat=3), random.Random(0), (1.0,) * 6
    for _ in range(3):
        best = noise.renewed(metric, best, [chance.gauss(10, 0.1) for _ in range(3)])
    assert noise.beats(metric, best, [9.0, 9.1, 8.9])


@pytest.mark.parametrize(
    ("target", "gain", "keys", "outcome"),
    [
        (None, 1, {"max_iterations": 1}, "done"),
        (9, 1, {"max_iterations": 1}, "partial"),
        (6, 1, {}, "done"),
        (6, 1, {"duration": 0}, "done"),
        (None, 1, {}, None),
        (None, -1, {"max_iterations": 1}, "max-iterations"),
    ],
)
def test_how_a_metric_run_ends(target, gain, keys, outcome):
    history = History(metric=Metric(target=target), **keys).step(score=Score(value=5 + gain, gain=gain))
    assert ((ending := history.ending()) and ending.outcome) == outcome


def test_the_form_writes_a_metric_key_by_key():
    source = BriefSource("a.md", "---\nmetric: wc -c < a\n---\nGo.")
    source = editing.with_key(editing.with_key(source, "metric.goal", "min"), "metric.target", "5")
    assert source.resolve().metric == Metric(command="wc -c < a", goal="min", target=5, has_goal=True)
    assert editing.value_of(editing.with_key(source, "metric.target", None), "metric.target") is None
