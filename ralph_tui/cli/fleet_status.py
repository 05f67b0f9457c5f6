"""`status` with no run. People put it in prompts and status lines, so it can do without the parser."""

import sys

from ralph_tui.cli import tables
from ralph_tui.fleet.queries import ListRuns
from ralph_tui.journal.summary import Summary
from ralph_tui.remote import machines
from ralph_tui.system.text import plain


def runs(local: bool = False) -> list[Summary]:
    others, troubles = ([], []) if local else machines.runs_of_hosts()
    for trouble in troubles:
        print(plain(trouble), file=sys.stderr)
    return sorted([*machines.HERE.do(ListRuns()), *others], key=lambda run: run.created_at)


def show(local: bool = False) -> None:
    print(plain(tables.fleet(runs(local))))
