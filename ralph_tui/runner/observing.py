"""The observer: it judges a loop that something else runs, and changes nothing in the work tree."""

import time
from abc import ABC, abstractmethod
from collections import deque
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.agents.adapter import LONGEST_TEXT
from ralph_tui.agents.claude_transcripts import Transcripts
from ralph_tui.evidence import answers
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, Watched
from ralph_tui.runner import boundaries, decide, judging, watched_loop
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Ending
from ralph_tui.runner.scratch_check import ScratchCheck
from ralph_tui.workspace import changes

_LOOK_EVERY = 0.5
_MOST_EVENTS_AT_ONCE = 200


class Observer(ABC):
    def __init__(self, controls: Controls, loop: Watched) -> None:
        self._controls, self._run, self._loop = controls, controls.run, loop
        self._checker = ScratchCheck(self._run.git, self._run.folder.path / "copy")
        self._transcripts = self._open_transcripts()
        self._tokens_before = 0

    def follow(self) -> Ending:
        run = self._run
        watched_loop.hold(run.folder, self._loop)
        self._controls.poll()
        if not run.state.points:
            run.snapshots.protect_ignored()
            point = run.measure(run.snapshots.tree())
            saved = run.checkpoint("start", point.checkpoint, point.size)
            judging.take_stock(
                run, ev.Judged(replace(point, checkpoint=saved.id, check=self._check(saved.id)))
            )
        while not (ending := self._look()):
            self._controls.wait(_LOOK_EVERY)
        return ending

    def _open_transcripts(self) -> Transcripts:
        return Transcripts(Path(self._loop.folder), time.time(), session=None)

    @abstractmethod
    def _look(self) -> Ending | None: ...

    @property
    def _has_died(self) -> bool:
        return self._loop.process is not None and not watched_loop.tree(self._loop)

    def _begin(self, iteration: int) -> None:
        self._tokens_before = self._transcripts.tokens
        self._run.record(ev.IterationBegan(iteration))

    def _read_transcripts(self) -> None:
        run = self._run
        for event in deque(self._transcripts.new_events(), maxlen=_MOST_EVENTS_AT_ONCE):
            run.record(event)
        self._transcripts.calls.clear()
        tokens = self._transcripts.tokens - self._tokens_before
        if tokens and tokens != run.state.spent_in_iteration.tokens:
            run.record(ev.Spent(tokens))

    def _judge(self, tree: str | None = None, head: str | None = None) -> None:
        """The files as they are, or as they were at a commit that has been passed already."""
        run, answer = self._run, self._run.secrets.mask(self._transcripts.answer)
        self._transcripts.answer = ""
        run.record(ev.AgentEnded(answer[-LONGEST_TEXT:]))
        point = run.measure(tree) if tree else boundaries.enforce(run)[0]
        boundaries.clear_what_is_over(run, point)
        saved = run.checkpoint("iteration", point.checkpoint, point.size, head=head)
        claimed = answers.claims(answer, run.brief.completion_promise)
        point = replace(point, checkpoint=saved.id, claimed=claimed, check=self._check(saved.id))
        judging.judge(run, judging.completed(run, ev.Judged(point)))

    def _check(self, checkpoint: str) -> CheckResult | None:
        if self._run.brief.check:
            self._run.enter("checking")
        return self._checker.at(checkpoint, self._run.brief, meanwhile=self._controls.poll)

    def _show(self, stale_because: str | None) -> None:
        run = self._run
        reason = stale_because and f"Stale: {stale_because}"
        if (run.state.state, run.state.reason) != ("waiting" if reason else "running", reason):
            run.enter("waiting" if reason else "running", reason)

    def _over(self, how: str) -> Ending:
        run = self._run
        if run.state.asked == "stop":
            return Ending("stopped", "You stopped it.")
        finished = len(run.state.points) > 1 and decide.finished(run.state, run.brief, run.now())
        return finished or Ending("stopped", how)

    def _has_unjudged_changes(self) -> bool:
        run = self._run
        return bool(changes.names(run.git, run.state.history[-1].checkpoint, run.snapshots.tree()))
