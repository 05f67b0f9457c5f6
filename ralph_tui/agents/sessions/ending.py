"""Ending what a session does, where ending its process would not."""

import itertools
import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, unix_connect

from ralph_tui.agents.fields import Fields, UnreadableError
from ralph_tui.agents.sessions import finding
from ralph_tui.agents.sessions.codex_transcript import CodexTranscript
from ralph_tui.journal.elsewhere import Address
from ralph_tui.system import locks
from ralph_tui.system.polling import wait_until

_PATIENCE = 4
_GREETING = {
    "clientInfo": {"name": "ralph-cockpit", "version": "1"},
    "capabilities": {"experimentalApi": True},
}
_GOES_ON = "Codex's daemon did not stop it. Pause the goal in Codex, and press Esc there."


def stop_job(session: Address) -> None:
    """Have Claude Code stop a background job, which it might otherwise start again."""
    with suppress(OSError, subprocess.TimeoutExpired):
        default_home = Path(session.home) == Path.home() / ".claude"
        environment = os.environ | ({} if default_home else {"CLAUDE_CONFIG_DIR": session.home})
        command = ["claude", "stop", str(session.job)]
        subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE
        )


def stop_thread(thread: Address) -> str | None:
    """Have Codex's daemon pause a thread's goal, and end its turn and its commands. Says if that fails."""
    if not locks.is_locked(finding.lock_of(thread)):
        return None
    # The socket is a link, since its own path must be short.
    socket = Path(thread.home, "app-server-control/app-server-control.sock").resolve()
    try:
        with unix_connect(str(socket), compression=None, open_timeout=_PATIENCE, max_size=None) as connection:
            return None if _stop(_Daemon(connection), thread) else _GOES_ON
    except (OSError, WebSocketException, UnreadableError):
        return _GOES_ON


class _Daemon:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection, self._ids = connection, itertools.count()
        self.call("initialize", **_GREETING)

    def call(self, method: str, **parameters: object) -> Fields:
        """Return a call's result. That of a call which is refused is empty."""
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while True:
            answer = Fields.parse(str(self._connection.recv(_PATIENCE)))
            if answer.raw.get("id") == number and "method" not in answer.raw:
                return answer.part("result", required=False)


def _stop(daemon: _Daemon, thread: Address) -> bool:
    transcript = CodexTranscript(Path(thread.home), thread.id)

    def has_active_goal() -> bool:
        goal = daemon.call("thread/goal/get", threadId=thread.id).part("goal", required=False)
        return goal.text("status", "") == "active"

    def is_at_rest() -> bool:
        if has_active_goal():
            daemon.call("thread/goal/set", threadId=thread.id, status="paused")
        transcript.catch_up()
        if transcript.turn:
            daemon.call("turn/interrupt", threadId=thread.id, turnId=transcript.turn)
        daemon.call("thread/backgroundTerminals/clean", threadId=thread.id)
        status = daemon.call("thread/read", threadId=thread.id).part("thread").part("status").text("type")
        # A thread that this daemon has not loaded is held by some other process.
        return status not in ("active", "notLoaded") and not has_active_goal()

    return bool(wait_until(is_at_rest, _PATIENCE))
