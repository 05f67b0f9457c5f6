"""The flag rules, on histories made of points."""

import pytest

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Call, CheckResult, Limits, Point, Tasks
from ralph_tui.journal.state import RunState
from ralph_tui.signals import flags, waste


class History:
    """Each step edits a file anew, unless told what to write."""

    def __init__(self, failing=None, limits=None, **check):
        self.state = RunState(ev.Created(1, "r", "r", "", "", None, False, limits or Limits()))
        self._files = {}
        self.state.apply(ev.Judged(Point(iteration=0, checkpoint="", check=self._check(failing, check))))

    def step(self, failing=None, write=None, tick=False, check=None, **facts):
        number = len(self.state.progress.points)
        after = self._files | ({"a.py": f"v{number}"} if write is None else write)
        changed = {
            path: (self._files.get(path, ""), id_)
            for path, id_ in after.items()
            if self._files.get(path, "") != id_
        }
        self._files = {path: id_ for path, id_ in after.items() if id_}
        point = Point(
            iteration=number,
            checkpoint="",
            digest=" ".join(f"{path}={id_}" for path, id_ in sorted(self._files.items())),
            changed=changed,
            check=self._check(failing, check or {}),
            tasks=Tasks(file="p.md", completed=("t",)) if tick else None,
            **facts,
        )
        point, events = flags.judge(self.state, self.state.stage, point, at_rest=False)
        for event in (ev.Judged(point), *events):
            self.state.apply(event)
        return self

    @staticmethod
    def _check(failing, more):
        """A string has a failure for each letter; a number is a count with no names."""
        if failing is None:
            return None
        names = tuple(failing) if isinstance(failing, str) else ()
        return CheckResult(
            passed=not failing, errors=len(names) if names else failing or 0, failing=names, **more
        )

    @property
    def flags(self):
        return [(flag.kind, flag.iteration, flag.active) for flag in self.state.flags.raised]

    @property
    def progress(self):
        return "".join("+" if point.progress else "-" for point in self.state.progress.points[1:])


def through(start, *results):
    history = History(start)
    for failing in results:
        history.step(failing)
    return history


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
    assert through(*results).flags == expected


def test_new_files_are_no_progress_on_a_plateau():
    assert through(*["ab"] * 7, "a").progress == "++++--+"


def test_a_broken_build_is_neither_a_new_low_nor_the_best():
    history = History("abc").step("ab").step("x", write={}, check={"partial": True})
    assert (history.progress, history.state.best.iteration) == ("+-", 1)


def test_new_failing_tests_are_no_regression():
    history = History("", tests=10)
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


def test_ticks_are_progress_with_no_file_changed():
    history = History("a")
    for _ in range(6):
        history.step("a", write={}, tick=True)
    assert (history.flags, history.progress) == ([], "++++++")


@pytest.mark.parametrize(("tick", "expected"), [(False, [("same-file", 5, True)]), (True, [])])
def test_same_file(tick, expected):
    history = History()
    for _ in range(5):
        history.step(log_subject="a.py", tick=tick)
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
    history = History(limits=Limits(budget_usd=10)).step(cost_usd=5).step(write={}, cost_usd=7)
    assert history.flags == []
    assert history.step(write={}, cost_usd=7.5).flags == [("burn", 3, True)]
    assert history.state.flags.raised[0].evidence.startswith(
        "$2.50 of the $10.00 budget went on iterations 2 to 3"
    )
    assert history.step(cost_usd=9).flags == [("burn", 3, False)]
