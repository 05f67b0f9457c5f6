"""The report's Markdown escaping and its plots."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ralph_tui.fleet.report import markdown
from ralph_tui.fleet.report import svg as plots
from ralph_tui.fleet.views.queries import record_of
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import CheckResult, Flag, Limits, Point, Size
from ralph_tui.journal.state import RunState

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@given(st.lists(st.sampled_from([*"`*_[]()<>!&#|~\\ \n\x1b:/.", "a", "1", "&lt;", "<b>", "``"])).map("".join))
def test_any_text_reads_back_from_markdown_as_itself(text):
    (line,) = PARSER.parseInline(f"x {markdown.text(text)} x")
    assert {token.type for token in line.children} <= {"text", "code_inline"}
    read_back, given = "".join(token.content for token in line.children), f"x {markdown.plain(text)} x"
    assert "".join(read_back.replace("`", "").split()) == "".join(given.replace("`", "").split())
    assert "`" in text or read_back.split() == given.split()


def test_inline_code_stays_inline_code():
    assert (
        markdown.text("Added `parse()` (see `a b.py`), for @x.")
        == "Added `parse()` (see `a b.py`), for `@x`."
    )


def state_with(errors, flagged=()):
    state = RunState(ev.Created(ev.FORMAT_VERSION, "id", "name", "", "", None, False, Limits()))
    state.progress.points = state.stage.points = [
        Point(iteration=at, checkpoint="", size=Size(added=at * 3), check=CheckResult(passed=False, errors=n))
        for at, n in enumerate(errors)
    ]
    state.flags.raised = [
        Flag(kind="stuck", severity="warn", iteration=at, evidence="", remedy="") for at in flagged
    ]
    return state


def drawn(state):
    return ElementTree.fromstring(plots.draw(record_of(RunFolder(Path()), state))).findall("figure/svg")


@pytest.mark.parametrize("points", [1, 2, 7, 41, 5000])
def test_plots_share_a_few_whole_iterations_and_mark_flags_and_the_best(points):
    errors, lines = drawn(state_with([1 + at % 3 for at in range(points)], flagged=range(points)))
    across = [
        [(int(label.text), label.get("x")) for label in plot.findall("text[@class='iteration']")]
        for plot in (errors, lines)
    ]
    assert across[0] == across[1] and 2 <= len(across[0]) <= 7
    assert [int(label.text) for label in errors.findall("text[@class='value']")] == [
        *range(min(points, 3) + 1)
    ]
    assert errors.find("svg[@class='best']/title").text == f"Best: iteration {(points - 1) // 3 * 3}"
    assert 1 <= len(errors.findall("svg[@class='flag warn']")) <= 26


def test_a_long_run_is_thinned_but_keeps_its_one_spike_and_its_gap():
    counts = [5] * 5000
    counts[1234], counts[3000] = 20, None
    outline = drawn(state_with(counts))[0].find("g/svg/path").get("d")
    spots = {int(at): float(y) for at, y in re.findall(r"(\d+),([\d.]+)", outline)}
    assert len(spots) < 700 and min(spots, key=spots.get) == 1234
    assert outline.count("M") == 2
