"""The test runners of Playwright, Bun and Deno."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from ralph_tui.evidence.checks.readers.runners.summaries import Layout, Runner
from ralph_tui.evidence.checks.reading import blocks, matches

_PLAYWRIGHT_COUNT = r"  \d+ (failed|interrupted|flaky|skipped|did not run|passed|errors? w.*)(?: \(\S+\))?$"
_PLAYWRIGHT_TEST = re.compile(r"    (\S.*?):\d+:\d+( › .*)")
_PLAYWRIGHT_CROSS = re.compile(r"  [✘x] +\d+ (\S.*?):\d+:\d+( › .*?)(?: \(retry #\d+\))? \([\d.]+\w+\)$")
_BUN_FILE = re.compile(r"(?:::group::)?(\S.*\.[cm]?[jt]sx?):$")
_BUN_FAILED = re.compile(r"(?:\(fail\)|✗) (.+?)(?: \[[\d.]+m?s\])?$|# (Unhandled error) between tests")
_BUN_RECAP = re.compile(r"\d+ tests? (?:failed|skipped|todo):$")
_DENO_FAILED = re.compile(r"(.+) => (?:\./)?(\S.*?):\d+:\d+$|(?:\./)?(\S.*) \(uncaught error\)$")
_DENO_RESULT = r"(?:ok|FAILED) \| \d+ passed"


def _playwright_names(report: list[str]) -> list[str]:
    """Return the failed tests from the summary, which leaves out those that passed on a retry.

    A run that was cut short has no summary, so its lines with a cross are used.
    """
    groups = list(blocks(re.compile(_PLAYWRIGHT_COUNT), report))
    listed = [line for count, body in groups if count[1] == "failed" for line in body]
    tests = matches(_PLAYWRIGHT_TEST, listed) if groups else matches(_PLAYWRIGHT_CROSS, report)
    names = [(test[1] + test[2]).rstrip("─ ").replace(" › ", " > ") for test in tests]
    return names if groups else list(dict.fromkeys(names))


def _bun_names(report: list[str]) -> Iterator[str]:
    for file, body in blocks(_BUN_FILE, list(takewhile(lambda line: not _BUN_RECAP.match(line), report))):
        yield from (f"{file[1]} > {found[1] or found[2]}" for found in matches(_BUN_FAILED, body))


def _deno_names(report: list[str]) -> Iterator[str]:
    for found in matches(_DENO_FAILED, dropwhile(lambda line: line != " FAILURES", report)):
        yield found[3] or f"{found[2]} > {found[1].replace(' ... ', ' > ')}"


_RUNNERS = (
    Runner(
        "playwright test",
        Layout(r"Running \d+ tests? using \d+ worker", _PLAYWRIGHT_COUNT, rf"{_PLAYWRIGHT_COUNT}|    .* › "),
        _playwright_names,
        total="failed flaky skipped passed",
        skipped="skipped",
        failed="failed",
        counts=_PLAYWRIGHT_COUNT,
        stopped=r"^  \d+ (?:interrupted|did not run|errors? w\w+ not a part)",
    ),
    Runner(
        "bun test",
        Layout(r"bun test v\d", r"Ran \d+ tests? across \d+ file", "Bailed out after "),
        _bun_names,
        total="pass fail skip todo filtered",
        skipped="skip todo filtered",
        failed="fail",
        counts=r" *\d+ (?:pass|fail|skip|todo|filtered out)$",
        stopped=r"^Bailed out after |^# Unhandled error between tests",
    ),
    Runner(
        "deno test",
        Layout(
            rf"running \d+ tests? from |\./\S+ => | ERRORS$|{_DENO_RESULT}",
            _DENO_RESULT,
            "$|error: Test failed",
        ),
        _deno_names,
        total="passed failed ignored (step filtered",
        skipped="ignored filtered",
        stopped=r" \(uncaught error\)$",
        bail="--fail-fast",
    ),
)
FORMATS = tuple(runner.format() for runner in _RUNNERS)
