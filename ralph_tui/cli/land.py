"""Commands for what a run leaves behind."""

import sys
from contextlib import suppress
from typing import Any

import click

from ralph_tui.brief.source import assignments
from ralph_tui.cli import common
from ralph_tui.cli.common import host_option, json_option, machine_named, print_json, run_argument, tell
from ralph_tui.fleet.landing.accept import Accept
from ralph_tui.fleet.landing.clean import Clean, Reject
from ralph_tui.fleet.landing.publish import OpenPullRequest
from ralph_tui.fleet.landing.undo import UndoAccept
from ralph_tui.fleet.landing.update import Update
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.report import entries, html, markdown
from ralph_tui.fleet.views.diffs import GetDiff
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import plain

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_no_check_option = click.option("--no-check", is_flag=True, help="Do not prove the merged result.")
_force_option = click.option("--force", is_flag=True, help="Even if it is weakened, or holds a secret.")
_HOOKS_HELP = "Run your git hooks and signing, which is the default."


@click.command()
@run_argument
@click.option("--stat", is_flag=True, help="Only the files, with their line counts.")
def diff(run: str, stat: bool) -> None:
    """Print a run's own changes since its start."""
    files, patch = machines.do(GetDiff(run, with_patch=not stat))
    if stat:
        for change in files:
            tell(f"{f'+{change.added}':>6} {f'−{change.removed}':>6}  {change.path}")
    elif sys.stdout.isatty():
        lines = plain(patch.decode(errors="replace")).splitlines()
        click.echo_via_pager(click.style(line, fg=_DIFF_COLOURS.get(line[:1])) + "\n" for line in lines)
    else:
        # Byte for byte, so that `git apply` can take it.
        sys.stdout.buffer.write(patch)


@click.command()
@run_argument
@click.option("--to", "where", help="Only up to an iteration, a checkpoint id or best.")
@click.option("--no-commit", is_flag=True, help="Stage the changes, and leave the commit to you.")
@_force_option
@_no_check_option
@click.option("--path", "paths", multiple=True, help="Only this file or folder. Repeatable.")
@click.option("-m", "--message", help="The commit's message.")
@click.option("--keep-commits", is_flag=True, help="The run's own commits, one by one.")
@click.option("--hooks/--no-hooks", default=None, help=_HOOKS_HELP)
@click.option("--branch", help="Onto a new branch of this name. The checkout is not touched.")
@click.option("--undo", is_flag=True, help="Take the last accept back.")
def accept(run: str, no_commit: bool, no_check: bool, undo: bool, **options: Any) -> None:
    """Bring a run's changes into the checkout that it came from, as one commit."""
    request = Accept(run, commit=not no_commit, check=not no_check, **options)
    if undo and request != Accept(run):
        raise InputError("--undo goes with no other option.")
    if undo:
        tell(machines.carry_out(UndoAccept(run)))
        return
    result = machines.do(request)
    if result.objections:
        raise CockpitError(f"{request.describe(result)} Accept it with --force if that is right.")
    tell(request.describe(result))


@click.command()
@run_argument
@click.option("--onto", metavar="REF", help="Another branch or commit than the one that it came from.")
@common.set_option
def update(run: str, onto: str | None, pairs: tuple[str, ...]) -> None:
    """Bring in what the run's branch has gained. A conflict or a failing check goes back to the agent."""
    tell(machines.carry_out(Update(run, onto, assignments(pairs))))


@click.command()
@run_argument
@click.option("--ready", is_flag=True, help="Ready for review, and not a draft.")
@click.option("--title", help="The pull request's title.")
@click.option("-m", "--message", help="The commit's message.")
@_force_option
@_no_check_option
@click.option("--hooks/--no-hooks", default=True, help=_HOOKS_HELP)
def pr(run: str, no_check: bool, **options: Any) -> None:
    """Push a run's work as a branch, and open or update its pull request."""
    result = machines.do(request := OpenPullRequest(run, check=not no_check, **options))
    if result.objections:
        raise CockpitError(f"{request.describe(result)} Push it with --force if that is right.")
    tell(request.describe(result) + ("" if result.url else f"\n\n{result.body}"))


@click.command()
@run_argument
def reject(run: str) -> None:
    """Discard a run's worktree. Its work can be recovered until it is cleaned."""
    tell(machines.carry_out(Reject(run)))


@click.command()
@common.optional_run_argument
@host_option
@common.seconds_option("--older-than", help="Only runs that have not changed for this long, such as 7d.")
@click.option("--all", "unreviewed", is_flag=True, help="Unreviewed runs too. Their work is lost.")
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
def clean(
    run: str | None, host: str | None, older_than: float | None, unreviewed: bool, dry_run: bool
) -> None:
    """Remove accepted and rejected runs, replays and demo runs, with their branches and checkpoints."""
    its_host, _, name = (run or "").rpartition(":")
    request = Clean(older_than or 0, unreviewed, dry_run, name or None)
    tell(request.describe(machine_named(its_host or host).do(request)))
    if not (host or run):
        _mention_other_machines("clean")


@click.command()
@common.optional_run_argument
@host_option
@json_option
@click.option("--html", "as_html", is_flag=True, help="Print one self-contained page, with plots.")
def report(run: str | None, host: str | None, as_json: bool, as_html: bool) -> None:
    """Print what every run did, or one, and what can be trusted. Markdown by default."""
    if as_json and as_html:
        raise InputError("Give --json or --html, not both.")
    machine, run = machines.locate(run) if run and not host else (machine_named(host), run)
    gathered = machine.do(entries.GatherReport(run))
    found = [entry._replace(run=machine.addressed(entry.run)) for entry in gathered]
    if not (run or host):
        _mention_other_machines("report")
    if as_json:
        print_json(list(map(entries.as_json, found)))
    else:
        tell(html.render(found) if as_html else markdown.render(found))


def _mention_other_machines(command: str) -> None:
    with suppress(InputError):  # A mistake in the config does not concern these commands.
        if not common.is_local() and machines.configured():
            tell(f"This covers this machine. `{command} --host HOST` covers another.", err=True)
