"""Judging a git history."""

import json

import pytest
from support.cockpit import cockpit
from support.world import CHECK, git, write


def commit(world, *steps):
    for files in steps:
        write(world.repo, files)
        git(world.repo, "add", "-A")
        git(world.repo, "commit", "-qm", f"Change {', '.join(files)}")


def replay(world, *arguments):
    return json.loads(world.cli("replay", "--json", *arguments).stdout)


def flags(status):
    return [(flag["kind"], flag["iteration"], flag["active"]) for flag in status["flags"]]


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_commits_count_from_one_and_nothing_is_changed(world):
    commit(world, *({"progress.txt": str(n), "test-results/a.png": str(n % 2)} for n in range(3)))
    commit(world, *({"app.txt": "AB"[n % 2]} for n in range(4)))
    write(world.repo, {"app.txt": "uncommitted"})
    before = everything_in(world.repo)

    status = replay(world, "--set", f"check={CHECK}; touch litter")
    assert flags(status)[:2] == [("stuck", 4, False), ("oscillating", 8, True)]
    assert [point["checkpoint"] for point in status["points"][1:]] == git(
        world.repo, "rev-list", "--reverse", "HEAD"
    ).split()
    assert everything_in(world.repo) == before


def test_a_range_starts_from_the_commit_before_it_and_follows_first_parents(world):
    start = git(world.repo, "rev-parse", "HEAD")
    git(world.repo, "checkout", "-qb", "side")
    commit(world, {"side.txt": "1\n"}, {"side.txt": "1\n2\n"})
    git(world.repo, "checkout", "-q", "main")
    commit(world, {"errors": "a.ts\n"})
    git(world.repo, "merge", "-q", "--no-edit", "side")

    points = replay(world, f"{start}..main", "--set", f"check={CHECK}")["points"]
    assert points[0]["checkpoint"] == start
    assert [(point["added"], point["removed"], point["errors"]) for point in points] == [
        (0, 0, 2),
        (0, 1, 1),
        (2, 1, 1),
    ]


def test_a_task_list_is_found_by_name_and_its_ticks_are_progress(world):
    stories = [[{"id": n, "passes": n < done} for n in range(5)] for done in range(6)]
    commit(world, *({"plans/prd.json": json.dumps(listed)} for listed in stories))
    status = replay(world)
    assert (status["tasks"], status["flags"]) == ({"done": 5, "total": 5}, [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nope"], "names no commit"),
        (["--set", "check=nosuch"], "could not run"),
        (["HEAD..HEAD"], "names no commit"),
        (["--set", "retry=1"], "no meaning"),
    ],
)
def test_mistakes(world, arguments, cause):
    assert cause in world.cli("replay", *arguments, exits=2).stderr
    assert list(world.home.glob("runs/*")) == []


async def test_it_opens_in_the_cockpit_and_cannot_be_steered(world):
    commit(world, *({"LOG.md": f"## Iteration {n}\nPlanned.\n"} for n in range(3)))
    run_id = replay(world)["id"]
    assert "Nothing but LOG.md changed in iterations 2 to 4" in world.cli("replay").stdout
    for command in (
        ["restore", "--to", "1"],
        ["resume"],
        ["say", "hi"],
        ["set", "retry=1"],
        ["edit"],
        ["kill"],
    ):
        assert "can only be looked at" in world.cli(command[0], run_id, *command[1:], exits=1).stderr

    async with cockpit() as ui:
        await ui.sees("4 commits judged, with 1 warning", "Lines +3", "Change LOG.md")
        await ui.press("R")
        await ui.is_told("is a replay")
        await ui.press("3")
        await ui.sees("Iteration 2")
