"""What a task list holds."""

from typing import NamedTuple


class Task(NamedTuple):
    title: str
    done: bool
    detail: str = ""
    """The task as the list has it, for the prompt."""


class TaskList(NamedTuple):
    tasks: list[Task]
    """In the order in which to take them. Never empty."""
    warning: str | None = None


class UnreadableError(ValueError):
    """The message gives the cause and the remedy, to follow the file's name."""
