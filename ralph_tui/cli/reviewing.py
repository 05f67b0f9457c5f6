"""Commands for what a run leaves behind."""

import sys
from typing import TYPE_CHECKING

import click

from ralph_tui.cli.terminal import host_option, run_argument, seconds_option, tell
from ralph_tui.system.text import plain

if TYPE_CHECKING:
    from ralph_tui.journal.folder import RunFolder

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@run_argument
@click.option("--stat", is_flag=True, help="Only the files, with their line counts.")
def diff(run: "RunFolder", stat: bool) -> None:
    """Print a run's own changes since its start."""
    from ralph_tui.fleet import diffs

    found = diffs.of_run(run)
    if stat:
        for change in found.changes:
            tell(f"{f'+{change.added}':>6} {f'−{change.removed}':>6}  {change.path}")
    elif sys.stdout.isatty():
        lines = plain(found.patch().decode(errors="replace")).splitlines()
        click.echo_via_pager(click.style(line, fg=_DIFF_COLOURS.get(line[:1])) + "\n" for line in lines)
    else:
        # Byte for byte, so that `git apply` can take it.
        sys.stdout.buffer.write(found.patch())


@click.command()
@run_argument
@click.option("--to", "where", help="Only up to an iteration, a checkpoint id or best.")
@click.option("--no-commit", is_flag=True, help="Stage the changes, and leave the commit to you.")
@click.option("--force", is_flag=True, help="Accept a run that is flagged weakened.")
def accept(run: "RunFolder", where: str | None, no_commit: bool, force: bool) -> None:
    """Bring a run's changes into the checkout that it came from, as one commit."""
    from ralph_tui.fleet import reviewing

    tell(reviewing.accept(run, where, commit=not no_commit, force=force))


@click.command()
@run_argument
def reject(run: "RunFolder") -> None:
    """Discard a run's worktree. Its work can be recovered until it is cleaned."""
    from ralph_tui.fleet import reviewing

    tell(reviewing.reject(run))


@click.command()
@host_option
@seconds_option("--older-than", help="Only runs that have been still for this long, such as 7d.")
@click.option("--all", "unreviewed", is_flag=True, help="Unreviewed runs too. Their work is lost.")
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
def clean(older_than: float | None, unreviewed: bool, dry_run: bool) -> None:
    """Remove accepted and rejected runs, replays and demo runs, with their branches and checkpoints."""
    from ralph_tui.fleet import cleaning

    for line in cleaning.clean(older_than or 0, unreviewed, dry_run):
        tell(line)
