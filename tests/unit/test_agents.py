"""The adapters, from recorded streams; and what counts as a claim."""

import json

import pytest
from support.world import RECORDINGS

from ralph_tui.agents import hooks
from ralph_tui.agents.adapter import Reply, Turn
from ralph_tui.agents.catalog import CLAUDE
from ralph_tui.agents.claude import Claude
from ralph_tui.agents.custom import without_echo
from ralph_tui.evidence.answers import claims
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Usage

TURN = Turn(CLAUDE)


def replay(case, turn=TURN):
    """Most were recorded with no gate, so its greeting is put in front."""
    adapter = Claude(turn)
    greeting = json.dumps({"type": "system", "subtype": "hook_response", "stderr": hooks.READY}) + "\n"
    lines = (greeting + (RECORDINGS / "claude" / f"{case}.jsonl").read_text()).split("\n")
    return adapter, [event for line in lines for event in adapter.read(line)]


def of_kind(kind, events):
    return [event for event in events if isinstance(event, kind)]


def test_tool_calls_answer_and_cost():
    adapter, events = replay("recipe")
    calls = [(call.tool, call.target) for call in of_kind(ev.ToolCalled, events)]
    assert calls[:3] == [("Read", "app.py"), ("Edit", "app.py  +1 −1"), ("Write", "notes.md  +1 −0")]
    assert [(r.note, r.failed) for r in of_kind(ev.ToolReturned, events)][:2] == [
        ("world", False),
        ("Exit code 3", True),
    ]
    assert adapter.reply(0, "") == Reply("Done. <promise>COMPLETE</promise>")
    *_, live, final = of_kind(ev.Spent, events)
    assert (live.tokens, live.cost_usd) == (8100, None)
    assert (final.tokens, final.cost_usd) == (8100, 0.03324)


def test_in_a_flood_tokens_and_refusals_still_count():
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "rm -rf ~"}}
    message = {"id": "m", "content": [{"type": "text", "text": "Now."}, call], "usage": {"output_tokens": 9}}
    result = {
        "type": "tool_result",
        "tool_use_id": "t",
        "is_error": True,
        "content": str(hooks.Refusal("No.")),
    }
    stream = [{"type": "assistant", "message": message}, {"type": "user", "message": {"content": [result]}}]
    adapter = Claude(TURN)
    adapter.is_flooding = True
    refused, spent = adapter.read("\n".join(map(json.dumps, stream)))
    assert (refused.call, refused.reason, spent.tokens) == ("Bash rm -rf ~", "No.", 9)


def test_a_resumed_conversation_costs_only_its_increment():
    _, events = replay("resume-2", TURN._replace(spent_before=Usage(2700, 0.01108)))
    final = of_kind(ev.Spent, events)[-1]
    assert (final.tokens, final.cost_usd) == (1350, pytest.approx(0.00554))


@pytest.mark.parametrize(
    ("case", "exit_code", "words", "fatal"),
    [
        ("auth-failure", 1, "Invalid API key", True),
        ("auth-default", None, "was refused", True),
        ("no-key", 1, "Not logged in", True),
        ("billing", 1, "Credit balance is too low", True),
        ("500", 1, "500 Internal server error", False),
        ("resume-unknown", 1, "No conversation found", False),
        ("sigint", 0, "", False),
        ("sigterm", 143, "exit 143 with no result", False),
    ],
)
def test_endings(case, exit_code, words, fatal):
    reply = replay(case)[0].reply(exit_code, "")
    assert words in reply.error
    assert (reply.answer, reply.fatal) == ("", fatal)


def test_a_lost_conversation_is_dropped():
    _, events = replay("resume-unknown", TURN._replace(conversation="gone"))
    assert [event.id for event in of_kind(ev.ConversationChanged, events)] == [None]


def test_odd_lines_cost_nothing_but_themselves():
    odd = ['{"type":"assistant"}', "{torn", '{"type":"user","message":{"content":[1]}}', "[]", "{" * 5000]
    result = '{"type":"result","is_error":false,"result":"ok \\ud83d"}'
    adapter = Claude(TURN)
    list(adapter.read("\n".join([*odd, result])))
    assert adapter.reply(0, "").answer == "ok "


@pytest.mark.parametrize(
    ("answer", "claimed"),
    [
        ("<promise>DONE</promise>", True),
        ("All green. <promise>DONE</promise>\n\n", True),
        ("Summary\n  **<promise> DONE </promise>**\nThanks!", True),
        ("```\ncode\n```\n<promise>DONE</promise>\nBye", True),
        ("I won't say `<promise>DONE</promise>` yet", False),
        ("I will end with `<promise>DONE</promise>`", False),
        ("Not printing <promise>DONE</promise> yet.", False),
        ("```\n<promise>DONE</promise>\n```", False),
        ("````\n```\n<promise>DONE</promise>\n```\n````\nMore to do.", False),
        ("Later I print <promise>DONE</promise>\n~~~\nlog\n~~~", False),
        ("> <promise>DONE</promise>\nis what you asked for", False),
        ("<promise>NOT DONE</promise>", False),
        ("DONE", False),
        ("Changelog:\n- done\n- complete\nDONE\n", False),
    ],
)
def test_claims(answer, claimed):
    assert claims(answer, "DONE") is claimed


def test_an_echo_is_removed_but_a_claim_after_it_stays():
    prompt = "Fix it.\nThen print:\n\n<promise>DONE</promise>\n\nThanks.\n"
    assert without_echo(f"Got:\n{prompt}Working.", prompt) == "Got:\n\n\nWorking."
    assert claims(without_echo(f"{prompt}<promise>DONE</promise>", prompt), "DONE")
