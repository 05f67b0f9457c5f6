"""Reading the records of sessions that we did not start."""

import json
import tracemalloc
from pathlib import Path

import pytest
from support.world import RECORDINGS

from ralph_tui.agents.sessions.claude_transcript import ClaudeTranscript
from ralph_tui.agents.sessions.codex_transcript import CodexTranscript
from ralph_tui.agents.tail import Tail
from ralph_tui.journal import events as ev


def opened(home, agent):
    is_claude = agent == "claude"
    file = home / ("projects/-project/s.jsonl" if is_claude else "sessions/2027/01/01/rollout-x-s.jsonl")
    file.parent.mkdir(parents=True)
    return file, ClaudeTranscript(Path("/project"), session="s", home=home) if is_claude else CodexTranscript(
        home, "s"
    )


def played(home, name):
    """The transcript, its activity, and each round's answer and verdict, as the file grows line by line."""
    file, transcript = opened(home, name.partition("-")[0])
    events, rounds = [], {}
    for line in (RECORDINGS / f"sessions/{name}.jsonl").read_bytes().splitlines(keepends=True):
        for half in (line[:40], line[40:]):
            with file.open("ab") as growing:
                growing.write(half)
            events += transcript.new_events()
        if transcript.rounds and not transcript.awaits_verdict:
            rounds.setdefault(transcript.rounds, (transcript.answer, transcript.is_achieved))
    return transcript, events, list(rounds.values())


def test_a_goal_of_claude_code_has_rounds_with_their_verdicts(tmp_path):
    transcript, events, rounds = played(tmp_path, "claude-goal-transcript")
    assert [is_achieved for _, is_achieved in rounds] == [False, True, True, False]
    assert rounds[1][0] == "All fixed, check.py passes."
    assert (transcript.goal, transcript.start_commit, transcript.tokens) == (
        "check passes again",
        "114dd31",
        10800,
    )
    assert [event.tool for event in events if isinstance(event, ev.ToolCalled)] == [
        "Bash",
        "Edit",
        "Bash",
        "Bash",
    ]


def test_a_loop_is_a_goal_with_a_schedule(tmp_path):
    transcript, _, rounds = played(tmp_path, "claude-loop-transcript")
    assert (transcript.goal, transcript.schedule, len(rounds)) == ("run the check", "*/1 * * * *", 3)


def test_a_goal_that_a_fork_drops_is_not_achieved(tmp_path):
    transcript, *_ = played(tmp_path, "claude-fork-goal-records")
    assert (transcript.goal, transcript.is_achieved) == (None, False)


def test_a_goal_of_codex_is_achieved_when_its_model_says_so(tmp_path):
    transcript, events, rounds = played(tmp_path, "codex-goal-rollout")
    assert rounds == [("Still failing.", False), ("Goal complete.", True)]
    assert (transcript.goal, transcript.folder, transcript.tokens) == (
        "python3 check.py passes",
        "/project",
        4200,
    )
    assert transcript.dollars > 0 and events[0].tool == "Bash"


@pytest.mark.parametrize("agent", ["claude", "codex"])
@pytest.mark.parametrize("line", ['{"kind": "turn"}', "plain text", '{"type": "assistant", "payload": 1}'])
def test_another_format_is_known_to_be_unknown(tmp_path, agent, line):
    file, transcript = opened(tmp_path, agent)
    assert not transcript.is_of_unknown_format
    file.write_text(f"{line}\n" * 10)
    transcript.catch_up()
    assert transcript.is_of_unknown_format


def test_a_long_transcript_is_read_once_and_never_held(tmp_path):
    file, transcript = opened(tmp_path, "claude")
    message = {"stop_reason": "end_turn", "content": [{"type": "text", "text": "x" * 20_000}]}
    records = (
        {"type": "assistant", "timestamp": "2027-01-01T00:00:00Z", "message": message | {"id": str(n)}}
        for n in range(1000)
    )
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    tracemalloc.start()
    transcript.catch_up()
    transcript.catch_up()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert transcript.rounds == 1000 and peak < file.stat().st_size / 20


def test_a_line_that_is_too_long_costs_only_itself(tmp_path):
    (file := tmp_path / "f").write_bytes(b"a\n" + b"x" * 17_000_000 + b"\nb\n")
    assert list(Tail(file).new_lines()) == ["a\n", "b\n"]
