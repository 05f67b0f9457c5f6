"""Watching a session of Claude Code or Codex. Each of its rounds is an iteration."""

import os
import time
from collections import deque
from typing import NamedTuple

from ralph_tui.agents.sessions import finding
from ralph_tui.agents.sessions.transcript import Transcript
from ralph_tui.engine import enforcement, iterations, watched_loop
from ralph_tui.engine.ending import Ending
from ralph_tui.journal import events as ev
from ralph_tui.journal.elsewhere import Watched
from ralph_tui.journal.records import CommitId, TreeId, Usage
from ralph_tui.runner import decide
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.observe.commits import CommitObserver
from ralph_tui.runner.observe.observer import MOST_EVENTS_AT_ONCE, WatchControls
from ralph_tui.system.files import modified_at
from ralph_tui.workspace import changes, merge

_UNKNOWN = "The session's transcript is missing, or has an unknown format. Its commits count as iterations."
_OVER = "Its session has ended, or was cleared."
_BEFORE_WE_LOOKED = "This work was done before the watching began, and counts as one iteration."


class Round(NamedTuple):
    """A round as it ended. The session goes on while the check of an earlier one still runs."""

    events: list[ev.Event]
    tree: TreeId
    head: CommitId | None
    used: Usage
    answer: str
    is_achieved: bool = False


