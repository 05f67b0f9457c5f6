"""Commands that change a run."""

import click

from ralph_tui.brief.source import assignments
from ralph_tui.cli.common import is_local, optional_run_argument, run_argument, set_option, tell
from ralph_tui.fleet.control import steering
from ralph_tui.fleet.control.edit import Allow, SetKeys
from ralph_tui.fleet.control.restore import Restore
from ralph_tui.fleet.control.resume import Attempt, ResumeAll
from ralph_tui.fleet.landing.sending_back import SendBack
from ralph_tui.fleet.remote import machines, terminal
from ralph_tui.fleet.remote.machines import carry_out
from ralph_tui.fleet.views import comments
from ralph_tui.fleet.views.queries import GetSummary
from ralph_tui.system.errors import CockpitError, InputError


@click.command()
@run_argument
@click.option("--now", is_flag=True, help="Freeze the agent and all that it started, at once.")
def pause(run: str, now: bool) -> None:
    """Hold a run after this iteration."""
    tell(carry_out(steering.Freeze(run) if now else steering.Pause(run)))


@click.command()
@optional_run_argument
@click.option("--all", "every", is_flag=True, help="Every halted or interrupted run.")
@click.option("--schedules", is_flag=True, help="Every scheduled run that was interrupted, as by a reboot.")
@set_option
def resume(run: str | None, every: bool, schedules: bool, pairs: tuple[str, ...]) -> int:
    """Continue a paused run, or an ended one from where it stood."""
    if (run is not None) + every + schedules != 1:
        raise InputError("Give either a RUN or --all, or else --schedules.")
    if run is not None:
        tell(carry_out(SendBack(run, assignments(pairs))))
        return 0
    request = ResumeAll(assignments(pairs), only_schedules=schedules)
    failures = [_tell_attempts(machines.HERE.do(request), schedules)]
    for host, attempts in machines.do_on_hosts(request).items() if every and not is_local() else ():
        tell(f"On {host}:")
        failures.append(_tell_attempts(attempts, schedules))
    return int(any(failures))


def _tell_attempts(attempts: list[Attempt] | CockpitError, schedules: bool) -> bool:
    """Print what came of each attempt to resume. Return True if any failed."""
    if isinstance(attempts, CockpitError):
        tell(str(attempts), err=True)
        return True
    if not attempts:
        tell("No schedule is interrupted." if schedules else "No run is halted or interrupted.")
    for run, resumed, error in attempts:
        over = f"{run} was only watched, and its loop is over. Start that again, then `watch` it."
        tell(f"{run}: {error}" if error else str(resumed or over), err=bool(error))
    return any(attempt.error for attempt in attempts)


@click.command()
@run_argument
@click.argument("text", nargs=-1, required=True)
@click.option("--on", "place", metavar="FILE:LINE", help="Comment on this line of the run's files.")
@click.option("--resume", "resumes", is_flag=True, help="Resume the run too, as after a question.")
@set_option
def say(run: str, text: tuple[str, ...], place: str | None, resumes: bool, pairs: tuple[str, ...]) -> None:
    """Send the agent a message, or answer its question."""
    words = " ".join(text)
    if pairs and not resumes:
        raise InputError("--set goes with --resume. To change a key alone, use `set`.")
    if place:
        machines.do(comments.CommentOn(run, place, words))
        words = ""
    if resumes:
        tell(carry_out(SendBack(run, assignments(pairs), words)))
    else:
        tell(carry_out(steering.Say(run, words)))


@click.command()
@run_argument
def edit(run: str) -> None:
    """Edit a run's brief in $VISUAL or $EDITOR."""
    tell(terminal.edit(run))


@click.command("set")
@run_argument
@click.argument("pairs", nargs=-1, required=True, metavar="KEY=VALUE...")
def set_keys(run: str, pairs: tuple[str, ...]) -> None:
    """Change keys of a run's brief. Limits apply at once."""
    tell(carry_out(SetKeys(run, assignments(pairs))))


@click.command()
@run_argument
def stop(run: str) -> None:
    """End a run after this iteration."""
    tell(carry_out(steering.Stop(run)))


@click.command()
@run_argument
def unwatch(run: str) -> None:
    """Stop watching a loop, and leave it running."""
    tell(carry_out(steering.Unwatch(run)))


@click.command()
@run_argument
def kill(run: str) -> None:
    """End a run now. Its work is checkpointed."""
    tell(carry_out(steering.Kill(run)))


@click.command()
@run_argument
@click.option("--to", "where", required=True, help="An iteration, a checkpoint id, start, best or undo.")
@click.option("--path", "paths", multiple=True, help="Only this file or folder. Repeatable.")
def restore(run: str, where: str, paths: tuple[str, ...]) -> None:
    """Kill a run if it is live, and put its files and branch back."""
    machine, run = machines.locate(run)
    address = machine.address((summary := machine.do(GetSummary(run))).id)
    tell(carry_out(Restore(address, where, paths)))
    going_on = f"`resume {address}` carries on from there; " if summary.kind.is_steered else ""
    tell(f"{going_on}`restore {address} --to undo` takes this back.")


@click.command()
@run_argument
@click.argument("kind")
def dismiss(run: str, kind: str) -> None:
    """Dismiss a flag until new evidence raises it again."""
    tell(carry_out(steering.Dismiss(run, kind)))


@click.command()
@run_argument
@click.argument("entry", required=False)
def allow(run: str, entry: str | None) -> None:
    """Allow the command or the path that was last refused, or the command prefix ENTRY, from now on."""
    tell(carry_out(Allow(run, entry)))
