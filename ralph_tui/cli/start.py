"""Commands that start runs."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import click
from msgspec.structs import replace

from ralph_tui.agents.catalog import AGENTS
from ralph_tui.brief import settings, source
from ralph_tui.cli.common import (
    exit_code_for,
    host_option,
    json_option,
    machine_named,
    repo_option,
    run_argument,
    set_option,
    start_from,
    tell,
)
from ralph_tui.cli.opening import open_cockpit, require_terminal
from ralph_tui.cli.status import show_run
from ralph_tui.fleet import recovery
from ralph_tui.fleet.authoring import advice
from ralph_tui.fleet.authoring.without_a_brief import PlanIdea
from ralph_tui.fleet.control.go import Go
from ralph_tui.fleet.control.start import FindMissingAgent, Start, start
from ralph_tui.fleet.control.watch import Watch
from ralph_tui.fleet.demo import launch
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.requests import Machine
from ralph_tui.runner.notifications import report_death
from ralph_tui.runner.observe import leftover
from ralph_tui.runner.observe.replay import replay
from ralph_tui.system.errors import CockpitError, InputError


@click.command("start")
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
@click.option("--after", metavar="RUN", help="Wait until that run has finished, and begin from its files.")
@click.option("--dry-run", is_flag=True, help="Only plan: one iteration that changes nothing.")
@click.option("--foreground", is_flag=True, help="Run here, without tmux, and exit as `wait` does.")
def start_run(
    brief: Path | None,
    prompt: str | None,
    repo: Path,
    host: str | None,
    pairs: tuple[str, ...],
    check: tuple[str, ...],
    after: str | None,
    dry_run: bool,
    foreground: bool,
    **shorthands: str | None,
) -> int:
    """Start a run in a tmux pane, and print its id.

    BRIEF is a Markdown or YAML file, or the name of a sample: `ralph-cockpit samples` lists them.
    """
    if (brief is None) == (prompt is None):
        raise InputError("Give either a BRIEF file or --prompt TEXT. See `ralph-cockpit start --help`.")
    given = source.from_file(brief) if brief else source.from_prompt(prompt or "")
    overrides = source.assignments(pairs)
    overrides |= {key: value for key, value in shorthands.items() if value is not None}
    if check:
        overrides["check"] = list(check)
    if dry_run:
        overrides["mode"] = "dry-run"
    if host and foreground:
        raise InputError("--foreground runs here. Start it without, and `wait` for it.")
    given = given.with_overrides(overrides)
    if host:
        machine, folder = machines.link_to(host), str(Path.cwd() if repo == Path() else repo)
        run_id = machine.do(Start(given, folder, after and after.removeprefix(f"{host}:")))
        tell(machine.address(run_id))
        _warn_of_missing_agent(machine, run_id)
        _warn_of_unheeded(given)
        return 0
    started = start(given, repo, foreground, after)
    tell(started.folder.id)
    _warn_of_missing_agent(machines.HERE, started.folder.id)
    _warn_of_unheeded(replace(given, defaults=settings.load().defaults))
    if started.repo != repo.resolve():
        tell(f"The agent and the check work from the top of the repository, {started.repo}.", err=True)
    if started.keeper is None:
        if sys.stderr.isatty():
            tell("Started. Watch it with `ralph-cockpit`; it goes on when you close this terminal.", err=True)
        return 0
    if started.keeper.keep() != 0:
        report_death(started.folder)
    return exit_code_for(recovery.recover(started.folder).outcome)


@click.command()
@click.argument("idea")
@repo_option
@host_option
@set_option
def plan(idea: str, repo: Path, host: str | None, pairs: tuple[str, ...]) -> None:
    """Have an agent turn an idea into tasks with tests that fail today, and print its run's id.

    IDEA is text, or a file. Nothing is built until you have read the plan, and give `go`.
    """
    is_a_file = os.path.lexists(idea) or re.fullmatch(r"\S+\.(?:md|txt|ya?ml)", idea)
    given = source.from_file(Path(idea)) if is_a_file else source.from_prompt(idea)
    machine, folder = machine_named(host), str(Path.cwd() if repo == Path() else repo)
    run_id = machine.do(PlanIdea(given.with_overrides(source.assignments(pairs)), folder))
    tell(machine.address(run_id))
    _warn_of_missing_agent(machine, run_id)
    if sys.stderr.isatty():
        tell("It is planning. Its questions and its plan appear in `ralph-cockpit`.", err=True)


def _warn_of_missing_agent(machine: Machine, run_id: str) -> None:
    with suppress(CockpitError):  # The run has started, even if its machine is now offline.
        if warning := machine.do(FindMissingAgent(run_id)):
            tell(warning, err=True)


def _warn_of_unheeded(given: source.BriefSource) -> None:
    with suppress(InputError):  # It may be valid only with another machine's defaults.
        for warning in advice.unheeded(given):
            tell(warning, err=True)


@click.command()
@click.argument("folder", metavar="DIR", default=".", type=click.Path(path_type=Path))
@click.option(
    "--check", multiple=True, metavar="COMMAND", help="Run on a copy after each iteration. Repeatable."
)
@click.option("--pid", type=int, help="The loop's process, so that freeze, kill and panic reach it.")
@click.option("--session", metavar="ID", help="The session to follow, or none for the commits alone.")
@set_option
@host_option
def watch(
    folder: Path,
    check: tuple[str, ...],
    pid: int | None,
    session: str | None,
    pairs: tuple[str, ...],
    host: str | None,
) -> None:
    """Observe a loop that something else runs in DIR, and print its id. Nothing there is changed."""
    machine, session = machines.locate(session) if session and not host else (machine_named(host), session)
    settings = source.assignments(pairs) | ({"check": list(check)} if check else {})
    tell(machine.address(machine.do(Watch(str(folder), settings, pid, session))))
    if machine.name or session:
        return
    if leftover.is_in(folder.expanduser().resolve()):
        tell(leftover.NOTE, err=True)
    if not (folder.expanduser() / ".git").exists():
        tell("The whole repository is watched, and the check runs at its top.", err=True)


@click.command()
@run_argument
@set_option
def go(run: str, pairs: tuple[str, ...]) -> None:
    """Start what a planner or a dry run has planned, and print the new run's id."""
    start_from(Go(run, source.assignments(pairs)))


