"""Starting a new run from an earlier one: from one of its checkpoints, or afresh."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ralph_tui.brief import stored_brief
from ralph_tui.engine.held import holding
from ralph_tui.engine.rollback import Target
from ralph_tui.fleet import recovery
from ralph_tui.fleet.control import edit, restore, start
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Checkpoint
from ralph_tui.journal.task_changes import Codec
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import checkpoints
from ralph_tui.workspace.restore import changes_for, put_files_back, tree_before

# The events that say how the files came to be, and how they were judged.
_INHERITED = (
    ev.IterationBegan, ev.AgentEnded, ev.Checkpointed, ev.Judged, ev.PhaseEnded, ev.BeganAfter,
    ev.BaseMoved, ev.UpdatePrepared, ev.Conflicted, ev.Restored, ev.UserEdited,
    ev.FlagRaised, ev.FlagUpdated, ev.FlagCleared, ev.Breached,
)  # fmt: skip
_NEXT_STEP = (ev.IterationBegan, ev.Checkpointed, ev.BaseMoved, ev.UpdatePrepared, ev.PhaseEnded)
_INHERITED_FLAGS = ("weakened", "suspect", "secret")


class Fork(RunRequest[str]):
    """Start a new run from a checkpoint of this one. Returns the new run's id."""

    where: str | None = None
    settings: dict[str, Any] = {}

    def perform(self) -> str:
        run, state = self.require("fork"), recovery.recovered_state(self.folder)
        if not state.current:
            raise CockpitError(f"{run.id} has not begun to work. `rerun` starts its brief afresh.")
        last = Target(state.checkpoints.taken[-1], "its last checkpoint")
        target = restore.locate(state, self.where or "best") if self.where or state.best else last
        if target.checkpoint.head is None:
            raise CockpitError(f"{run.repo} had no commit then. Make one, and use `rerun`.")
        # Two runs must not write to one checkout, nor push to one branch.
        own = stored_brief.source_of(self.folder)
        apart = {"workspace": "worktree", "push": "false", "start_at": "none"}
        own = own.with_overrides({key: value for key, value in apart.items() if key in own.given()})
        changed = own.with_settings(self.settings)
        edit.require_same_kind(own.resolve(), changed.resolve(), is_measured=True)
        beginning = start.Beginning(
            target.checkpoint.head,
            after=state.origin.after,
            forked_from=run.id,
            source_branch=state.origin.source_branch,
            prepare=lambda fork: inherit(self.folder, fork, target),
        )
        return start.create(changed, Path(run.repo), beginning).folder.id

    def describe(self, run_id: str) -> str:
        return f"Started the fork {run_id}."


class Rerun(RunRequest[str]):
    """Start this run's brief afresh from the user's checkout. Returns the new run's id."""

    settings: dict[str, Any] = {}

    def perform(self) -> str:
        run = self.require("rerun")
        return start.Start(
            stored_brief.source_of(self.folder).with_settings(self.settings), run.repo
        ).perform()

    def describe(self, run_id: str) -> str:
        return f"Started {run_id} from your checkout as it is now."


def require_complete(folder: RunFolder) -> None:
    """Refuse a fork whose command was killed before it had its parent's history and files."""
    reader = store.Reader(folder)
    if (parent := reader.state.origin.forked_from) is None:
        return
    if not any(isinstance(event, ev.Forked | ev.Launched) for event in reader.read()):
        cause = f"The fork {folder.id} was cut short, so it may lack some of the work of {parent}."
        raise CockpitError(f"{cause} Reject it, and fork again.")


def inherit(parent: RunFolder, fork: RunFolder, target: Target) -> None:
    """Give a fork its parent's history, files and unheard messages, as of `target`.

    The fork's journal begins with that history, so the fork is measured just as its parent was.
    """
    origin, codec = store.Reader(fork).state.origin, Codec()
    with fork.journal.open("ab") as file:
        for event in _up_to(parent, target.checkpoint):
            file.write(store.encode(codec.pack(_as_inherited(event, origin.branch))))
    with holding(fork) as run:
        checkpoints.share(run.files.git, parent.id, fork.id)
        snapshots, saved = run.files.snapshots, run.state.checkpoints.by_id[target.checkpoint.id]
        snapshots.protect_ignored()
        if run.files.are_ours:
            wanted = changes_for(snapshots, tree_before(snapshots, saved), saved, ["."])
            put_files_back(snapshots, saved, wanted)
        for kind in run.state.flags.active.keys() - {*_INHERITED_FLAGS, *run.state.flags.unreverted}:
            run.log.record(ev.FlagCleared(kind))
        earlier = store.read_state(parent)
        before = earlier.landing.forked.deliveries if earlier.landing.forked else ()
        run.log.record(
            ev.Forked(f"{parent.id} at {target.label}", saved.id, (*before, *earlier.landing.deliveries))
        )
        for message_id, text in earlier.messages.unheard.items():
            run.log.record(ev.MessageSent(message_id, text))


def _up_to(parent: RunFolder, checkpoint: Checkpoint) -> Iterator[ev.Event]:
    """Yield the events to inherit, up to that checkpoint and the verdict on it."""
    is_reached = False
    for event in store.Reader(parent).read():
        if is_reached and isinstance(event, _NEXT_STEP):
            return
        is_reached |= isinstance(event, ev.Checkpointed) and event.checkpoint.id == checkpoint.id
        if isinstance(event, _INHERITED):
            yield event


def _as_inherited(event: ev.Event, branch: str | None) -> ev.Event:
    """Return the event with the fork's branch in its checkpoints, and without its parent's time and cost."""
    fields = {name: getattr(event, name) for name in event.__struct_fields__}
    own: dict[str, object] = {
        name: replace(value, branch=branch) for name, value in fields.items() if isinstance(value, Checkpoint)
    }
    if isinstance(event, ev.Judged | ev.Restored):
        own["point"] = replace(event.point, cost_usd=None, tokens=None)
    return replace(event, worked=None, **own)
