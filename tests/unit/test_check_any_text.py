"""Output is whatever an agent's code prints, so no text may break the readers."""

import random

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
