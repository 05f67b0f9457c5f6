"""The `ralph-cockpit` command."""

import gc
import os
import sys

from ralph_tui.system.encoding import use_utf8
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.text import plain


def main() -> None:
    # Imports make many objects and no garbage, and collecting among them takes a sixth of the start.
    gc.set_threshold(100_000)
    use_utf8()
    try:
        exit_code = _run()
        sys.stdout.flush()
    except BrokenPipeError:
        # As after `| head`. Python would complain of it once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        exit_code = 1
    except KeyboardInterrupt:
        exit_code = 130
    except Exception as error:
        if os.environ.get("RALPH_COCKPIT_DEBUG"):
            raise
        print(f"ralph-cockpit: {plain(explain(error))}", file=sys.stderr)
        exit_code = error.exit_code if isinstance(error, CockpitError) else 1
    gc.freeze()  # Or Python would sweep them all once more on its way out.
    sys.exit(exit_code)


def _run() -> int | None:
    """Run the command that was given.

    The two that must be quickest, `status` and the cockpit, go without click, which takes a third of their
    start.
    """
    if sys.argv[1:] == ["status"]:
        from ralph_tui.cli import fleet_status

        fleet_status.show()
        return 0
    if not sys.argv[1:] and "_RALPH_COCKPIT_COMPLETE" not in os.environ:
        from ralph_tui.cli.opening import open_cockpit

        open_cockpit()
    from ralph_tui.cli import command_list

    return command_list.run()
