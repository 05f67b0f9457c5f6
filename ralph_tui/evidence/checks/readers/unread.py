"""Noticing that a tool failed in output that no reader understands, beside a tool that was understood."""

import re
from itertools import pairwise, takewhile

from ralph_tui.evidence.checks.readers.invocation import CommandPart, failed_step
from ralph_tui.evidence.checks.readers.output import read_output
from ralph_tui.evidence.checks.readers.targets import MISE_FAILED, MISE_WENT_ON
from ralph_tui.evidence.checks.reading import LONGEST_LINE, Findings, Format, failures

_MOST_NOTICES = 50
_TASK_RUNNERS = "g?make|just|tox|nox"
_NOTICE = re.compile(
    r"g?make(?:\[(\d)\])?: \*\*\* \[.*\] Error |[\w.-]+: exit [1-9]\d* \(|nox > Command .* failed with exit"
    r"|error: [Rr]ecipe `|npm (?:error|ERR!) Lifecycle script "
)
_LAUNCHER_TALK = re.compile(
    "|".join(
        [
            r"$|[>$] |- hook id: ",
            _NOTICE.pattern,
            MISE_FAILED.pattern,
            MISE_WENT_ON.pattern,
            r"g?make(?:\[\d\])?: |Command failed with status",
            r'npm (?:error|ERR!|warn) |ERROR: "[^"]+" exited|error Command failed|error: script "',
            r"\W*(?:ELIFECYCLE|ERR_PNPM|WARN)| ERROR  \S+@|Summary: \d+ fail",
            r" ERROR  run failed|Failed: +\S+#|[^\s#]+#\S+:  (?:WARNING|ERROR) |Failed tasks:$",
            r"FAILURE: Build|BUILD FAILED|Execution failed for task|\d+: Task failed|\* What went wrong",
        ]
    )
)
_DIAGNOSTIC = re.compile(
    r"[A-Za-z_./][\w./@-]*(?::\d+[: ]|\(\d+,\d+\))| +\d+:\d+ +(?:error|✖)|In \S+ line \d+:$|>> Issue: "
    r"|Traceback \(most|@@ -\d| ERROR | {0,2}(?:[✖✗✘×❌]|[1-9]\d* (?:error|problem|fail))"
)
# Lines that are indented, numbered or part of a diff quote source code, which may hold any word.
_BAD_NEWS = re.compile(
    r"(?![\s+|-]|\d+ ).*(?<![\w./-])(?<!\b0 )(?<!\bno )"
    r"(?:errors?|fatal|fail(?:s|ed|ures?)?|invalid|mismatch|missing|broken|can(?:not|'t)|could(?: not|n't)"
    r"|unable to|no such|not found|went wrong|\d+ (?:problem|issue|offense|violation)s?)(?![\w/-]|\.\w)",
    re.IGNORECASE,
)
_HARMLESS = re.compile(
    # Reports for machines, logs, a script's headings, and warnings.
    r"[{<]|::|\[?\d{2,4}[-/:]\d\d[-/:]|time=|[A-Z]+:\w|[=#]|(?:Running|Checking) |.*\.\.\.$"
    r"|.*\b0 (?:errors|\w+ found)|(?!.*\berrors?\b).*(?:[Ww]arning\b|\b(?:note|info):)"
)
_VERDICT_WORDS = frozenset(
    """
    error fail failed some one or more of the all check checks test tests unit lint linting type types
    typecheck format formatting step steps with exit code see above
    """.split()
)


def last_step_unread(steps: list[CommandPart], found: Findings) -> bool:
    """Tell whether no error was read from the steps after the last `;`, which give the exit code."""
    last = len(steps) - 1 - sum(1 for _ in takewhile(lambda step: step.conditional, reversed(steps)))
    failed = failures(found)
    if last < 1 or any(step.implied for step in steps) or all(step.is_chore for step in steps[last:]):
        return False
    return not any(
        any(_prints(step, form) for step in steps[last:])
        or (failed_step(form, len(runs), steps) or 0) >= last
        for form, runs in failed.items()
    )


def task_unread(lines: list[str], found: Findings) -> bool:
    """Tell whether make or a similar tool announced a failed task from whose output no error was read."""
    reported = _reported(found)
    notices = {
        at: notice for at, line in enumerate(lines) if at not in reported and (notice := _NOTICE.match(line))
    }
    for start, end in pairwise([0, *list(notices)[:_MOST_NOTICES]]):
        passed_up = start in notices and (notices[start][1] or "") > (notices[end][1] or "")
        stretch = lines[start:end]
        if not (passed_up or all(map(_LAUNCHER_TALK.match, stretch)) or failures(read_output(stretch, []))):
            return True
    return False


def complaint_unread(steps: list[CommandPart], lines: list[str], found: Findings) -> bool:
    """Tell whether some line reports a failure and belongs to none of the tools that were read."""
    if not _may_hide_failure(steps, found):
        return False
    reported = _reported(found)
    known = [_LAUNCHER_TALK, _HARMLESS, *(re.compile(form.complaints) for form in found if form.complaints)]
    return any(
        not any(own.match(line) for own in known) and not _is_verdict(line, found)
        for line in (line[:LONGEST_LINE] for index, line in enumerate(lines) if index not in reported)
        if _DIAGNOSTIC.match(line) or _BAD_NEWS.match(line)
    )


def _may_hide_failure(steps: list[CommandPart], found: Findings) -> bool:
    """Tell whether a failure could have gone unnoticed.

    One can hide in a step whose exit code is lost, or in a script that starts several tools.
    """
    tools = [step for step in steps if not step.is_chore]
    written = [step for step in tools if not step.implied]
    if written and all(step.has(_TASK_RUNNERS) for step in written):
        return False
    if any(not any(_prints(step, form) for form in found) for step in _with_ignored_exit(steps)):
        return True
    unnamed = any(not any(_prints(step, form) for step in tools) for form in failures(found))
    return (unnamed or written != tools) and any(not step.formats for step in tools)


def _prints(step: CommandPart, form: Format) -> bool:
    """Tell whether the step may print this format. Any known tool may have been asked for XML or TAP."""
    return step.starts(form) if form.command else form.runs_tests and bool(step.formats)


def _with_ignored_exit(steps: list[CommandPart]) -> list[CommandPart]:
    """Return the tools after whose failure the command goes on."""
    return [step for step, after in pairwise(steps) if not (after.conditional or step.is_chore)]


def _reported(found: Findings) -> set[int]:
    return {index for runs in found.values() for run in runs for index in run.lines}


def _is_verdict(line: str, found: Findings) -> bool:
    """Tell whether the line is a script's own summary, such as `mypy failed`, which adds no new failure."""
    words = re.findall(r"[a-z][a-z-]*", line.lower())
    return _VERDICT_WORDS.issuperset(words) or any(
        map(CommandPart(" ".join(words), False).starts, failures(found))
    )
