"""The journal under damage."""

import pytest
from support.world import CLAIM


def test_a_torn_or_damaged_line_costs_only_that_event(world):
    run = world.finish(f"echo $N >> app.txt; echo chatter; {CLAIM}")
    journal = run.folder / "journal.jsonl"
    journal.write_bytes(journal.read_bytes().replace(b'{"event":"said"', b"\xff\0garbage") + b'{"event":"ask')
    assert run.status["outcome"] == "claimed"
    run.do("resume")
    assert run.reaches(state="ended", iteration=2)["outcome"] == "claimed"
    assert run.column("added") == [0, 1, 2]


def test_a_journal_from_a_newer_version_is_refused_and_left_alone(world):
    run = world.finish(CLAIM)
    journal = run.folder / "journal.jsonl"
    newer = journal.read_text().replace('"version":1', '"version":99')
    journal.write_text(newer)
    assert "Upgrade" in run.do("status", exits=1).stderr
    assert "Upgrade" in run.do("resume", exits=1).stderr
    assert journal.read_text() == newer


@pytest.mark.parametrize("content", [None, "{", '{"id":"x","name":"x","state":"ended"}'])
def test_the_summary_is_only_a_copy(world, content):
    run = world.finish(CLAIM)
    before = world.cli("status", "--json").stdout
    (run.folder / "summary.json").unlink()
    if content:
        (run.folder / "summary.json").write_text(content)
    assert world.cli("status", "--json").stdout == before
