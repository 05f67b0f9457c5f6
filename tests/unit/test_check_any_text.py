"""Output is whatever an agent's code prints, so no text may break the readers or slow them down."""

import time

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from support.world import RECORDINGS

from ralph_tui.evidence.checks import judge
from ralph_tui.evidence.reading import CommandResult

OUTPUTS = [path.read_text().split("\n") for path in sorted((RECORDINGS / "checks").glob("*.txt"))]


@st.composite
def excerpts(draw):
    lines = OUTPUTS[draw(st.integers(0, len(OUTPUTS) - 1))]
    start = draw(st.integers(0, len(lines)))
    text = "\n".join(lines[start : start + draw(st.integers(1, 60))])
    return text[: len(text) - draw(st.integers(0, 5))]


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(
    pieces=st.lists(excerpts() | st.text(max_size=20), max_size=6),
    command=st.text("ab '\"\\&|;()\n", max_size=12) | st.just("ruff check . && npm test"),
    exit_code=st.sampled_from([0, 1, None]),
    patterns=st.sampled_from([(), ("FAIL",), (r"(\d)?",)]),
)
def test_any_text_gives_a_sound_result(pieces, command, exit_code, patterns):
    got = judge([CommandResult(command, exit_code, "\n".join(pieces))], "/project", patterns)
    assert got.passed == (exit_code == 0)
    assert got.errors >= 0 if got.passed else got.errors is None or got.errors > 0
    assert got.errors or not got.partial


def seconds_for(output):
    start = time.process_time()
    judge([CommandResult("./check", 1, output)], "/project")
    return time.process_time() - start


@pytest.mark.parametrize(
    "unit",
    [
        "1 failed in 0.1s\n",
        "  1 passing (1ms)\n\n",
        "not ok - x\n",
        "running 1 test\n",
        "--- FAIL: a/b (0.0s)\n",
        '<testsuite name="',
        "<testsuite><![CDATA[",
        "a:b: cache miss\na:b: a:b: cache miss\n",
        "a#" * 950 + "\n",
        "> " + "a@:" * 600 + " x y z\n",
        *(
            f"{text * (1900 // len(text))}\n"
            for text in ("_ ", "= ", "a.py:1", "a.c:1: ", "1", "! Exit", "a/")
        ),
    ],
    ids=lambda unit: repr(unit[:16]),
)
def test_repeats_take_no_quadratic_time(unit):
    assert seconds_for(unit * (300_000 // len(unit))) < 10
