"""The final check: commands of which the agent hears only whether they passed."""

from msgspec.structs import replace

from ralph_tui.engine.ending import Abort
from ralph_tui.engine.held import Run
from ralph_tui.engine.shell import Shell
from ralph_tui.evidence.checks import excerpts, missing_tools
from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.journal.records import CheckResult, Point, Proof, TreeId
from ralph_tui.proof import stored, subject
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.runner.controls import Controls
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import count

PASSED = Proof("final-check", True, "it passes", vouches=True)


def run_on(controls: Controls, point: Point, checkout: CleanCheckout) -> Point:
    """Run the final check, and return the point with its proof.

    It runs in the clean checkout, where no test runner's cache can tell the agent the tests' names.
    """
    run, lines = controls.run, controls.run.brief.final_check
    tree, head = subject.tree_of(run, point.checkpoint), subject.head_of(run, point.checkpoint)
    if stored.has_passed(run, tree, name_of(run)) and not run.brief.every:
        return replace(point, proofs=(*point.proofs, PASSED))
    run.log.enter("checking", "Running the final check…")
    failed = failures_in(run, checkout.reused(tree, head, keep_ignored=False), tree)
    if failed and not checkout.is_new:
        failed = failures_in(run, checkout.new(tree, head), tree)
    if not failed:
        return replace(point, proofs=(*point.proofs, PASSED))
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


def name_of(run: Run) -> tuple[str, ...]:
    """Return the key under which the final check's passes are stored."""
    return ("the final check", *run.brief.final_check)


def failures_in(run: Run, shell: Shell, tree: TreeId) -> list[CommandResult]:
    """Run the final check, and return the results of the commands that failed.

    The output goes into none of the run's logs, since the agent may be able to read those.
    """
    results = list(map(Shell(shell.supervisor, shell.site, is_held_out=True).test, run.brief.final_check))
    write_atomically(run.folder.final_check_log, run.log.secrets.mask(excerpts.of_commands(results)).encode())
    if not (failed := [result for result in results if not result.passed]):
        stored.save_pass(run, tree, name_of(run))
    return failed
