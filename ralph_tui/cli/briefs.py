"""Commands that help to write a brief."""

import json
from pathlib import Path

import click

from ralph_tui.cli.opening import open_cockpit, require_terminal
from ralph_tui.cli.terminal import repo_option, set_option, tell
from ralph_tui.system.errors import InputError


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@repo_option
def new(file: Path | None, repo: Path) -> None:
    """Write a brief with the wizard. If FILE exists it is reopened, and keeps its comments."""
    from ralph_tui.authoring.draft import Writing

    require_terminal()
    open_cockpit(writing=Writing(repo, file))


@click.command()
@click.argument("brief", type=click.Path(path_type=Path))
@repo_option
@set_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def lint(brief: Path, repo: Path, pairs: tuple[str, ...], as_json: bool) -> None:
    """Validate a brief, and give advice. Runs nothing. Only an invalid brief exits 2."""
    from ralph_tui.authoring import lint as linting
    from ralph_tui.brief import source

    try:
        found = linting.lint(source.from_file(brief).with_overrides(source.assignments(pairs)), repo)
    except InputError as error:
        if as_json:
            click.echo(json.dumps({"valid": False, "errors": [str(error)], "advice": []}, indent=2))
        raise
    if as_json:
        advice = [{"kind": each.kind, "message": each.message} for each in found]
        click.echo(json.dumps({"valid": True, "errors": [], "advice": advice}, indent=2))
    else:
        tell("\n".join(f"{each.kind}: {each.message}" for each in found) or f"{brief} is valid. No advice.")


@click.command()
def samples() -> None:
    """List the sample briefs. `start`, `lint` and the wizard take their names."""
    from ralph_tui.brief import source

    for name, path in source.samples().items():
        tell(f"{name:<22} {source.from_file(path).resolve().headline}")


@click.command()
def schema() -> None:
    """Print the JSON Schema of a brief's keys, for an editor."""
    from ralph_tui.authoring.schema import of_brief

    click.echo(json.dumps(of_brief(), indent=2))