class SessionObserver(CommitObserver):
    def __init__(self, controls: Controls, loop: Watched) -> None:
        assert loop.session and isinstance(controls, WatchControls)
        self._session = loop.session
        super().__init__(controls, loop)
        transcript = self._transcripts
        transcript.catch_up()
        self._log.record(ev.AgentChosen(self._session.agent, transcript.model))
        # A resumed observer has recorded the past already.
        self._judged_use = self._use() if self._state.current else Usage(0, 0)
        self._seen_rounds, self._has_said_unknown = transcript.rounds, False
        self._events: deque[ev.Event] = deque(maxlen=MOST_EVENTS_AT_ONCE)
        self._ended: Round | None = None
        """A round whose goal has yet to be judged by the agent's own judge."""
        self._rounds: deque[Round] = deque()
        self._watch_controls = controls

    def _open_transcripts(self) -> Transcript:
        return finding.transcript_of(self._session, self._loop.folder)

    def _record_start(self) -> None:
        """Begin from the commit that the session began from, so that its earlier work is judged too."""
        files, transcript = self._run.files, self._transcripts
        now, commit = (
            files.snapshot(),
            transcript.start_commit and files.git.commit_of(transcript.start_commit),
        )
        start = self._files_at_the_start(commit, now) if commit and files.git.is_ancestor(commit) else None
        if start is None and transcript.rounds:
            self._log.note(
                "The work began before the watching did, so the first check already includes some."
            )
        elif start and (changes.between(files.git, start, now) or transcript.is_achieved):
            self._log.note(_BEFORE_WE_LOOKED)
            self._rounds.append(self._round(now)._replace(is_achieved=transcript.is_achieved))
        self._watch_controls.meanwhile = self._look
        head = commit if commit and start else None
        iterations.record_start(self._run, files.measure(start or now), self._check, head)

    def _files_at_the_start(self, commit: CommitId, now: TreeId) -> TreeId:
        """Return the commit's files, with the uncommitted edits that are older than the session."""
        git, began = self._run.files.git, self._transcripts.began
        edited = (change.raw_path for change in changes.between(git, commit, now, with_counts=False))
        older = [path for path in edited if 0 < modified_at(git.folder / os.fsdecode(path)) < began]
        return merge.with_files_of(git, commit, now, older)

    def _look(self) -> None:
        """Read on, and take a snapshot as soon as a round has ended."""
        transcript = self._transcripts
        if not transcript.is_understood and self._has_said_unknown:
            return
        self._events.extend(transcript.new_events())
        if transcript.rounds > self._seen_rounds:
            self._rounds.extend(filter(None, [self._ended]))
            self._seen_rounds, self._ended = transcript.rounds, self._round(self._run.files.snapshot())
        if self._ended and not transcript.awaits_verdict:
            self._rounds.append(
                self._ended._replace(answer=transcript.answer, is_achieved=transcript.is_achieved)
            )
            self._ended = None
            if self._is_asked_to_stop:  # Before the check, during which it would begin another round.
                watched_loop.end(self._run.folder, self._loop)

    def _round(self, tree: TreeId) -> Round:
        events = list(self._events)
        self._events.clear()
        return Round(events, tree, self._run.files.git.head(), self._use(), self._transcripts.answer)

    def _use(self) -> Usage:
        return Usage(self._transcripts.tokens, self._transcripts.dollars)

    def _poll(self) -> Ending | None:
        self._watch_controls.meanwhile = self._look
        standing = finding.standing(self._session, self._transcripts)
        self._look()
        if not self._transcripts.is_understood:
            return self._follow_commits(is_live=standing is not None)
        state, question = standing or ("idle", None)
        is_over = standing is None or (self._is_asked_to_stop and bool(self._rounds or state != "working"))
        if is_over:
            self._wind_up()
        if ending := self._judge_rounds():
            return ending
        if is_over:
            return self._ending(_OVER)
        self._show_round_so_far(state, question)
        return None

    def _wind_up(self) -> None:
        """Make a last round of whatever has not been judged."""
        if self._is_asked_to_stop:
            watched_loop.end(self._run.folder, self._loop)
        self._watch_controls.meanwhile = None
        self._rounds.extend(filter(None, [self._ended]))
        git, now = self._run.files.git, self._run.files.snapshot()
        last = self._rounds[-1].tree if self._rounds else self._state.stage.current.checkpoint
        if changes.between(git, last, now, with_counts=False):
            self._rounds.append(self._round(now)._replace(answer=""))

    def _judge_rounds(self) -> Ending | None:
        run = self._run
        while self._rounds:
            ended = self._rounds.popleft()
            self._record_activity(ended.events, ended.used)
            self._judged_use, self._judged_at = ended.used, time.monotonic()
            claim = f"\n<promise>{run.brief.completion_promise}</promise>" if ended.is_achieved else ""
            # Only the files as they are can be searched for breaches.
            is_current = ended.tree == run.files.snapshot() and ended.head == run.files.git.head()
            tree, head = (None, None) if is_current else (ended.tree, ended.head)
            self._judge(tree, head, said=ended.answer + claim)
            if ended.is_achieved and (ending := decide.finished(run.state, run.brief, can_go_on=False)):
                return ending
        return None

    def _record_activity(self, events: list[ev.Event], used: Usage) -> None:
        if self._state.iteration <= self._state.progress.points[-1].iteration:
            self._begin(self._state.iteration + 1)
            self._before = self._judged_use
        for event in events:
            self._log.record(event)
        self._note_spent(used)

    def _show_round_so_far(self, state: str, question: str | None) -> None:
        run = self._run
        if self._ended:
            events, self._ended = self._ended.events, self._ended._replace(events=[])
            self._record_activity(events, self._ended.used)
        elif self._events or self._transcripts.is_within_a_round:
            events = list(self._events)
            self._events.clear()
            self._record_activity(events, self._use())
        if question != self._state.questions.blocking.get(None):
            self._log.record(ev.SessionWaits(question))
        self._show("The session is idle." if state == "idle" and not self._ended else None)
        if run.brief.checkpoint and time.monotonic() - self._judged_at >= run.brief.checkpoint:
            self._judged_at = time.monotonic()
            enforcement.save_and_enforce(run, "timed")

    def _follow_commits(self, is_live: bool) -> Ending | None:
        """Follow the commits until the transcript makes sense. A new session has none yet."""
        has_committed = self._run.files.git.head() != self._state.current_checkpoint.head
        if not self._has_said_unknown and (has_committed or self._transcripts.is_of_unknown_format):
            self._has_said_unknown = True
            self._log.note(_UNKNOWN)
        if self._has_said_unknown:
            if ending := super()._poll():
                return ending
        elif self._is_asked_to_stop:
            watched_loop.end(self._run.folder, self._loop)
            return self._ending("")
        else:
            self._show(None)
        return None if is_live else self._ending(_OVER)
