"""What is known of the loops and sessions that something else runs. `Watched` is stored in a journal."""

from typing import Literal

from ralph_tui.journal.records import Record

SessionState = Literal["working", "waiting", "idle"]


class Address(Record, frozen=True, kw_only=True):
    """Where a session of Claude Code or Codex is found."""

    agent: Literal["claude", "codex"]
    id: str
    home: str
    """The agent's own folder, such as ~/.claude."""
    job: str | None = None
    """The id under which Claude Code runs the session in the background."""


class Watched(Record, frozen=True, kw_only=True):
    """A loop that something else runs."""

    folder: str
    plugin: bool = False
    """Whether the loop is the Ralph plugin's. Without that or a session, its commits are followed."""
    process: tuple[int, str] | None = None
    """The id of the loop's process, and its start time, which tells it from a later one with that id."""
    session: Address | None = None

    @property
    def can_be_ended(self) -> bool:
        return bool(self.process or self.session)


class Session(Record, frozen=True, kw_only=True):
    """A live session, as it is now."""

    address: Address
    folder: str
    state: SessionState
    pid: int | None = None
    process: tuple[int, str] | None = None
    """The session's own process. Codex's daemon is nobody's own, since it holds every session."""
    began: float = 0
    goal: str | None = None
    is_one_call: bool = False
    """Whether a script has started it for one prompt, as a shell loop does again and again."""
    question: str | None = None
    model: str | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    shares_folder: bool = False
    run: str | None = None
    """The run that watches it."""