@click.command("replay")
@click.argument("revisions", default="HEAD", metavar="[REV-RANGE]")
@repo_option
@set_option
@json_option
@click.option("--ui", is_flag=True, help="Open the result in the cockpit.")
def replay_history(revisions: str, repo: Path, pairs: tuple[str, ...], as_json: bool, ui: bool) -> None:
    """Judge a git history as a run, one commit per iteration. The repository is not changed."""

    def show_progress(done: int, total: int) -> None:
        if sys.stderr.isatty():
            click.echo(f"\rCommit {done} of {total}" if done < total else "\r\x1b[K", err=True, nl=False)

    if ui:
        require_terminal()
    run = replay(repo, revisions, source.assignments(pairs), show_progress)
    open_cockpit(run.id) if ui else show_run(run.id, as_json)


@click.command()
@click.option("--no-ui", is_flag=True, help="Only start the loops, and print their ids.")
@click.option("--clean", "cleans", is_flag=True, help="End the demo's runs, and remove them.")
def demo(no_ui: bool, cleans: bool) -> None:
    """Start a few scripted loops and open the cockpit. Needs no key or network."""
    if cleans or no_ui:
        tell(launch.clean() if cleans else "\n".join(launch.start()))
        return
    require_terminal()
    tell("Starting the demo's scripted loops…")
    first, *_ = launch.start()
    try:
        open_cockpit(first)
    finally:
        tell("The demo's runs are still there. `ralph-cockpit demo --clean` removes them.")
