"""The live sessions of Claude Code and Codex that are not our own runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ralph_tui.agents.sessions.finding import Finder
from ralph_tui.fleet import listing
from ralph_tui.fleet.requests import Request
from ralph_tui.journal.elsewhere import Address, Session
from ralph_tui.journal.folder import all_run_folders, run_folder
from ralph_tui.journal.summary import Summary
from ralph_tui.system import processes
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import listing as in_words
from ralph_tui.system.text import one_line


class Sessions:
    def __init__(self) -> None:
        self._finder, self._is_ours = Finder(), dict[Address, bool]()

    def live(self, runs: Sequence[Summary]) -> list[Session]:
        """Return the sessions, the newest first, each with the run that watches it."""
        live = [run for run in runs if run.is_live]

        def is_ours(session: Session) -> bool:
            if session.address not in self._is_ours:
                own = processes.of_runs(run_folder(run.id).path for run in live)
                self._is_ours[session.address] = session.pid in own
            return self._is_ours[session.address]

        found = self._finder.live(leave_out=is_ours)
        watched = (replace(session, run=_watcher_of(session, live)) for session in found)
        return sorted(watched, key=lambda session: -session.began)


def _watcher_of(session: Session, live: Sequence[Summary]) -> str | None:
    """Return the run that watches a session: by its id, or as one call of a loop in that folder."""
    for run in live:
        if run.watched and run.watched.session:
            if run.watched.session.id == session.address.id:
                return run.id
        elif (
            run.watched
            and run.watched.folder == session.folder
            and (session.is_one_call or run.watched.plugin)
        ):
            return run.id
    return None


class ListSessions(Request[list[Session]]):
    is_repeatable = True

    def perform(self) -> list[Session]:
        return Sessions().live(list(map(listing.summary, all_run_folders())))


def find(wanted: str) -> Session:
    """Find a live session by its id, or the start of that."""
    found = [each for each in ListSessions().perform() if wanted and each.address.id.startswith(wanted)]
    if not found:
        raise CockpitError(f"No live session has the id {wanted!r}. `ralph-cockpit sessions` lists them.")
    if found[1:]:
        raise InputError(
            f"{wanted!r} fits {in_words([each.address.id for each in found], 5)}. Give the whole id."
        )
    return found[0]


def title_of(session: Session) -> str:
    return f"{session.address.agent}: {one_line(session.goal, 80)}" if session.goal else session.address.agent


def as_a_run(session: Session) -> Summary:
    """Return a session as a row for the list of runs."""
    return Summary(
        id=session.address.id,
        name=title_of(session),
        state="running",
        kind_name="session",
        session=session,
        repo=str(Path(session.folder)),
        model=session.model,
        tokens=session.tokens,
        cost_usd=session.cost_usd,
        cost_is_estimate=True,
        created_at=session.began,
    )


def for_json(session: Session, host: str | None) -> dict[str, Any]:
    prefix = f"{host}:" if host else ""
    own = {name: getattr(session, name) for name in "pid folder state goal question tokens cost_usd".split()}
    run = session.run and prefix + session.run
    return {
        "id": prefix + session.address.id,
        "agent": session.address.agent,
        **own,
        "run": run,
        "host": host,
    }
