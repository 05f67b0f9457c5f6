"""Commands for other machines."""

import sys

import click

from ralph_tui.cli.terminal import tell
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import plain


@click.command(hidden=True)
@click.option("--pane", metavar="ID")
@click.option("--size", type=(int, int), default=(24, 80))
def serve(pane: str | None, size: tuple[int, int]) -> int:
    """Answer a cockpit on another machine, over this process's input and output."""
    from ralph_tui.fleet.hosts import serving, terminal

    if pane:
        return terminal.relay(pane, size)
    serving.Server().serve()
    return 0


def forward(host: str, words: list[str]) -> int:
    """Run a command there, as if here. Its words cross as data."""
    from ralph_tui.fleet.hosts import machines

    exit_code: int = machines.link_to(host).ask("command", int, [f"--as={host}", *words], printer=_print)
    return exit_code


def forward_to_all() -> int:
    from ralph_tui.config import hosts

    exit_codes = [0]
    for host in hosts.each():
        tell(f"On {host}:")
        try:
            exit_codes.append(forward(host, sys.argv[1:]))
        except CockpitError as error:
            tell(str(error), err=True)
            exit_codes.append(1)
    return max(exit_codes)


def _print(descriptor: int, data: bytes) -> None:
    stream = sys.stdout if descriptor == 1 else sys.stderr
    stream.buffer.write(plain(data.decode(errors="replace")).encode() if stream.isatty() else data)
    stream.buffer.flush()
