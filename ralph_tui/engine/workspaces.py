"""The kinds of workspace besides the user's own checkout: two worktrees, and two that are only read."""

import time
from contextlib import suppress

from msgspec.structs import replace

from ralph_tui.engine import watched_loop
from ralph_tui.engine.ending import Ending
from ralph_tui.engine.files import Files
from ralph_tui.engine.log import RunLog
from ralph_tui.journal import events as ev
from ralph_tui.journal.elsewhere import Watched
from ralph_tui.journal.records import Checkpoint, CommitId, TreeId
from ralph_tui.system.text import one_line
from ralph_tui.workspace import commits, extras, nested, restore, worktrees
from ralph_tui.workspace.git import GitError


def files_of(log: RunLog) -> Files:
    origin = log.state.origin
    if origin.watched:
        return WatchedFiles(log, origin.watched)
    if origin.kind_name == "replay":
        return ReplayedFiles(log)
    if not (origin.kind.has_worktree and origin.branch):
        return Files(log)
    return PlanTip(log, origin.branch) if origin.kind.has_tasks else Worktree(log, origin.branch)


class Worktree(Files):
    def __init__(self, log: RunLog, branch: str) -> None:
        super().__init__(log)
        self._branch, self._snapshots.checkout = branch, self.repo

    def repair(self) -> None:
        self._relink()
        with suppress(GitError):  # The worktree may be gone.
            worktrees.mend_index(self.git)

    def _relink(self) -> None:
        if self.folder.is_dir() and self.repo.is_dir() and not worktrees.is_linked(self.folder):
            aside = self._log.folder.path / f"replaced-git-{time.time_ns()}"
            worktrees.relink(self.repo, self.folder, self._branch, aside)
            moved = f" The repository that stood in its place is now {aside}." if aside.exists() else ""
            self._log.note(
                f"The worktree had lost its link to your repository, which is now restored.{moved}"
            )

    def get_ready(self) -> None:
        """Repair the worktree, or make it again after a reject or after someone has deleted it."""
        self.repair()
        last = next(reversed(self._state.checkpoints.taken), None)
        if self.folder.is_dir() or not (last and last.head and self.repo.is_dir()):
            super().get_ready()
            return
        copied = extras.named_by(self.repo, self._log.brief.copy)
        worktrees.recreate(self.repo, self.folder, self._branch, last.head, copied)
        (self._log.folder.git / "index").unlink(missing_ok=True)
        tree = restore.tree_before(self.snapshots, last)
        restore.put_files_back(self.snapshots, last, restore.changes_for(self.snapshots, tree, last, ["."]))
        self._log.record(ev.WorktreeRemade())

    def _move_submodules(self, old: str, new: str) -> None:
        nested.fill(self.folder, self.repo)
        nested.follow(self.git, old, new, source=self.repo)

    def clear_git_locks(self) -> None:
        with suppress(GitError, NotADirectoryError):
            self._relink()
            worktrees.remove_stale_locks(self.git, self._branch)
            if self._log.brief.sandbox:
                commits.forget_what_is_over(self.git)

    def discard(self) -> bool:
        last = next(reversed(self._state.checkpoints.taken), None)
        worktrees.discard(self.repo, self.folder, self._branch, only_at=last.head if last else None)
        return True

    def _return_to_branch(self) -> None:
        if commits.return_to_branch(self.git, self._branch):
            self._log.note(f"The agent had left {self._branch}. Its work is back on that branch.")


class PlanTip(Worktree):
    """A plan's worktree. The journal says where its tip is, since an agent may be able to move the branch."""

    def repair(self) -> None:
        super().repair()
        plan, reference = self._state.plan, f"refs/heads/{self._branch}"
        if not (plan.tip and self.folder.is_dir()) or self._state.checkpoints.restoring:
            return
        head = self.git.commit_of(reference)
        if head != plan.tip and (plan.unsettled or not self._was_committed_here(head)):
            self.git.raw("update-ref", reference, plan.tip)
            self._log.note(f"{self._branch} was not where the merge queue had left it, and is put back.")
        if landing := plan.unsettled:
            worktrees.switch_files(self.git, landing.before, landing.after)
            self.git.raw("reset", "--quiet")
            nested.follow(self.git, landing.before, landing.after)

    def _was_committed_here(self, head: CommitId | None) -> bool:
        return head is not None and self.git.ask("diff-index", "--cached", "--quiet", head, "--") is not None


class WatchedFiles(Files):
    """The checkout of a loop that something else runs. Only a restore writes to it."""

    def __init__(self, log: RunLog, loop: Watched) -> None:
        super().__init__(log)
        self._loop = loop

    def release(self, ending: Ending) -> Ending:
        going_on = watched_loop.release(self._log.folder, self._loop, ending.outcome)
        return ending._replace(reason=f"Only the watching was ended. {going_on}") if going_on else ending

    def _move_submodules(self, old: str, new: str) -> None:
        pass


class ReplayedFiles(Files):
    """A git history. Its own commits serve as the checkpoints, so nothing is written to the repository."""

    def _nested_trees(self) -> dict[str, TreeId]:
        return {}

    def _save(self, draft: Checkpoint, tree: TreeId) -> Checkpoint:
        subject = self.git.text("log", "-1", "--format=%s", str(draft.head), "--") if draft.iteration else ""
        return replace(draft, id=draft.head, head=None, branch=None, summary=one_line(subject))
