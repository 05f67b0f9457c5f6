"""`status` at any width, the help, and advice as commands."""

import shlex

import click
import pytest
from click.testing import CliRunner
from rich.cells import cell_len

from ralph_tui.cli import fleet_status, layout, run_status
from ralph_tui.cli.commands import cockpit
from ralph_tui.display import commands
from ralph_tui.display.actions import BY_ID
from ralph_tui.display.remedies import remedy
from ralph_tui.fleet.queries import RunRecord
from ralph_tui.journal.records import Flag, Step
from ralph_tui.journal.summary import Summary

RUNS = [
    Summary(id="tides-3f2a", name="tides", state="running", repo="/src/潮汐表の計算サービス"),
    Summary(id="north:fix-the-flaky-tests-91c0", name="fix", state="running", repo="/work/api"),
    Summary(id="docs-77aa", name="docs", state="ended", outcome="gave-up", repo="/fork/api"),
]


@pytest.mark.parametrize("width", [20, 30, 48, 60, 80, 120])
def test_the_table_fits_and_keeps_every_id(width):
    rows = fleet_status.as_table(RUNS, width).split("\n")[1:]
    assert {row.split()[0] for row in rows} == {run.id for run in RUNS}
    assert max(map(cell_len, rows)) <= max(width, len(RUNS[1].id))


def test_lesser_columns_go_first_and_a_pipe_gets_all():
    assert fleet_status.as_table(RUNS, 68).split("\n")[0].split() == ["ID", "HEALTH", "ERRORS", "REPO"]
    whole = fleet_status.as_table(RUNS, layout.UNLIMITED)
    assert all(words in whole for words in ("TASKS", "潮汐表の計算サービス", "work/api", "fork/api"))


@pytest.mark.parametrize("width", [40, 80])
def test_one_run_is_wrapped_and_loses_nothing(width):
    reason = "It stopped for a reason that takes many words. " * 3 + "潮汐表の計算が合わない。" * 9
    run = Summary(id="a-1", name="a", state="ended", outcome="gave-up", reason=reason, repo="/src/tides")
    text, whole = (run_status.as_text(RunRecord(run, [], []), {}, each) for each in (width, layout.UNLIMITED))
    assert max(cell_len(line) for line in text.split("\n") if "ralph-cockpit" not in line) <= width
    assert "".join(text.split()) == "".join(whole.split()) and reason in whole


def test_the_help_lists_every_command_once_under_its_job(monkeypatch):
    monkeypatch.setitem(cockpit.commands, "novel", click.Command("novel", help="Do a new thing."))
    text = CliRunner().invoke(cockpit, ["--help"]).output
    assert "Stop a run:\n  stop " in text
    assert text.endswith("Other commands:\n  novel       Do a new thing.\n")
    assert {name: text.count(f"\n  {name:<10}  ") for name in cockpit.commands} == {
        name: int(name != "serve") for name in cockpit.commands
    }


@pytest.mark.parametrize("action", sorted(commands.COMMANDS.keys() & BY_ID.keys()))
def test_the_command_of_an_action_is_valid(action):
    for line in commands.for_remedy((Step("", action),), "a-1"):
        _, name, *arguments = shlex.split(line)
        cockpit.get_command(click.Context(cockpit), name).make_context(name, arguments)


def test_an_action_without_a_command_adds_none():
    steps = remedy("Look {no_such_action}, or dismiss it {dismiss}.")
    assert commands.for_remedy(steps, "a-1", "stuck") == ["ralph-cockpit dismiss a-1 stuck"]


def test_what_looks_like_a_key_in_a_quoted_command_stays():
    stored = "Allow `echo (m)` from now on (A), or not (m)."
    flag = Flag(kind="denied", severity="warn", iteration=1, evidence="", remedy=stored)
    assert commands.steps_of(flag) == remedy("Allow `echo (m)` from now on {allow}, or not {message}.")
