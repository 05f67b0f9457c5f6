"""The final check: commands of which the agent hears only whether they passed."""

import os

from msgspec.structs import replace

from ralph_tui.evidence import excerpts, missing_tools
from ralph_tui.journal.records import CheckResult, Point, Proof
from ralph_tui.run import scratch
from ralph_tui.run.checks import Shell
from ralph_tui.run.ending import Abort
from ralph_tui.run.held import Run
from ralph_tui.runner import commands
from ralph_tui.runner.controls import Controls
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import count, listing


def run_on(controls: Controls, point: Point) -> Point:
    """In a copy, since a test runner's cache would tell the agent the names of the tests."""
    run, lines = controls.run, controls.run.brief.final_check
    run.log.enter("checking", "Running the final check…")
    with scratch.copy_of(commands.site_of(run), run.folder.path, controls) as site:
        results = list(map(Shell(controls, site).test, lines))
    write_atomically(run.folder.final_check_log, run.log.secrets.mask(excerpts.of_commands(results)).encode())
    failed = [result for result in results if not result.passed]
    if not failed:
        return replace(point, proofs=(*point.proofs, Proof("final-check", True, "it passes")))
    where = f"`ralph-cockpit logs {run.folder.id} --final-check` shows its output"
    # A missing ./program may be one that the agent was to write.
    if any(missing_tools.in_output(each, has_errors=False) and "./" not in each.output for each in failed):
        raise Abort(f"The final check cannot run. {where}. Fix it, then resume.")
    which = f"{len(failed)} of its {count(len(lines), 'command')} failed" if len(lines) > 1 else "it fails"
    # It counts as one error, whatever it printed, so that the flags notice an agent that never gets past it.
    check = point.check or CheckResult(passed=False, errors=1)
    check = replace(check, passed=False, errors=1, partial=False, failing=(), excused=0, by="final-check")
    return replace(
        point, check=check, proofs=(*point.proofs, Proof("final-check", False, f"{which}; {where}"))
    )


def note_if_readable(run: Run) -> None:
    """A brief that is in git, or in the checkout of an in-place run, lies among the agent's files."""
    if not run.log.whole_brief.has_final_check:
        return
    search = ("grep", "-l", "-z", "-I", "-i", "--untracked", "-E", '^[ -]*"?final[-_]check"?:')
    if files := [os.fsdecode(name) for name in run.files.git.raw(*search, fine=(0, 1)).split(b"\0")[:-1]]:
        remedy = (
            "Keep a brief that has one outside the repository, or give it with --set final_check=COMMAND."
        )
        run.log.note(f"The agent can read a final check in {listing(files)}. {remedy}")
