"""Measuring, checkpointing and committing a run's files. `workspaces` has the other kinds of workspace."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ralph_tui.engine.ending import Ending
from ralph_tui.engine.log import RunLog
from ralph_tui.evidence import ignored, subjects, task_lists, work
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CheckpointKind, CommitId, Measurement, TreeId
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import one_line
from ralph_tui.workspace import changes, checkpoints, commits, nested
from ralph_tui.workspace.git import Git, GitError
from ralph_tui.workspace.snapshots import Snapshots


class Files:
    """A run's files in the user's own checkout. The other kinds of workspace extend this."""

    def __init__(self, log: RunLog) -> None:
        self._log, self._state = log, log.state
        self.folder, self.repo = Path(log.state.origin.workdir), Path(log.state.origin.repo)
        self.git = Git.at_top(self.folder)
        self._snapshots = Snapshots(self.git, log.folder.git)

    @property
    def snapshots(self) -> Snapshots:
        self._snapshots.always = list(
            map(bytes, task_lists.files_among(self.folder, self._log.brief.own_files))
        )
        return self._snapshots

    @property
    def objects(self) -> Git:
        """A git for reading checkpoints, even after a reject has removed the worktree."""
        return self.git if self.folder.is_dir() else Git.at_top(self.repo)

    def snapshot(self, also: Collection[bytes] = ()) -> TreeId:
        return self.snapshots.tree(also)

    def measure(self, tree: TreeId | None = None, not_work: Collection[str] = ()) -> Measurement:
        """Measure the work in this tree, or else in the files as they are."""
        tree, inside = tree or self.snapshot(), self._nested_trees()
        return work.measure(self.git, tree, inside, self._state, self._log.brief, not_work)

    def differ_from(self, checkpoint: Checkpoint, tree: TreeId | None = None) -> bool:
        moved = checkpoint.head != self.git.head()
        return moved or bool(changes.between(self.git, checkpoint.id, tree or self.snapshot()))

    def is_work(self, change: changes.Change) -> bool:
        kind = Classifier(self._log.brief).kind(change.path, change.is_binary)
        return kind is Kind.WORK and change.path not in self._state.authorship.check_output

    def checkpoint(
        self, kind: CheckpointKind, files: Measurement, head: CommitId | None = None, phase: int | None = None
    ) -> Checkpoint:
        """Save and record a checkpoint.

        `head` is the commit that these files belong to, if HEAD has moved past it.
        """
        state, earlier = self._state, self._state.checkpoints.taken
        draft = Checkpoint(
            id=CommitId(""),
            iteration=state.iteration,
            kind=kind,
            head=head or self.git.head(),
            branch=self.git.branch(),
            size=files.size,
            changed=self._changed_since(earlier[-1], files) if earlier else (),
            has_new_work=files.has_new_work,
            summary=one_line(state.messages.last_answer),
            phase=state.progress.phase_number if phase is None else phase,
            base=state.checkpoints.moved_base,
        )
        self._log.record(ev.Checkpointed(saved := self._save(draft, files.snapshot)))
        if kind != "iteration" or self._snapshots.left_out or state.checkpoints.left_out or files.nested:
            self.note_left_out(files)
        return saved

    def note_left_out(self, files: Measurement) -> None:
        """Record what the latest snapshot could not hold."""
        left_out = {changes.readable(path): why for path, why in sorted(self._snapshots.left_out.items())}
        for path in files.nested if self._state.current else ():
            left_out |= self._left_out_of_repository(path, files.nested[path])
        if self.are_ours and self._state.current:
            written = ignored.written_by_the_agent(self.snapshots, self._state, self._log.brief)
            left_out |= dict.fromkeys(written, "git ignores it")
        if left_out != self._state.checkpoints.left_out:
            self._log.record(ev.LeftOut(left_out))

    def commit(self, files: Measurement, answer: str) -> None:
        """Commit what the agent left uncommitted, if the brief asks for commits.

        A failure is noted, but ends nothing: a checkpoint has the work.
        """
        try:
            self._return_to_branch()
            if self._log.brief.commits and self._state.current:
                self._commit_leftovers(files, answer)
                self._snapshots.note_own_commit()
        except GitError as error:
            self._log.note(f"The work is checkpointed, but could not be committed. {error}")

    def take_in(self, old: str, new: str) -> None:
        """Update the snapshots and submodules after a merge or a restore changed the files and the index."""
        merged = changes.between(self.git, old, new)
        self.snapshots.take_in([change.raw_path for change in merged])
        # git leaves submodules as they were, which would pass for the run's undoing of their change.
        if submodules := [change for change in merged if change.is_repository]:
            removed = (change for change in submodules if change.after == changes.ABSENT)
            self.snapshots.protect(c.raw_path for c in removed if nested.is_repository(self.folder / c.path))
            self._move_submodules(old, new)

    def get_ready(self) -> None:
        """Make sure that the folder exists, before a command changes or resumes an ended run."""
        if not self.folder.is_dir():
            raise CockpitError(f"{self.folder} is gone, and cannot be made again. Start a new run.")

    @property
    def are_ours(self) -> bool:
        """Whether the files are in a worktree of ours.

        If not, any change in them may be the user's, and none is undone unasked.
        """
        return self._state.origin.kind.has_worktree

    def repair(self) -> None:
        """Make git work in the folder again, if the agent has broken that."""

    def clear_git_locks(self) -> None:
        """Remove the locks of a killed git.

        Here, in the user's checkout, they stay: one may be the user's.
        """

    def release(self, ending: Ending) -> Ending:
        """Let go of the files as the run ends.

        Returns the ending, with whatever else the user should know.
        """
        return ending

    def discard(self) -> bool:
        """Remove the run's worktree and branch. Returns False if it has none."""
        return False

    def _move_submodules(self, old: str, new: str) -> None:
        nested.follow(self.git, old, new)

    def _nested_trees(self) -> dict[str, TreeId]:
        return self._snapshots.nested_trees()

    def _changed_since(self, earlier: Checkpoint, files: Measurement) -> tuple[str, ...]:
        with suppress(GitError):  # A `git gc` may have pruned it while it was being made.
            return changes.names(self.git, earlier.id, files.snapshot)
        return ()

    def _left_out_of_repository(self, path: str, tree: TreeId) -> dict[str, str]:
        inside, first = self.git.at_top(self.folder / path), self._state.progress.points[0].nested.get(path)
        kind, prefix = Classifier(self._log.brief).kind, "it is an uncommitted change inside"
        edits = changes.between(inside, inside.head() or inside.empty_tree(), tree) if tree != first else []
        paths = (f"{path}/{edit.path}" for edit in edits if not edit.is_repository)
        left_out = {file: f"{prefix} the repository {path}" for file in paths if kind(file) is not Kind.CACHE}
        if self.are_ours and nested.has_unique_commits(inside, self.repo / path):
            left_out[path] = "it has commits that exist only in this worktree"
        return left_out

    def _commit_leftovers(self, files: Measurement, answer: str) -> None:
        brief, state = self._log.brief, self._state
        own = work.own_changes(self.git, files.snapshot, state, brief)
        private = brief.private_files if brief.push or brief.parallel else set()

        def committed_before() -> set[str]:
            """Return the files that the run has committed.

            If one is uncommitted now, a change of the run has been taken back.
            """
            start, head = state.checkpoints.base.head or self.git.empty_tree(), self.git.head()
            committed = changes.between(self.git, start, head) if head else []
            return {change.path for change in committed} - private - state.authorship.check_output.keys()

        def message(paths: list[str]) -> str:
            task = files.tasks.completed[0] if files.tasks and files.tasks.completed else None
            changed = [change for change in own if change.path in paths and self.is_work(change)]
            subject = subjects.of_iteration(task, answer, changed, paths)
            return f"{subject}\n\nIteration {state.iteration} of the loop {state.origin.id}."

        commits.commit_leftovers(
            self.git, {change.path for change in own} - private, committed_before, message
        )

    def _save(self, draft: Checkpoint, tree: TreeId) -> Checkpoint:
        return checkpoints.save(self.snapshots, tree, draft, self._log.folder.id)

    def _return_to_branch(self) -> None:
        pass
