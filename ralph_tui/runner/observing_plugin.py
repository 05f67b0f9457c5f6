"""Watching a loop of Claude Code's Ralph plugin."""

import time
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.agents.claude_transcripts import Transcripts
from ralph_tui.brief import editing, source
from ralph_tui.evidence import plugin_state
from ralph_tui.evidence.plugin_state import PluginState
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Watched
from ralph_tui.runner import watched_loop
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Ending
from ralph_tui.runner.observing import Observer
from ralph_tui.system.files import fingerprint, read_if_present
from ralph_tui.system.locks import BusyError, locked
from ralph_tui.system.text import span


class PluginObserver(Observer):
    """The plugin's state file counts the iterations."""

    def __init__(self, controls: Controls, loop: Watched) -> None:
        self._file = watched_loop.state_file(loop)
        self._known = self._read()
        super().__init__(controls, loop)
        if self._known and not self._known.max_iterations and "--max-iterations" in self._known.prompt:
            self._run.note(
                "--max-iterations is in the plugin's prompt, so the loop has no limit. Set one with `edit`."
            )

    def _open_transcripts(self) -> Transcripts:
        known = self._known
        # A resumed observer has told the past already.
        since = time.time() if self._run.state.points or not known else known.started_at or 0
        return Transcripts(Path(self._loop.folder), since, known and known.session, b"ralph-loop")

    def _read(self) -> PluginState | None:
        with suppress(ValueError):
            return plugin_state.read(read_if_present(self._file) or b"")
        return None

    def _look(self) -> Ending | None:
        run, known, now = self._run, self._known, self._read()
        if known and run.state.iteration <= run.state.points[-1].iteration:
            self._begin(max(known.iteration, run.state.iteration + 1))
        is_first = not self._transcripts.last_written
        self._read_transcripts()
        if is_first and self._transcripts.is_within_a_turn:
            self._transcripts.answer = ""  # An earlier iteration's.
        is_another = now and known and (now.started_at != known.started_at or now.iteration < known.iteration)
        if not self._file.exists() and run.state.asked == "stop" and self._is_at_work():
            return None
        if not self._file.exists() or is_another:
            return self._after_the_last()
        if now and known and now.iteration > known.iteration:
            self._judge()
            self._begin(max(now.iteration, run.state.iteration + 1))
        if now and known and now != known:
            self._follow_edits(known, now)
        self._known = now or known
        self._show(self._why_stale(now))
        if run.state.asked == "stop":
            watched_loop.cancel_plugin(run.folder, self._loop)
        return None

    def _is_at_work(self) -> bool:
        """Only its transcript can tell."""
        told, patience = self._transcripts, self._run.brief.idle_timeout or time.time()
        return told.is_within_a_turn and not self._has_died and time.time() - told.last_written < patience

    def _after_the_last(self) -> Ending:
        run, known = self._run, self._known
        # A kill removes the file too, and has left word first.
        self._controls.poll()
        if run.state.iteration > run.state.points[-1].iteration:
            self._judge()
        if run.state.asked == "stop" and not self._transcripts.last_written:
            return Ending(
                "stopped", "You cancelled the plugin's loop. An iteration that is under way goes on."
            )
        ending = self._over("The plugin's loop is over: its state file is gone.")
        if (
            ending.outcome == "stopped"
            and not run.state.asked
            and known
            and 0 < known.max_iterations <= known.iteration
        ):
            return Ending("max-iterations", f"It reached its max_iterations of {known.max_iterations}.")
        return ending

    def _why_stale(self, now: PluginState | None) -> str | None:
        if now is None:
            return "its state file cannot be read."
        if self._has_died or self._transcripts.has_exited:
            return "its session has ended, and left the state file behind. Stop the run to remove that."
        written = max((fingerprint(self._file) or (0, 0, 0))[2] / 1e9, self._transcripts.last_written)
        if (patience := self._run.brief.idle_timeout) and time.time() - written > patience:
            return f"neither its state file nor its transcript has changed for over {span(patience)}."
        return None

    def _follow_edits(self, known: PluginState, now: PluginState) -> None:
        """Those made by hand. While a command makes one, it holds the lock and tells us itself."""
        run, before, after = self._run, known.brief_keys, now.brief_keys
        with suppress(BusyError), locked(run.folder.command_lock, timeout=0):
            stored = source.load(run.folder.brief)
            edited = stored.with_text(editing.with_keys(stored, dict(after.items() - before.items())).text)
            if changed := edited.resolve().differences(stored.resolve()):
                edited.save(run.folder.brief)
                limits = replace(run.state.limits, max_iterations=now.max_iterations or None)
                run.record(ev.BriefChanged(tuple(changed), run.state.name, limits))
