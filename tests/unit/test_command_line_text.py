"""`status` at any width, the help, and advice as commands."""

import re
import shlex

import click
import pytest
from click.testing import CliRunner
from rich.cells import cell_len

from ralph_tui.cli import fleet_status, layout, run_status
from ralph_tui.cli.command_list import cockpit
from ralph_tui.display import command_lines, failures
from ralph_tui.display.actions import BY_ID
from ralph_tui.display.failures import failure_words
from ralph_tui.display.health import health
from ralph_tui.display.remedies import remedy
from ralph_tui.fleet.views import status_json
from ralph_tui.fleet.views.queries import RunRecord
from ralph_tui.journal.records import Flag, Step
from ralph_tui.journal.summary import Summary

RUNS = [
    Summary(id="run-3f2a", name="修复时区", state="running", repo="/src/潮汐表の計算サービス"),
    Summary(id="north:fix-the-flaky-tests-91c0", name="fix", state="running", repo="/work/api"),
    Summary(id="docs-77aa", name="docs", state="ended", outcome="gave-up", repo="/fork/api"),
]


@pytest.mark.parametrize("width", [32, 48, 60, 80, 120, 200])
def test_the_list_fits_and_keeps_each_id_health_and_repository(width):
    text = fleet_status.as_table(RUNS, width)
    assert max(map(cell_len, text.split("\n"))) <= width
    assert all(run.id in text and str(health(run)) in text for run in RUNS)
    assert all(words in text for words in ("潮汐表", "work/api", "fork/api", "run-3f2a 修复"))


@pytest.mark.parametrize(
    ("width", "first_line"),
    [
        (48, "run-3f2a 修复时区"),
        (68, "ID HEALTH ERRORS REPO"),
        (74, "ID HEALTH ITER ERRORS REPO"),
        (200, "ID STATE HEALTH ITER ERRORS TIME REPO"),
        (layout.UNLIMITED, "ID STATE HEALTH ITER ERRORS DIFF TASKS TIME COST REPO NAME"),
    ],
)
def test_empty_and_lesser_columns_go_first_and_a_pipe_gets_all(width, first_line):
    assert fleet_status.as_table(RUNS, width).split("\n")[0].split() == first_line.split()


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("tests/unit/test_a.py::test_b", ["- tests/unit/", "  test_a.py::", "  test_b"]),
        ("a" * 20, ["- " + "a" * 12, "  " + "a" * 8]),
        ("潮汐表の計算が合わない", ["- 潮汐表の計算", "  が合わない"]),
        ("one\x1b[2J\n  two", ["- one", "    two"]),
    ],
)
def test_any_text_is_wrapped_within_the_width(text, lines):
    assert layout.wrapped(text, 14, "- ").split("\n") == lines


def test_a_path_beside_a_label_stays_whole():
    rows = [("in", "/a/short/path"), ("in", "/a/path/longer/than/a/line")]
    assert layout.labelled(rows, 16) == "in\n  /a/short/path\nin  /a/path/longer/than/a/line"


@pytest.mark.parametrize(
    ("name", "message", "gist"),
    [
        ("a.ts TS1", "a.ts:1: TS1: wrong\na.ts:2: TS1: wrong", ["a.ts:1: TS1: wrong"]),
        ("a.py reportReturnType", "a.py:2: Not an int", ["a.py reportReturnType", "a.py:2: Not an int"]),
        ("t.py::test_a", "KeyError: 1\nat t.py:3", ["t.py::test_a", "KeyError: 1"]),
        ("t.py::test_a", "", ["t.py::test_a"]),
    ],
)
def test_a_failure_is_named_once(name, message, gist):
    (failure,), more = failures.first([name, name], {name: message})
    assert (failure.gist, more) == (gist, 0)


@pytest.mark.parametrize("width", [40, 80])
def test_one_run_is_wrapped_and_loses_nothing(width):
    reason = "It stopped for a reason that takes many words. " * 3 + "潮汐表の計算が合わない。" * 9
    run = Summary(id="a-1", name="a", state="ended", outcome="gave-up", reason=reason, repo="/src/tides")
    text, whole = (run_status.as_text(RunRecord(run, [], []), {}, each) for each in (width, layout.UNLIMITED))
    assert max(cell_len(line) for line in text.split("\n") if "ralph-cockpit" not in line) <= width
    assert "".join(text.split()) == "".join(whole.split()) and reason in whole


@pytest.mark.parametrize(
    ("dollars", "tokens", "shown"),
    [(1.5, 1200, ["$1.50, 1,200 tokens"]), (1.5, 0, ["$1.50"]), (None, 9, ["9 tokens"]), (None, 0, [])],
)
def test_the_cost_shows_what_the_agent_has_reported(dollars, tokens, shown):
    run = Summary(id="job-1", name="job", state="running", cost_usd=dollars, tokens=tokens)
    assert re.findall(r"(?m)^cost +(.*)", run_status.as_text(RunRecord(run, [], []), {}, 80)) == shown


def test_the_help_lists_every_command_once_under_its_job(monkeypatch):
    monkeypatch.setitem(cockpit.commands, "novel", click.Command("novel", help="Do a new thing."))
    text = CliRunner().invoke(cockpit, ["--help"]).output
    assert "Stop a run:\n  stop " in text
    assert text.endswith("Other commands:\n  novel       Do a new thing.\n")
    assert {name: text.count(f"\n  {name:<10}  ") for name in cockpit.commands} == {
        name: int(name != "serve") for name in cockpit.commands
    }


@pytest.mark.parametrize("action", sorted(command_lines.COMMANDS.keys() & BY_ID.keys()))
def test_the_command_of_an_action_is_valid(action):
    for line in command_lines.for_remedy((Step("", action),), "a-1"):
        _, name, *arguments = shlex.split(line)
        cockpit.get_command(click.Context(cockpit), name).make_context(name, arguments)


def test_an_action_without_a_command_adds_none():
    steps = remedy("Look {no_such_action}, or dismiss it {dismiss}.")
    assert command_lines.for_remedy(steps, "a-1", "stuck") == ["ralph-cockpit dismiss a-1 stuck"]


def test_what_looks_like_a_key_in_a_quoted_command_stays():
    stored = "Allow `echo (m)` from now on (A), or not (m)."
    flag = Flag(kind="denied", severity="warn", iteration=1, evidence="", remedy=stored)
    assert command_lines.steps_of(flag) == remedy("Allow `echo (m)` from now on {allow}, or not {message}.")


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["test/a.test.ts > Cart > totals", "b.spec.mjs > rounds"], "Cart > totals and rounds"),
        (["a.test.ts > works", "b.test.ts > works"], "a.test.ts works and b.test.ts works"),
        (
            ["shop.test_a.Sums.test_x", "shop.test_b.Sums.test_x"],
            "test_a test_x and test_b test_x",
        ),
        (["example.com/m/a > TestAdd", "example.com/m/b > TestSub/one"], "TestAdd and TestSub/one"),
        (["example.com/m/a > TestAdd", "example.com/m/b > TestAdd"], "a TestAdd and b TestAdd"),
        (["src/a.ts TS2322"], "src/a.ts TS2322"),
    ],
)
def test_a_test_is_named_without_its_file_unless_two_read_alike(names, words):
    assert failure_words(names) == words


def test_a_comparison_gives_an_unknown_size_as_null():
    compared = status_json.for_comparison(Summary(id="new", name="new", state="starting"))
    assert [compared[field] for field in ("added", "removed", "files")] == [None] * 3
