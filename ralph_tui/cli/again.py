"""Commands that try a run's job again, and compare the tries."""

import click

from ralph_tui.brief.source import assignments
from ralph_tui.cli import layout
from ralph_tui.cli.common import json_option, print_json, run_argument, set_option, start_from, tell
from ralph_tui.display import comparison, health
from ralph_tui.fleet.control.escalate import Escalate, settings_for
from ralph_tui.fleet.control.fork import Fork, Rerun
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.views import status_json
from ralph_tui.fleet.views.queries import GetSummary, ListRuns
from ralph_tui.journal.summary import Summary


@click.command()
@run_argument
@click.option("--to", metavar="WHO", help="A model, an agent or both, in place of the next rung.")
def escalate(run: str, to: str | None) -> None:
    """Have the next rung of escalate, or another model, take over now."""
    tell(machines.carry_out(Escalate(run, {} if to is None else settings_for(to))))


@click.command()
@run_argument
@click.option(
    "--at", "where", metavar="WHERE", help="An iteration, a checkpoint id, start or best (the default)."
)
@set_option
def fork(run: str, where: str | None, pairs: tuple[str, ...]) -> None:
    """Start a new run from a checkpoint of this one, and print its id."""
    start_from(Fork(run, where, assignments(pairs)))


@click.command()
@run_argument
@set_option
def rerun(run: str, pairs: tuple[str, ...]) -> None:
    """Start a run's brief afresh from your checkout, and print the new id."""
    start_from(Rerun(run, assignments(pairs)))


@click.command()
@click.argument("addresses", metavar="RUN...", nargs=-1, required=True)
@json_option
def compare(addresses: tuple[str, ...], as_json: bool) -> None:
    """Show runs side by side. One run is shown with its forks."""
    located = list(map(machines.locate, addresses))
    runs = [machine.addressed(machine.do(GetSummary(name))) for machine, name in located]
    if len(runs) == 1:
        machine = located[0][0]
        runs = comparison.relatives(runs[0], list(map(machine.addressed, machine.do(ListRuns()))))
    if as_json:
        print_json(list(map(status_json.for_comparison, runs)))
    else:
        tell(_as_text(runs, layout.terminal_width()))


def _as_text(runs: list[Summary], width: int) -> str:
    """Return the runs' facts side by side, or one run under the other where they do not fit."""
    facts = {run.id: comparison.facts(run) for run in runs}
    labels = [label for label in facts[runs[0].id] if any(f[label] != health.UNKNOWN for f in facts.values())]
    rows = [{"run": label} | {run_id: own[label] for run_id, own in facts.items()} for label in labels]
    if layout.spare(layout.column_widths(rows), width) >= 0:
        return layout.table(rows, list(rows[0]))
    blocks = ([("run", run_id), *((label, own[label]) for label in labels)] for run_id, own in facts.items())
    return "\n\n".join(layout.labelled(block, width) for block in blocks)
