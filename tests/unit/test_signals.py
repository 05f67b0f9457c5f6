"""The flag rules, on histories made of points."""

import pytest
from support.history import History

from ralph_tui.evidence.flags import errors, finding, waste
from ralph_tui.journal.records import Call, CheckResult, Point, Size


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        (["ab", "a", "b", "a"], []),
        (["ab", "a", "b", "a", "b"], [("oscillating", 4, True)]),
        (["ab", "a", "b", "a", "b", "c"], [("oscillating", 4, False)]),
        (["z", "a", "b", "c", "a", "b"], [("oscillating", 5, True)]),
        ([5, 3, 5, 3, 5], [("oscillating", 3, True)]),
        ([9, 7, 8, 5, 6, 3], []),
        (["", "x", "", "y", "", "z", ""], []),
        (["", "f", "", "f", "", "f", ""], []),
        (["abcd", "abc", "abcf", "abc", "abcf", "ab"], []),
        (["ab"] * 5, []),
        (["ab"] * 6, [("plateau", 5, True)]),
        (["ab"] * 6 + ["a"], [("plateau", 5, False)]),
        (["a", "abcdefg", "abcdef", "abcde", "abcd", "abc", "ab"], []),
        (["a", "ab", "abc"], []),
        (["a", "ab", "abc", "abcd"], [("regressing", 3, True)]),
        (["a", "ab", "abc", "abcd", "abcd", "abcd"], [("regressing", 3, True)]),
        (["a", "ab", "abc", "abcd", "bcd"], [("regressing", 3, False)]),
        (["a", "ab", "ab", "abc", "abcd"], []),
    ],
)
def test_what_the_errors_raise(results, expected):
    assert History(results[0]).steps(*results[1:]).flags == expected


def test_new_files_are_no_progress_on_a_plateau():
    assert History("ab").steps(*["ab"] * 6, "a").progress == "++++--+"


@pytest.mark.parametrize(
    ("lines", "is_flagged"),
    [([9, 10, 9, 10, 10, 9], True), ([9, 9, 9, 9], False), ([5, 6, 7, 8, 9, 10], False)],
)
def test_rewriting_the_same_lines_under_a_check_with_no_count_is_a_plateau(lines, is_flagged):
    unreadable = CheckResult(passed=False, errors=None)
    points = [
        Point(
            iteration=n,
            checkpoint="c",
            check=unreadable,
            size=Size(added=added, files=1),
            changed={"a": ("", "")},
        )
        for n, added in enumerate([0, *lines])
    ]
    assert bool(errors.plateau(finding.History(points, active=False))) == is_flagged


def test_a_broken_build_is_neither_a_new_low_nor_the_best():
    history = History("abc").step("ab").step("x", write={}, check={"partial": True})
    assert (history.progress, history.state.best.iteration) == ("+-", 1)


def test_new_failing_tests_are_no_regression():
    history = History("", check={"tests": 10})
    for written in (1, 2, 3):
        history.step("xyz"[:written], check={"tests": 10 + written})
    history.step("xy", check={"tests": 13}).step("x", check={"tests": 13})
    assert history.flags == []


def test_one_file_returning_is_enough_and_absence_is_one_of_its_states():
    history = History()
    for number, content in enumerate(["v", "", "v"]):
        history.step(write={"shim.py": content, f"new{number}.py": "x"})
    assert history.flags == [("oscillating", 3, True)]
    assert "shim.py at iteration 3 is the same as at 1" in history.state.flags.raised[0].evidence
    assert history.step(write={}).flags == [("oscillating", 3, True)]
    assert history.step().flags == [("oscillating", 3, False)]


def test_single_reversals_of_different_files_are_no_oscillation():
    history = History()
    for number, write in enumerate([{"a": "1", "b": "1"}, {"a": "2"}, {"a": "1"}, {"b": "2"}, {"b": "1"}]):
        history.step(write=write | {"main.py": f"v{number}"})
    assert history.flags == []


def test_returns_far_apart_are_no_oscillation():
    history = History()
    for number, content in enumerate("121" + "3456789" + "1"):
        history.step(write={"a": content, "main.py": f"v{number}"})
    assert history.flags == []


def test_completed_tasks_are_progress_with_no_file_changed():
    history = History("a")
    for _ in range(6):
        history.step("a", write={}, completes=True)
    assert (history.flags, history.progress) == ([], "++++++")


@pytest.mark.parametrize(("completes", "expected"), [(False, [("same-file", 5, True)]), (True, [])])
def test_same_file(completes, expected):
    history = History()
    for _ in range(5):
        history.step(log_subject="a.py", completes=completes)
    assert history.flags == expected


@pytest.mark.parametrize(
    ("calls", "found"),
    [("aaa", None), ("xaaaa", "`a`"), ("abababab", "`a`, then `b`"), ("abababa", None), ("aaab", None)],
)
def test_cycles(calls, found):
    assert waste.cycle_in([Call(letter, 0) for letter in calls]) == found


def test_one_call_with_changing_results_is_no_cycle():
    assert waste.cycle_in([Call("pytest", result) for result in range(8)]) is None


def test_burn_counts_from_the_last_progress():
    history = History(budget=10).step(cost_usd=5).step(write={}, cost_usd=7)
    assert history.flags == []
    assert history.step(write={}, cost_usd=7.5).flags == [("burn", 3, True)]
    assert history.state.flags.raised[0].evidence.startswith(
        "$2.50 of the $10.00 budget went on iterations 2 to 3"
    )
    assert history.step(cost_usd=9).flags == [("burn", 3, False)]
