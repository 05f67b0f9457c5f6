"""From the output and exit code of a check's commands to one result."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.evidence.readers import READERS
from ralph_tui.evidence.reading import Reading, combine
from ralph_tui.journal.records import CheckResult
from ralph_tui.system.text import clip, plain

_MOST_NAMES = 1000
_LONGEST_LINE = 2000


class CommandResult(NamedTuple):
    command: str
    exit_code: int | None
    """None when it was ended for taking too long."""
    output: str
    truncated: bool = False

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


def judge(results: Sequence[CommandResult], root: str) -> CheckResult:
    """`root` is where the check ran. Names leave it out."""
    readings = [_read(result, root) for result in results]
    passed = all(result.passed for result in results)
    total = combine(readings) or Reading(0)
    if not passed and total.errors == 0:
        return CheckResult(passed=False, errors=None, tests=total.tests, skipped=total.skipped)
    uncounted = any(
        not result.passed
        and (result.exit_code is None or result.truncated or not (reading and reading.errors))
        for result, reading in zip(results, readings, strict=True)
    )
    return CheckResult(
        passed=passed,
        errors=total.errors,
        partial=total.partial or uncounted,
        failing=tuple(clip(name, 300) for name in total.failing[:_MOST_NAMES]),
        tests=total.tests,
        skipped=total.skipped,
    )


def _read(result: CommandResult, root: str) -> Reading | None:
    text = plain(re.sub(r"\r\n?", "\n", result.output)).replace(f"{root}/", "")
    # Cut, so that no pattern can be slow on one huge line.
    lines = [line[:_LONGEST_LINE].rstrip() for line in text.split("\n")]
    return combine(read(lines) for read in READERS)
