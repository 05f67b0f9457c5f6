"""A state folder with planners, a plan with a disputed test, a pull request, an update and a question.

It must never be recorded again. Its paths begin with @ROOT@, and it has no worktrees, indexes or raw logs.
"""

import pytest
from support import stored_state
from support.cockpit import cockpit
from support.world import Run, git


@pytest.fixture
def stored(world):
    return stored_state.install(world, "state-3")


async def test_every_run_opens_whole(world, stored):
    for then in stored.values():
        stored_state.assert_opens_whole(world, then)
    async with cockpit() as ui:
        await ui.sees("to approve", "published", "updated", "asks: Which key?")


def test_its_accept_can_be_undone_and_its_proven_work_accepted(world, stored):
    world.cli("accept", "updated", "--undo")
    world.cli("accept", "published")
    assert git(world.repo, "show", "--name-only", "--format=").split() == [
        "review.txt",
        "test_twice.py",
        "twice.py",
    ]


def test_its_approved_plan_goes_on_once_the_disputed_test_may_change(world, stored):
    plan = Run(world, stored["plan"]["id"])
    world.cli(
        "say", plan.status["children"][1]["run"], "--resume", "--set", "tests_may_change=true", "Right."
    )
    plan.reaches(outcome="done")


def test_its_waiting_plan_can_be_started_and_its_unsent_comment_is_sent(world, stored):
    assert (
        Run(world, world.cli("go", "to approve").stdout.strip()).ended()["children"][0]["state"] == "landed"
    )
    world.cli("say", "asking", "The first.")
    assert "Why three?" in world.cli("logs", "asking").stdout
