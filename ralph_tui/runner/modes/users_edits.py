"""What the user edits in a metric run while it is paused or ended. No discard may take that away."""

from msgspec.structs import replace

from ralph_tui.engine.held import Run
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, State, TreeId
from ralph_tui.workspace import changes, checkpoints, merge


class UsersEdits:
    def __init__(self, run: Run) -> None:
        """Begin to follow the run. Call this before its setup can write a file."""
        self._run = run
        self._pairs: list[tuple[str, TreeId]] = []
        self._paused_at: str | None = run.state.checkpoints.left_at if run.state.current else None
        self._compare()
        run.log.listeners.append(self._on_event)
        run.log.before_entering.append(self._on_state)

    def __bool__(self) -> bool:
        return bool(self._pairs)

    def added_to(self, best: Checkpoint) -> Checkpoint:
        """Return a checkpoint of these files with the edits. In a conflict, the user's file holds."""
        run, git = self._run, self._run.files.git
        tree = git.tree_of(best.id)
        for old, new in self._pairs:
            tree = merge.apply(git, tree, old, new, prefer=new).tree
        saved = checkpoints.save_base(git, tree, best, [best.head], run.folder.id)
        run.log.record(ev.Checkpointed(saved := replace(saved, kind="timed", iteration=run.state.iteration)))
        return saved

    def forget(self) -> None:
        """Drop the edits so far, since the best point now has them."""
        self._pairs = []

    def _on_event(self, event: ev.Event) -> None:
        if isinstance(event, ev.Asked) and event.request == "resume":
            self._compare()  # Before a frozen agent can write again.

    def _on_state(self, state: State) -> None:
        if self._run.state.current:
            self._compare()
            if state in ("paused", "waiting"):
                self._paused_at = self._run.files.snapshot()

    def _compare(self) -> None:
        if self._paused_at is None:
            return
        files, now = self._run.files, self._run.files.snapshot()
        if any(map(files.is_work, changes.between(files.git, self._paused_at, now))):
            self._pairs.append((self._paused_at, now))
        self._paused_at = None
