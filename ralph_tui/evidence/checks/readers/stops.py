"""What a launcher or a build tool says of the packages and tasks that it never finished."""

import re
from collections import Counter
from typing import Any, NamedTuple

from ralph_tui.evidence.checks.readers.invocation import CommandPart

_GRADLE_FAILED = r"^Execution failed for task '"
_GRADLE_SUBPROJECT = rf"{_GRADLE_FAILED}:[^':\n]+:"
_MAVEN_FAILED = r"^\[ERROR\] Failed to execute goal "
_TURBO_TASKS = r"^ Tasks: +(\d{1,9}) successful, (\d{1,9}) total$"
_TURBO_STARTED = r"^(\S+): cache (?:miss|hit|bypass)"


class _Stop(NamedTuple):
    sign: str
    """A regular expression for the output that shows that work was left undone."""
    unless: str | None = None
    """A regular expression for a line which shows that the work went on."""
    command: str | None = None
    """A regular expression for words that the command must have."""
    option: str | None = None
    """A regular expression for an option with which the work goes on."""

    def holds(self, steps: list[CommandPart], text: str) -> bool:
        if self.command and not any(step.has(self.command) for step in steps):
            return False
        excused = any(step.has(self.option) for step in steps)
        return not excused and bool(_find(self.sign, text)) and not (self.unless and _find(self.unless, text))


_STOPS = {
    "Maven skips modules": _Stop(r"^\[INFO\] \S.* SKIPPED$"),
    "Maven, with -q, fails in a module": _Stop(
        r"^\[ERROR\] (?:  mvn .* -rf |(?:Please refer to|See) \S+/target/\w+-reports)",
        unless=r"^\[INFO\] BUILD FAILURE",
        option="-fae|--fail-at-end|-f|-pl|cd",
    ),
    "Maven fails in another plugin": _Stop(rf"{_MAVEN_FAILED}(?!\S+-(?:surefire|failsafe|compiler)-plugin)"),
    "Maven cannot build tests": _Stop(
        rf"{_MAVEN_FAILED}\S+-compiler-plugin", command="test|verify|package|install"
    ),
    "Maven's test process dies": _Stop(r"^\[ERROR\] .*The forked VM terminated"),
    "Gradle stops at a project": _Stop(
        _GRADLE_SUBPROJECT, unless="^FAILURE: Build completed with ", option="--continue"
    ),
    "Gradle fails in another task": _Stop(
        rf"{_GRADLE_FAILED}(?!:compileJava').*\n(?!> There were failing tests)"
    ),
    "dotnet cannot build tests": _Stop(r": error [A-Z]{2,9}\d", command="dotnet test"),
    "dotnet's test process dies": _Stop(r"Test Run Aborted\.$"),
    "concurrently ends the others": _Stop(r"^--> Sending SIG\w+ to other processes"),
    "npm-run-all ends the others": _Stop(
        r'^ERROR: "[^"\n]+" exited with ',
        command="run-[sp]|npm-run-all",
        option=r"-[a-z]*c[a-z]*|--continue-on-error",
    ),
    "Yarn stops at a workspace": _Stop(
        r"^error Command failed\.\nExit code: ", command="yarn workspaces run"
    ),
    "Nx or Lerna skips tasks": _Stop(r"^Tasks not run because "),
    "Next.js stops at a stage": _Stop(r"^Failed to (?:compile|type check)\.$"),
}


def left_undone(steps: list[CommandPart], lines: list[str]) -> bool:
    text = "\n".join(lines)
    stopped = any(stop.holds(steps, text) for stop in _STOPS.values())
    return stopped or _pnpm_stopped(text) or _turbo_stopped(text)


def hides_tests(lines: list[str]) -> bool:
    """Tell whether only the failing packages give their totals of tests.

    Fixing such a package would look like losing its tests.
    """
    text = "\n".join(lines)
    tasks = sum(int(total) for _, total in _find(_TURBO_TASKS, text))
    if tasks > len(_find(r"^(?:\S+: )?cache (?:miss|hit|bypass)(?!.*suppressing)", text)):
        return True
    tested = {*_find(r"^> Task (\S*[tT]est)(?: FAILED| UP-TO-DATE| FROM-CACHE)?$", text)}
    failed = {*_find(rf"{_GRADLE_FAILED}(\S*[tT]est)'", text)}
    return bool(tested - failed) if tested else bool(_find(_GRADLE_SUBPROJECT, text))


def _find(pattern: str, text: str) -> list[Any]:
    return re.findall(pattern, text, re.MULTILINE)


def _pnpm_stopped(text: str) -> bool:
    before, stopped, _ = text.partition("ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL")
    scopes = _find(r"^Scope: (?:all )?(\d{1,9}) ", before) if stopped else []
    ended = _find(r"^\S+ \S+: (?:Done|Failed)$|^> @?[^\s@]+@\S+ \S+ [^/\s]\S*$", before)
    return bool(scopes) and len(ended) < sum(map(int, scopes))


def _turbo_stopped(text: str) -> bool:
    """Tell whether Turborepo left tasks undone.

    Its total leaves out the tasks that never started, so the started ones are compared with the number of
    packages in scope.
    """
    failed = [task for listed in _find(r"^Failed: +([^\s#]+#.*)", text) for task in listed.split(", ")]
    if not failed:
        return False
    if sum(int(total) - int(passed) for passed, total in _find(_TURBO_TASKS, text)) > len(failed):
        return True
    if "command finished with error, but continuing" in text:
        return False
    started = Counter(label.partition(":")[2] for label in _find(_TURBO_STARTED, text))
    asked = _find(r"^ *• Running (\S.*) in (\d{1,9}) packages?$", text)
    return not asked or any(
        started[task] < int(packages) for tasks, packages in asked for task in tasks.split(", ")
    )
