"""What the runner needs from an agent CLI."""

import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from ralph_tui.agents.catalog import Agent
from ralph_tui.journal.events import Event, Said
from ralph_tui.journal.records import Call, Usage
from ralph_tui.system.text import clip, plain

LONGEST_TEXT = 12_000
ADD_CREDIT = "Add credit"
CHOOSE_A_MODEL = "Set model in the brief to one that you can use"


class Turn(NamedTuple):
    """One call of an agent CLI, from the prompt to the answer."""

    agent: Agent
    program: tuple[str, ...] = ()
    model: str | None = None
    prompt: str = ""
    run_name: str = ""
    has_command_list: bool = False
    conversation: str | None = None
    """The conversation to continue."""
    forks: bool = False
    """Whether to go on in a copy of that conversation, since it is not ours."""
    spent_before: Usage = Usage()
    """What that conversation has cost already."""
    policy_file: str = ""
    dollars_left: float | None = None
    has_budget: bool = False
    workdir: str = ""
    home: Path = Path()
    """A folder for the adapter's own files. It lasts as long as the run."""

    @property
    def model_option(self) -> list[str]:
        return ["--model", self.model] if self.model else []


class Reply(NamedTuple):
    answer: str
    error: str | None = None
    fatal: bool = False
    """Whether the error is one that trying again cannot help."""
    transient: bool = False
    """An overload or a network fault: trying again later is likely to help."""
    limited_until: float | None = None
    """The Unix time at which the agent's usage limit ends, if it has hit one."""


class OwnPaths(NamedTuple):
    """The paths that an agent needs in the sandbox.

    It must be able to save its sessions and its login, but nothing that the user's next session runs.
    """

    writable: Sequence[Path] = ()
    settings: Sequence[Path] = ()
    """Paths that must not change, though they lie in a folder in which the agent must make files."""
    read_only: Sequence[Path] = ()


class Adapter(ABC):
    """One turn of one CLI: its command line, and its stream turned into events."""

    reports_on_interrupt: ClassVar[bool] = False
    """Whether the agent tells its cost on SIGINT, which is then worth a moment before the kill."""
    poll_interval: ClassVar[float] = 0
    """How often `poll` has to be called, if at all."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.listens = False
        """Whether the agent's input must stay open, and takes messages."""
        self.has_finished = False
        """Whether the agent has given its result, and has only to exit."""
        self.is_flooding = False
        """Set while the runner skips the agent's activity, which the adapter then need not describe."""
        self.heard: list[str] = []
        """The ids of the messages that the agent has taken in during the iteration."""
        self.fatal_error: str | None = None
        """Why the runner should not wait for the agent any longer."""
        self.is_waiting_for_limit = False
        """Whether the agent would sleep silently through a usage limit. The runner ends it, and waits."""
        self.query = b""
        """A query of the adapter's own, which the runner writes to the agent's input."""
        self.calls: list[Call] = []
        """Tool calls that have finished since the runner last took them."""
        self.context_used: float | None = None
        """The share of its context window that the agent had filled at the end."""
        self.compacted = False
        self.model: str | None = None
        """The model that the agent says it uses."""

    @abstractmethod
    def command(self) -> list[str]: ...

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        return inherited

    def prepare(self, inherited: dict[str, str]) -> None:  # noqa: B027
        """Write the files that the agent needs into the turn's `home`."""

    @abstractmethod
    def sandbox_paths(self) -> OwnPaths: ...

    def clouds(self) -> list[str]:
        """Return the clouds that may serve the model. The sandbox does not hide their credentials."""
        return []

    def opening(self) -> bytes:
        """Return the first thing to write to the agent's input."""
        return self.turn.prompt.encode()

    def message(self, message_id: str, text: str) -> bytes:
        """Return what to write to the agent's input for a message, while it `listens`."""
        return text.encode()

    @abstractmethod
    def read(self, lines: str) -> Iterator[Event]:
        """Yield the events in whole lines of the agent's standard output."""

    def read_stderr(self, lines: str) -> Iterator[Event]:
        """Yield the events in whole lines of the agent's standard error."""
        return said(lines)

    def poll(self) -> Iterator[Event]:
        """Yield the events that the agent has not printed, but has written to its own files."""
        return iter(())

    def model_to_price(self) -> str | None:
        """Return the model, if we have to work out its cost and it is known before the start."""
        return None

    def last_events(self, exit_code: int | None) -> Iterator[Event]:
        return iter(())

    @abstractmethod
    def reply(self, exit_code: int | None, stderr: str) -> Reply:
        """Return the result of the turn.

        `stderr` is the end of the agent's standard error. `exit_code` is None if the runner ended the agent.
        """


def adapter_for(turn: Turn) -> Adapter:
    adapter: Adapter = pkgutil.resolve_name(f"{__package__}.{turn.agent.adapter}")(turn)
    return adapter


def clouds_named_in(settings: str) -> list[str]:
    signs = {"aws": "bedrock", "google": "vertex|compute-default|cloud-shell", "azure": "azure|foundry"}
    return [cloud for cloud, sign in signs.items() if re.search(sign, settings, re.IGNORECASE)]


def said(text: str) -> Iterator[Event]:
    if (words := plain(clip(text, LONGEST_TEXT)).strip("\n")).strip():
        yield Said(words)


def with_remedy(cause: str, remedy: str) -> str:
    return f"{cause.rstrip('.')}. {remedy}; then resume the run."


def increment(total: float, earlier: float | None) -> float:
    """Return how much a conversation's total has grown.

    One well below the earlier total has started again.
    """
    return max(total - earlier, 0) if earlier and total >= earlier * 0.99 else total
