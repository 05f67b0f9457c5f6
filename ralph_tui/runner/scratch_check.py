"""Running the check on old commits, in a copy outside the repository."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from ralph_tui.brief.model import Brief
from ralph_tui.evidence import checks
from ralph_tui.evidence.checks import CommandResult
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal.records import CheckResult
from ralph_tui.runner import commands
from ralph_tui.runner.output import Ends
from ralph_tui.workspace import history
from ralph_tui.workspace.git import Git


class ScratchCheck:
    def __init__(self, git: Git, brief: Brief, scratch: Path, secrets: Secrets) -> None:
        self._git, self._brief, self._secrets = git, brief, secrets
        self._files, self._index = scratch / "files", scratch / "index"
        self._is_set_up = False
        self.has_run = False

    def at(self, commit: str) -> CheckResult | None:
        brief = self._brief
        if not brief.check:
            return None
        history.export(self._git, commit, self._files, self._index)
        # The first commits may lack what the setup needs, so it is tried until it works.
        self._is_set_up = self._is_set_up or all(self._run(command).passed for command in brief.setup)
        results = [self._run(command) for command in brief.check]
        self.has_run |= all(result.exit_code not in commands.CANNOT_RUN for result in results)
        return checks.judge(results, str(self._files), brief.error_pattern)

    def _run(self, command: str) -> CommandResult:
        shell, variables = commands.shell_for(command)
        exit_code, output = None, Ends(commands.OUTPUT_READ)
        with tempfile.TemporaryFile("w+", errors="replace") as printed:
            process = subprocess.Popen(
                shell,
                cwd=self._files,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                start_new_session=True,
            )
            try:
                with suppress(subprocess.TimeoutExpired):
                    exit_code = process.wait(self._brief.check_timeout)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            printed.seek(0)
            for line in printed:
                output.add(line)
        return CommandResult(command, exit_code, self._secrets.mask(str(output)), output.truncated)
