"""`logs`: a run's activity, or one of the raw files of an iteration."""

import json
import os
import sys
import time
from collections.abc import Iterator
from itertools import groupby

import click
import msgspec

from ralph_tui.cli.common import json_option, reconnecting, run_argument, tell
from ralph_tui.display import narration
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.requests import Machine
from ralph_tui.fleet.views.outputs import FindLatestOutput, Output, ReadOutput, why_missing
from ralph_tui.fleet.views.queries import GetSummary, ReadFinalCheck, ReadJournal
from ralph_tui.journal import events as ev
from ralph_tui.journal import store, task_changes
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import plain

_POLL_INTERVAL = 0.1


@click.command()
@run_argument
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the run, or --iteration, ends.")
@click.option("--iteration", type=int, metavar="N", help="Only this one. 0 is the start.")
@click.option("--check", is_flag=True, help="Print the check's output.")
@click.option("--proof", is_flag=True, help="Print the output of the experiments in a clean checkout.")
@click.option("--prompt", is_flag=True, help="Print the prompt that the agent got.")
@click.option("--raw", is_flag=True, help="Print the agent's own output.")
@click.option("--final-check", is_flag=True, help="Print what the final check last said.")
@json_option
def logs(
    run: str, follow: bool, iteration: int | None, final_check: bool, as_json: bool, **files: bool
) -> None:
    """Print what a run did, or its check's output, prompt or journal.

    --check, --proof, --prompt and --raw print the latest iteration that has one, or that of --iteration.
    """
    outputs = [output for output in Output if files[output.name.lower()]]
    if len(outputs) + final_check + as_json > 1:
        raise InputError("Give only one of --check, --proof, --prompt, --raw, --final-check and --json.")
    if final_check and iteration is not None:
        raise InputError("Only the last output of the final check is kept. Leave out --iteration.")
    machine, run = machines.locate(run)
    if final_check:
        tell(machine.do(ReadFinalCheck(run)))
        return
    summary = machine.do(GetSummary(run))
    last = sys.maxsize if follow and summary.is_live else summary.iteration
    if not 0 <= (iteration or 0) <= last:
        remedy = f"Give --iteration from 0 to {summary.iteration}{', or wait with -f' * summary.is_live}."
        raise CockpitError(f"{machine.address(summary.id)} has no iteration {iteration}. {remedy}")
    machine = reconnecting(machine) if follow else machine
    polls = _polls(machine, summary, follow, iteration)
    if not outputs:
        _print_activity(machine, polls, iteration, as_json)
    elif not _print_output(machine, polls, outputs[0], iteration):
        latest = machine.addressed(machine.do(GetSummary(summary.id)))
        raise CockpitError(why_missing(latest, outputs[0], iteration))


def _polls(machine: Machine, run: Summary, follow: bool, iteration: int | None) -> Iterator[Summary]:
    """Yield the run's summary each time there may be more to print.

    The last one comes after the end, so nothing is missed.
    """
    yield run
    while follow and run.is_live and (iteration is None or run.iteration <= iteration):
        time.sleep(_POLL_INTERVAL)
        yield (run := machine.do(GetSummary(run.id)))


def _print_activity(machine: Machine, polls: Iterator[Summary], only: int | None, as_json: bool) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    iteration = 0
    for event in _events(machine, polls):
        if isinstance(event, ev.IterationBegan):
            iteration = event.iteration
        if only not in (None, iteration):
            continue
        if as_json:
            click.echo(json.dumps(msgspec.to_builtins(event)))
        elif line := narration.tell(event):
            click.echo(line.printable(colour))


def _events(machine: Machine, polls: Iterator[Summary]) -> Iterator[ev.Event]:
    offset, task_lists = 0, task_changes.Codec()
    for run in polls:
        while page := machine.do(ReadJournal(run.id, offset)):
            offset += len(page)
            yield from map(task_lists.unpack, filter(None, map(store.decode, page.splitlines())))


def _print_output(machine: Machine, polls: Iterator[Summary], output: Output, only: int | None) -> bool:
    """Print the raw files of one kind, page by page. Return False if there was nothing to print."""
    has_printed = False
    for iteration, pages in groupby(_pages(machine, polls, output, only), key=lambda pair: pair[0]):
        if only is None:
            tell(f"── iteration {iteration} ──", err=True)
        for _, page in pages:
            click.echo(plain(page.decode(errors="replace")), nl=False)
        click.echo(nl=not page.endswith(b"\n"))
        has_printed = True
    return has_printed


def _pages(
    machine: Machine, polls: Iterator[Summary], output: Output, only: int | None
) -> Iterator[tuple[int, bytes]]:
    """Yield the pages of one iteration's file, or else of the latest file and those that follow it."""
    iteration, offset = only, 0
    for run in polls:
        if iteration is None:
            latest = machine.do(FindLatestOutput(run.id, output))
            iteration = run.iteration if latest is None else latest
        while True:
            if page := machine.do(ReadOutput(run.id, output, iteration, offset)):
                offset += len(page)
                yield iteration, page
            elif only is None and iteration < run.iteration:
                iteration, offset = iteration + 1, 0
            else:
                break
