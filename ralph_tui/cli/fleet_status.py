"""`status` with no run. People put it in prompts and status lines, so it can do without the parser."""

import sys

from ralph_tui.cli import tables
from ralph_tui.fleet import runs
from ralph_tui.system import folders
from ralph_tui.system.text import plain


def show(as_json: bool = False, local: bool = False) -> None:
    listed = runs.summaries()
    if not local and folders.may_have_hosts():
        from ralph_tui.fleet.hosts import machines

        others, troubles = machines.summaries()
        listed = sorted([*listed, *others], key=lambda run: run.created_at)
        for trouble in troubles:
            print(plain(trouble), file=sys.stderr)
    if as_json:
        import json

        from ralph_tui.fleet import status

        print(json.dumps(list(map(status.of_summary, listed)), indent=2))
    else:
        print(plain(tables.fleet(listed)))
