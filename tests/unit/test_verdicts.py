"""Reading a verifier's answer."""

import pytest

from ralph_tui.evidence import answers


@pytest.mark.parametrize(
    ("answer", "passed", "findings"),
    [
        ("Looks right.\nPASS\n", True, ()),
        ("**Verdict:** PASS.", True, ()),
        ("```\nFAIL: quoted test output\n```\nPASS", True, ()),
        ("PASS\nBut then again.", False, ()),
        ("I cannot say PASS", False, ()),
        ("FAILED to read it", False, ()),
        ("FAIL: a.py leaks\nPASS", False, ("a.py leaks",)),
        ("- **FAIL:** one\n2. FAIL - two\n❌ FAIL：三\n[FAIL] four", False, ("one", "two", "三", "four")),
        ("| /about | FAIL | 404 |\n| / | OK | |\n| page | PASS/FAIL |", False, ("/about 404",)),
        ("", False, ()),
    ],
)
def test_a_verdict(answer, passed, findings):
    verdict = answers.verdict(answer)
    assert (verdict.passed, verdict.failing) == (passed, findings)
