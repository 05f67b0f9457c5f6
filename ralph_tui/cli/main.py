"""The `ralph-cockpit` command."""

import io
import os
import sys

import click

from ralph_tui.cli import briefs, looking, remote, reporting, reviewing, starting, steering, terminal
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.text import plain


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ralph-cockpit")
@click.option("--local", is_flag=True, help="Leave out the other machines.")
@click.option("--as", "known_as", hidden=True, help="The name by which the caller knows this machine.")
@click.pass_context
def cockpit(context: click.Context, /, **_: object) -> None:
    """Observe and steer autonomous coding-agent loops.

    With no command, opens the cockpit. RUN is a run's id, a unique prefix of it, or its name;
    HOST:RUN is one on another machine.
    """
    if context.invoked_subcommand is None:
        terminal.open_cockpit()


for module in (briefs, starting, looking, steering, reviewing, reporting, remote):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            cockpit.add_command(command)


@cockpit.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and run names in a shell."""
    from click.shell_completion import shell_complete

    shell_complete(cockpit, {}, "ralph-cockpit", "_RALPH_COCKPIT_COMPLETE", f"{shell}_source")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every locale has our signs, or an agent's words.
    try:
        sys.exit(_run())
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "ralph-cockpit"
        _fail(f"{error.format_message()} See `{path} --help`.", 2)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    except Exception as error:
        if os.environ.get("RALPH_COCKPIT_DEBUG"):
            raise
        _fail(explain(error), error.exit_code if isinstance(error, CockpitError) else 1)


def _run() -> int | None:
    try:
        exit_code: int | None = cockpit.main(prog_name="ralph-cockpit", standalone_mode=False)
    except terminal.Elsewhere as there:
        words = sys.argv[1:]
        if there.run:
            words[words.index(there.run)] = there.run.partition(":")[2]
        return remote.forward(there.host, words)
    return exit_code


def _fail(message: str, exit_code: int) -> None:
    click.echo(f"ralph-cockpit: {plain(message)}", err=True)
    sys.exit(exit_code)
