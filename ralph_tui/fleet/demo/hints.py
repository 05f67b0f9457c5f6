"""What to try next in the demo. The cockpit shows it while a run of the demo is selected."""

from pathlib import Path

from ralph_tui.display import health
from ralph_tui.journal.summary import Summary
from ralph_tui.system import folders


def is_demo(run: Summary) -> bool:
    return Path(run.repo).is_relative_to(folders.demo_folder())


def for_run(run: Summary | None) -> str:
    """Return the template of a hint, or "" if the run is not the demo's."""
    if run is None or run.host or not is_demo(run):
        return ""
    if run.needs_answer:
        return "Demo: answer this run {open}."
    if health.has_decision(run):
        return "Demo: rescue this run {open}."
    if run.awaits_approval:
        return "Demo: read its plan {open}, and start it {go}."
    if run.awaits_review:
        return "Demo: review this run {diff}, and land it."
    if run.review or run.taken_over_by:
        return "Demo: choose another run {down}."
    return "Demo: watch it work, or choose another run {down}."
