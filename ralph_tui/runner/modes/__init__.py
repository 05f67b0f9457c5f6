"""What differs between working, planning and reporting. The brief chooses one mode for the whole run."""

import pkgutil

from ralph_tui.runner.controls import Controls
from ralph_tui.runner.modes.mode import Mode

# The modes are imported by name, so that a runner has only its own in memory.
_MODES = {
    "real": "work:RealWork",
    "plan": "planning:Planning",
    "dry-run": "dry_run:DryRun",
    "report": "report:Report",
    "metric": "improve:Improve",
    "task": "one_task:OneTask",
}


def mode_of(controls: Controls) -> Mode:
    brief = controls.run.brief
    name = "task" if brief.assignment else "metric" if brief.metric else brief.mode
    mode: Mode = pkgutil.resolve_name(f"{__name__}.{_MODES[name]}")(controls)
    return mode
