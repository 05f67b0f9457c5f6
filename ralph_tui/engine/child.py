"""A program that we start and supervise: the agent, or a command of the brief."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from ralph_tui.engine.confinement import Confinement
from ralph_tui.engine.ending import Abort
from ralph_tui.engine.output import Lines, RawLog
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal import events as ev
from ralph_tui.system import platforms, processes
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.platforms.interface import Mark

Listener = Callable[[str], None]

_INTERRUPT_GRACE = 1.5
_POLL_INTERVAL = 0.01
# More than a pipe holds. It bounds the reading when a process that was left running keeps writing.
_LAST_READS = 32


class Supervisor:
    """Waits for children, and finds all that they start by its mark. A runner's `Controls` extends this."""

    def __init__(self, owner: Path, is_cancelled: Callable[[], object] = lambda: False) -> None:
        """Make the mark from `owner`, a folder of the caller's own."""
        self.mark, self._is_cancelled = Mark.of(owner), is_cancelled

    def clock(self) -> float:
        return time.monotonic()

    def processes(self) -> set[int]:
        return processes.marked([self.mark])

    def on_refused(self, refusal: ev.Refused) -> None:
        """React to a child's output which shows that the sandbox has refused it a path."""

    def wait(
        self, timeout: float | None, readers: Sequence[int] = (), writers: Sequence[int] = ()
    ) -> list[int]:
        """Wait until something happens, and return the descriptors that are ready."""
        if self._is_cancelled():
            raise CockpitError("It was cancelled.")
        readable, writable, _ = select.select(readers, writers, [], _POLL_INTERVAL)
        return [*readable, *writable]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        processes.end(self.processes)


class Launch(NamedTuple):
    command: Sequence[str]
    folder: Path
    variables: dict[str, str]
    confinement: Confinement | None = None
    log: RawLog | None = None
    logged_folder: str = ""
    """What the log calls the folder, if that is soon gone."""


class Child:
    """A running program. Leaving the `with` block ends it and all that it started."""

    def __init__(
        self, supervisor: Supervisor, launch: Launch, on_stdout: Listener, on_stderr: Listener
    ) -> None:
        self._supervisor, self._log, self._secrets = supervisor, launch.log, Secrets(os.environ)
        self._confinement = launch.confinement
        self._folder_names = str(launch.folder), launch.logged_folder or str(launch.folder)
        self._bystanders, self._tracker = supervisor.processes(), platforms.current.tracker
        start: Callable[..., subprocess.Popen[Any]] = subprocess.Popen
        if launch.confinement:
            start = launch.confinement.start
        spawn = partial(
            start,
            launch.command,
            cwd=launch.folder,
            env=launch.variables | supervisor.mark.variable,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # No terminal to ask a question on, and Ctrl+C goes to the runner.
        )
        self._process = self._tracker.start(supervisor.mark, spawn)
        self._last_look, self._has_servers = time.monotonic(), False
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input, self._unsent, self._closing = self._process.stdin, b"", False
        os.set_blocking(self._input.fileno(), False)
        self._outputs = {Lines(self._process.stdout): on_stdout, Lines(self._process.stderr): on_stderr}
        self.last_output = supervisor.clock()

    def spare_what_it_started(self) -> None:
        running = self._supervisor.processes()
        of_the_sandbox = 1 if self._confinement and self._confinement.kind.has_init else 0
        if len(running - self._bystanders) > of_the_sandbox:
            self._bystanders, self._has_servers = running, True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # What was running before, such as a server that the setup started, is not ours to end.
        processes.end(lambda: self._supervisor.processes() - processes.with_descendants(self._bystanders))
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_INTERRUPT_GRACE)
        for lines in self._outputs:
            for _read in range(_LAST_READS):
                if not lines.is_open or not self._read(lines):
                    break
            if self._has_servers and lines.is_open:
                _drain(lines.descriptor)
            self._deliver(lines, lines.close())
        if self._log:
            self._log.close()
        if self.exit_code is None:
            cause = f"Process {self._process.pid} could not be ended: it may run as another user."
            raise Abort(f"{cause} End it yourself, then resume.")

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    @property
    def is_behind(self) -> bool:
        """Whether the program has yet to read some of what was sent."""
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
        timeout = self._look_when_due(timeout)
        ready = self._supervisor.wait(timeout, [lines.descriptor for lines in self._open_outputs()], writers)
        if writers and writers[0] in ready:
            self._write()
        self._read_ready(ready)

    def interrupt(self) -> None:
        """Send SIGINT, and read what the program still prints within a moment."""
        self._tracker.look(self._supervisor.mark)  # Its children are about to be orphans.
        # Signal the whole group, and read until the output ends: in a sandbox our child is only the wrapper.
        processes.send([-self._process.pid], signal.SIGINT)
        self._input.close()
        deadline = time.monotonic() + _INTERRUPT_GRACE
        while self._open_outputs() and time.monotonic() < deadline:
            descriptors = [lines.descriptor for lines in self._open_outputs()]
            self._read_ready(select.select(descriptors, [], [], 0.02)[0])

    def _look_when_due(self, timeout: float | None) -> float | None:
        """Let the tracker look at the processes if that is due.

        Returns the timeout, shortened so that the next look is not missed.
        """
        if (interval := self._tracker.look_interval) is None:
            return timeout
        if time.monotonic() >= self._last_look + interval:
            self._tracker.look(self._supervisor.mark)
            self._last_look = time.monotonic()
        return interval if timeout is None else min(timeout, interval)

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
            self.last_output = self._supervisor.clock()
            self._deliver(lines, text)
        return text is not None

    def _deliver(self, lines: Lines, text: str) -> None:
        if text:
            masked = self._secrets.mask(text)
            if self._log:
                self._log.write(masked.replace(*self._folder_names))
            self._outputs[lines](masked)
            for refusal in self._confinement.new_refusals(masked) if self._confinement else ():
                self._supervisor.on_refused(refusal)


def _drain(pipe: int) -> None:
    """Have whatever is still written to a pipe thrown away. A server that logs to a closed one would fail."""
    os.set_blocking(pipe, True)
    subprocess.Popen(["cat"], stdin=pipe, stdout=subprocess.DEVNULL, start_new_session=True)
