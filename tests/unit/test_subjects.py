"""Commit subjects that a person would keep."""

import pytest

from ralph_tui.evidence import subjects
from ralph_tui.workspace.changes import ABSENT, Change


@pytest.mark.parametrize(
    ("goal", "subject"),
    [
        ("Hi! Thanks for the library. natural_list([]) crashes.", "natural_list([]) crashes"),
        (
            "# Billing\n\nYou are an engineer. Your task is to **move** money to `Decimal`.",
            "Move money to Decimal",
        ),
        (
            "0a. Study specs/*.\n\n1. Fix the [parser](docs/p.md) so\nthat it ends.",
            "Fix the parser so that it ends",
        ),
        (
            "Move all money arithmetic in the billing service to Decimal, without changing its interface.",
            "Move all money arithmetic in the billing service to Decimal",
        ),
        ("go test ./... passes. Then stop.", "Go test ./... passes"),
        ("```\nmake test\n```", None),
    ],
)
def test_a_goal_gives_its_first_sentence_that_says_what_to_do(goal, subject):
    assert subjects.of_goal(goal) == subject


@pytest.mark.parametrize(
    ("task", "answer", "subject"),
    [
        ("add refunds", "I fixed it.", "Add refunds"),
        (None, "Done! I've simplified the parser, and all tests pass.", "Simplify the parser"),
        (None, "Everything works. <promise>DONE</promise>", "Add src/a.py"),
    ],
)
def test_an_iteration_is_named_for_its_task_its_answer_or_its_files(task, answer, subject):
    added = Change(b"src/a.py", ABSENT, "1" * 40, 1, 0)
    assert subjects.of_iteration(task, answer, [added], ["src/a.py"]) == subject


def test_a_name_skips_the_greeting():
    assert (
        subjects.name_for("Hi! Thanks for this. Bug report: dates are off by one.", "x") == "dates-are-off-by"
    )
