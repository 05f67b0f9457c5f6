"""The line under the form's check. It tries the check unasked, and says what came of it."""

import time
from pathlib import Path

from ralph_tui.brief.model import Brief
from ralph_tui.system.text import span
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.form import notes
from ralph_tui.ui.form.bars import TextView
from ralph_tui.ui.form.trials import Trials

# A change to any other key cannot change the result.
DECISIVE = """
    check metric setup copy sandbox branch workspace check_timeout error_pattern known_failures
""".split()


class CheckResultView(TextView):
    def __init__(self, app: BaseApp) -> None:
        super().__init__()
        self._trials = Trials(app)
        self._settled: list[object] = []
        """The values of the decisive keys that are known to be whole, and not half typed."""
        self._tried: object = None
        self._began = 0.0
        self._doing = ""
        self.has_failed = False
        """Whether the trial has shown that no run could work with this check."""

    def on_mount(self) -> None:
        self._clock = self.set_interval(1, self._show_progress, pause=True)

    def settle(self, brief: Brief) -> None:
        self._settled.append(_decisive(brief))

    def follow(self, brief: Brief, repo: Path, unsettled: str) -> None:
        """Try the brief's check, unless it is the one that was tried last.

        `unsettled` is shown instead while the commands may be half typed.
        """
        first = brief.in_phase(0)
        subject = repo, _decisive(brief)
        if not (first.check or first.metric):
            has_judge = first.judges or first.mode == "report"
            lack: notes.Note = "Without a check, the run ends on the agent's word.", "warn"
            self.stop(("There is no check to try.", "quiet") if has_judge else lack)
        elif _decisive(brief) not in self._settled:
            self.stop((unsettled, "quiet"))
        elif subject != self._tried:
            self._tried, self._began = subject, time.monotonic()
            self._doing = f"Trying {'the setup and the check' if first.setup else 'it'} in a worktree…"
            self.has_failed = False
            self._trials.start(brief, repo, self._say)
            self._show_progress()
            self._clock.resume()

    def stop(self, note: notes.Note = ("", "quiet")) -> None:
        self._trials.cancel()
        self._tried = None
        self._say(note)

    def cancel(self) -> None:
        """End a trial that is still running. It may hold a port or a lock that a run's own check needs."""
        if self._trials.is_running:
            self.stop()

    def _say(self, note: notes.Note) -> None:
        self._clock.pause()
        self.has_failed = note[1] == "bad"
        self.show(notes.as_lines([note]))

    def _show_progress(self) -> None:
        if self._trials.is_running:
            seconds = time.monotonic() - self._began
            self.show(notes.as_lines([(f"{self._doing} {span(seconds) if seconds >= 1 else ''}", "quiet")]))


def _decisive(brief: Brief) -> list[object]:
    first = brief.in_phase(0)
    return [getattr(first, key) for key in DECISIVE]
