"""The proofs that follow a passing check: the original tests, the verifier, and last the final check."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ralph_tui.journal.records import Point, TreeId
from ralph_tui.run import original_tests, scratch
from ralph_tui.run.checks import Shell
from ralph_tui.runner import commands, decide, final_check, verifier
from ralph_tui.runner.controls import Controls
from ralph_tui.workspace import worktrees


def gather(controls: Controls, point: Point) -> Point:
    run = controls.run
    if not decide.all_else_holds(run.brief, point):
        return point
    if not run.brief.every:
        point = original_tests.prove(run, point, partial(_shell_with, controls))
    if run.brief.verifier:
        point = verifier.verify(controls, point)
    awaits_verifier = run.brief.verifier and not point.proof("verifier")
    if run.brief.final_check and not (point.check_fails or awaits_verifier):
        point = final_check.run_on(controls, point)
    return point


@contextmanager
def _shell_with(controls: Controls, tree: TreeId) -> Iterator[Shell]:
    log = controls.run.log
    with scratch.copy_of(commands.site_of(controls.run), log.folder.path, controls) as site:
        # Not from the checkpoint: the check may have rewritten a test since.
        worktrees.switch_files(site.git, controls.run.files.snapshot(), tree)
        yield Shell(controls, site, lambda: log.open_output("original-tests.log"))
