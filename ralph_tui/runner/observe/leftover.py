"""Telling a state file that the Ralph plugin left behind from one of a loop that still runs."""

import time
from contextlib import suppress
from pathlib import Path

from ralph_tui.agents.sessions.claude_transcript import ClaudeTranscript
from ralph_tui.engine.watched_loop import PLUGIN_FILE
from ralph_tui.runner.observe import plugin_state
from ralph_tui.workspace.git import Git

NOTE = f"{PLUGIN_FILE} is left over from an earlier loop of the Ralph plugin, so commits count as iterations."
# A live loop can be idle for hours at a usage limit, but then it does not commit either.
_LONGEST_SILENCE = 24 * 3600
_LONGEST_SILENCE_BEFORE_A_COMMIT = 600


def is_in(folder: Path) -> bool:
    """Tell whether the folder has a leftover state file. One that cannot be read does not count."""
    with suppress(OSError, ValueError):
        state = plugin_state.read((folder / PLUGIN_FILE).read_bytes())
        if not state.active:
            return True
        git = Git(folder)
        alive_at = _last_sign_of_life(git, state)
        committed_at = float(
            git.text("log", "-1", "--ignore-missing", "--no-show-signature", "--format=%ct", "HEAD", "--")
            or 0
        )
        is_overtaken = committed_at - alive_at > _LONGEST_SILENCE_BEFORE_A_COMMIT
        return is_overtaken or time.time() - alive_at > _LONGEST_SILENCE
    return False


def _last_sign_of_life(git: Git, state: plugin_state.PluginState) -> float:
    transcripts = ClaudeTranscript.of_plugin(git.folder, time.time() - _LONGEST_SILENCE, state.session)
    transcripts.catch_up()
    # If the file is as it was committed, its time only says when it was checked out.
    is_tracked = git.head() and git.text("ls-files", PLUGIN_FILE)
    is_as_committed = is_tracked and git.text("diff-index", "--patch", "HEAD", "--", PLUGIN_FILE) == ""
    written = state.started_at or 0 if is_as_committed else (git.folder / PLUGIN_FILE).stat().st_mtime
    return max(written, transcripts.last_written)
