"""What the agent is shown of a check's output."""

from ralph_tui.evidence.checks import excerpts
from ralph_tui.evidence.checks.counting import judge
from ralph_tui.evidence.checks.reading import CommandResult


def excerpt_of_pytest(failures):
    numbers = range(failures)
    lines = [
        "=== FAILURES ===",
        *(f"___ test_{n} ___\n\nE   KeyError: 'key {n}'\n\ntest_a.py:{n}: KeyError" for n in numbers),
        "=== short test summary info ===",
        *(f"FAILED test_a.py::test_{n}" for n in numbers),
        f"=== {failures} failed in 0.10s ===",
    ]
    results = [CommandResult("pytest", 1, "\n".join(lines), False)]
    return excerpts.of_check(results, judge(results, "/project").failing, "/project")


def test_a_short_output_is_quoted_whole_and_once():
    excerpt = excerpt_of_pytest(2)
    assert excerpt.startswith("$ pytest\n=== FAILURES ===") and excerpt.endswith("(exit 1)")
    assert excerpt.count("KeyError: 'key 0'") == 1


def test_an_output_that_ends_in_names_alone_gets_the_first_messages():
    end, _, added = excerpt_of_pytest(400).partition("(exit 1)")
    assert end.startswith("$ pytest\n[…]\nFAILED") and "KeyError" not in end
    assert "test_a.py::test_0\n  KeyError: 'key 0'" in added
    assert "key 4" in added and "key 5" not in added
