"""The proofs that follow a passing check: the experiments, the verifier, and last the final check."""

from msgspec.structs import replace

from ralph_tui.engine.shell import SetupError
from ralph_tui.journal.records import Point, Proof
from ralph_tui.proof import experiments
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.proof.experiments import TaskChecks
from ralph_tui.proof.seen import Excuse
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.judges import final_check, verifier


def gather(
    controls: Controls, point: Point, checkout: CleanCheckout, task_checks: TaskChecks, excuse: Excuse
) -> Point:
    """Return the point with its proofs. All are gathered in the one checkout."""
    run, brief = controls.run, controls.run.brief
    has_commands = brief.check or task_checks or brief.judges
    if has_commands and not brief.every:
        point = experiments.prove(run, point, checkout, task_checks, excuse)
    try:
        return point if point.fails_in_a_clean_checkout else _ask_the_judges(controls, point, checkout)
    except SetupError as error:
        return replace(point, proofs=(Proof("clean-checkout", False, error.clause),))


def _ask_the_judges(controls: Controls, point: Point, checkout: CleanCheckout) -> Point:
    brief = controls.run.brief
    if brief.verifier:
        point = verifier.verify(controls, point, checkout)
    awaits_verifier = brief.verifier and not point.proof("verifier")
    if brief.final_check and not (point.check_fails or awaits_verifier):
        point = final_check.run_on(controls, point, checkout)
    return point
