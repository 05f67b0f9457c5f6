"""Watching a loop of Claude Code's Ralph plugin."""

import time
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.agents.catalog import CLAUDE
from ralph_tui.agents.sessions.claude_transcript import ClaudeTranscript
from ralph_tui.brief import editing, stored_brief
from ralph_tui.engine import watched_loop
from ralph_tui.engine.ending import Ending
from ralph_tui.journal import events as ev
from ralph_tui.journal.elsewhere import Watched
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.observe import plugin_state
from ralph_tui.runner.observe.observer import Observer
from ralph_tui.runner.observe.plugin_state import PluginState
from ralph_tui.system.files import modified_at, read_if_present
from ralph_tui.system.locks import BusyError
from ralph_tui.system.text import span

_IF_LEFT_OVER = "Stop the run to remove that file. If another loop works here, then watch it anew."


class PluginObserver(Observer):
    """Watches a loop of the Ralph plugin, whose state file counts the iterations."""

    _transcripts: ClaudeTranscript

    def __init__(self, controls: Controls, loop: Watched) -> None:
        self._file = watched_loop.state_file(loop)
        self._known = self._read()
        super().__init__(controls, loop)
        self._log.record(ev.AgentChosen(CLAUDE.name))
        if self._known and not self._known.max_iterations and "--max-iterations" in self._known.prompt:
            self._log.note(
                "--max-iterations is in the plugin's prompt, so the loop has no limit. Set one with `edit`."
            )

    def _open_transcripts(self) -> ClaudeTranscript:
        known = self._known
        # A resumed observer has recorded the past already.
        since = time.time() if self._state.progress.points or not known else known.started_at or 0
        return ClaudeTranscript.of_plugin(Path(self._loop.folder), since, known and known.session)

    def _read(self) -> PluginState | None:
        with suppress(ValueError):
            return plugin_state.read(read_if_present(self._file) or b"")
        return None

    def _poll(self) -> Ending | None:
        run, known, now = self._run, self._known, self._read()
        if known and self._state.iteration <= self._state.progress.points[-1].iteration:
            self._begin(max(known.iteration, self._state.iteration + 1))
        is_first = not self._transcripts.last_written
        self._read_transcripts()
        if is_first and self._transcripts.is_within_a_round:
            self._transcripts.answer = ""  # That answer is an earlier iteration's.
        is_another = now and known and (now.started_at != known.started_at or now.iteration < known.iteration)
        if not self._file.exists() and self._is_asked_to_stop and self._is_at_work():
            return None
        if not self._file.exists() or is_another:
            return self._after_the_last()
        if now and known and now.iteration > known.iteration:
            self._judge()
            self._begin(max(now.iteration, self._state.iteration + 1))
        if now and known and now != known:
            self._follow_edits(known, now)
        self._known = now or known
        why = self._why_stale(now)
        self._show(why and f"Stale: {why}")
        if self._is_asked_to_stop:
            watched_loop.cancel_plugin(run.folder, self._loop)
        return None

    def _is_at_work(self) -> bool:
        """Tell whether the agent is in the middle of an iteration, which only its transcript shows."""
        transcripts, timeout = self._transcripts, self._run.brief.idle_timeout or time.time()
        is_recent = time.time() - transcripts.last_written < timeout
        return transcripts.is_within_a_round and not self._has_died and is_recent

    def _after_the_last(self) -> Ending:
        known = self._known
        # A kill removes the file too, but its request is in the inbox by then.
        self._controls.poll()
        if self._state.iteration > self._state.progress.points[-1].iteration:
            self._judge()
        if self._is_asked_to_stop and not self._transcripts.last_written:
            return Ending("stopped", watched_loop.ONLY_CANCELLED)
        ending = self._ending("The plugin's loop is over: its state file is gone.")
        is_unfinished = ending.outcome == "stopped" and not self._state.lifecycle.asked
        if is_unfinished and known and 0 < known.max_iterations <= known.iteration:
            return Ending("max-iterations", f"Stopped at the {known.max_iterations}-iteration limit.")
        return ending

    def _why_stale(self, now: PluginState | None) -> str | None:
        if now is None:
            return "its state file cannot be read."
        if self._has_died or self._transcripts.has_exited:
            return f"its session has ended, and left the state file behind. {_IF_LEFT_OVER}"
        written = max(modified_at(self._file), self._transcripts.last_written)
        if (timeout := self._run.brief.idle_timeout) and time.time() - written > timeout:
            return f"its state file and transcripts have not changed for {span(timeout)}. {_IF_LEFT_OVER}"
        return None

    def _follow_edits(self, known: PluginState, now: PluginState) -> None:
        """Follow an edit made by hand. A command that makes one holds the lock, and records it itself."""
        run, before, after = self._run, known.brief_keys, now.brief_keys
        with suppress(BusyError), run.folder.locked(timeout=0):
            stored = stored_brief.source_of(run.folder)
            edited = stored.with_text(editing.with_keys(stored, dict(after.items() - before.items())).text)
            if changed := edited.resolve().differences(stored.resolve()):
                edited.save(run.folder.brief)
                limits = replace(self._state.limits, max_iterations=now.max_iterations or None)
                self._log.record(ev.BriefChanged(tuple(changed), self._state.name, limits))
