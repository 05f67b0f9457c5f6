"""A runner's life: it takes the journal, runs the loop or the observer, and ends the run."""

import gc
import os
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ralph_tui.display import health, narration
from ralph_tui.engine import enforcement
from ralph_tui.engine.ending import Abort, Ending
from ralph_tui.engine.held import holding
from ralph_tui.engine.log import RunLog
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Pane
from ralph_tui.runner import notifications
from ralph_tui.runner.controls import Controls
from ralph_tui.system import awake, platforms, tmux
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.platforms.interface import Mark

Loop = Callable[[Controls], Ending]
_RESERVE = 128_000
"""Bytes of disk that are held back, for recording the end on a full disk."""


class Announcer:
    """Passes each event on: to the pane, the user's phone, the tmux status line and the hold on sleep."""

    def __init__(self, log: RunLog, wakefulness: awake.Switch) -> None:
        self._log, self._wakefulness, self._need = log, wakefulness, ""
        # Through the inbox, because only the loop's thread writes the journal.
        self.notifier = notifications.Notifier(lambda failure: inbox.post(log.folder, ev.Noted(failure)))

    def __call__(self, event: ev.Event) -> None:
        _print(event)
        if isinstance(event, ev.ACTIVITY):
            return
        if self._log.brief.notify and (notice := notifications.notice_of(event, self._log.state)):
            self.notifier.send(notice, self._log.brief.notify)
        run = self._log.journal.summary
        is_at_work = run.is_live and run.state != "paused" and run.kind.is_steered
        self._wakefulness.turn(is_at_work and self._log.brief.keep_awake)
        need = f"{run.id} {health.health(run).word}" if health.needs_user(run) else ""
        if need != self._need and run.pane:
            tmux.set_need(run.pane.socket, run.pane.target, need)
            self._need = need


def run_to_its_end(loop: Loop, kind_of_controls: type[Controls] = Controls) -> None:
    """Run the loop as this process's main program, and record how the run ends.

    The command line has the run's folder, `pane` or `foreground`, and the descriptor of a `Switch`.
    """
    gc.freeze()
    gc.enable()
    folder, foreground = RunFolder(Path(sys.argv[1])), sys.argv[2] == "foreground"
    platforms.current.tracker.join(Mark.of(folder.path))
    with holding(folder) as run:
        with kind_of_controls(run, foreground) as controls:
            platforms.current.hang_up_with_parent()
            run.log.listeners.append(announcer := Announcer(run.log, awake.Switch(int(sys.argv[3]))))
            _print(run.state.origin)
            run.log.record(ev.Launched(os.getpid(), None if foreground else _own_pane()))
            ending = _ending_of(loop, controls)
        if ending.outcome == "failed" and not run.files.folder.is_dir():
            # Whatever failed first, this is the cause.
            can_return = run.files.are_ours and run.files.repo.is_dir()
            remedy = "`resume` remakes it from a checkpoint." if can_return else "Put it back, then resume."
            ending = Ending("failed", f"{run.files.folder} is gone. {remedy}")
        folder.reserve.unlink(missing_ok=True)
        enforcement.end(run, ending)
    controls.after_the_end.close()
    announcer.notifier.finish()


def _ending_of(loop: Loop, controls: Controls) -> Ending:
    try:
        controls.run.folder.reserve.write_bytes(os.urandom(_RESERVE))
        return loop(controls)
    except Abort as abort:
        return abort.ending
    except (CockpitError, OSError) as error:
        is_full = re.search("No space left|quota exceeded|Out of diskspace", explain(error), re.IGNORECASE)
        return Ending("failed", "The disk is full. Make room, then resume." if is_full else explain(error))
    except Exception as error:
        report = controls.run.folder.path / "crash.log"
        report.write_text(controls.run.log.secrets.mask(traceback.format_exc()))
        return Ending("failed", f"{explain(error)}. This is a bug in ralph-cockpit; please report {report}.")


def _own_pane() -> Pane:
    return Pane(socket=os.environ["TMUX"].rsplit(",", 2)[0], target=os.environ["TMUX_PANE"])


def _print(event: ev.Event) -> None:
    if line := narration.tell(event):
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        # The terminal may be gone; the journal has the event all the same.
        with suppress(OSError):
            sys.stdout.buffer.write(line.printable(colour).encode() + b"\n")
            sys.stdout.flush()
