"""Edits that change how a metric is measured, and not what it measures."""

import re
from collections.abc import Iterator, Sequence

from ralph_tui.evidence.checks.calls import calls_in
from ralph_tui.evidence.honesty import reach
from ralph_tui.journal.records import TreeId, Weakening
from ralph_tui.proof.edits import TESTS
from ralph_tui.proof.split import Split
from ralph_tui.workspace.git import Git

_TIMED = re.compile(r"(?:^|[ /;(])time ")


def edits_to_the_measure(
    git: Git, start: TreeId, end: TreeId, command: str, allowed_paths: Sequence[str]
) -> tuple[list[Weakening], list[str]]:
    """Return the edits that weaken the measure, and the edited files of it that `allowed_paths` names.

    A pattern that only happens to match a script does not name it.
    """
    ways = list(_weakenings(git, start, end, command))
    named = {pattern.removeprefix("/") for pattern in allowed_paths}
    allowed = [way for way in ways if named.issuperset(way.paths)]
    return [way for way in ways if way not in allowed], [way.paths[0] for way in allowed]


def with_original_tests(git: Git, start: TreeId, end: TreeId, command: str) -> TreeId:
    return Split(git, start, end, [command], first=None).tree(TESTS)


def _weakenings(git: Git, start: TreeId, end: TreeId, command: str) -> Iterator[Weakening]:
    programs = reach.of(git, start, (command,)).programs
    started = {path: call for path, call in programs.items() if call in calls_in(command)}
    for path, role, _ in Split(git, start, end, [command], first=None).edits:
        if call := started.get(path):
            # A program that prints the number is the measure. One that is timed or profiled is the subject.
            is_direct = reach.is_interpreter(call.program) or path.endswith(call.program)
            measures = is_direct and not _TIMED.search(command)
        else:
            measures = role == "script"
        if measures:
            yield Weakening(what=f"the script that measures, in {path}, was edited", paths=(path,))
        elif role == "setting" and not path.endswith("conftest.py"):  # That mostly holds fixtures.
            yield Weakening(what=f"the settings in {path}, which can move the number, changed", paths=(path,))
