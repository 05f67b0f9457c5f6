"""The keeper: the runner's parent. However the runner dies, the keeper ends all that the run started.

As a module it is the process of a run's pane. It imports little, because it lives as long as the run. All
that it needs to end the run is imported at its start, because the installation may be gone by then.
"""

import os
import signal
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

from ralph_tui.journal import holders
from ralph_tui.system import awake, platforms, processes
from ralph_tui.system.interpreter import python_module
from ralph_tui.system.platforms.interface import Mark

_LET_THE_KILL_FINISH = 1.0
_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP)


class Keeper:
    def __init__(self, mark: Mark, runner_module: str, foreground: bool) -> None:
        """Start the runner."""
        self._mark, self._folder = mark, mark.folder
        # A shell that has become this process by `exec` leaves it its children.
        self._bystanders = processes.own_descendants()
        platforms.current.adopt_orphans()
        switch, place = awake.serve(), "foreground" if foreground else "pane"
        command = [*python_module(runner_module), str(mark.folder), place, str(switch)]
        # The mark is set here, since others see only the environment that a process was started with.
        environment = os.environ | mark.variable
        # The activity goes to stderr, which leaves stdout to the run's id.
        self.runner = runner = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr, pass_fds=[switch]
        )
        os.close(switch)
        for number in _PASSED_ON:
            signal.signal(number, lambda received, _: processes.send([runner.pid], received))
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        signal.signal(processes.HALT, lambda *_: self._halt())

    def keep(self) -> int:
        """Wait for the runner, then end what is left. Returns its exit code."""
        while self.runner.returncode is None:
            # Adopted orphans are our children too, and stay zombies unless they are reaped.
            pid, status = os.wait()
            self._bystanders.discard(pid)
            if pid == self.runner.pid:
                self.runner.returncode = os.waitstatus_to_exitcode(status)
        for number in (*_PASSED_ON, processes.HALT):
            signal.signal(number, signal.SIG_IGN)
        if self.runner.returncode == -signal.SIGKILL and self._has_unread_request():
            # That means an emergency stop. All keepers get here at once, and must not hold up its kill.
            os.nice(10)
            time.sleep(_LET_THE_KILL_FINISH)
        processes.end(self._left_over)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        return self.runner.returncode

    def _halt(self) -> None:
        """Carry out the emergency stop: end all of the run's processes but the runner.

        The runner is spared, so that it can take a checkpoint and say why the run ended.
        """
        runner = {self.runner.pid}
        processes.send(runner, signal.SIGSTOP)
        processes.end(lambda: processes.marked([self._mark]) - runner)
        processes.send(runner, processes.HALT)
        processes.send(runner, signal.SIGCONT)

    def _has_unread_request(self) -> bool:
        """Tell whether a request waits in the run's inbox.

        This avoids `RunFolder`, because importing that would hold up the emergency stop too.
        """
        return any(self._folder.glob("inbox/*.json"))

    def _left_over(self) -> set[int]:
        own = processes.own_descendants() - processes.with_descendants(self._bystanders)
        # The run may have been resumed already, and its new processes carry the same mark.
        return own if holders.is_held(self._folder) else own | processes.marked([self._mark])


def pane_command(mark: Mark, runner_module: str) -> list[str]:
    """Return the command that starts a keeper in a pane.

    The keeper is given its mark, because computing one loads OpenSSL, which would be a quarter of its memory.
    """
    return [*python_module(__name__), str(mark.folder), str(mark.number), runner_module]


def _ignore_typing() -> None:
    """Turn off the pane's echo and flow control.

    Ctrl+S would block the runner's output, and so the runner.
    """
    settings = termios.tcgetattr(sys.stdin)
    settings[0] &= ~termios.IXON
    settings[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, settings)


def _report_death(run_folder: Path) -> str:
    try:
        from ralph_tui.journal.folder import RunFolder
        from ralph_tui.runner.notifications import report_death

        life = report_death(RunFolder(run_folder)).lifecycle
    except (ImportError, AttributeError):
        return "Its processes are ended. ralph-cockpit was moved or upgraded; its next command records that."
    return f"{life.outcome}: {life.reason}" if life.outcome else ""


def _main(mark: Mark, runner_module: str) -> None:
    _ignore_typing()
    if Keeper(mark, runner_module, foreground=False).keep() != 0:
        words = _report_death(mark.folder)
        with suppress(OSError):
            print(words)


if __name__ == "__main__":
    _main(Mark(Path(sys.argv[1]), int(sys.argv[2])), sys.argv[3])
