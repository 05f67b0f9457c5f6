"""The final check: commands of which the agent hears only whether they passed."""

from msgspec.structs import replace

from ralph_tui.evidence import excerpts, missing_tools
from ralph_tui.evidence.reading import CommandResult
from ralph_tui.journal.records import CheckResult, Point, Proof
from ralph_tui.proof import stored, subject
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.run.checks import Shell
from ralph_tui.run.ending import Abort
from ralph_tui.runner.controls import Controls
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import count


def run_on(controls: Controls, point: Point, checkout: CleanCheckout) -> Point:
    """Run it in the clean checkout, where no test runner's cache can tell the agent the tests' names."""
    run, lines = controls.run, controls.run.brief.final_check
    tree, head = subject.tree_of(run, point.checkpoint), subject.head_of(run, point.checkpoint)
    passed = Proof("final-check", True, "it passes", vouches=True, of=stored.key(run, tree, lines))
    if run.state.stage.passed("final-check", passed.of) and not run.brief.every:
        return replace(point, proofs=(*point.proofs, passed))
    run.log.enter("checking", "Running the final check…")
    results = _results_in(checkout.reused(tree, head, keep_ignored=False), lines)
    if not (checkout.is_new or all(result.passed for result in results)):
        results = _results_in(checkout.new(tree, head), lines)
    write_atomically(run.folder.final_check_log, run.log.secrets.mask(excerpts.of_commands(results)).encode())
    failed = [result for result in results if not result.passed]
    if not failed:
        return replace(point, proofs=(*point.proofs, passed))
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


def _results_in(shell: Shell, lines: tuple[str, ...]) -> list[CommandResult]:
    """Nothing is logged, since the agent may be able to read the run's logs."""
    return list(map(Shell(shell.supervisor, shell.site).test, lines))
