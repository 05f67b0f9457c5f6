"""Running the check on commits and checkpoints, in a clean checkout."""

from contextlib import suppress

from ralph_tui.engine.held import Run
from ralph_tui.engine.iterations import Checked
from ralph_tui.engine.shell import SetupError
from ralph_tui.evidence.checks import check_log
from ralph_tui.journal.records import CommitId
from ralph_tui.proof import subject
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.system.errors import CANNOT_RUN


class Checker:
    def __init__(self, run: Run, checkout: CleanCheckout) -> None:
        self._run, self._checkout = run, checkout
        self.could_run = False
        """Whether the check has run on any of the trees."""

    def check(self, checkpoint: CommitId) -> Checked:
        run = self._run
        if not run.brief.check:
            return Checked(None)
        head = subject.head_of(run, checkpoint) if run.state.origin.watched else checkpoint
        # The first commits may lack what the setup needs. The check then shows what that means.
        with suppress(SetupError):
            self._checkout.reused(run.files.git.tree_of(checkpoint), head, keep_ignored=True)
        shell = self._checkout.shell._replace(note=run.log.note)
        if run.state.origin.watched:
            shell = shell._replace(open_log=lambda: run.log.open_output(check_log.NAME))
        judged, results = shell.check()
        self.could_run |= all(result.exit_code not in CANNOT_RUN for result in results)
        return Checked(judged)
