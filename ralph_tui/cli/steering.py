"""Commands that change a run."""

from typing import TYPE_CHECKING

import click

from ralph_tui.cli import remote
from ralph_tui.cli.terminal import (
    addressed,
    complete_run,
    id_of,
    optional_run_argument,
    reaches_hosts,
    run_argument,
    set_option,
    tell,
)
from ralph_tui.system.errors import CockpitError, InputError

if TYPE_CHECKING:
    from ralph_tui.journal.folder import RunFolder


@click.command()
@run_argument
@click.option("--now", is_flag=True, help="Freeze the agent and all that it started, at once.")
def pause(run: "RunFolder", now: bool) -> None:
    """Hold a run after this iteration."""
    from ralph_tui.fleet import steering

    tell(steering.pause(run, now))


@click.command()
@optional_run_argument
@click.option("--all", "every", is_flag=True, help="Every halted or interrupted run.")
@click.option("--schedules", is_flag=True, help="Every scheduled run that was interrupted, as by a reboot.")
@set_option
def resume(run: "RunFolder | None", every: bool, schedules: bool, pairs: tuple[str, ...]) -> int:
    """Continue a paused run, or an ended one from where it stood."""
    from ralph_tui.brief import source
    from ralph_tui.fleet import briefs, steering
    from ralph_tui.journal.folder import run_folder
    from ralph_tui.runner import watched_loop

    if (run is not None) + every + schedules != 1:
        raise InputError("Give either a RUN or --all, or else --schedules.")
    values = source.assignments(pairs)
    chosen = [] if run else steering.interrupted_schedules() if schedules else steering.resumable()
    if not (run or chosen):
        tell("No schedule is interrupted." if schedules else "No run is halted or interrupted.")
    folders = [run] if run else []
    for ended in chosen:
        if ended.watched and watched_loop.is_over(ended.watched):
            tell(f"{ended.id} was only watched, and its loop is over. Start that again, then `watch` it.")
        else:
            folders.append(run_folder(ended.id))
    exit_code = 0
    for folder in folders:
        try:
            steering.require_room(folder, values)
            briefs.set_keys(folder, values)
            tell(steering.resume(folder))
        except CockpitError as error:
            if run:
                raise
            tell(f"{folder.id}: {error}", err=True)
            exit_code = 1
    return max(exit_code, remote.forward_to_all()) if every and reaches_hosts() else exit_code


@click.command()
@run_argument
@click.argument("text", nargs=-1, required=True)
def say(run: "RunFolder", text: tuple[str, ...]) -> None:
    """Send the agent a message."""
    from ralph_tui.fleet import steering

    tell(steering.say(run, " ".join(text)))


@click.command()
@click.argument("run", shell_complete=complete_run)
def edit(run: str) -> None:
    """Edit a run's brief in $VISUAL or $EDITOR."""
    from ralph_tui.fleet import anywhere

    tell(anywhere.edit(id_of(run)))


@click.command("set")
@run_argument
@click.argument("pairs", nargs=-1, required=True, metavar="KEY=VALUE...")
def set_keys(run: "RunFolder", pairs: tuple[str, ...]) -> None:
    """Change keys of a run's brief. Limits apply at once."""
    from ralph_tui.brief import source
    from ralph_tui.fleet import briefs

    tell(briefs.set_keys(run, source.assignments(pairs)))


@click.command()
@run_argument
def stop(run: "RunFolder") -> None:
    """End a run after this iteration."""
    from ralph_tui.fleet import steering

    tell(steering.stop(run))


@click.command()
@run_argument
def unwatch(run: "RunFolder") -> None:
    """Stop watching a loop, and leave it running."""
    from ralph_tui.fleet import steering

    tell(steering.unwatch(run))


@click.command()
@run_argument
def kill(run: "RunFolder") -> None:
    """End a run now. Its work is checkpointed."""
    from ralph_tui.fleet import steering

    tell(steering.kill(run))


@click.command()
@run_argument
@click.option("--to", "where", required=True, help="An iteration, a checkpoint id, start, best or undo.")
@click.option("--path", "paths", multiple=True, help="Only this file or folder. Repeatable.")
def restore(run: "RunFolder", where: str, paths: tuple[str, ...]) -> None:
    """Kill a run if it is live, and put its files and branch back."""
    from ralph_tui.fleet import restoring, runs

    tell(restoring.restore(run, where, paths))
    name = addressed(run.id)
    going_on = "" if runs.summary(run).watched else f"`resume {name}` carries on from there; "
    tell(f"{going_on}`restore {name} --to undo` takes this back.")


@click.command()
@run_argument
@click.argument("kind")
def dismiss(run: "RunFolder", kind: str) -> None:
    """Dismiss a flag until new evidence raises it again."""
    from ralph_tui.fleet import steering

    tell(steering.dismiss(run, kind))


@click.command()
@run_argument
@click.argument("entry", required=False)
def allow(run: "RunFolder", entry: str | None) -> None:
    """Allow the command that was last refused, or the command prefix ENTRY, from now on."""
    from ralph_tui.fleet import briefs

    tell(briefs.allow(run, entry))


@click.command()
def panic() -> int:
    """Emergency stop: end every process of every run, then checkpoint."""
    from ralph_tui.fleet import panic

    report = panic.everywhere() if reaches_hosts() else panic.panic()
    tell(f"{report} `ralph-cockpit resume --all` carries on." if report.resumable else str(report))
    for trouble in report.troubles:
        tell(trouble, err=True)
    return 1 if report.left or report.troubles else 0
