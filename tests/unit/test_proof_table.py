"""What the experiments show, and the verdict that follows."""

import pytest

from ralph_tui.journal.records import CheckResult
from ralph_tui.proof import table
from ralph_tui.proof.edits import Edit, NewTests
from ralph_tui.proof.seen import Seen

A, B, NEW = "tests/t.py::test_a", "tests/t.py::test_b", "tests/t.py::test_new"
CODE, TEST = Edit("m.py", "code"), Edit("tests/t.py", "test")
SETTING, UNCLEAR = Edit("pytest.ini", "setting"), Edit("helper.py", "unclear")
ADDED = NewTests(frozenset({"test_new"}), assert_something=True)


def seen(*failing, passed=None, tests=2, findings=(), **more):
    """With `tests=None` no test runner has reported."""
    passed = not failing if passed is None else passed
    errors = len(failing) if failing or passed else None
    counted = {} if tests is None else {"tests": tests, "ran_tests": True, "reports_passes": True}
    return Seen(
        CheckResult(passed=passed, errors=errors, failing=failing, **counted, **more), findings=findings
    )


GREEN, SILENT, UNNAMED = seen(), seen(tests=None), seen(passed=False, tests=None)
LINT = seen("tests/t.py F401", tests=None, findings=("tests/t.py F401",))
NO_SETUP = Seen(UNNAMED.result, setup_error="the setup `x` exited 1")


def judge(first, edits, final=GREEN, facts=None, **with_back):
    """Each keyword names the roles that are taken back, as in `code_test`. No other experiment may be run."""
    shown = {frozenset(name.split("_")): result for name, result in with_back.items()} | {frozenset(): final}
    facts = table.Facts(edits, first and first.result, **{"claims": True} | (facts or {}))
    return table.judge(facts, lambda experiment: shown[experiment.as_at_the_start])


def gist(verdict):
    if verdict.weakening:
        return "weakened"
    objections = [proof.kind for proof in verdict.proofs if not proof.passed and proof.kind != "new-tests"]
    vouching = [proof.kind for proof in verdict.proofs if proof.vouches]
    return f"not {objections[0]}" if objections else " ".join(vouching) or "nothing"


@pytest.mark.parametrize(
    ("first", "final", "holds"),
    [
        (seen(A), GREEN, True),
        (seen(A), seen(A), False),
        (seen(A), NO_SETUP, False),
        (seen(A), SILENT, False),
        (seen(A), seen(tests=0), False),
        (seen(A), seen(skipped=2), False),
        (seen(A), seen(A, passed=True), False),
        (seen(A), seen(B, passed=True), False),
        (UNNAMED, SILENT, True),
        (LINT, seen("tests/t.py F401", passed=True, tests=None, findings=LINT.findings), False),
        (seen(A), seen("m.py W1", passed=True, findings=("m.py W1",)), True),
        (seen(A), seen(partial=True, excused=1), False),
    ],
)
def test_only_positive_evidence_is_a_pass(first, final, holds):
    assert gist(judge(first, [CODE], final, code=first)) == ("check" if holds else "not clean-checkout")


@pytest.mark.parametrize(
    ("again", "proof"),
    [(seen(A), "check"), (UNNAMED, "check"), (GREEN, "nothing"), (seen(B), "nothing"), (NO_SETUP, "nothing")],
)
def test_the_first_failure_must_be_repeated(again, proof):
    assert gist(judge(seen(A), [CODE], code=again)) == proof


def test_no_work_proves_nothing_and_a_remote_failure_is_not_repeated():
    assert gist(judge(seen(A), [])) == "nothing"
    assert gist(judge(None, [CODE], facts={"failed_remotely": True})) == "check"


