"""Why each failure fails, from recordings of the real tools."""

import json

import pytest
from support.world import RECORDINGS

from ralph_tui.evidence.checks import check_log
from ralph_tui.evidence.checks.failure_messages import messages

EXPECTED = json.loads((RECORDINGS / "checks/expected.json").read_text())


def of_recording(name):
    return messages((RECORDINGS / "checks" / name).read_text(), EXPECTED[name]["failing"], "/project")


@pytest.mark.parametrize(
    ("recording", "name", "message"),
    [
        ("pytest_collect_error", "tests/test_db.py", "ModuleNotFoundError: No module named 'cart_database'"),
        ("unittest_fail", "test_stack.StackTest.test_peek", "AssertionError: 1 != 2"),
        ("vitest_bail", "t/a.test.js > a > same", "Error: x"),
        ("mocha_bail", "top", "Error: x"),
        ("go_test_fail", "example.com/temp > TestAbs/minus_ten", "temp_test.go:17: got -10, want 10"),
        ("go_test_every_fate", "example.com/shop/p > TestAdd", "panic: boom"),
        ("cargo_build_fail", "src/lib.rs E0308", "src/lib.rs:1: error[E0308]: mismatched types"),
        ("flake8_fail", "shop/api.py F401", "shop/api.py:1: F401 'os' imported but unused"),
        ("pyrefly", "shop.py bad-return", "shop.py:14: ERROR Returned type `int` is not"),
        ("pyrefly_min_text", "m.py missing-import", "m.py:5: Cannot find module `nope`"),
        ("pytest_sugar", "tests/test_shop.py::test_total", "AssertionError: assert 5 == 3"),
        ("eslint_fail", "src/a.js no-undef", "src/a.js:3: 'zed' is not defined  no-undef"),
        ("next_lint", "pages/index.js no-undef", "pages/index.js:1: 'zed' is not defined.  no-undef"),
        ("pyright_fail", "bank/report.py reportAssignmentType", 'bank/report.py:1: Type "Literal[3]" is not'),
        ("biome_colour", "warn/w.js lint/suspicious/noDebugger", "warn/w.js:1: This is an unexpected use"),
        ("maven_compile", "src/main/java/p/A.java incompatible types", "src/main/java/p/A.java:3: incomp"),
        ("turbo_continue", "@s/a:test: x.test.js > top", "thrown: 1"),
    ],
)
def test_the_most_telling_line_comes_first(recording, name, message):
    assert of_recording(f"{recording}.txt")[name].startswith(message)


@pytest.mark.parametrize("form", ["", "_verbose", "_json"])
def test_go_tests_of_one_name_keep_their_own_messages(form):
    found = of_recording(f"go_test_namesakes{form}.txt")
    for package in "ab":
        assert found[f"example.com/shop/{package} > TestAdd"] == f"x_test.go:3: wrong sum in {package}"
        assert found[f"example.com/shop/{package} > TestSub/one"] == f"x_test.go:4: wrong rest in {package}"


def test_every_message_is_short_plain_text_for_a_name_that_fails():
    for recording, expected in EXPECTED.items():
        for name, message in of_recording(recording).items():
            assert name in expected["failing"] and 1 <= len(message.split("\n")) <= 9, recording
            assert message.strip() and "\x1b" not in message and "/project/" not in message, recording


def test_only_the_last_check_of_a_log_counts():
    first, second = (f"$ tsc\na.ts({line},1): error TS1: wrong\n(exit 1, 0.1s)\n" for line in (1, 2))
    log = first + check_log.CHECKED_AGAIN + second
    assert messages(log, ["a.ts TS1"], "/project") == {"a.ts TS1": "a.ts:2: TS1: wrong"}


@pytest.mark.parametrize(
    ("recording", "last_line_lost"),
    [
        ("cargo_test_fail.txt", "running "),
        ("jest_fail.txt", "FAIL "),
        ("mocha_fail.txt", " passing "),
        ("vitest_fail.txt", " Failed Tests "),
    ],
)
def test_the_end_of_a_log_gives_messages_without_the_start_of_the_report(recording, last_line_lost):
    _, is_cut, end = (RECORDINGS / "checks" / recording).read_text().partition(last_line_lost)
    found = messages(end.partition("\n")[2], EXPECTED[recording]["failing"], "/project")
    assert is_cut and found and found == of_recording(recording)
