"""Commands for the sessions that something else has started."""

import click

from ralph_tui.brief.source import assignments
from ralph_tui.cli import layout
from ralph_tui.cli.common import is_local, json_option, print_json, run_argument, set_option, tell
from ralph_tui.display import health
from ralph_tui.fleet.control.take_over import TakeOver
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.views.sessions import ListSessions, for_json
from ralph_tui.journal.elsewhere import Session
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import one_line

# Long enough to tell apart the ids of Codex, which begin with a time.
_SHORT_ID = 13


@click.command("sessions")
@json_option
def list_sessions(as_json: bool) -> None:
    """List the live sessions of Claude Code and Codex that are not our own runs."""
    answers: dict[str | None, list[Session] | CockpitError] = {None: machines.HERE.do(ListSessions())}
    answers.update({} if is_local() else machines.do_on_hosts(ListSessions()).items())
    found = [(host, each) for host, own in answers.items() if isinstance(own, list) for each in own]
    for error in (own for own in answers.values() if isinstance(own, CockpitError)):
        tell(str(error), err=True)
    if as_json:
        print_json([for_json(session, host) for host, session in found])
    elif found:
        tell("\n\n".join(_as_text(session, host) for host, session in found))
    else:
        tell("No session of Claude Code or Codex is live.")


def _as_text(session: Session, host: str | None) -> str:
    prefix = f"{host}:" if host else ""
    name, tokens = prefix + session.address.id[:_SHORT_ID], f"{session.tokens or 0:,} tokens"
    rows = {
        session.address.agent: f"{name}, {session.state}",
        "folder": session.folder + (", shared with another session" if session.shares_folder else ""),
        "goal": one_line(session.goal or "", 400),
        "it asks": session.question,
        "cost": tokens if session.cost_usd is None else f"~{health.cost(session.cost_usd)}, {tokens}",
        "watched": f"by {prefix}{session.run}"
        if session.run
        else f"no: ralph-cockpit watch --session {name}",
    }
    return layout.labelled(
        [(label, words) for label, words in rows.items() if words], layout.terminal_width()
    )


@click.command()
@run_argument
@click.option("--now", is_flag=True, help="End it at once, and not after its round.")
@set_option
def takeover(run: str, now: bool, pairs: tuple[str, ...]) -> None:
    """End a watched loop or a session, carry it on as a run of our own, and print the new id."""
    machine, run = machines.locate(run)
    new = machine.do(TakeOver(run, now, assignments(pairs), patience=2))
    if new is None:
        tell("Waiting for its round to end. With --now it is ended at once.", err=True)
    tell(machine.address(new or str(machine.do(TakeOver(run, now, assignments(pairs))))))
