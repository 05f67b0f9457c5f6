"""Commands about a machine and its terminal."""

from contextlib import suppress

import click
from click.shell_completion import shell_complete

from ralph_tui.cli.common import (
    host_option,
    is_local,
    machine_named,
    optional_run_argument,
    run_argument,
    tell,
)
from ralph_tui.cli.opening import require_terminal
from ralph_tui.fleet.control.attach import attach_cockpit
from ralph_tui.fleet.control.doctor import Diagnose, Finding
from ralph_tui.fleet.remote import machines, server, terminal
from ralph_tui.fleet.views.queries import ListRuns
from ralph_tui.system.errors import CockpitError, InputError


@click.command()
@optional_run_argument
def attach(run: str | None) -> None:
    """Attach to the cockpit kept in tmux, or to a run's pane. Ctrl-q detaches."""
    require_terminal()
    terminal.attach(run) if run else attach_cockpit()


@click.command()
@run_argument
@click.option("--editor", is_flag=True, help="Open your editor there instead.")
def shell(run: str, editor: bool) -> None:
    """Open a shell where a run's files are."""
    require_terminal()
    terminal.open_worktree(run, editor)


@click.command()
@host_option
def doctor(host: str | None) -> int:
    """Check git, tmux, the agent, the sandbox and the config, and say how to fix each."""
    findings = machine_named(host).do(Diagnose())
    # A mistake in the config is among the findings already.
    with suppress(InputError):
        for name, found in () if host or is_local() else machines.do_on_hosts(ListRuns()).items():
            is_out = isinstance(found, CockpitError)
            findings += [Finding(name, "warn", str(found)) if is_out else Finding(name, "ok", "It answers.")]
    for finding in findings:
        tell(f"{finding.status:<5} {finding.subject:<8} {finding.detail}")
    return int(any(finding.status == "fail" for finding in findings))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and run names in a shell."""
    cockpit = click.get_current_context().find_root().command
    shell_complete(cockpit, {}, "ralph-cockpit", "_RALPH_COCKPIT_COMPLETE", f"{shell}_source")


@click.command(hidden=True)
@click.option("--pane", metavar="ID")
@click.option("--size", type=(int, int), default=(24, 80))
def serve(pane: str | None, size: tuple[int, int]) -> int:
    """Answer a cockpit on another machine, over this process's input and output."""
    if pane:
        return terminal.relay(pane, size)
    server.serve()
    return 0
