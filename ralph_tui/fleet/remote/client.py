"""One connection to a machine, over which several requests can be under way."""

import functools
import itertools
import os
import re
import shlex
import subprocess
import tempfile
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, get_type_hints

import msgspec

from ralph_tui.brief.hosts import Host
from ralph_tui.fleet.remote.protocol import ANOTHER_VERSION, GREETING, VERSION, Answer, Call
from ralph_tui.fleet.requests import Machine, Request, Result, RunRequest
from ralph_tui.system import folders
from ralph_tui.system.digest import digest
from ralph_tui.system.errors import CockpitError, InputError, explain
from ralph_tui.system.text import last_line, span

_BEFORE_A_RUN_IN_A_COMMAND = re.compile(r"(ralph-cockpit [a-z]+ )(?=[a-z0-9-]+-[0-9a-f]{4}\b)")
# A login over SSH that runs a command often lacks the folders that pipx, uv and Homebrew install into.
_MORE_PATH = ":".join(["$HOME/.local/bin", *folders.HOMEBREW])
_ON_THE_PATH = ("sh", "-c", f'PATH="$PATH:{_MORE_PATH}" exec ralph-cockpit "$@"', "sh")
_UNATTENDED = ("BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=5", "RemoteCommand=none")
# ssh adds 17 characters to the name while it makes the socket.
_LONGEST_CONTROL_PATH = 85


class OutOfReachError(CockpitError):
    """The connection could not be made, or was lost."""


class Link(Machine):
    def __init__(self, host: Host) -> None:
        self.host, self.name = host, host.name
        self.broken: str | None = None
        self._has_greeted = False
        self._ids = itertools.count()
        self._waiting: dict[int, SimpleQueue[Answer | None]] = {}
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        threading.Thread(target=self._receive, daemon=True).start()

    def do(self, request: Request[Result]) -> Result:
        call = Call(next(self._ids), type(request).__name__, msgspec.Raw(msgspec.json.encode(request)))
        answers = self._waiting[call.id] = SimpleQueue[Answer | None]()
        is_sent = not self.broken
        self._unsent.put(msgspec.json.encode(call) + b"\n")
        try:
            if is_sent and (answer := answers.get(timeout=request.timeout)):
                result: Result = self._result(answer, get_type_hints(request.perform)["return"])
                return result
        except Empty:
            self.close(f"it did not answer within {span(request.timeout or 0)}.")
        finally:
            del self._waiting[call.id]
        is_in_doubt = is_sent and self._has_greeted and not request.is_repeatable
        doubt = self._how_to_find_out(request) if is_in_doubt else ""
        raise OutOfReachError(f"{self.name} is out of reach: {self.broken}{doubt}")

    def close(self, reason: str = "the connection was closed.") -> None:
        self.broken = self.broken or reason
        self._unsent.put(None)
        if self._process:
            self._process.terminate()
        for answers in list(self._waiting.values()):
            answers.put(None)

    def _how_to_find_out(self, request: Request[Any]) -> str:
        words = ["logs", self.address(request.run)] if isinstance(request, RunRequest) else []
        logs = f" and `ralph-cockpit {shlex.join(words)}`" if words else ""
        return f" The request may have gone through. Before you repeat it, see `ralph-cockpit status`{logs}."

    def _result(self, answer: Answer, kind: Any) -> Any:
        if answer.error is not None:
            # A command that the other machine suggests will be typed on this one.
            error = _BEFORE_A_RUN_IN_A_COMMAND.sub(lambda found: f"{found[1]}{self.name}:", answer.error)
            raise (InputError if answer.exit_code == 2 else CockpitError)(f"{self.name}: {error}")
        try:
            return msgspec.json.decode(answer.result, type=kind)
        except msgspec.DecodeError:
            raise CockpitError(f"{self.name}: {ANOTHER_VERSION}") from None

    def _receive(self) -> None:
        try:
            # A file, because a shared SSH connection would hold a pipe open long after its command.
            with tempfile.TemporaryFile() as errors:
                self._process = process = subprocess.Popen(
                    ssh_command(self.host, "serve"),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    start_new_session=True,  # So it cannot ask for a password across the cockpit.
                )
                assert process.stdout
                threading.Thread(target=self._send, args=(process.stdin,), daemon=True).start()
                mismatch = None if self.broken else self._listen(process.stdout)
                process.terminate()
                process.wait()
                self.close(mismatch or _cause(os.pread(errors.fileno(), 100_000, 0).decode(errors="replace")))
        except OSError as error:
            self.close(f"{explain(error)}. Check hosts in config.yaml.")

    def _listen(self, output: IO[bytes]) -> str | None:
        """Read answers until the connection ends. What a login prints before the greeting is skipped."""
        greeting = next((line.partition(GREETING)[2] for line in output if GREETING in line), None)
        if greeting is not None and greeting.strip() != VERSION.encode():
            return ANOTHER_VERSION
        self._has_greeted = greeting is not None
        for line in output:
            with suppress(ValueError, KeyError):
                answer = msgspec.json.decode(line, type=Answer)
                self._waiting[answer.id].put(answer)
        return None

    def _send(self, given: IO[bytes]) -> None:
        """Write the queued requests. This has its own thread, because a write to a dead connection blocks."""
        with suppress(OSError), given:
            while (line := self._unsent.get()) and not self.broken:
                given.write(line)
                given.flush()


def _cause(errors: str) -> str:
    said = last_line(errors)
    if "ralph-cockpit" in said and ("not found" in said or "No such file" in said):
        return "ralph-cockpit was not found there. Install it, or give its path as command under hosts."
    if "Permission denied" in said or "Host key verification" in said:
        return f"{said} `ssh` must reach it without asking anything."
    return f"{said.rstrip('.') or 'the connection was lost'}."


def ssh_command(host: Host, *words: str, terminal: bool = False) -> list[str]:
    """Return the command that runs `ralph-cockpit` with `words` on a host.

    `words` are our own constants, or a run's id. All that a user wrote goes through `serve`.
    """
    if host.ssh is None:
        return [*host.prefix, *(host.command or ["ralph-cockpit"]), *words]
    options = [f"-o{option}" for option in (*_UNATTENDED, *_sharing(host.ssh))]
    # The remote shell starts in the home folder.
    remote = shlex.join(re.sub("^~/", "./", word) for word in (*(host.command or _ON_THE_PATH), *words))
    return ["ssh", *options, "-t" if terminal else "-T", "--", host.ssh, remote]


@functools.cache
def _sharing(destination: str) -> tuple[str, ...]:
    """Return the SSH options that share one connection.

    There are none if the user has set up sharing: their connection is used, since it may be logged in.
    """
    query = ["ssh", "-G", "--", destination]
    settings = subprocess.run(query, capture_output=True, stdin=subprocess.DEVNULL).stdout
    if b"\ncontrolpath " in settings:
        return ()
    name = f"ssh-{digest(destination.encode(), 8)}"
    path = folders.socket_path(name, _LONGEST_CONTROL_PATH)
    folders.make_socket_folder(path)
    return "ControlMaster=auto", f'ControlPath="{str(path).replace("%", "%%")}"', "ControlPersist=60"
