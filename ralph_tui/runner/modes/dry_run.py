"""`mode: dry-run`: keep the agent's plan, and make sure that nothing else is left of its work."""

from ralph_tui.engine.ending import Ending
from ralph_tui.engine.iterations import TurnResult
from ralph_tui.engine.rollback import Target, put_back
from ralph_tui.runner.agent import prompt
from ralph_tui.runner.modes.mode import Mode
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import count, listing
from ralph_tui.workspace import changes


class DryRun(Mode):
    def instructions(self) -> prompt.Instructions:
        return prompt.for_dry_run(self.run.state, self._last_check())

    def conclude(self, result: TurnResult) -> Ending | None:
        run, undone = self.run, 0
        start = run.state.checkpoints.by_id[run.state.checkpoints.first]
        if run.files.differ_from(start):
            undone = len(put_back(run, Target(start, "the start"), because="It is a dry run."))
        if not result.reply.answer or result.reply.error or result.cut:
            return None
        write_atomically(run.folder.plan, result.reply.answer.encode())
        if left := listing(changes.names(run.files.git, start.id, run.files.snapshot())):
            return Ending("failed", f"The dry run changed {left} in its worktree, which could not be undone.")
        proof = f"Its files are identical to checkpoint {start.id[:8]}, the start"
        how = f", once {count(undone, 'file')} had been put back" if undone else ""
        return Ending("planned", f"It made a plan. {proof}{how}.")
