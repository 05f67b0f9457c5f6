"""Rejecting an ended run."""

from typing import NamedTuple

from ralph_tui.engine import enforcement
from ralph_tui.fleet.landing import ended
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev


class Rejected(NamedTuple):
    name: str
    had_worktree: bool
    left_out: dict[str, str] = {}


class Reject(RunRequest[Rejected]):
    def perform(self) -> Rejected:
        with ended.holding(self) as run:
            last = enforcement.save_edits(run).id if run.state.checkpoints.taken else None
            run.log.record(ev.Reviewed("rejected", last))
            left_out = run.state.checkpoints.left_out if run.files.are_ours else {}
            return Rejected(run.state.name, bool(left_out) or run.files.discard(), left_out)

    def describe(self, result: Rejected) -> str:
        if result.had_worktree:
            words = f"Rejected {result.name}. Until it is cleaned, `restore --to undo` brings its work back."
            return words + ended.left_out_notice(result.left_out)
        return f"Rejected {result.name}. It worked in place, so only a restore undoes its changes."
