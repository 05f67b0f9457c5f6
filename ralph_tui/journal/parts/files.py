"""A run's files: its checkpoints, whose changes are whose, and what it shares with a remote branch."""

from collections.abc import Sequence

from msgspec import Struct

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CommitId, Point


class Checkpoints(Struct):
    taken: list[Checkpoint] = []
    by_id: dict[str, Checkpoint] = {}
    """Those that were taken, and those that stand for the work of others coming in."""
    first: CommitId = CommitId("")
    moved_base: CommitId | None = None
    restoring: ev.Restoring | None = None
    """A restore that has begun, and has not finished."""
    last_restore: ev.Restored | None = None

    @property
    def base(self) -> Checkpoint:
        """What the run's own work is measured from: the start, with any work of others that came in."""
        return self.by_id[self.moved_base or self.first]

    def base_of(self, files: str) -> Checkpoint:
        """The base of a checkpoint. For any other tree, today's."""
        saved = self.by_id.get(files)
        return self.by_id.get(saved.base or self.first, self.base) if saved else self.base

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

    def on_restoring(self, event: ev.Restoring | ev.IterationBegan) -> None:
        self.restoring = event if isinstance(event, ev.Restoring) else None

    def on_restored(self, event: ev.Restored) -> None:
        self._add_if_lost(event.point.iteration, event.point.checkpoint, event.saved, event.to)
        self.restoring, self.last_restore = None, event

    def _add(self, checkpoint: Checkpoint) -> None:
        self.taken.append(checkpoint)
        self.by_id[checkpoint.id] = checkpoint

    def _add_if_lost(self, iteration: int, *commits: CommitId) -> None:
        """A checkpoint whose own line in the journal is damaged is still in git."""
        for commit in commits:
            if commit not in self.by_id:
                lost = Checkpoint(id=commit, iteration=iteration, kind="iteration", head=None, branch=None)
                self._add(lost)


class Authorship(Struct):
    touched: set[str] = set()
    """Every path that the agent has changed."""
    check_created: set[str] = set()
    check_wrote: dict[str, str] = {}
    """What the check, or the user, has left in files since the last point. It is not the agent's work."""

    def on_judged(self, event: ev.Judged) -> None:
        self.touched.update(event.point.changed, event.point.also_changed)
        self.check_created.update(event.check_created)
        self.check_wrote = (self.check_wrote if event.again else {}) | event.check_wrote

    def on_restored(self, event: ev.Restored) -> None:
        self.touched.update(event.point.changed, event.point.also_changed)
        self.check_wrote = {}

    def on_breached(self, event: ev.Breached) -> None:
        self.touched.update(event.paths)

    def on_user_edited(self, event: ev.UserEdited) -> None:
        self.check_wrote |= event.wrote


class Sharing(Struct):
    synced: ev.Synced | None = None
    has_pushed: bool = False
    rebased: bool = False
    """The run's commits have been rebased since the last push."""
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

    def on_restored(self, event: ev.Restored) -> None:
        self.rebased &= bool(event.paths)

    def others_work(self, base: CommitId | None) -> list[tuple[str, str]]:
        return self.came_in.get(base or "", [])


def iteration_ends(points: Sequence[Point], checkpoints: Sequence[Checkpoint]) -> dict[int, Checkpoint]:
    """For each iteration the checkpoint that was judged, or else the last of its own work."""
    judged = {point.checkpoint for point in points}
    own = [saved for saved in checkpoints if saved.kind in ("start", "timed", "end", "iteration")]
    return {saved.iteration: saved for saved in (*own, *(saved for saved in own if saved.id in judged))}
