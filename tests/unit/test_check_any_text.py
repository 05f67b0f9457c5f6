"""Output is whatever an agent's code prints, so no text may break the readers or slow them down."""

import random
import time

import pytest
from support.world import RECORDINGS

from ralph_tui.evidence.checks.counting import judge
from ralph_tui.evidence.checks.reading import CommandResult

OUTPUTS = [path.read_text().split("\n") for path in sorted((RECORDINGS / "checks").glob("*.txt"))]


def excerpt(chance):
    lines = chance.choice(OUTPUTS)
    start = chance.randint(0, len(lines))
    text = "\n".join(lines[start : start + chance.randint(1, 60)])
    return text[: len(text) - chance.randint(0, 5)]


def noise(chance):
    """Control characters and ASCII, or any of Unicode."""
    limits = chance.choices([0x80, 0x110000], k=chance.randint(0, 20))
    return "".join(chr(chance.randrange(limit)) for limit in limits)


def test_any_text_gives_a_sound_result():
    chance = random.Random(1)
    for _ in range(300):
        output = "\n".join(chance.choice([excerpt, noise])(chance) for _ in range(chance.randint(0, 6)))
        garbled = "".join(chance.choices("ab '\"\\&|;()\n", k=chance.randint(0, 12)))
        command = chance.choice([garbled, "ruff check . && npm test"])
        result = CommandResult(command, chance.choice([0, 1, None]), output)
        patterns = chance.choice([(), ("FAIL",), (r"(\d)?",)])
        print(result, patterns)  # On a failure, the last line of the output is the input.
        got = judge([result], "/project", patterns)
        assert got.passed == (result.exit_code == 0)
        assert got.errors >= 0 if got.passed else got.errors is None or got.errors > 0
        assert got.errors or not got.partial


def seconds_for(output):
    judge([CommandResult("./check", 1, "")], "/project")  # The first call compiles the regular expressions.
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
        "  ✘ [fail]: a\n  ─\n",
        "ERROR a [b]\n  c\n",
        "Test session starts (platform: a\nResults (1s):\n",
        "--- FAIL: a/b (0.0s)\n",
        '<testsuite name="',
        "<testsuite><![CDATA[",
        "a:b: cache miss\na:b: a:b: cache miss\n",
        "[a] $ b\n[a] ERROR task failed\n",
        "make: *** [" + "a " * 900 + "\n",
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
    """The limit is six times what the slowest of these takes."""
    assert seconds_for(unit * (120_000 // len(unit))) < 1.6
