"""What the runner counts on, of every adapter, from the CLIs' recorded streams."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.world import RECORDINGS

from ralph_tui.agents import catalog, hooks, tool_text
from ralph_tui.agents.adapter import Reply, Turn, adapter_for
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.records import Usage

each_agent = pytest.mark.parametrize("agent", [agent.name for agent in catalog.BUILT_IN])
GREETING = json.dumps({"type": "system", "subtype": "hook_response", "stderr": hooks.READY}) + "\n"


def recording(agent, case):
    return (
        RECORDINGS / agent / f"{'recipe' if (agent, case) == ('claude', 'normal') else case}.jsonl"
    ).read_text()


@pytest.fixture
def play(scratch):
    def play(agent, stream, gate_loads=True, **turn):
        adapter = adapter_for(Turn(catalog.AGENTS[agent], workdir="/project", home=scratch, **turn))
        adapter.prepare({})
        if gate_loads:
            (scratch / "signs").mkdir(exist_ok=True)
            (scratch / "signs/gate-loaded").touch()
        return adapter, list(adapter.read((GREETING if gate_loads and agent == "claude" else "") + stream))

    return play


def of_kind(kind, events):
    return [event for event in events if isinstance(event, kind)]


@pytest.mark.parametrize(
    ("agent", "tokens", "dollars"),
    [
        ("claude", 8100, 0.03324),
        ("codex", 5250, 0.0424),
        ("gemini", 6300, 0.00963),
        ("opencode", 8100, 0.02511),
    ],
)
def test_activity_answer_and_cost(play, agent, tokens, dollars):
    adapter, events = play(agent, recording(agent, "normal"))
    targets = [call.target for call in of_kind(ev.ToolCalled, events)]
    assert "python3 app.py" in targets and any(target.startswith("app.py") for target in targets)
    assert {returned.failed for returned in of_kind(ev.ToolReturned, events)} == {False, True}
    assert "I'll read the file." in [said.text for said in of_kind(ev.Said, events)]
    assert adapter.reply(0, "") == Reply("Done. <promise>COMPLETE</promise>")
    assert len(of_kind(ev.ConversationChanged, events)) == 1
    assert of_kind(ev.Noted, events) == []
    spent = of_kind(ev.Spent, events)[-1]
    assert (spent.tokens, spent.cost_usd) == (tokens, dollars)


@each_agent
def test_a_bad_key_is_fatal_and_a_rate_limit_passes(play, agent):
    refused = play(agent, recording(agent, "auth-failure"))[0].reply(1, "")
    assert refused.fatal and "Log in" in refused.error
    busy = play(agent, recording(agent, "429"))[0].reply(1, "")
    assert busy.transient and not busy.fatal


def test_a_count_in_a_rate_limit_is_no_status_code(play):
    stream = recording("gemini", "429").replace("Resource exhausted", "Rate limit. Used 401, requested 402.")
    reply = play("gemini", stream)[0].reply(1, "")
    assert "requested 402" in reply.error and reply.transient and not reply.fatal


@pytest.mark.parametrize(
    ("agent", "case", "old", "new", "seconds"),
    [
        ("codex", "usage-limit", "", "", 900),
        ("codex", "usage-limit", "later", "in 2 hours 5 minutes", 7500),
        ("gemini", "429", "Resource exhausted", "Your quota will reset after 1h2m3s.", 3723),
        ("gemini", "429", "Resource exhausted", "You have exhausted your daily quota on this model.", 900),
        ("opencode", "429", '"retry-after":"1"', '"retry-after":"3600"', 3600),
    ],
)
def test_a_usage_limit_is_waited_out(play, agent, case, old, new, seconds):
    before = time.time()
    reply = play(agent, recording(agent, case).replace(old, new))[0].reply(1, "")
    assert before <= reply.limited_until - seconds <= time.time()


@each_agent
def test_without_the_gate_it_is_ended(play, agent):
    adapter, _ = play(agent, recording(agent, "normal"), gate_loads=False)
    assert "did not load the gate" in adapter.fatal_error and adapter.reply(0, "").fatal


@each_agent
def test_a_conversation_is_resumed_by_its_id_and_a_crash_is_quoted(play, agent):
    adapter, _ = play(agent, "", conversation="abc-123")
    assert "abc-123" in adapter.command()
    assert "out of memory" in adapter.reply(1, "warning\nout of memory\n").error


@each_agent
def test_any_damage_to_a_stream_gives_events_that_can_be_stored(play, agent):
    lines = recording(agent, "normal").splitlines()
    junk = st.sampled_from([None, -1, 1e400, "", "\ud800", [], {}, [[]], True])

    def damaged(value, data):
        if isinstance(value, dict | list) and value and data.draw(st.integers(0, 5)):
            place = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
            value[place] = damaged(value[place], data)
            return value
        return data.draw(junk)

    @given(st.sampled_from(range(len(lines))), st.data())
    def check(place, data):
        stream = [*lines[:place], json.dumps(damaged(json.loads(lines[place]), data)), *lines[place + 1 :]]
        adapter, events = play(agent, "\n".join(stream))
        assert all(store.decode(store.encode(event)) == event for event in events)
        assert isinstance(adapter.reply(0, "").answer, str)

    check()


def test_codex_counts_a_resumed_thread_once_and_its_broken_sandbox_is_no_success(play):
    _, events = play("codex", recording("codex", "resume-2"), spent_before=Usage(2100))
    assert of_kind(ev.Spent, events)[-1].tokens == 1050
    assert "sandbox fails" in play("codex", recording("codex", "unknown-model"))[0].reply(0, "").error
    assert play("codex", recording("codex", "overflow"))[0].context_used == 1


@each_agent
def test_lines_that_cannot_be_read_are_noted_once(play, agent):
    adapter, events = play(agent, '{torn\n{"type": 5}\n' + recording(agent, "normal"))
    assert [note.text for note in of_kind(ev.Noted, events)] == [
        "A line of output was skipped (it is not JSON): {torn"
    ]
    assert adapter.reply(0, "").answer.startswith("Done.")


@each_agent
def test_every_recorded_line_can_be_read(play, agent):
    for stream in (RECORDINGS / agent).glob("*.jsonl"):
        notes = of_kind(ev.Noted, play(agent, stream.read_text())[1])
        assert [note.text for note in notes if "skipped" in note.text] == []


def test_a_bug_of_our_own_is_not_taken_for_an_odd_line(play, monkeypatch):
    monkeypatch.setattr(tool_text, "describe_call", lambda *_: {}["bug"])
    with pytest.raises(KeyError):
        play("claude", recording("claude", "normal"))


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ("Your workspace is out of credits. Add credits to continue.", "Add credit"),
        ("You hit your spend cap set by the owner of your workspace.", "Have the cap raised"),
        ("To use Codex with your ChatGPT plan, upgrade to Plus.", "Use a paid plan"),
        ("Your access token could not be refreshed because your refresh token was revoked.", "codex login"),
    ],
)
def test_what_codex_cannot_get_past_ends_the_run_with_its_cause(play, error, remedy):
    reply = play("codex", json.dumps({"type": "turn.failed", "error": {"message": error}}))[0].reply(1, "")
    assert reply.fatal and reply.error.startswith(error) and remedy in reply.error


@pytest.mark.parametrize(
    ("variables", "settings", "remedy"),
    [
        ({}, {}, "ANTHROPIC_API_KEY"),
        ({"CLAUDE_CODE_USE_BEDROCK": "0"}, {}, "ANTHROPIC_API_KEY"),
        ({"CLAUDE_CODE_USE_BEDROCK": "1"}, {}, "aws sso login"),
        ({}, {"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}, "aws sso login"),
        ({"CLAUDE_CODE_USE_VERTEX": "true"}, [], "gcloud auth"),
    ],
)
def test_a_refused_login_gets_the_remedy_of_its_provider(scratch, variables, settings, remedy):
    (scratch / "settings.json").write_text(json.dumps(settings))
    adapter = adapter_for(Turn(catalog.CLAUDE))
    adapter.prepare(variables | {"CLAUDE_CONFIG_DIR": str(scratch)})
    list(adapter.read(GREETING + recording("claude", "auth-default")))
    assert remedy in adapter.reply(None, "").error


@pytest.mark.parametrize(
    ("limit", "case", "until"),
    [
        ({}, "429", 2000),
        ({"overageStatus": "rejected", "overageResetsAt": 1000}, "429", 1000),
        ({"overageStatus": "allowed_warning"}, "429", None),
        ({"isUsingOverage": True}, "429", None),
        ({"status": "allowed"}, "429", None),
        ({}, "sigint", None),
    ],
)
def test_claude_waits_only_for_a_limit_that_has_stopped_it(play, limit, case, until):
    event = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 2000} | limit}
    adapter, _ = play("claude", f"{json.dumps(event)}\n{recording('claude', case)}")
    assert adapter.reply(1, "").limited_until == until


@pytest.mark.parametrize(
    ("agent", "case", "remedy"),
    [
        ("claude", "denied-rule", "deny rule"),
        ("gemini", "policy", "policies"),
        ("opencode", "denied-rule", "permission"),
    ],
)
def test_a_refusal_by_the_users_own_rules_says_where_they_are(play, agent, case, remedy):
    refusals = of_kind(ev.Refused, play(agent, recording(agent, case))[1])
    assert any(remedy in refusal.how_to_allow and "itself refused" in refusal.reason for refusal in refusals)


def test_codex_reports_a_refusal_by_its_rules_only_on_stderr(play):
    line = r"""{ message: "Rejected(\"`/bin/bash -lc 'make ship'` rejected: no\")" }"""
    (refusal,) = play("codex", "")[0].read_stderr(line)
    assert (refusal.call, refusal.how_to_allow) == ("Bash make ship", "Change the rule in ~/.codex/rules")
