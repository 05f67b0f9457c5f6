"""Before an accept: where the work would land, and whether the check passes there."""

from pathlib import Path
from typing import Literal, NamedTuple

from ralph_tui.brief import stored_brief
from ralph_tui.display import proofs
from ralph_tui.display.phrases import check_sentence, check_words
from ralph_tui.engine import enforcement
from ralph_tui.engine.held import Run
from ralph_tui.fleet import recovery
from ralph_tui.fleet.control import restore
from ralph_tui.fleet.landing import ended, merging, message, objections, pipeline
from ralph_tui.fleet.landing.proof import Standard
from ralph_tui.fleet.landing.selection import ConflictError
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.fleet.views import diffs
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import listing
from ralph_tui.workspace import hooks, worktrees
from ralph_tui.workspace.git import Git


class Preview(NamedTuple):
    repository: str
    branch: str | None
    has_moved: bool
    hooks: list[str]
    subject: str


class PreviewAccept(RunRequest[Preview]):
    is_repeatable = True
    is_partial: bool = False

    def perform(self) -> Preview:
        state, brief = recovery.recovered_state(self.folder), stored_brief.of(self.folder)
        files, git = diffs.of_run(self.folder, state).changes, Git.at_top(Path(state.origin.repo))
        start = state.checkpoints.base.head and worktrees.under_snapshot(git, state.checkpoints.base.head)
        has_moved = git.head() != start and state.origin.kind.has_worktree
        messages = message.messages_of(git, state, brief, state.checkpoints.taken[-1], git.head())
        subject = message.wording(
            message.Material(
                state,
                brief.goal,
                files,
                messages,
                self.is_partial,
                message.is_follow_up(git, state, git.head()),
            )
        ).subject
        return Preview(git.folder.name, git.branch(), has_moved, hooks.in_use(git), subject)


class Rehearsal(NamedTuple):
    verdict: Literal["passes", "unchecked", "fails", "conflict", "refused"]
    words: str


class RehearseAccept(RunRequest[Rehearsal]):
    """Merge and check as `Accept` would, and change nothing."""

    is_repeatable = True
    token: str
    """Names this rehearsal, for `CancelRehearsal`."""
    where: str | None = None
    paths: tuple[str, ...] = ()

    def perform(self) -> Rehearsal:
        try:
            with ended.holding_work(self) as run:
                return self._rehearse(run)
        except pipeline.ProofFailsError as error:
            return Rehearsal("fails", error.failure)
        except CockpitError as error:
            return Rehearsal("conflict" if isinstance(error, ConflictError) else "refused", str(error))

    def _rehearse(self, run: Run) -> Rehearsal:
        git, last = Git.at_top(run.files.repo), enforcement.save_edits(run)
        head, target = git.head(), restore.locate(run.state, self.where).checkpoint if self.where else last
        selection, tree, _ = merging.onto_head(run, git, head, target, self.paths, in_checkout=True)
        objections.require_none(selection, [], force=True)
        standard, to = Standard.of(run, target), pipeline.Destination(git.branch() or "HEAD", head, [head])
        # Nobody has agreed to pay for the verifier yet.
        tried = pipeline.prove(
            selection, standard.without_the_verifier(), tree, to, lambda: self.token in _cancelled
        )
        is_still_to_ask = standard.has_verifier and all(proof.kind != "verifier" for proof in tried.proofs)
        later = " The verifier is asked when you accept." if is_still_to_ask else ""
        if tried.check:
            return Rehearsal("passes", f"The check {check_words(tried.check)} on what would land.{later}")
        if tried.proofs:
            judges = listing([f"the {proofs.name(proof)}" for proof in tried.proofs])
            return Rehearsal("passes", f"What would land has passed {judges}.{later}")
        if later:
            return Rehearsal("unchecked", later.strip())
        point = next(
            (p for p in reversed(run.state.progress.points) if p.iteration <= target.iteration), None
        )
        if point and point.check and not point.check.passed:
            return Rehearsal("unchecked", f"{check_sentence(point.check)} on this work.")
        return Rehearsal("unchecked", "No check has passed this work.")


_cancelled: set[str] = set()


class CancelRehearsal(RunRequest[None]):
    """Cancel a rehearsal. A set in memory is enough, since one process serves all of a cockpit's requests."""

    is_repeatable = True
    token: str

    def perform(self) -> None:
        _cancelled.add(self.token)
