"""A state folder that an earlier version wrote, with its repository and what `status` said of each run."""

import json

from support.world import RECORDINGS, Run, git


def install(world, name):
    """Returns each run's status as it was printed then, by name."""
    stored = RECORDINGS / name

    def rooted(file):
        return file.read_text().replace("@ROOT@", str(world.folder))

    for file in filter(lambda path: path.is_file(), stored.glob("state/**/*")):
        copy = world.folder / file.relative_to(stored)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(rooted(file))
    git(world.repo, "fetch", "-q", "--update-head-ok", stored / "repo.bundle", "+refs/*:refs/*")
    git(world.repo, "reset", "-q", "--hard")
    return {status["name"]: status for status in json.loads(rooted(stored / "status.json"))}


def assert_opens_whole(world, then):
    run = Run(world, then["id"])
    assert _with_fields_of(then, run.status) == then
    lines = (run.folder / "journal.jsonl").read_text().count("\n")
    assert len(run.do("logs", "--json").stdout.splitlines()) == lines


def _with_fields_of(then, now):
    """Later versions may add fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: _with_fields_of(value, now.get(key, "missing")) for key, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(_with_fields_of, then, now))
    return now
