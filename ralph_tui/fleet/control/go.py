"""Starting the real run that a dry run or a planner has planned."""

import os
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ralph_tui.brief import approval, stored_brief
from ralph_tui.brief.approved import Approved, ApprovedFile
from ralph_tui.brief.source import BriefSource
from ralph_tui.engine import enforcement, takeover
from ralph_tui.engine.held import Run
from ralph_tui.evidence import planned
from ralph_tui.fleet.control.start import Start
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.fleet.views import comments
from ralph_tui.journal import events as ev
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import count, listing


class Go(RunRequest[str]):
    """Start what a run has planned. Returns the new run's id."""

    settings: dict[str, Any] = {}

    def perform(self) -> str:
        run, source = self.require(), stored_brief.source_of(self.folder)
        if run.outcome != "planned" or not self.folder.plan.exists():
            raise CockpitError(
                f"{run.id} has no plan. Make one with `plan` or `start --dry-run`, and let that end."
            )
        if source.resolve().mode == "plan":
            return self._start_the_list(source)
        meant = replace(source, overrides={k: raw for k, raw in source.overrides.items() if k != "mode"})
        mode = meant.resolve().mode.replace("dry-run", "real")
        real = replace(source.with_overrides({"mode": mode}), plan=self.folder.plan.read_text())
        return Start(real.with_settings(self.settings), run.repo).perform()

    def describe(self, run_id: str) -> str:
        return f"Started {run_id} with the plan."

    def _start_the_list(self, source: BriefSource) -> str:
        with self.folder.locked(), takeover.taking_over(self.folder) as planner:
            self.require()  # Another `go` may have held the lock.
            approved, tasks = _approved(planner)
            plan = replace(approval.with_plan(source, tasks), approved=approved)
            run_id = Start(plan.with_settings(self.settings), planner.state.origin.repo).perform()
            planner.log.record(ev.TakenOver(run_id))
        return run_id


def _approved(planner: Run) -> tuple[Approved, int]:
    """Return the list and the tests with the user's own edits, and the number of tasks."""
    run_id, files = planner.folder.id, planner.files
    if waiting := len(comments.unsent(planner.folder)) + len(planner.state.messages.unheard):
        cause = f"The planner has not seen {count(waiting, 'comment')} of yours."
        raise CockpitError(f"{cause} Send the plan back first: ralph-cockpit say {run_id} --resume TEXT")
    files.get_ready()
    plan = planned.read(files.git, planner.state, planner.brief, enforcement.save_edits(planner).id)
    if plan.problems:
        raise CockpitError(f"{' '.join(plan.problems[:5])} The files are in {files.folder}.")
    if taken := listing([path for path in plan.tests if os.path.lexists(files.repo / path)]):
        raise CockpitError(f"Your checkout now has its own {taken}. Rename the plan's, in {files.folder}.")
    tests = {
        path: ApprovedFile(data, _is_executable(files.folder / path)) for path, data in plan.tests.items()
    }
    return Approved(run_id, ApprovedFile(plan.content or b""), tests), len(plan.tasks)


def _is_executable(file: Path) -> bool:
    return bool(file.lstat().st_mode & 0o100)
