"""A plan's tasks and its tip. For any other run this stays empty."""

from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import RESUMED_TOGETHER, CommitId, OpenQuestion, PlannedTask, TaskState

_MERGES_REMEMBERED = 6


class Plan(Struct):
    tasks: dict[str, PlannedTask] = {}
    tip: CommitId | None = None
    unsettled: ev.TaskLanded | None = None
    """A landing that no checkpoint has followed, so the files may not have it yet."""
    iterations: int = 0
    """The iterations of all the plan's tasks."""
    collisions: list[bool] = []
    """For each of the last merges, whether it collided."""
    clashes: list[ev.TasksClashed] = []
    messages: dict[str, str] = {}
    """All that the user has said, which every task is told."""
    was_cut_short: bool = False
    """Whether it was halted or interrupted. Resuming it then answers no question."""

    @property
    def has_all_landed(self) -> bool:
        return all(task.state == "landed" for task in self.tasks.values())

    def having(self, *states: TaskState) -> list[PlannedTask]:
        return [task for task in self.tasks.values() if task.state in states]

    def questions(self) -> list[OpenQuestion]:
        """Return what the parked tasks ask, and then what the landed ones do."""
        return [
            OpenQuestion(task.result.question, task.name, is_blocking=task.state == "parked")
            for task in (*self.having("parked"), *self.having("landed"))
            if task.result and task.result.question
        ]

    def on_listed(self, event: ev.TasksListed) -> None:
        self.tasks |= {task.name: task for task in event.tasks}
        for name in event.removed:
            self.tasks.pop(name, None)

    def on_moved(self, event: ev.TaskMoved) -> None:
        self.tasks[event.task.name] = event.task
        if event.collided:
            self._add_merge(collided=True)

    def on_clashed(self, event: ev.TasksClashed) -> None:
        self.clashes.append(event)

    def on_task_resumed(self, event: ev.TaskResumed) -> None:
        for task in self.having("waiting", "merging", "parked"):
            if task.run == event.run:
                self.tasks[task.name] = replace(task, state="running", reason=None, setbacks=0)

    def on_landed(self, event: ev.TaskLanded) -> None:
        self.tasks[event.task.name], self.tip, self.unsettled = event.task, event.task.commit, event
        self._add_merge(collided=False)

    def on_checkpointed(self, event: ev.Checkpointed) -> None:
        self.tip, self.unsettled = event.checkpoint.head, None

    def on_used(self, event: ev.TasksUsed) -> None:
        self.iterations = event.used.iterations

    def on_message(self, event: ev.MessageSent) -> None:
        self.messages[event.id] = event.for_the_agent
        for task in filter(None, (self.tasks.get(question.task or "") for question in event.answers)):
            answered = replace(task, result=task.result and replace(task.result, question=None))
            is_held_up = task.state == "parked"
            self.tasks[task.name] = replace(answered, state="waiting", setbacks=0) if is_held_up else answered

    def on_ended(self, event: ev.Ended) -> None:
        self.tasks |= {task.name: replace(task, state="waiting") for task in self.having("running")}
        self.was_cut_short = event.outcome in RESUMED_TOGETHER

    def on_resumed(self, event: ev.Resumed) -> None:
        for task in self.having("waiting", "parked"):
            if self.was_cut_short and task.state == "parked" and task.result and task.result.question:
                continue
            reason = task.reason if task.run else None
            self.tasks[task.name] = replace(task, state="waiting", reason=reason, setbacks=0)

    def _add_merge(self, collided: bool) -> None:
        self.collisions = [*self.collisions, collided][-_MERGES_REMEMBERED:]
