"""The message of a commit that lands a run's work. It claims only what is true of that commit."""

from collections.abc import Sequence

from ralph_tui.display.phrases import check_words
from ralph_tui.evidence import subjects
from ralph_tui.journal.records import COMPLETE, FINISHED
from ralph_tui.journal.state import RunState
from ralph_tui.landing.proof import Pass
from ralph_tui.landing.selection import Selection
from ralph_tui.workspace.changes import Change


def subject(state: RunState, goal: str, files: Sequence[Change], is_partial: bool) -> str:
    words = subjects.of_goal(goal) or (subjects.of_files(files) if files else state.name)
    is_whole = state.lifecycle.outcome in COMPLETE and not is_partial
    return words if is_whole else f"Partial: {words}"


def write(selection: Selection, is_partial: bool, proof: Pass | None) -> str:
    run, outcome = selection.run, selection.run.state.lifecycle.outcome
    origin = f"{'Part of the work of' if is_partial else 'From'} the loop {run.folder.id}"
    lines = [f"{origin}." if outcome in FINISHED else f"{origin}, which did not finish ({outcome})."]
    if proof:
        lines.append(f"The check {check_words(proof.result)} on this commit.")
    elif run.brief.check:
        lines.append("This commit has not been checked.")
    first = subject(run.state, run.brief.goal, selection.changes, is_partial)
    return run.log.secrets.mask("\n".join([first, "", *lines]))
