"""The manual's tables, examples and quoted messages agree with the code."""

import ast
import json
import re
import shlex
from typing import get_args

import click
import pytest
import yaml
from support import manual
from support.manual import code_in, first_column, section, table
from support.world import ROOT, write

from ralph_tui.agents.catalog import AGENTS
from ralph_tui.brief import settings
from ralph_tui.brief.flags import FLAGS, Response
from ralph_tui.brief.keys import Trait
from ralph_tui.brief.metric import METRIC_KEYS
from ralph_tui.brief.model import KEYS, keys_with, read_key
from ralph_tui.brief.source import BriefSource, assignments
from ralph_tui.cli.command_list import cockpit
from ralph_tui.cli.common import exit_code_for
from ralph_tui.display import actions
from ralph_tui.evidence.checks.readers import FORMATS
from ralph_tui.journal.records import Outcome, TaskState
from ralph_tui.system import folders
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.widgets.tabs import TABS

SOURCE = ROOT / "ralph_tui"
BRIEF, COMMANDS, JUDGING = "reference/brief.md", "reference/commands.md", "reference/judging.md"
KEY_TABLES = (
    "The task and the agent", "Judging the work", "Limits", "The workspace", "Boundaries",
    "Timing and notifications",
)  # fmt: skip
HEADINGS = {"pr": "Pull request"}
COMMAND_TABLES = (
    "Write a brief", "Start a run", "See what runs do", "Steer a run", "Try again", "Stop a run",
    "Review and land the work", "Set up",
)  # fmt: skip


def in_source(pattern, folder=""):
    return {
        found for file in (SOURCE / folder).rglob("*.py") for found in re.findall(pattern, file.read_text())
    }


def public_commands():
    names = cockpit.list_commands(click.Context(cockpit))
    return {name: cockpit.commands[name] for name in names if not cockpit.commands[name].hidden}


@pytest.mark.parametrize(
    ("page", "headings", "names"),
    [
        (BRIEF, KEY_TABLES, KEYS),
        ("reference/metric.md", ["Keys"], METRIC_KEYS),
        ("reference/config.md", ["config.yaml"], settings.Config.__struct_fields__),
        (JUDGING, ["Outcomes"], get_args(Outcome)),
        (JUDGING, ["Responses"], get_args(Response)),
        ("reference/plans.md", ["The states of a task"], get_args(TaskState)),
        ("reference/writing.md", ["Samples"], [file.stem for file in ROOT.glob("sample_briefs/*")]),
    ],
    ids=["brief", "metric", "config", "outcomes", "responses", "task states", "samples"],
)
def test_a_table_lists_just_what_the_code_has(page, headings, names):
    assert sorted(first_column(page, *headings)) == sorted(names)


@pytest.mark.parametrize(
    ("page", "headings", "keys"), [(BRIEF, KEY_TABLES, KEYS), ("reference/metric.md", ["Keys"], METRIC_KEYS)]
)
def test_the_defaults_are_those_of_the_code(page, headings, keys):
    for name, default, _ in (row for heading in headings for row in table(page, heading)):
        key, written = keys[name.strip("`")], code_in(default)
        assert (key.read(written[0]) == key.default) if written else not key.default, name


def test_the_keys_that_are_fixed_or_that_a_replay_takes():
    fixed = re.search(r"(?s)cannot change:(.*?)\.", section(BRIEF, "Changing a run's brief"))[1]
    assert set(code_in(fixed)) == set(keys_with(Trait.FIXED))
    taken = re.search(r"`--set` takes(.*)", section("reference/watching.md", "Replay"))[1]
    assert set(code_in(taken)) == set(keys_with(Trait.REPLAY))


