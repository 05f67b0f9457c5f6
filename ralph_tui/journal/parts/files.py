"""A run's files: its checkpoints, whose changes are whose, and what it shares with a remote branch."""

from collections.abc import Sequence

from msgspec import Struct

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CommitId, Point


class Checkpoints(Struct):
    taken: list[Checkpoint] = []
    by_id: dict[str, Checkpoint] = {}
    """The checkpoints that were taken, and those that stand for the work of others coming in."""
    first: CommitId = CommitId("")
    moved_base: CommitId | None = None
    restoring: ev.Restoring | None = None
    """A restore that has begun, and has not finished."""
    last_restore: ev.Restored | None = None
    last_restore_by_user: ev.Restored | None = None
    left_at: CommitId | None = None
    """The files as the run last left them, at its end or after a restore."""
    updates: list[CommitId] = []
    """The files just after each merge of other work, with any conflict markers."""
    left_out: dict[str, str] = {}
    conflicted: tuple[str, ...] = ()
    """The files in which a merge has ever left conflict markers."""
    last_conflicts: tuple[str, ...] = ()
    """The conflicted files of a merge that no iteration has followed.

    A deleted or a binary file has no markers to show that.
    """

    @property
    def base(self) -> Checkpoint:
        """What the run's own work is measured from: the start, with any work of others that came in."""
        return self.by_id[self.moved_base or self.first]

    def base_of(self, files: str) -> Checkpoint:
        """Return the base of a checkpoint. For any other tree, return the present base."""
        saved = self.by_id.get(files)
        return self.by_id.get(saved.base or self.first, self.base) if saved else self.base

    def is_update(self, target: str) -> bool:
        """Tell whether a restore to this checkpoint is really an `update`, which works as a restore."""
        return target in self.by_id and self.by_id[target].kind == "base"

    def on_checkpointed(self, event: ev.Checkpointed) -> None:
        self._add(event.checkpoint)
        if event.checkpoint.kind == "start":
            self.first = event.checkpoint.id

    def on_judged(self, event: ev.Judged) -> None:
        self._add_if_lost(event.point.iteration, event.point.checkpoint)
        self.first = self.first or event.point.checkpoint

    def on_base_moved(self, event: ev.BaseMoved) -> None:
        self.by_id |= {event.base.id: event.base, event.current.id: event.current}
        self.moved_base = event.base.id if event.base.kind == "base" else None

    def on_update_prepared(self, event: ev.UpdatePrepared) -> None:
        self.by_id |= {event.base.id: event.base, event.merged.id: event.merged}
        self.updates.append(event.merged.id)

    def on_ended(self, event: ev.Ended) -> None:
        self.left_at = self.taken[-1].id if self.taken else None

    def on_conflicted(self, event: ev.Conflicted) -> None:
        self.last_conflicts = event.paths
        self.conflicted = tuple(dict.fromkeys([*self.conflicted, *event.paths]))

    def on_left_out(self, event: ev.LeftOut) -> None:
        self.left_out = event.paths

    def on_restoring(self, event: ev.Restoring | ev.IterationBegan) -> None:
        self.restoring = event if isinstance(event, ev.Restoring) else None
        if not (self.restoring and self.is_update(self.restoring.to)):
            self.last_conflicts = ()

    def on_restored(self, event: ev.Restored) -> None:
        self._add_if_lost(event.point.iteration, event.point.checkpoint, event.saved, event.to)
        if self.restoring and not self.restoring.keeps_log:
            self.last_restore_by_user = event
        self.restoring, self.last_restore, self.left_at = None, event, event.point.checkpoint

    def _add(self, checkpoint: Checkpoint) -> None:
        self.taken.append(checkpoint)
        self.by_id[checkpoint.id] = checkpoint

    def _add_if_lost(self, iteration: int, *commits: CommitId) -> None:
        """Add the checkpoints whose own lines in the journal are damaged. They are still in git."""
        for commit in commits:
            if commit not in self.by_id:
                lost = Checkpoint(id=commit, iteration=iteration, kind="iteration", head=None, branch=None)
                self._add(lost)


class Authorship(Struct):
    """What the check has written, known by its content. All else that differs from the base is the run's."""

    check_output: dict[str, set[str]] = {}
    """For each file that held no work of the run, the content ids that the check has left in it."""
    since_point: dict[str, str] = {}
    """What the check has left in any file since the last point.

    A formatter's changes are work, but no progress.
    """

    def is_check_output(self, path: str, content: str) -> bool:
        return content in self.check_output.get(path, ())

    def on_judged(self, event: ev.Judged) -> None:
        for path, (_, content) in event.point.changed.items():
            self.check_output.get(path, set()).discard(content)
        for path, contents in (event.check_output or {}).items():
            self.check_output.setdefault(path, set()).update(contents)
        self.since_point = (self.since_point if event.again else {}) | event.check_wrote

    def on_setup_wrote(self, event: ev.SetupWrote) -> None:
        for path, contents in event.output.items():
            self.check_output.setdefault(path, set()).update(contents)
        self.since_point |= event.wrote

    def on_restored(self, event: ev.Restored) -> None:
        self.since_point = {}

    def add_from_first_release(self, wrote: dict[str, str], points: Sequence[Point]) -> None:
        """Add what a check wrote, from a journal of the first release.

        That release did not record which of the written files held work, but its points name them.
        """
        self.since_point |= wrote
        for path, content in wrote.items():
            if path in self.check_output or not any(path in (*p.changed, *p.also_changed) for p in points):
                self.check_output.setdefault(path, set()).add(content)


class Sharing(Struct):
    synced: ev.Synced | None = None
    has_pushed: bool = False
    not_pushed: str | None = None
    """Why the latest commits are not on the remote."""
    rebased: bool = False
    """Whether the run's commits have been rebased since the last push."""
    came_in: dict[str, list[tuple[str, str]]] = {}
    """For each moved base, the work of others in it: pairs of commits whose difference came in."""
    base: CommitId | None = None
    base_when_synced: CommitId | None = None

    def on_base_moved(self, event: ev.BaseMoved) -> None:
        if event.between:
            self.came_in[event.base.id] = [*self.others_work(self.base), event.between]
        self.base = event.base.id if event.base.kind == "base" else None
        self.rebased |= event.rebased

    def on_synced(self, event: ev.Synced) -> None:
        self.synced, self.base_when_synced, self.rebased = event, self.base, event.rebased
        self.has_pushed |= event.pushed
        self.not_pushed = None if event.pushed else self.not_pushed

    def on_not_pushed(self, event: ev.NotPushed) -> None:
        self.not_pushed = event.reason or None

    def on_restored(self, event: ev.Restored) -> None:
        self.rebased &= bool(event.paths)

    def others_work(self, base: CommitId | None) -> list[tuple[str, str]]:
        return self.came_in.get(base or "", [])


def iteration_ends(points: Sequence[Point], checkpoints: Sequence[Checkpoint]) -> dict[int, Checkpoint]:
    """Return, for each iteration, the checkpoint that was judged, or else the last of its own work."""
    judged = {point.checkpoint for point in points}
    own = [saved for saved in checkpoints if saved.kind in ("start", "timed", "end", "iteration")]
    return {saved.iteration: saved for saved in (*own, *(saved for saved in own if saved.id in judged))}
