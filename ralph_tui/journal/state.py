"""A run's state: its parts, folded from its events."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, get_args

from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.parts.conversation import Conversation, Messages, Spending
from ralph_tui.journal.parts.files import Authorship, Checkpoints, Sharing
from ralph_tui.journal.parts.flags import Flags
from ralph_tui.journal.parts.lifecycle import Landing, Lifecycle
from ralph_tui.journal.parts.plan import Plan
from ralph_tui.journal.parts.progress import Progress, Stage
from ralph_tui.journal.parts.questions import Questions
from ralph_tui.journal.parts.recovery import Recovery
from ralph_tui.journal.parts.waits import Schedule, Waits
from ralph_tui.journal.records import Checkpoint, CommitId, Limits, Point


class RunState:
    def __init__(self, origin: ev.Created) -> None:
        self.origin = origin
        self.lifecycle = Lifecycle(origin.name, origin.limits, worked_at=origin.time, updated_at=origin.time)
        self.progress, self.flags, self.landing = Progress(), Flags(), Landing()
        self.checkpoints, self.authorship, self.sharing = Checkpoints(), Authorship(), Sharing()
        self.waits, self.schedule, self.plan = Waits(), Schedule(), Plan()
        self.conversation, self.messages, self.spending = Conversation(), Messages(), Spending()
        self.recovery, self.questions = Recovery(), Questions()
        self.damaged_lines = 0
        self._handlers = _handlers_of(vars(self))

    def apply(self, event: ev.Event) -> None:
        self.lifecycle.updated_at = event.time
        if event.worked is not None:
            self.lifecycle.worked, self.lifecycle.worked_at = event.worked, event.time
        match event:
            case ev.AgentChosen(replaces=True):
                self.conversation, self.waits = Conversation(), Waits()
            case ev.PhaseEnded() | ev.Escalated() | ev.FellBack():
                self.conversation = Conversation(self.conversation.agent, self.conversation.model)
                self.waits.postponed = self.waits.postponed if isinstance(event, ev.PhaseEnded) else None
            case ev.RepositoryMoved():
                workdir = self.origin.workdir if self.origin.kind.has_worktree else event.repo
                self.origin = replace(self.origin, repo=event.repo, workdir=workdir)
            case ev.Resumed():
                self.waits = Waits()
            case ev.Asked(request="resume") if self.lifecycle.state == "waiting":
                self.waits.postponed, self.schedule.starts_now, self.schedule.ticks_now = None, True, True
                self.waits.skips_queue = True
        for part, handler in self._handlers.get(type(event), ()):
            handler(getattr(self, part), event)
        if isinstance(event, ev.UserEdited):
            self.authorship.add_from_first_release(event.wrote, self.progress.points)
        elif isinstance(event, ev.Judged) and event.check_output is None:
            self.authorship.add_from_first_release(event.check_wrote, self.progress.points)

    @property
    def name(self) -> str:
        return self.lifecycle.name

    @property
    def limits(self) -> Limits:
        return self.lifecycle.limits

    @property
    def iteration(self) -> int:
        return self.progress.iteration

    @property
    def iterations_used(self) -> int:
        """What counts against max_iterations. A plan's own iterations are its merges."""
        return (
            self.plan.iterations if self.origin.kind.has_tasks else self.iteration - self.progress.inherited
        )

    @property
    def stage(self) -> Stage:
        return self.progress.stage

    @property
    def current(self) -> Point | None:
        """The last point of the files as they are now. None until the first check."""
        return self.stage.current if self.stage.recent else None

    @property
    def current_checkpoint(self) -> Checkpoint:
        return self.checkpoints.by_id[self.stage.current.checkpoint]

    @property
    def best(self) -> Point | None:
        return self.stage.best

    @property
    def restore_to_undo(self) -> ev.Restoring | ev.Restored | None:
        """The restore that an undo takes back. A metric's discards are part of its work, and do not count."""
        saved = self.checkpoints
        last = saved.last_restore if self.progress.first_metric is None else saved.last_restore_by_user
        return saved.restoring or last

    @property
    def is_as_merged(self) -> bool:
        """Whether the files are as a merge of ours has left them, so that what fails may be its doing."""
        restore, now = self.checkpoints.last_restore, self.current
        if not (restore and restore.is_update and now):
            return False
        return bool(now.conflicts) or now.checkpoint == restore.point.checkpoint

    @property
    def phase_base(self) -> CommitId:
        """What the work of this phase is measured from."""
        start = self.progress.phase.start if self.progress.phase_number else None
        return self.checkpoints.moved_base or (start.checkpoint if start else self.checkpoints.first)


def _handlers_of(parts: dict[str, object]) -> dict[type, list[tuple[str, Callable[[Any, Any], None]]]]:
    """Return, for each kind of event, the parts' methods that handle it.

    A table is far faster than `match`.
    """
    handlers = defaultdict(list)
    for part, value in parts.items():
        for name, method in vars(type(value)).items():
            kinds = method.__annotations__["event"] if name.startswith("on_") else None
            for kind in get_args(kinds) or filter(None, [kinds]):
                handlers[kind].append((part, method))
    return handlers
