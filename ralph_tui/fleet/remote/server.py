"""`serve`: this machine's runs, for a cockpit on another. It ends with its input, and opens no port."""

import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

# Importing a module makes its requests known.
from ralph_tui.fleet.authoring import without_a_brief  # noqa: F401
from ralph_tui.fleet.control import doctor, escalate, fork, go, panic, resume, take_over  # noqa: F401
from ralph_tui.fleet.landing import accept, clean, preview, publish, sending_back, undo, update  # noqa: F401
from ralph_tui.fleet.remote import updates  # noqa: F401
from ralph_tui.fleet.remote.protocol import ANOTHER_VERSION, GREETING, VERSION, Answer, Call
from ralph_tui.fleet.report import entries  # noqa: F401
from ralph_tui.fleet.requests import Request
from ralph_tui.fleet.views import comments, outputs  # noqa: F401
from ralph_tui.system.errors import CockpitError, explain

_output_lock = threading.Lock()


def serve() -> None:
    _write(GREETING + VERSION.encode())
    for line in sys.stdin.buffer:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            threading.Thread(target=_answer, args=(msgspec.json.decode(line, type=Call),)).start()


def known_requests(base: type[Request[Any]] = Request) -> Iterator[type[Request[Any]]]:
    for kind in base.__subclasses__():
        yield from [kind] if "perform" in vars(kind) else []
        yield from known_requests(kind)


def _answer(call: Call) -> None:
    try:
        answer = Answer(call.id, msgspec.Raw(msgspec.json.encode(_request_in(call).perform())))
    except Exception as error:
        answer = Answer(call.id, error=explain(error), exit_code=getattr(error, "exit_code", 1))
    _write(msgspec.json.encode(answer))


def _request_in(call: Call) -> Request[Any]:
    for kind in known_requests():
        if kind.__name__ == call.operation:
            with suppress(msgspec.ValidationError):
                request: Request[Any] = msgspec.json.decode(call.request, type=kind)
                return request
    raise CockpitError(ANOTHER_VERSION)


def _write(line: bytes) -> None:
    with _output_lock, suppress(OSError):
        sys.stdout.buffer.write(line + b"\n")
        sys.stdout.buffer.flush()
