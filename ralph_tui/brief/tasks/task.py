"""What a task list holds."""

from typing import Literal, NamedTuple, get_args

Aside = Literal["deferred", "blocked", "optional"]
TaskState = Literal["open", "done", "cancelled", Aside]
Location = tuple[str | int, ...]

ASIDE = get_args(Aside)
"""The states of tasks that are not handed out, and do not keep a run from finishing."""
LONGEST_CONTEXT = 2000
"""In characters, for each entry of a task's `context`."""


class Task(NamedTuple):
    name: str
    """Its id and title on one line, unique in the list. A run knows it by this."""
    title: str
    id: str | None = None
    """As the list writes it. None if it has none, or shares it with another task."""
    state: TaskState = "open"
    text: str = ""
    """The task as the list has it."""
    context: tuple[str, ...] = ()
    """The headings and larger tasks that it stands under, outermost first."""
    needs: tuple[str, ...] = ()
    """The names of the tasks that must be done first. A parent needs its subtasks."""
    is_parent: bool = False
    priority: float = 0
    """Within a section, the lowest goes first."""
    section: int = 0
    batch: int = 0
    """Only tasks of the same batch may run at the same time."""
    checks: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """The files on its `Tests:` lines. They matter only in a list that a planner wrote."""
    boxes: tuple[str, ...] = ()
    """The titles of a story's boxes, which are not tasks themselves."""
    location: Location = ()
    """In Markdown, the lines to mark, after the name of any file of its own. Else the keys to it."""

    @property
    def label(self) -> str:
        """What a message calls the task."""
        return self.id or f"“{self.name}”"


class TaskList(NamedTuple):
    tasks: tuple[Task, ...]
    """In the order of the file. Never empty."""
    warning: str | None = None
    """This and the next two give a cause and a remedy, in words that follow the file's name."""
    cycle: str | None = None
    unknown_need: str | None = None
    tag: str | None = None
    """Which of the lists in a Taskmaster file this is."""
    gives_order: bool = False
    """Whether anything in the list says which tasks wait for others, or may run together."""
    passed_over: tuple[str, ...] = ()
    """The headings that look like tasks, and were not read as such."""

    @property
    def fault(self) -> str | None:
        """Why a run should not start from it."""
        return self.cycle or self.unknown_need


class UnreadableError(ValueError):
    """The message gives the cause and the remedy, to follow the file's name."""
