"""The group of all commands."""

import importlib

import click

from ralph_tui.cli import layout
from ralph_tui.cli.opening import open_cockpit
from ralph_tui.system.errors import InputError

# These modules are imported in order until the command is found, so those that must be quick come first.
_MODULES = ("status", "panic", "logs", "control", "start", "again", "elsewhere", "land", "briefs", "machine")
_NARROWEST_OF_CLICK = 50
_JOBS = {
    "Write a brief": "new lint samples schema",
    "Start a run": "start plan go demo",
    "Judge what runs elsewhere": "sessions watch takeover replay",
    "See what runs do": "status logs wait attach report",
    "Steer a run": "say edit set allow dismiss pause resume restore",
    "Try again": "escalate fork rerun compare",
    "Stop a run": "stop kill unwatch panic",
    "Review and land the work": "diff shell accept update pr reject clean",
    "Set up": "doctor completion",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        self.get_command(ctx, "")
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in _MODULES:
            if cmd_name not in self.commands:
                found = vars(importlib.import_module(f"{__package__}.{module}")).values()
                self.commands.update({str(c.name): c for c in found if isinstance(c, click.Command)})
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {name: self.commands[name] for name in self.list_commands(ctx)}
        left = {name: command for name, command in left.items() if not command.hidden}
        name_width = max(map(len, left))
        for job, names in (_JOBS | {"Other commands": " ".join(left)}).items():
            own = {name: left.pop(name) for name in names.split() if name in left}
            # The whole first sentence, which click would cut to one line.
            rows = [(name.ljust(name_width), each.get_short_help_str(200)) for name, each in own.items()]
            if rows:
                with formatter.section(job):
                    formatter.write_dl(rows)


@click.group(
    cls=LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="ralph-cockpit", help="Show the version and exit.")
@click.option("--local", is_flag=True, help="Leave out the other machines.")
@click.pass_context
def cockpit(context: click.Context, /, local: bool) -> None:
    """Observe and steer autonomous coding-agent loops.

    With no command, opens the cockpit. RUN is a run's id, a unique prefix of it, or its name;
    HOST:RUN is one on another machine.
    """
    if context.invoked_subcommand is None:
        open_cockpit()


def run() -> int | None:
    width = layout.terminal_width()
    narrow = width if width < _NARROWEST_OF_CLICK else None
    try:
        exit_code: int | None = cockpit.main(
            prog_name="ralph-cockpit", standalone_mode=False, terminal_width=narrow
        )
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "ralph-cockpit"
        raise InputError(f"{error.format_message()} See `{path} --help`.") from None
    except click.Abort:
        return 130
    return exit_code
