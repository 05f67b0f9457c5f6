"""What differs between working, planning and reporting. The brief chooses one mode for the whole run."""

from ralph_tui.runner.controls import Controls
from ralph_tui.runner.modes.dry_run import DryRun
from ralph_tui.runner.modes.improve import Improve
from ralph_tui.runner.modes.mode import Mode
from ralph_tui.runner.modes.one_task import OneTask
from ralph_tui.runner.modes.report import Report
from ralph_tui.runner.modes.work import Work

_MODES: dict[str, type[Mode]] = {"real": Work, "dry-run": DryRun, "report": Report}


def mode_of(controls: Controls) -> Mode:
    brief = controls.run.brief
    return (OneTask if brief.assignment else Improve if brief.metric else _MODES[brief.mode])(controls)
