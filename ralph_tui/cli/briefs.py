"""Commands that help to write a brief."""

from pathlib import Path

import click

from ralph_tui.brief import source
from ralph_tui.cli.common import json_option, print_json, repo_option, set_option, tell
from ralph_tui.cli.opening import open_cockpit, require_terminal
from ralph_tui.fleet.authoring.draft import BriefWriter
from ralph_tui.fleet.authoring.lint import examine
from ralph_tui.fleet.authoring.schema import of_brief
from ralph_tui.system.errors import InputError


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@repo_option
def new(file: Path | None, repo: Path) -> None:
    """Write a brief in a form, and start it or have it planned. An existing FILE keeps its comments."""
    require_terminal()
    open_cockpit(writer=BriefWriter(repo, file))


@click.command()
@click.argument("brief", type=click.Path(path_type=Path))
@repo_option
@set_option
@json_option
def lint(brief: Path, repo: Path, pairs: tuple[str, ...], as_json: bool) -> None:
    """Validate a brief, advise, and show the order of its tasks. Only an invalid brief exits 2."""
    try:
        found, orders = examine(source.from_file(brief).with_overrides(source.assignments(pairs)), repo)
    except InputError as error:
        if as_json:
            print_json({"valid": False, "errors": [str(error)], "advice": []})
        raise
    if as_json:
        advice = [{"kind": each.kind, "message": each.message} for each in found]
        lists = [order.as_json() for order in orders]
        print_json({"valid": True, "errors": [], "advice": advice, "task_lists": lists})
    else:
        tell("\n".join(f"{each.kind}: {each.message}" for each in found) or f"{brief} is valid. No advice.")
        for order in orders:
            tell("\n".join(["", *order.lines()]))


@click.command()
def samples() -> None:
    """List the sample briefs. `start` and `lint` take their names, and `new` offers them."""
    for name, path in source.samples().items():
        tell(f"{name:<22} {source.from_file(path).resolve().headline}")


@click.command()
def schema() -> None:
    """Print the JSON Schema of a brief's keys, for an editor."""
    print_json(of_brief())
