"""`serve`: this machine's runs, for a cockpit on another. It ends with its input, and opens no port."""

import os
import select
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet import briefs, dossiers, panic, restoring, reviewing, runs, starting, steering
from ralph_tui.fleet.following import Follower
from ralph_tui.fleet.hosts.changes import Sender
from ralph_tui.fleet.hosts.wire import GREETING, PROTOCOL, Answer, Request
from ralph_tui.fleet.run_follower import Focus
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.handover import python_module

# What the cockpit's keys do. Each takes a run, and then plain values.
_ON_A_RUN: dict[str, Callable[..., object]] = {
    operation.__name__: operation
    for operation in (
        *(steering.pause, steering.resume, steering.stop, steering.kill, steering.unwatch, steering.say),
        *(steering.send_back, steering.dismiss, starting.go, restoring.restore, restoring.preview),
        *(briefs.shift_retry, briefs.allow, briefs.draft_text, briefs.keep_draft, briefs.apply_text),
        *(reviewing.try_to_accept, reviewing.accept, reviewing.reject, dossiers.dossier, dossiers.patch),
        runs.summary,
    )
}


class Server:
    def __init__(self) -> None:
        self._output = threading.Lock()
        self._follower, self._sender = Follower(), Sender()
        self._commands: set[subprocess.Popen[bytes]] = set()

    def serve(self) -> None:
        self._write(GREETING + f"{PROTOCOL} (version {version('ralph-cockpit')})".encode())
        for line in sys.stdin.buffer:
            with suppress(ValueError):
                threading.Thread(target=self._answer, args=(msgspec.json.decode(line, type=Request),)).start()
        # Only those that would wait for ever; one that changes something may finish.
        for command in list(self._commands):
            command.terminate()

    def _answer(self, request: Request) -> None:
        try:
            answer = Answer(request.id, msgspec.Raw(msgspec.json.encode(self._carry_out(request))))
        except Exception as error:
            answer = Answer(request.id, error=explain(error), exit_code=getattr(error, "exit_code", 1))
        self._write(msgspec.json.encode(answer))

    def _carry_out(self, request: Request) -> object:
        given: list[Any] = request.arguments
        match request.operation:
            case "look":
                return self._sender.news_in(self._follower.look(Focus(*given), always_one=False))
            case "summaries":
                return runs.summaries()
            case "panic":
                return panic.panic()
            case "start":
                return starting.start(
                    msgspec.convert(given[0], BriefSource), Path(given[1]).expanduser()
                ).folder.id
            case "command":
                return self._run_command(request.id, given)
            case name if name in _ON_A_RUN and request.run:
                return _ON_A_RUN[name](runs.find(request.run), *given)
        raise CockpitError(
            f"It does not know {request.operation}. Install the same version on both machines."
        )

    def _run_command(self, request_id: int, words: list[str]) -> int:
        command = [*python_module("ralph_tui"), "--local", *words]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            assert process.stdout and process.stderr
            if words[1] in ("wait", "logs"):
                self._commands.add(process)
            outputs = {process.stdout.fileno(): 1, process.stderr.fileno(): 2}
            while outputs:
                for ready in select.select(list(outputs), [], [])[0]:
                    if data := os.read(ready, 1 << 16):
                        self._write(msgspec.json.encode(Answer(request_id, printed=(outputs[ready], data))))
                    else:
                        del outputs[ready]
        self._commands.discard(process)
        return process.returncode

    def _write(self, line: bytes) -> None:
        with self._output, suppress(OSError):
            sys.stdout.buffer.write(line + b"\n")
            sys.stdout.buffer.flush()
