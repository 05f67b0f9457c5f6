"""Sending requests off the screen's thread, and telling the user what came of them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ralph_tui.fleet.control.resume import ResumeAll
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.remote.machines import carry_out
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.text import count
from ralph_tui.ui.base_app import BaseApp

_MOST_NAMED = 4


def send(app: BaseApp, meanwhile: str, requests: Sequence[RunRequest[Any]]) -> None:
    app.do(lambda: _carry_out_all(requests), meanwhile)


def resume_all() -> str:
    request = ResumeAll()
    found = [machines.HERE.do(request), *machines.do_on_hosts(request).values()]
    attempts = [attempt for each in found if isinstance(each, list) for attempt in each]
    troubles = [str(each) for each in found if isinstance(each, CockpitError)]
    troubles += [attempt.error for attempt in attempts if attempt.error]
    resumed = f"Resumed {count(sum(bool(attempt.resumed) for attempt in attempts), 'run')}."
    if troubles:
        raise CockpitError("\n".join([resumed, *troubles]))
    return resumed


def _carry_out_all(requests: Sequence[RunRequest[Any]]) -> str:
    """Carry out all requests at once, so that one that fails does not hold up the others."""
    with ThreadPoolExecutor(len(requests)) as pool:
        futures = [pool.submit(carry_out, request) for request in requests]
    done = [future.result() for future in futures if not future.exception()]
    errors = [explain(error) for future in futures if isinstance(error := future.exception(), Exception)]
    words = "\n".join([*errors, *(done if len(done) <= _MOST_NAMED else [f"Done for {len(done)} runs."])])
    if errors:
        raise CockpitError(words)
    return words
