"""Trying a planned task's check on the starting code. It must run the task's tests, and fail."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.brief.tasks.task import Task
from ralph_tui.engine.held import Run
from ralph_tui.evidence.checks import counting, excerpts, missing_tools
from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.journal.records import CheckResult, TreeId
from ralph_tui.proof import subject
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.system.text import last_line, one_line, plain
from ralph_tui.workspace import merge

# Python names the file, shows the line, and then says this. Its other errors may be those of missing code.
_UNPARSED = re.compile(r'File "(.+)", line \d+\n(?:.*\n){1,3}(?:E +)?((?:Syntax|Indentation|Tab)Error: .*)')


class Attempt(NamedTuple):
    """A task's commands on one tree."""

    result: CommandResult
    """That of the first command that failed, or else of the last."""
    counted: CheckResult
    folder: str

    @property
    def gist(self) -> tuple[int | None, str]:
        """The result without what differs between any two attempts, such as times."""
        return self.result.exit_code, re.sub(r"[\d.]+", "", self.result.output.replace(self.folder, ""))

    @property
    def excerpt(self) -> str:
        return excerpts.of_check([self.result], self.counted.failing, self.folder)


class TaskTrials:
    """Tries checks in a clean checkout. A task whose check and tests are unchanged is not tried again."""

    def __init__(self, run: Run, checkout: CleanCheckout) -> None:
        self._run, self._checkout = run, checkout
        self._known: dict[object, Attempt] = {}

    def of(self, task: Task, checkpoint: str) -> tuple[Attempt, str | None]:
        """Return what the check says with the task's tests from the checkpoint, and any fault in that."""
        run = self._run
        start = subject.tree_of(run, run.state.checkpoints.base.id)
        tree = merge.with_files_of(run.files.git, start, checkpoint, list(map(os.fsencode, task.tests)))
        attempt = self._attempt(tree, task.checks)
        fault = fault_of(attempt, task.tests)
        if not fault and task.tests and attempt.gist == self._attempt(start, task.checks).gist:
            complaint = re.search(r"(?im)^.*\berror\b: .*", plain(attempt.result.output))
            said = last_line(complaint[0] if complaint else attempt.result.output)
            fault = f"says the same without its tests, so it does not run them: {said}"
        return attempt, fault and f"{task.label}: `{one_line(attempt.result.command, 200)}` {fault}"

    def _attempt(self, tree: TreeId, commands: Sequence[str]) -> Attempt:
        run, brief = self._run, self._run.brief
        key = tree, commands, brief.setup, brief.check_timeout, brief.sandbox, brief.writable
        if key not in self._known:
            head = subject.head_of(run, run.state.checkpoints.base.id)
            shell = self._checkout.reused(tree, head, keep_ignored=False)
            for command in commands:
                if not (result := shell.test(command)).passed:
                    break
            folder = str(shell.site.git.folder)
            self._known[key] = Attempt(result, counting.judge([result], folder), folder)
        return self._known[key]


def fault_of(attempt: Attempt, tests: Sequence[str]) -> str | None:
    result, counted = attempt.result, attempt.counted
    if result.passed:
        return "passes already, so it could not show that the task is done."
    if result.exit_code is None:
        return "did not end within check_timeout."
    # A test may call a program that its task is to write. The shell then names the test.
    said = missing_tools.in_output(result, bool(counted.errors))
    if said and not any(re.search(rf"{re.escape(test)}: (?:line )?\d+: ", said) for test in tests):
        return f"cannot run: {said}"
    for file, error in _UNPARSED.findall(plain(result.output)):
        if test := next((test for test in tests if file.endswith(test)), None):
            return f"cannot read {test}: {error}"
    if counted.ran_tests and counted.tests == 0 and not counted.errors:
        return "finds no test to run."
    return None
