"""The table of commands. A module is imported only when one of its commands is asked for."""

import importlib
import sys

import click

from ralph_tui.cli import terminal
from ralph_tui.cli.opening import open_cockpit
from ralph_tui.system.errors import InputError

_MODULES = {
    command: module
    for module, commands in {
        "briefs": "new lint samples schema",
        "starting": "start watch go demo",
        "looking": "status replay logs wait attach doctor",
        "steering": "pause resume say edit set stop unwatch kill restore dismiss allow panic",
        "reviewing": "diff accept reject clean",
        "reporting": "report",
        "remote": "serve",
        "commands": "completion",
    }.items()
    for command in commands.split()
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For a name that is not known all are loaded, so that click can suggest the nearest.
        for module in [_MODULES[cmd_name]] if cmd_name in _MODULES else set(_MODULES.values()):
            for command in vars(importlib.import_module(f"ralph_tui.cli.{module}")).values():
                if isinstance(command, click.Command) and command is not self:
                    self.add_command(command)
        return super().get_command(ctx, cmd_name)


@click.group(
    cls=LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="ralph-cockpit", help="Show the version and exit.")
@click.option("--local", is_flag=True, help="Leave out the other machines.")
@click.option("--as", "known_as", hidden=True, help="The name by which the caller knows this machine.")
@click.pass_context
def cockpit(context: click.Context, /, **_: object) -> None:
    """Observe and steer autonomous coding-agent loops.

    With no command, opens the cockpit. RUN is a run's id, a unique prefix of it, or its name;
    HOST:RUN is one on another machine.
    """
    if context.invoked_subcommand is None:
        open_cockpit()


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and run names in a shell."""
    from click.shell_completion import shell_complete

    shell_complete(cockpit, {}, "ralph-cockpit", "_RALPH_COCKPIT_COMPLETE", f"{shell}_source")


def run() -> int | None:
    try:
        exit_code: int | None = cockpit.main(prog_name="ralph-cockpit", standalone_mode=False)
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "ralph-cockpit"
        raise InputError(f"{error.format_message()} See `{path} --help`.") from None
    except click.Abort:
        return 130
    except terminal.Elsewhere as there:
        from ralph_tui.cli import remote

        words = sys.argv[1:]
        if there.run:
            words[words.index(there.run)] = there.run.partition(":")[2]
        return remote.forward(there.host, words)
    return exit_code
