"""A program that the runner starts: the agent, a check or the setup."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.output import Lines
from ralph_tui.runner.run import Run
from ralph_tui.system import processes
from ralph_tui.workspace import branches

Listener = Callable[[str], None]

# With these, a `tmux` typed by the agent would reach the server that holds every run.
_PANE_VARIABLES = ("TMUX", "TMUX_PANE")
_INTERRUPT_GRACE = 1.5
# More than a pipe holds. It bounds the reading when a process that was left running keeps writing.
_LAST_READS = 32


def environment(run: Run) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _PANE_VARIABLES}
    own = {"RALPH_RUN": run.folder.id, "RALPH_ITERATION": str(run.state.iteration), "PWD": str(run.workdir)}
    own["RALPH_REPO"] = run.state.origin.repo
    if run.brief.branch:
        own["RALPH_BRANCH"] = branches.named(run.git, run.brief.branch).name
    if run.brief.upstream:
        # `git rebase --continue` would wait for an editor.
        own |= {"RALPH_UPSTREAM": run.brief.upstream, "GIT_EDITOR": "true"}
    return inherited | own


class Child:
    """Leaving the `with` block ends the program and all that it started."""

    def __init__(
        self,
        controls: Controls,
        command: Sequence[str],
        variables: dict[str, str],
        log: Path,
        on_output: Listener,
        on_error_output: Listener,
    ) -> None:
        self._controls = controls
        self._run = controls.run
        self._bystanders = controls.processes()
        self._process = subprocess.Popen(
            command,
            cwd=self._run.workdir,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # No terminal to ask a question on, and Ctrl+C goes to the runner.
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input = self._process.stdin
        os.set_blocking(self._input.fileno(), False)
        self._unsent = b""
        self._closing = False
        self._outputs = {Lines(self._process.stdout): on_output, Lines(self._process.stderr): on_error_output}
        self._log = self._run.raw_output.open(log)
        self.last_output = self._run.clock()

    def spare_what_it_started(self) -> None:
        self._bystanders = self._controls.processes()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        # What was running before, such as a server that the setup started, is not ours to end.
        processes.end(lambda: self._controls.processes() - processes.with_descendants(self._bystanders))
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_INTERRUPT_GRACE)
        for lines in self._outputs:
            for _ in range(_LAST_READS):
                if not lines.is_open or not self._read(lines):
                    break
            self._deliver(lines, lines.close())
        self._log.close()
        if self.exit_code is None:
            cause = f"Process {self._process.pid} could not be ended: it may run as another user."
            raise Abort(Ending("failed", f"{cause} End it yourself, then resume."))

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    @property
    def is_behind(self) -> bool:
        """It has not taken what was sent."""
        return bool(self._unsent)

    def send(self, data: bytes) -> None:
        self._unsent += data

    def close_input(self) -> None:
        self._closing = True

    def step(self, timeout: float | None) -> None:
        """Wait until something happens, and pass on what the program printed."""
        if self._closing and not self._unsent:
            self._input.close()
        writers = [self._input.fileno()] if self._unsent and not self._input.closed else []
        ready = self._controls.wait(timeout, [lines.descriptor for lines in self._open_outputs()], writers)
        if writers and writers[0] in ready:
            self._write()
        self._read_ready(ready)

    def interrupt(self) -> None:
        """Give the program a moment to say its last words."""
        # To its group, and until its output ends: in a sandbox our child is only the wrapper.
        processes.send([-self._process.pid], signal.SIGINT)
        self._input.close()
        deadline = time.monotonic() + _INTERRUPT_GRACE
        while self._open_outputs() and time.monotonic() < deadline:
            self._read_ready(
                select.select([lines.descriptor for lines in self._open_outputs()], [], [], 0.02)[0]
            )

    def _open_outputs(self) -> list[Lines]:
        return [lines for lines in self._outputs if lines.is_open]

    def _write(self) -> None:
        with suppress(BlockingIOError):
            try:
                self._unsent = self._unsent[os.write(self._input.fileno(), self._unsent) :]
            except BrokenPipeError:
                self._input.close()

    def _read_ready(self, ready: Sequence[int]) -> None:
        for lines in self._open_outputs():
            if lines.descriptor in ready:
                self._read(lines)

    def _read(self, lines: Lines) -> bool:
        text = lines.read()
        if text is not None:
            self.last_output = self._run.clock()
            self._deliver(lines, text)
        return text is not None

    def _deliver(self, lines: Lines, text: str) -> None:
        if text:
            masked = self._run.secrets.mask(text)
            self._log.write(masked)
            self._outputs[lines](masked)
