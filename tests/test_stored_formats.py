"""A state folder in format 1, written by the product. Never record it again: later versions must open it.

Its paths begin with @ROOT@, and it lacks the worktrees, private indexes and raw logs, as after a copy.
"""

import json

import pytest
from support.cockpit import cockpit
from support.world import RECORDINGS, Run, git

STORED = RECORDINGS / "state-1"


@pytest.fixture
def stored(world):
    """Each run's status as it was printed then, by name."""

    def rooted(file):
        return file.read_text().replace("@ROOT@", str(world.folder))

    for file in filter(lambda path: path.is_file(), STORED.glob("state/**/*")):
        copy = world.folder / file.relative_to(STORED)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(rooted(file))
    git(world.repo, "fetch", "-q", "--update-head-ok", STORED / "repo.bundle", "+refs/*:refs/*")
    git(world.repo, "reset", "-q", "--hard")
    return {status["name"]: status for status in json.loads(rooted(STORED / "status.json"))}


def with_fields_of(then, now):
    """Later versions may add fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: with_fields_of(value, now.get(key, "missing")) for key, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(with_fields_of, then, now))
    return now


async def test_every_run_opens_whole(world, stored):
    for then in stored.values():
        run = Run(world, then["id"])
        assert with_fields_of(then, run.status) == then
        lines = (run.folder / "journal.jsonl").read_text().count("\n")
        assert len(run.do("logs", "--json").stdout.splitlines()) == lines
    async with cockpit() as seat:
        await seat.sees(*stored)
        assert (seat.app.theme, seat.app.keymap.shown("message")) == ("cockpit-light", "M")


def test_its_runs_can_be_restored_accepted_and_resumed(world, stored):
    world.cli("restore", "pushed", "--to", "1")
    assert (Run(world, stored["pushed"]["id"]).workdir / "app.txt").read_bytes() == b"two\r\n"
    world.cli("restore", "stuck", "--to", "undo")
    world.cli("accept", "phased")
    assert (world.repo / "manual").read_text() == "3\n"
    world.cli("resume", "--schedules", "--set", "every=1s", "--set", "max_iterations=2")
    Run(world, stored["nightly"]["id"]).reaches(outcome="max-iterations", iteration=2)