def test_every_command_is_listed_with_its_options():
    listed = {}
    for usage, options, _ in (row for heading in COMMAND_TABLES for row in table(COMMANDS, heading)):
        name = code_in(usage)[0].split()[0]
        elsewhere = re.search(r"\]\((.*)#", options)
        page = elsewhere and (f"reference/{elsewhere[1]}" if elsewhere[1] else COMMANDS)
        written = (
            first_column(page, name if page == COMMANDS else HEADINGS.get(name, name.title()))
            if page
            else code_in(options)
        )
        listed[name] = {option.split()[0] for option in written}
    assert listed == {
        name: {word for option in command.params if isinstance(option, click.Option) for word in option.opts}
        for name, command in public_commands().items()
    }


def test_the_exit_codes():
    meanings = {int(code.strip("`")): meaning for code, meaning in table(COMMANDS, "Exit codes")}
    assert set(meanings) == {*map(exit_code_for, get_args(Outcome)), InputError.exit_code}
    named = {word: code for code, text in meanings.items() for word in code_in(text)}
    for outcome in get_args(Outcome):
        assert named.get(outcome, CockpitError.exit_code) == exit_code_for(outcome)


def test_every_flag_is_listed_with_its_default_responses():
    listed = {code_in(row[0])[0]: tuple(row[-1].split(", ")) for row in table(JUDGING, "Flags")}
    assert listed == {name: kind.responses for name, kind in FLAGS.items()}


@pytest.mark.parametrize("group", actions.GROUPS)
def test_every_action_is_listed_with_its_key(group):
    keymap = Keymap({})
    rows = [[f"`{keymap.shown(each.id)}`", each.help, f"`{each.id}`"] for each in actions.GROUPS[group]]
    assert table("reference/cockpit.md", group) == rows


def test_the_tabs_and_the_themes():
    tabs = [row[:2] for row in table("reference/cockpit.md", "The tabs")]
    assert tabs == [[str(digit), tab.title] for digit, tab in enumerate(TABS, 1)]
    themes = re.search(r"(?s)They are(.*?)\.", section("reference/cockpit.md", "Themes"))[1]
    assert set(code_in(themes)) == {file.stem for file in ROOT.glob("themes/*")}


def test_what_each_agent_supports():
    text = section("reference/agents.md", "What each supports")
    assert code_in(re.search(r"(?m)^\|.*", text)[0]) == list(AGENTS)
    rows = {name: cells for name, *cells in table("reference/agents.md", "What each supports")}
    for key in {key for agent in AGENTS.values() for key in agent.unsupported_keys}:
        refused = [key in agent.unsupported_keys for agent in AGENTS.values()]
        assert [cell == "refused" for cell in rows[f"`{key}`"]] == refused, key
    installed = re.findall(
        r"(?:claude-code|codex|gemini-cli|opencode-ai)@(\S+)", (ROOT / "Makefile").read_text()
    )
    assert rows["Tested version"] == [*installed, ""]


def test_the_tools_whose_errors_are_counted():
    started_as = {
        "ty": "ty check",
        "Playwright": "playwright test",
        "cargo-nextest": "cargo nextest",
        "Maven Surefire, Failsafe": "mvn test",
        "Gradle's tests": "gradle test",
        "minitest": "rails test",
    }
    names = [row[0].replace("`", "") for row in table("reference/checks.md", "Formats")]
    tools = [started_as.get(name, name.lower()) for name in names]
    commands = [form.command for form in FORMATS if form.command]
    assert [each for each in commands if not any(re.search(each, tool) for tool in tools)] == []
    without_a_command = [tool for tool in tools if not any(re.search(each, tool) for each in commands)]
    assert without_a_command == ["tap", "junit xml"]


def test_every_kind_of_advice_is_listed():
    kinds = in_source(r'(?:Advice)?\(\s*"([a-z]+(?:-[a-z]+)+|taste|irreversible)",', "fleet/authoring")
    assert set(first_column("reference/writing.md", "lint")) == kinds


