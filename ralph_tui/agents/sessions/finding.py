"""Finding the live sessions. This only reads files and the process table."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.agents import claude_command, codex
from ralph_tui.agents.fields import Fields, UnreadableError
from ralph_tui.agents.sessions.claude_transcript import ClaudeTranscript
from ralph_tui.agents.sessions.codex_transcript import CodexTranscript
from ralph_tui.agents.sessions.transcript import Transcript
from ralph_tui.journal.elsewhere import Address, Session, SessionState
from ralph_tui.system import locks, platforms, processes

_STATES: dict[str, SessionState] = {"idle": "idle", "waiting": "waiting"}


class Finder:
    """Finds the live sessions again and again, and reads of each transcript only what is new."""

    def __init__(self) -> None:
        self._transcripts: dict[Address, Transcript] = {}
        self._holders: dict[Address, tuple[int | None, tuple[int, str] | None]] = {}

    def live(self, leave_out: Callable[[Session], bool]) -> list[Session]:
        known, self._transcripts = self._transcripts, {}
        found = []
        for session in filterfalse(leave_out, of_claude(claude_command.settings_folder(os.environ))):
            transcript = known.get(session.address) or transcript_of(session.address, session.folder)
            found.append(self._with_transcript(session, transcript))
        for address in _codex_threads(codex.home_folder()):
            found += self._of_codex(address, known.get(address) or transcript_of(address), leave_out)
        self._holders = {
            address: own for address, own in self._holders.items() if address in self._transcripts
        }
        folders = Counter(session.folder for session in found)
        return [replace(session, shares_folder=folders[session.folder] > 1) for session in found]

    def _of_codex(
        self, address: Address, transcript: Transcript, leave_out: Callable[[Session], bool]
    ) -> Iterator[Session]:
        assert isinstance(transcript, CodexTranscript)
        transcript.catch_up()
        self._transcripts[address] = transcript
        if transcript.folder is None or transcript.is_of_a_subagent:
            return
        if address not in self._holders:
            self._holders[address] = _holder_of(address)
        pid, process = self._holders[address]
        session = Session(
            address=address,
            folder=transcript.folder,
            state=codex_state(transcript),
            pid=pid,
            process=process,
            began=transcript.began,
            is_one_call=transcript.is_one_call,
        )
        if not leave_out(session):
            yield self._with_transcript(session, transcript)

    def _with_transcript(self, session: Session, transcript: Transcript) -> Session:
        transcript.catch_up()
        self._transcripts[session.address] = transcript
        return replace(
            session,
            goal=transcript.goal,
            question=(transcript.question or session.question) if session.state == "waiting" else None,
            model=transcript.model,
            tokens=transcript.tokens or None,
            cost_usd=transcript.dollars,
        )


def transcript_of(address: Address, folder: str = "") -> Transcript:
    if address.agent == "codex":
        return CodexTranscript(Path(address.home), address.id)
    return ClaudeTranscript(Path(folder), session=address.id, home=Path(address.home))


def standing(address: Address, transcript: Transcript) -> tuple[SessionState, str | None] | None:
    """Return a session's state and what it asks, or None if it is no longer live."""
    if isinstance(transcript, CodexTranscript):
        return (codex_state(transcript), transcript.question) if locks.is_locked(lock_of(address)) else None
    session = next((each for each in of_claude(Path(address.home)) if each.address.id == address.id), None)
    if session is None:
        return None
    return session.state, (transcript.question or session.question) if session.state == "waiting" else None


def of_claude(home: Path) -> Iterator[Session]:
    """Yield Claude Code's live sessions, without what only their transcripts say."""
    for file in sorted(home.glob("sessions/*.json")):
        with suppress(OSError, UnreadableError, OverflowError):
            entry = Fields.parse(file.read_text(errors="replace"))
            pid, started = entry.total("pid"), entry.text("procStart", "")
            birth = platforms.current.birth(pid) if pid > 1 else None
            # A killed session leaves its file behind, and its id may be another process's by now.
            if birth is None or (started.isdecimal() and birth.split()[-1] != started):
                continue
            job = entry.text("jobId", "").lstrip("-") or None  # It becomes an argument.
            yield Session(
                address=Address(agent="claude", id=entry.text("sessionId"), home=str(home), job=job),
                folder=entry.text("cwd"),
                state=_STATES.get(entry.text("status", ""), "working"),
                pid=pid,
                process=(pid, birth),
                began=entry.number("startedAt") / 1000,
                is_one_call=entry.text("entrypoint", "").startswith("sdk"),
                question=f"{entry.text('waitingFor', 'input needed').capitalize()}.",
            )


def codex_state(transcript: CodexTranscript) -> SessionState:
    return "waiting" if transcript.question else "working" if transcript.is_within_a_round else "idle"


def lock_of(thread: Address) -> Path:
    return Path(thread.home, "thread-writer-locks", f"{thread.id}.lock")


def _codex_threads(home: Path) -> Iterator[Address]:
    for lock in sorted(home.glob("thread-writer-locks/*.lock")):
        with suppress(OSError):
            if locks.is_locked(lock):
                yield Address(agent="codex", id=lock.stem, home=str(home))


def _holder_of(thread: Address) -> tuple[int | None, tuple[int, str] | None]:
    """Return the id of the process that holds a thread, and that process if it holds no other."""
    pid, arguments = processes.holder_of(lock_of(thread), named="codex") or (None, [])
    birth = platforms.current.birth(pid) if pid and "app-server" not in arguments else None
    return pid, (pid, birth) if pid and birth else None
