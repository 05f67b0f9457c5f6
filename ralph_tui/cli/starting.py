"""Commands that start runs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ralph_tui.agents.catalog import AGENTS
from ralph_tui.cli.opening import open_cockpit, require_terminal
from ralph_tui.cli.terminal import (
    addressed,
    exit_code_for,
    host_option,
    repo_option,
    run_argument,
    set_option,
    tell,
)
from ralph_tui.system.errors import InputError

if TYPE_CHECKING:
    from ralph_tui.journal.folder import RunFolder


@click.command()
@click.argument("brief", required=False, type=click.Path(path_type=Path))
@click.option("--prompt", metavar="TEXT", help="The task itself, in place of BRIEF.")
@repo_option
@click.option("--host", metavar="HOST", help="Send the brief to that machine; --repo is then a path there.")
@set_option
@click.option("--duration", metavar="TIME", help="Working time, such as 90m or 2h.")
@click.option("--max-iterations", metavar="N", help="The most iterations; 0 for no limit.")
@click.option("--completion-promise", metavar="TEXT", help="What the agent promises when it is finished.")
@click.option("--check", multiple=True, metavar="COMMAND", help="A command that must pass. Repeatable.")
@click.option("--agent", metavar="NAME", help=f"One of {', '.join(AGENTS)}.")
@click.option("--dry-run", is_flag=True, help="Only plan: one iteration that changes nothing.")
@click.option("--foreground", is_flag=True, help="Run here, without tmux, and exit as `wait` does.")
def start(
    brief: Path | None,
    prompt: str | None,
    repo: Path,
    host: str | None,
    pairs: tuple[str, ...],
    check: tuple[str, ...],
    dry_run: bool,
    foreground: bool,
    **shorthands: str | None,
) -> int:
    """Start a run in a tmux pane, and print its id.

    BRIEF is a Markdown or YAML file, or the name of a sample: `ralph-cockpit samples` lists them.
    """
    from ralph_tui.brief import source
    from ralph_tui.fleet import settling, starting

    if (brief is None) == (prompt is None):
        raise InputError("Give either a BRIEF file or --prompt TEXT. See `ralph-cockpit start --help`.")
    given = source.from_file(brief) if brief else source.from_prompt(prompt or "")
    overrides = source.assignments(pairs) | {
        key: value for key, value in shorthands.items() if value is not None
    }
    if check:
        overrides["check"] = list(check)
    if dry_run:
        overrides["mode"] = "dry-run"
    if host:
        from ralph_tui.fleet.hosts import machines

        if foreground:
            raise InputError("--foreground runs here. Start it without, and `wait` for it.")
        place = str(Path.cwd() if repo == Path() else repo)
        tell(f"{host}:{machines.link_to(host).ask('start', str, [given.with_overrides(overrides), place])}")
        return 0
    started = starting.start(given.with_overrides(overrides), repo, foreground)
    tell(started.folder.id)
    if started.repo != repo.resolve():
        tell(f"The agent and the check work from the top of the repository, {started.repo}.", err=True)
    if started.keeper is None:
        if sys.stderr.isatty():
            tell("Started. Watch it with `ralph-cockpit`; it goes on when you close this terminal.", err=True)
        return 0
    died = started.keeper.keep() != 0
    return exit_code_for((settling.report_death if died else settling.settle)(started.folder).outcome)


@click.command()
@click.argument("folder", metavar="DIR", default=".", type=click.Path(path_type=Path))
@click.option(
    "--check", multiple=True, metavar="COMMAND", help="Run on a copy after each iteration. Repeatable."
)
@click.option("--pid", type=int, help="The loop's process, so that freeze, kill and panic reach it.")
@set_option
@host_option
def watch(folder: Path, check: tuple[str, ...], pid: int | None, pairs: tuple[str, ...]) -> None:
    """Observe a loop that something else runs in DIR, and print its id. Nothing there is changed."""
    from ralph_tui.brief import source
    from ralph_tui.fleet import watching

    settings = source.assignments(pairs)
    if check:
        settings["check"] = list(check)
    tell(addressed(watching.watch(folder.expanduser(), settings, pid).id))
    if not (folder.expanduser() / ".git").exists():
        tell("The whole repository is watched, and the check runs at its top.", err=True)


@click.command()
@run_argument
def go(run: "RunFolder") -> None:
    """Start the real run that a dry run planned, and print its id."""
    from ralph_tui.fleet import starting

    tell(addressed(starting.go(run)))


@click.command()
@click.option("--no-ui", is_flag=True, help="Only start the loops, and print their ids.")
def demo(no_ui: bool) -> None:
    """Start four scripted loops and open the cockpit. Needs no key or network."""
    from ralph_tui.demo import launch

    if not no_ui:
        require_terminal()
    for run_id in launch.start():
        tell(run_id)
    if not no_ui:
        open_cockpit()
