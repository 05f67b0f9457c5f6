"""Running the check on commits and checkpoints, in a copy outside the repository."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ralph_tui.brief.model import Brief
from ralph_tui.evidence.reading import CommandResult
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal.records import CheckResult
from ralph_tui.runner import commands
from ralph_tui.runner.output import Ends
from ralph_tui.system.polling import wait_until
from ralph_tui.workspace import history, worktrees
from ralph_tui.workspace.git import Git


class ScratchCheck:
    def __init__(self, git: Git, scratch: Path) -> None:
        self._git = git
        self._files, self._index = scratch / "files", scratch / "index"
        self._is_set_up = False
        self.has_run = False

    def at(
        self, commit: str, brief: Brief, meanwhile: Callable[[], None] = lambda: None
    ) -> CheckResult | None:
        def run(command: str) -> CommandResult:
            # Or a git command in the check would find a repository above the copy.
            apart = {"GIT_CEILING_DIRECTORIES": str(self._files.parent)}
            return run_command(
                command, self._files, brief.check_timeout, variables=apart, cancelled=meanwhile
            )

        if not brief.check:
            return None
        history.export(self._git, commit, self._files, self._index)
        if not self._is_set_up:
            worktrees.copy_in(self._git.folder, self._files, worktrees.matches(self._git.folder, brief.copy))
            # The first commits may lack what the setup needs, so it is tried until it works.
            self._is_set_up = all(run(command).passed for command in brief.setup)
        results = list(map(run, brief.check))
        self.has_run |= all(result.exit_code not in commands.CANNOT_RUN for result in results)
        return commands.judge(results, self._files, brief)


def run_command(
    command: str,
    folder: Path,
    timeout: float | None,
    *,
    prefix: Sequence[str] = (),
    variables: Mapping[str, str] = {},
    cancelled: Callable[[], object] = bool,
) -> CommandResult:
    """Outside any run. What the command leaves in its process group is ended."""
    shell, own = commands.shell_for(command)
    output = Ends(commands.OUTPUT_READ)
    with tempfile.TemporaryFile("w+", errors="replace") as printed:
        process = subprocess.Popen(
            [*prefix, *shell],
            cwd=folder,
            env=os.environ | own | {"PWD": str(folder), **variables},
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        )
        try:
            wait_until(lambda: process.poll() is not None or cancelled(), timeout)
            exit_code = process.returncode
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        printed.seek(0)
        while text := printed.read(1 << 16):
            output.add(text)
    return CommandResult(command, exit_code, Secrets(os.environ).mask(str(output)), output.truncated)
