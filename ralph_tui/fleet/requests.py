"""Requests, and the one interface through which they reach this machine or another."""

from functools import cached_property
from typing import ClassVar, Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.display import abilities
from ralph_tui.display.remedies import spelled
from ralph_tui.fleet import listing, recovery
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError

Result = TypeVar("Result")


class Request(Struct, Generic[Result], dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """Something that can be asked of a machine. A request and its result travel to other machines as JSON."""

    timeout: ClassVar[float | None] = None
    """How long another machine may take to answer."""
    is_repeatable: ClassVar[bool] = False
    """Whether a request whose answer was lost can be repeated without finding out if it was carried out."""

    def perform(self) -> Result:
        """Carry the request out. This runs on the machine that has the runs."""
        raise NotImplementedError

    def describe(self, result: Result) -> str:
        """Return what to tell the user about the result. This runs on the user's machine."""
        return str(result)


class RunRequest(Request[Result]):
    run: str
    """An id, a unique prefix of one, or a name."""

    @cached_property
    def folder(self) -> RunFolder:
        recovery.follow_move(folder := listing.find(self.run))
        return folder

    def require(self, operation: abilities.Operation = "change", live: bool | None = None) -> Summary:
        """Return the run's summary, or raise if `operation` cannot be done to the run.

        With `live` True the run must be live, and with `live` False it must have ended.
        """
        # This raises for an unreadable journal, which the summary would call a failed run.
        store.Reader(self.folder)
        run = recovery.recover(self.folder)
        if obstacle := abilities.obstacle(run, operation):
            raise CockpitError(spelled(obstacle))
        if live and not run.is_live:
            raise CockpitError(f"{run.id} has already ended ({run.outcome}). {run.reason}")
        if live is False and run.is_live:
            raise CockpitError(f"{run.id} is still {run.state}. Stop it first, or wait until it has ended.")
        return run


class Machine:
    """A machine that takes requests.

    This class is the local one, and `remote.client.Link` is a remote one.
    """

    name: str | None = None

    def do(self, request: Request[Result]) -> Result:
        return request.perform()

    def address(self, run_id: str) -> str:
        """Return the name by which the user refers to one of this machine's runs."""
        return f"{self.name}:{run_id}" if self.name else run_id

    def addressed(self, run: Summary) -> Summary:
        return replace(run, id=self.address(run.id), host=self.name)