def test_the_environment_variables():
    listed = set(
        first_column("reference/config.md", "Variables that you can set", "Variables that a run sets")
    )
    passed_between_our_own_processes = {"RALPH_COMMAND", "RALPH_COCKPIT_GATE", "RALPH_COCKPIT_PYTHON"}
    assert in_source(r"\bRALPH_[A-Z_]+") - listed == passed_between_our_own_processes
    assert listed <= in_source(r"\b[A-Z_]+\b")


def test_the_fields_of_json(world):
    run = world.finish("true > errors", check="! test -s errors")
    status = json.loads(run.do("status", "--json").stdout)
    assert set(first_column("reference/json.md", "A run")) == set(status)
    assert set(first_column("reference/json.md", "A point")) == set(status["points"][0])


def test_every_quoted_message_is_in_the_code():
    texts = [
        node.value
        for file in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    quoted = first_column(
        "troubleshooting.md", "A run does not start", "A run ends as `failed`", "A command refuses"
    )
    parts = [part.strip() for message in quoted for part in message.split("…")]
    assert [part for part in parts if not any(part in text for text in texts)] == []


def examples(*languages):
    found = [(page, block) for page in manual.PAGES for block in manual.blocks(page)]
    return [pytest.param(block, id=page.stem) for page, block in found if block.language in languages]


@pytest.mark.parametrize("block", examples("markdown"))
def test_an_example_of_a_brief_is_valid(block):
    assert block.file == "PLAN.md" or BriefSource("example.md", block.text).resolve().check


@pytest.mark.parametrize("block", examples("yaml"))
def test_an_example_of_settings_is_valid(block):
    first = next(iter(yaml.safe_load(block.text)))
    if first in settings.Config.__struct_fields__:
        write(folders.config_file().parent, {"config.yaml": block.text})
        assert getattr(settings.load(), first) != getattr(settings.Config(), first)
    elif first == "dark":
        assert set(re.findall(r"\w+(?=[:,]| and|$)", block.text)) == set(
            yaml.safe_load((ROOT / "themes/dark.yaml").read_text())
        )
    else:
        brief = BriefSource("example.md", f"---\n{block.text}---\nDo it.").resolve()
        assert getattr(brief, first) != KEYS[first].default


def parse(line):
    """Raises if the program would refuse the arguments or a key of `--set`. No command is carried out."""
    words = [word for word in shlex.split(line) if word not in ("--local", "--version", "COMMAND")]
    if words:
        name, command, arguments = cockpit.resolve_command(click.Context(cockpit), words)
        pairs = command.make_context(name, arguments).params.get("pairs", ())
        for key, value in assignments(pair for pair in pairs if pair != "KEY=VALUE").items():
            read_key(key, value, line)


@pytest.mark.parametrize("page", manual.PAGES, ids=manual.name_of)
def test_every_command_line_is_one_that_the_program_takes(page):
    code = "\n".join([*(block.text for block in manual.blocks(page)), *manual.code_spans(page)])
    up_to_shell_syntax = r"""ralph-cockpit ((?:'[^'\n]*'|"[^"\n]*"|[^'">)\n])*)"""
    for line in re.findall(up_to_shell_syntax, re.sub(r" #.*", "", code)):
        parse(line)


@pytest.mark.parametrize(
    "line",
    [
        "acept RUN",
        "accept",
        "accept RUN --of 3",
        "stop RUN now",
        "wait RUN --timeout soon",
        "set RUN retyr=1",
    ],
)
def test_a_wrong_command_line_would_be_noticed(line):
    with pytest.raises((click.UsageError, InputError)):
        parse(line)


@pytest.mark.parametrize("page", manual.PAGES, ids=manual.name_of)
def test_a_command_without_the_programs_name_has_those_options(page):
    """Such as `restore --to undo`, which is not meant to be complete."""
    commands = public_commands()
    for name, *words in map(str.split, manual.code_spans(page)):
        if name in commands:
            known = {word for option in commands[name].params for word in option.opts}
            assert {word for word in words if word.startswith("--")} <= known, name