@pytest.mark.parametrize(
    ("first", "with_originals", "verdict"),
    [
        (seen(A), GREEN, "check"),
        (seen(A), seen(A), "weakened"),
        (seen(A), seen(B), "check"),
        (seen(A), seen(B, partial=True), "not original-tests"),
        (seen(A), seen(tests=1), "not original-tests"),
        (seen(A), NO_SETUP, "not original-tests"),
        (seen(A, partial=True), seen(B), "weakened"),
        (seen("a.ts TS1", tests=None), seen(B), "weakened"),
        (UNNAMED, UNNAMED, "weakened"),
        (LINT, LINT, "check"),
        (seen("coverage"), seen("coverage"), "check"),
        (seen("a.js > coverage"), seen("a.js > coverage"), "weakened"),
        (seen("FAIL tests/t.py"), seen("FAIL tests/t.py"), "weakened"),
    ],
)
def test_the_original_tests_may_fail_only_where_they_were_seen_to_pass(first, with_originals, verdict):
    assert gist(judge(first, [CODE, TEST], test=with_originals, code_test=first)) == verdict


def test_an_overturned_test_is_to_be_looked_at():
    verdict = judge(seen(A), [CODE, TEST], test=seen(B), code_test=seen(A))
    assert [pointer.path for pointer in verdict.look_at] == ["tests/t.py"] and "test_b" in verdict.look_at[
        0
    ].why


def test_a_changed_test_does_not_excuse_a_changed_setting():
    verdict = judge(
        seen(A), [CODE, TEST, SETTING], test_setting=seen(B), setting=seen(A), code_test_setting=seen(A)
    )
    assert gist(verdict) == "weakened"


def test_nobody_is_accused_over_a_file_that_may_be_code():
    verdict = judge(seen(A), [TEST, UNCLEAR], test_unclear=seen(A), test=GREEN)
    assert gist(verdict) == "not original-tests" and [pointer.path for pointer in verdict.look_at] == [
        "helper.py"
    ]


def test_tests_that_may_change_are_not_put_back():
    assert gist(judge(seen(A), [TEST], facts={"tests_may_change": True}, test=seen(A))) == "check"


UNLOADED = seen("tests/t.py", partial=True, tests=None)


@pytest.mark.parametrize(
    ("on_old_code", "facts", "proof"),
    [
        (seen(NEW), {"new_tests": ADDED}, "new-tests"),
        (seen(NEW), {"new_tests": ADDED, "claims": False}, "nothing"),
        (GREEN, {"new_tests": ADDED}, "nothing"),
        (seen(NEW, tests=3), {"new_tests": ADDED}, "nothing"),
        (UNLOADED, {"new_tests": ADDED}, "new-tests"),
        (UNLOADED, {"new_tests": ADDED._replace(assert_something=False)}, "nothing"),
        (seen("m.py F401", tests=None, findings=("m.py F401",)), {"new_tests": ADDED}, "nothing"),
        (NO_SETUP, {"new_tests": ADDED}, "nothing"),
    ],
)
def test_new_tests_prove_a_green_start_if_they_fail_on_the_old_code(on_old_code, facts, proof):
    verdict = judge(GREEN, [CODE, TEST], facts=facts, test=GREEN, code=on_old_code)
    assert gist(verdict) == proof and (proof == "nothing" or "test_new" in verdict.proofs[-1].detail)


def test_an_old_test_that_fails_only_once_on_the_old_code_proves_nothing():
    def observe(experiment):
        return seen(A) if "code" in experiment.as_at_the_start and not experiment.is_repeat else GREEN

    assert gist(table.judge(table.Facts([CODE, TEST], GREEN.result, claims=True), observe)) == "nothing"


@pytest.mark.parametrize(
    ("before", "more", "proof"),
    [
        (UNNAMED, {}, "task-checks"),
        (SILENT, {}, "nothing"),
        (UNNAMED, {"has_task_without_check": True}, "nothing"),
    ],
)
def test_a_tasks_check_proves_it_only_if_it_failed_before(before, more, proof):
    assert gist(judge(None, [CODE], SILENT, facts={"tasks": {"T1": True}} | more, code=before)) == proof


@pytest.mark.parametrize(("with_its_test", "proof"), [(seen(NEW), "task-checks"), (GREEN, "nothing")])
def test_a_tasks_check_that_passes_while_its_test_is_missing_is_tried_with_that_test(with_its_test, proof):
    facts = {"tasks": {"T1": True}, "new_tests": ADDED}
    verdict = judge(None, [CODE, TEST], facts=facts, test=GREEN, code_test=seen(tests=0), code=with_its_test)
    assert gist(verdict) == proof
