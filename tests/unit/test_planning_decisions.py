"""What is read in a planner's questions and in its list. Nothing is run."""

import pytest

from ralph_tui.display import choices
from ralph_tui.evidence import planned

TEST, HELPER = b"def test_it():\n    assert f()\n", b"DATA = 1\n"


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("1. Unit?\n a) No\n b) Yes (recommended)", [("Unit?", ["No", "Yes"], 1)]),
        ("**1. Unit?**\n- A. No\n- B. Yes **(Recommended)**", [("Unit?", ["No", "Yes"], 1)]),
        (
            "Two things.\nQ1: A long\nquestion?\n(a) One\nmore\n(b) Two",
            [("A long question?", ["One more", "Two"], 0)],
        ),
        ("1. Unit?\n a) No\n b) Yes\n2. And which name?", []),
        ("Should I go on?", []),
    ],
)
def test_questions_with_choices(asked, expected):
    assert choices.read(asked) == expected


def task(id, tests, check="`t`"):
    return f"- [ ] {id} Do {id or 'it'} now\n  Tests: {tests}\n  Check: {check}\n"


@pytest.mark.parametrize(
    ("listed", "tests", "problem"),
    [
        (task("T1", "`test_a.py`"), {"test_a.py": TEST}, None),
        (task("T1", "./test_a.py, test_b.py"), {"test_a.py": TEST, "test_b.py": TEST}, None),
        (task("T1", "none"), {}, None),
        (task("T1", "tests/data.py") + task("T2", "tests/data.py"), {"tests/data.py": HELPER}, None),
        (task("T1", "test_a.py") + task("T2", "test_a.py"), {"test_a.py": TEST}, "share test_a.py"),
        (task("T1", "none"), {"test_a.py": TEST}, "No task names test_a.py"),
        (task("T1", "test_a.py"), {}, "not a new test file"),
        (task("T1", "none", check="run the tests"), {}, "has no check"),
        (task("", "none"), {}, "has no id"),
        ("- [x] T1 Done\n", {}, "has no open task"),
        (None, {}, "is missing"),
    ],
)
def test_what_is_wrong_with_a_list(listed, tests, problem):
    found = planned.judged("PLAN.md", listed and listed.encode(), tests).problems
    assert [problem in each for each in found] == [True] if problem else found == []
