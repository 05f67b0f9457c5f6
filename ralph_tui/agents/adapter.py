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
    """Trying again cannot help."""
    transient: bool = False
    """An overload or a network fault: trying again later is likely to help."""
    limited_until: float | None = None
    """It has hit a usage limit, which ends at this Unix time."""


class OwnPaths(NamedTuple):
    """An agent must save its sessions and its login, but nothing that the user's next session runs."""

    writable: Sequence[Path] = ()
    settings: Sequence[Path] = ()
    """They lie in a folder in which it must be able to make files."""
    read_only: Sequence[Path] = ()


class Adapter(ABC):
    """One turn of one CLI: its command line, and its stream turned into events."""

    reports_on_interrupt: ClassVar[bool] = False
    """It tells its cost when it gets SIGINT, so it is worth a moment before the kill."""
    poll_interval: ClassVar[float] = 0
    """How often `poll` has to be called, if at all."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.listens = False
        """Whether its input must stay open, and takes messages."""
        self.has_finished = False
        """It has given its result, and has only to exit."""
        self.is_flooding = False
        """Set while the runner skips its activity, which it then need not describe."""
        self.heard: list[str] = []
        """The ids of the messages that it has taken in during the iteration."""
        self.fatal_error: str | None = None
        """Why the runner should not wait for it any longer."""
        self.is_waiting_for_limit = False
        """It would sleep through a usage limit without a word, so the runner ends it and waits instead."""
        self.query = b""
        """A query of the adapter's own, which the runner writes to its input."""
        self.calls: list[Call] = []
        """Tool calls that have finished since the runner last took them."""
        self.context_used: float | None = None
        """The share of its context window that it had filled at the end."""
        self.compacted = False
        self.model: str | None = None
        """The model that it says it uses."""

    @abstractmethod
    def command(self) -> list[str]: ...

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        return inherited

    def prepare(self, inherited: dict[str, str]) -> None:  # noqa: B027
        """Write what it needs in its `home`."""

    @abstractmethod
    def sandbox_paths(self) -> OwnPaths: ...

    def clouds(self) -> list[str]:
        """Return the clouds that may serve its model. The sandbox leaves it their credentials."""
        return []

    def opening(self) -> bytes:
        """The first thing written to its input."""
        return self.turn.prompt.encode()

    def message(self, message_id: str, text: str) -> bytes:
        """What to write to its input, while it `listens`."""
        return text.encode()

    @abstractmethod
    def read(self, lines: str) -> Iterator[Event]:
        """Take whole lines of its standard output."""

    def read_stderr(self, lines: str) -> Iterator[Event]:
        """Take whole lines of its standard error."""
        return said(lines)

    def poll(self) -> Iterator[Event]:
        """Yield what it has not printed, but has written to its own files."""
        return iter(())

    def model_to_price(self) -> str | None:
        """Return the model, if its dollars are ours to work out and it is known before the start."""
        return None

    def last_events(self, exit_code: int | None) -> Iterator[Event]:
        return iter(())

    @abstractmethod
    def reply(self, exit_code: int | None, stderr: str) -> Reply:
        """`stderr` is the end of its standard error. `exit_code` is None if the runner ended it."""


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
    """What a conversation's total has grown by. A total well below the earlier one has started again."""
    return max(total - earlier, 0) if earlier and total >= earlier * 0.99 else total
