"""A state folder with proofs, an accept, a plan and its tasks, an escalation, a fork and a metric loop.

It must never be recorded again. Its paths begin with @ROOT@, and it has no worktrees, indexes or raw logs.
"""

import pytest
from support import stored_state
from support.cockpit import cockpit
from support.world import Run, git


@pytest.fixture
def stored(world):
    return stored_state.install(world, "state-2")


async def test_every_run_opens_whole(world, stored):
    # `question` also holds why an agent is blocked, as the changelog says.
    asking = {"question": "no key"}
    for name, then in stored.items():
        stored_state.assert_opens_whole(world, then | (asking if name == "T2 Chart" else {}))
    async with cockpit() as ui:
        await ui.sees("proven", "plan", "escalated", "fork", "metric")


def test_its_accept_can_be_undone_its_plan_accepted_and_its_best_restored(world, stored):
    world.cli("accept", "proven", "--undo")
    world.cli("accept", "plan")
    assert git(world.repo, "log", "--format=%s").splitlines() == ["T1 Gauge", "Begin"]
    world.cli("restore", "metric", "--to", "best")
    assert (Run(world, stored["metric"]["id"]).workdir / "size").read_text() == "30\n"
