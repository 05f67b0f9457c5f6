"""A run's files: measuring, checkpointing and committing them. `workspaces` has the kinds."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import ClassVar

from ralph_tui.evidence import work
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CheckpointKind, CommitId, Measurement, TreeId
from ralph_tui.run.ending import Ending
from ralph_tui.run.log import RunLog
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import listing, one_line
from ralph_tui.workspace import changes, checkpoints, commits
from ralph_tui.workspace.git import DirectGit, GitError
from ralph_tui.workspace.snapshots import LARGEST_FILE, Snapshots


class Files:
    are_ours: ClassVar[bool] = False
    """If not, any change in them may be the user's, and none is undone unasked."""

    def __init__(self, log: RunLog) -> None:
        self._log, self._state = log, log.state
        self.folder, self.repo = Path(log.state.origin.workdir), Path(log.state.origin.repo)
        self.git = DirectGit.at_top(self.folder)
        self._snapshots = Snapshots(self.git, log.folder.git)
        self._known_too_large: set[bytes] = set()

    @property
    def snapshots(self) -> Snapshots:
        self._snapshots.always = [os.fsencode(path) for path in self._log.brief.own_files]
        return self._snapshots

    def snapshot(self, also: Collection[bytes] = ()) -> TreeId:
        return self.snapshots.tree(also)

    def measure(self, tree: TreeId | None = None) -> Measurement:
        """Of this tree, or else of the files as they are."""
        return work.measure(self.git, tree or self.snapshot(), self._state, self._log.brief)

    def differ_from(self, checkpoint: Checkpoint, tree: TreeId | None = None) -> bool:
        moved = checkpoint.head != self.git.head()
        return moved or bool(changes.between(self.git, checkpoint.id, tree or self.snapshot()))

    def is_work(self, change: changes.Change) -> bool:
        kind = Classifier(self._log.brief).kind(change.path, change.is_binary)
        return kind is Kind.WORK and change.path not in self._state.authorship.check_created

    def checkpoint(
        self, kind: CheckpointKind, files: Measurement, head: CommitId | None = None, phase: int | None = None
    ) -> Checkpoint:
        """`head` is the commit that these files belong to, if HEAD has moved past it."""
        state, earlier = self._state, self._state.checkpoints.taken
        head, branch = (head, self.git.branch()) if head else self.git.position()
        draft = Checkpoint(
            id=CommitId(""),
            iteration=state.iteration,
            kind=kind,
            head=head,
            branch=branch,
            size=files.size,
            changed=changes.names(self.git, earlier[-1].id, files.snapshot) if earlier else (),
            summary=one_line(state.messages.last_answer),
            phase=state.progress.phase_number if phase is None else phase,
            base=state.checkpoints.moved_base,
        )
        self._log.record(ev.Checkpointed(saved := self._save(draft, files.snapshot)))
        if left_out := sorted(map(changes.readable, self._snapshots.too_large - self._known_too_large)):
            self._known_too_large |= self._snapshots.too_large
            limit = LARGEST_FILE // 10**6
            self._log.note(f"No checkpoint holds {listing(left_out)}: over {limit} MB. Copy it yourself.")
        return saved

    def commit(self, files: Measurement, summary: str) -> None:
        """A commit that fails is noted, but ends nothing: a checkpoint has the work."""
        brief, state = self._log.brief, self._state
        own_paths = {*state.authorship.touched, *files.changed, *files.also_changed}
        if brief.push:
            own_paths.discard(brief.work_log)
        try:
            self._return_to_branch()
            if brief.commits:
                message = f"{state.name}: iteration {state.iteration}\n\n{summary}"
                commits.commit_leftovers(self.git, own_paths, message)
        except GitError as error:
            self._log.note(f"The work is checkpointed, but could not be committed. {error}")

    def final_checkpoint(self) -> Checkpoint:
        """What the ended run has left."""
        return self._state.checkpoints.taken[-1]

    def get_ready(self) -> None:
        """Make sure that the folder exists, before a command changes or resumes an ended run."""
        if not self.folder.is_dir():
            raise CockpitError(f"{self.folder} is gone, and cannot be made again. Start a new run.")

    def note_user_edits(self) -> None:
        """On resuming, record what the user has changed since the run ended."""

    def clear_git_locks(self) -> None:
        """Remove the locks of a killed git. In the user's own checkout a lock may be the user's."""

    def require_no_writer(self) -> None:
        """Refuse a restore while something that is not the run's may still write here."""

    def release(self, ending: Ending) -> Ending:
        """The run ends. Returns the ending, with whatever else the user should know."""
        return ending

    def discard(self) -> bool:
        """Remove the run's worktree and branch. False if it has none."""
        return False

    def _save(self, draft: Checkpoint, tree: TreeId) -> Checkpoint:
        return checkpoints.save(self.snapshots, tree, draft, self._log.folder.id)

    def _return_to_branch(self) -> None:
        pass
