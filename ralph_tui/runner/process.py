"""A runner's life: it takes the journal, runs the loop or the observer, and ends the run."""

import os
import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from ralph_tui.display import health, narration
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Pane
from ralph_tui.runner import boundaries, notifying
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.loop import loop
from ralph_tui.runner.observing_commits import CommitObserver
from ralph_tui.runner.observing_plugin import PluginObserver
from ralph_tui.runner.run import Run, holding
from ralph_tui.system import processes, tmux
from ralph_tui.system.errors import CockpitError, explain

_RESERVE = 128_000


class Herald:
    """Passes each event on: to the pane, to the user's phone, and to the tmux status line."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._need = ""
        # Through the inbox, because only the loop's thread writes the journal.
        self.notifier = notifying.Notifier(
            run.secrets, lambda failure: inbox.post(run.folder, ev.Noted(failure))
        )

    def __call__(self, event: ev.Event) -> None:
        state = self._run.state
        _print(event)
        if isinstance(event, ev.ACTIVITY):
            return
        if self._run.brief.notify and (notice := notifying.notice_of(event, state)):
            self.notifier.send(notice, self._run.brief.notify)
        summary = self._run.journal.summary
        need = f"{state.origin.id} {health.health(summary).word}" if health.needs_user(summary) else ""
        if need != self._need and state.pane:
            tmux.set_need(state.pane.socket, state.pane.target, need)
            self._need = need


def main(folder: RunFolder, foreground: bool) -> None:
    processes.mark_self(folder.path)
    with holding(folder) as run:
        controls = Controls(run, foreground)
        processes.hang_up_with_parent()
        run.on_event = herald = Herald(run)
        _print(run.state.origin)
        run.record(ev.Launched(os.getpid(), None if foreground else _own_pane()))
        ending = _loop_until_it_ends(controls)
        if ending.outcome == "failed" and not run.workdir.is_dir():
            ending = Ending("failed", _lost_its_files(run))
        processes.end(controls.processes)
        folder.reserve.unlink(missing_ok=True)
        boundaries.end(run, ending)
    herald.notifier.finish()


def _loop_until_it_ends(controls: Controls) -> Ending:
    try:
        controls.run.folder.reserve.write_bytes(os.urandom(_RESERVE))
        if watched := controls.run.state.origin.watched:
            return (PluginObserver if watched.plugin else CommitObserver)(controls, watched).follow()
        return loop(controls)
    except Abort as abort:
        return abort.ending
    except (CockpitError, OSError) as error:
        is_full = re.search("No space left|quota exceeded|Out of diskspace", explain(error), re.IGNORECASE)
        return Ending("failed", "The disk is full. Make room, then resume." if is_full else explain(error))
    except Exception as error:
        report = controls.run.folder.path / "crash.log"
        report.write_text(controls.run.secrets.mask(traceback.format_exc()))
        return Ending(
            "failed", f"{explain(error)}. This is a fault in ralph-cockpit; please report {report}."
        )


def _lost_its_files(run: Run) -> str:
    """Whatever failed first, this is the cause."""
    can_return = not run.state.origin.in_place and Path(run.state.origin.repo).is_dir()
    remedy = "`resume` remakes it from the last checkpoint." if can_return else "Put it back, then resume."
    return f"{run.workdir} is gone. {remedy}"


def _own_pane() -> Pane:
    return Pane(socket=os.environ["TMUX"].rsplit(",", 2)[0], target=os.environ["TMUX_PANE"])


def _print(event: ev.Event) -> None:
    if line := narration.tell(event):
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        # The terminal may be gone; the journal has the story all the same.
        with suppress(OSError):
            sys.stdout.buffer.write(line.printable(colour).encode() + b"\n")
            sys.stdout.flush()
