"""What differs between working, planning and reporting. The brief's `mode` chooses one for the whole run."""

from ralph_tui.runner.modes.dry_run import DryRun
from ralph_tui.runner.modes.mode import Mode
from ralph_tui.runner.modes.report import Report
from ralph_tui.runner.modes.work import Work

MODES: dict[str, type[Mode]] = {"real": Work, "dry-run": DryRun, "report": Report}
