"""What a planner has written, and what is wrong with it that shows without running anything."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks import order, reading
from ralph_tui.brief.tasks.task import Task, UnreadableError
from ralph_tui.evidence import paths, work
from ralph_tui.evidence.honesty import definitions
from ralph_tui.journal.state import RunState
from ralph_tui.system.files import decode
from ralph_tui.system.text import listing
from ralph_tui.workspace import patches
from ralph_tui.workspace.changes import ABSENT
from ralph_tui.workspace.git import Git


class Planned(NamedTuple):
    file: str
    content: bytes | None
    tasks: list[Task]
    """The open tasks, in the order in which they would be taken."""
    tests: dict[str, bytes]
    """The new test files, by their paths."""
    problems: list[str]


def read(git: Git, state: RunState, brief: Brief, tree: str) -> Planned:
    """Read the plan in a tree or a checkpoint of a planner's run."""
    file = str(brief.list_to_write)
    own = work.own_changes(git, tree, state, brief, with_counts=False)
    new = [c.raw_path for c in own if c.before == ABSENT and paths.is_test(c.path) and c.path != file]
    tests = {os.fsdecode(path): data for path, data in patches.contents(git, tree, new).items()}
    return judged(file, patches.content(git, tree, file), tests)


def judged(file: str, content: bytes | None, tests: dict[str, bytes]) -> Planned:
    if content is None:
        return Planned(file, None, [], tests, [f"{file} is missing. Write the list there."])
    try:
        listed = reading.read(file, content)
    except UnreadableError as error:
        return Planned(file, content, [], tests, [f"{file} {error}."])
    tasks = list(order.in_order(listed.tasks))
    fault = listed.fault or (None if tasks else "has no open task. Give each an empty box")
    problems = [f"{file} {fault}."] if fault else [*_of_tasks(tasks, tests), *_of_tests(tasks, tests)]
    return Planned(file, content, tasks, tests, problems)


def _of_tasks(tasks: list[Task], tests: dict[str, bytes]) -> Iterator[str]:
    for task in tasks:
        if task.id is None:
            yield f"{task.label} has no id of its own. Begin its line with one, such as T1."
        if not task.checks:
            yield f"{task.label} has no check. Give it a line like Check: `COMMAND`, with the backticks."
        if unknown := listing([path for path in task.tests if path not in tests]):
            remedy = "Write it, where git does not ignore it and with a name that tests have."
            yield f"{task.label} names {unknown}, which is not a new test file. {remedy}"


def _of_tests(tasks: list[Task], tests: dict[str, bytes]) -> Iterator[str]:
    for path, content in tests.items():
        owners = [task.label for task in tasks if path in task.tests]
        if not owners:
            yield f"No task names {path}. Put it on a Tests: line, or delete it."
        elif owners[1:] and definitions.tests_in(decode(content, "replace").split("\n")):
            cause = f"{listing(owners)} share {path}, so the first could not pass all of its tests."
            yield f"{cause} Give each task a file of its own."
