"""What the release promised: its interface keeps working, and what it stored opens whole.

Both recordings were written by the release, and must never be recorded again. In the state folder the
paths begin with @ROOT@, and the worktrees, private indexes and raw logs are missing, as after a copy.
"""

import json
import re

import click
import pytest
from support import stored_state
from support.cockpit import cockpit
from support.world import CHECK, CLAIM, RECORDINGS, Run, write

from ralph_tui.brief import settings, source
from ralph_tui.cli import command_list
from ralph_tui.display.actions import BY_ID

RELEASED = json.loads((RECORDINGS / "release-1" / "interface.json").read_text())


@pytest.fixture
def stored(world):
    return stored_state.install(world, "state-1")


async def test_every_run_opens_whole(world, stored):
    for then in stored.values():
        for flag in then["flags"]:
            flag["remedy"] = re.sub(r" \(\w\)", "", flag["remedy"])
        stored_state.assert_opens_whole(world, then)
    async with cockpit() as ui:
        await ui.sees(*stored)
        assert (ui.app.theme, ui.app.keymap.shown("message")) == ("cockpit-light", "M")


def test_the_keys_in_its_remedies_become_commands(world, stored):
    run = stored["claude"]["id"]
    remedy = "Allow `git push` from now on, or tell the agent another way."
    commands = f"\n    ralph-cockpit allow {run}\n    ralph-cockpit say {run} TEXT\n"
    assert remedy + commands in world.cli("status", run).stdout
    for words in (["report"], ["report", "--json"], ["status", "--json"], *(["status", n] for n in stored)):
        assert not re.search(r" \(\w\)", world.cli(*words).stdout)


def test_its_runs_can_be_restored_accepted_and_resumed(world, stored):
    world.cli("restore", "pushed", "--to", "1")
    assert (Run(world, stored["pushed"]["id"]).workdir / "app.txt").read_bytes() == b"two\r\n"
    world.cli("restore", "stuck", "--to", "undo")
    world.cli("accept", "phased")
    assert (world.repo / "manual").read_text() == "3\n"
    world.cli("resume", "--schedules", "--set", "every=1s", "--set", "max_iterations=2")
    Run(world, stored["nightly"]["id"]).reaches(outcome="max-iterations", iteration=2)


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_keeps_its_arguments_and_options(name):
    then, group = RELEASED["commands"][name], command_list.cockpit
    parameters = (group.get_command(click.Context(group), name) if name else group).params
    required = [each.required for each in parameters if isinstance(each, click.Argument)]
    options = {
        spelling: "flag" if each.is_flag else "many" if each.multiple else "value"
        for each in parameters
        if isinstance(each, click.Option)
        for spelling in each.opts
    }
    assert then["options"].items() <= options.items()
    assert len(required) >= len(then["arguments"]) and sum(required) <= sum(then["arguments"])
    assert not any(
        each.required for each in parameters if isinstance(each, click.Option) and each.opts != ["--to"]
    )


def test_brief_keys_agents_flags_and_responses_stay(world):
    schema = json.loads(world.cli("schema").stdout)
    keys, parts = schema["properties"], schema["definitions"]
    assert set(RELEASED["brief_keys"]) <= keys.keys()
    assert set(RELEASED["phase_keys"]) <= parts["phase"]["properties"].keys()
    assert set(RELEASED["verifier_keys"]) <= parts["verifier"]["properties"].keys()
    assert set(RELEASED["agents"]) <= set(keys["agent"]["enum"])
    plain = source.from_prompt("Go.")
    assert {kind: list(plain.resolve().responses(kind)) for kind in RELEASED["flags"]} == RELEASED["flags"]
    chosen = plain.with_overrides(
        {"respond": dict.fromkeys(RELEASED["flags"], RELEASED["responses"])}
    ).resolve()
    assert list(chosen.responses("stuck")) == RELEASED["responses"]


def test_config_keys_stay(world):
    hosts = {"near": {"ssh": "near", "command": "rc"}, "pod": {"prefix": ["env"]}}
    given = {
        "defaults": {"retry": 1},
        "theme": "light",
        "daily_budget": 5,
        "keys": {"go": "b"},
        "hosts": hosts,
    }
    assert (list(given), {*hosts["near"], *hosts["pod"]}) == (
        RELEASED["config_keys"],
        set(RELEASED["host_keys"]),
    )
    write(world.home, {"config.yaml": json.dumps(given)})
    assert settings.load() == settings.Config({"retry": "1"}, "light", 5, {"go": ("b",)}, ("near", "pod"))


def test_actions_keep_their_names_and_default_keys():
    # Tab moves between the panes, and between the tabs where there is only one pane.
    heirs = {"next_tab": "focus", "previous_tab": "focus_back"}
    for name, keys in RELEASED["actions"].items():
        assert set(keys) <= {*BY_ID[name].keys.split(), *BY_ID[heirs.get(name, name)].keys.split()}, name


def fields(value, path=""):
    """The dotted name of every field in a JSON value."""
    if isinstance(value, list):
        return {name for item in value for name in fields(item, path)}
    members = value.items() if isinstance(value, dict) else ()
    return {name for key, member in members for name in (path + key, *fields(member, f"{path}{key}."))}


@pytest.mark.parametrize("command", RELEASED["json"])
def test_json_keeps_its_fields(world, stored, command):
    assert set(RELEASED["json"][command]) <= fields(json.loads(world.cli(*command.split(), "--json").stdout))


def test_exit_codes_stay(world):
    ended = {
        "done": world.finish("> errors", check=CHECK),
        "planned": world.finish("echo A plan.", mode="dry-run"),
        "claimed": world.finish(CLAIM),
        "gave-up": world.finish("true", retry=0),
    }
    codes = {
        run.status["outcome"]: (run.exit_code, run.do("wait", exits=None).returncode)
        for run in ended.values()
    }
    assert codes == {"done": (0, 0), "planned": (0, 0), "claimed": (3, 3), "gave-up": (1, 1)}
    write(world.folder, {"broken.md": "---\nretry: soon\n---\nGo.\n"})
    for words, code in [
        (["status"], 0),
        (["panic"], 0),
        (["lint", "smoke-test"], 0),
        (["kill", "nothing"], 1),
        (["pause", ended["done"].id], 1),
        (["no-such-command"], 2),
        (["status", "--no-such-option"], 2),
        (["lint", world.folder / "broken.md"], 2),
        (["start", world.folder / "broken.md"], 2),
        (["set", ended["done"].id, "retry=soon"], 2),
    ]:
        world.cli(*words, exits=code)
