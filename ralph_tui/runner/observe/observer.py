"""The observer: it judges a loop that something else runs, and changes nothing in the work tree."""

import signal
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ralph_tui.agents.adapter import LONGEST_TEXT, Reply
from ralph_tui.agents.sessions.claude_transcript import ClaudeTranscript
from ralph_tui.agents.sessions.transcript import Transcript
from ralph_tui.engine import enforcement, iterations, watched_loop
from ralph_tui.engine.ending import AT_ONCE, Ending
from ralph_tui.engine.held import Run
from ralph_tui.engine.iterations import Checked
from ralph_tui.engine.shell import SetupError
from ralph_tui.evidence.checks import check_log, known_failures
from ralph_tui.journal import events as ev
from ralph_tui.journal.elsewhere import Watched
from ralph_tui.journal.records import CommitId, Point, TreeId, Usage
from ralph_tui.proof import experiments, subject
from ralph_tui.proof.checkout import CleanCheckout, remove_leftovers
from ralph_tui.runner import decide
from ralph_tui.runner.controls import FROZEN, Controls
from ralph_tui.system import processes
from ralph_tui.system.errors import CANNOT_RUN
from ralph_tui.workspace import changes

_POLL_INTERVAL, _LOOK_INTERVAL = 0.5, 0.2
_REFREEZE_INTERVAL = 0.1
MOST_EVENTS_AT_ONCE = 200


class Checker:
    """Runs the check on commits and checkpoints, in a clean checkout."""

    def __init__(self, run: Run, checkout: CleanCheckout) -> None:
        self._run, self._checkout = run, checkout
        self.could_run = False
        """Whether the check has run on any of the trees."""

    def check(self, checkpoint: CommitId) -> Checked:
        run = self._run
        if not run.brief.check:
            return Checked(None)
        head = subject.head_of(run, checkpoint) if run.state.origin.watched else checkpoint
        # The first commits may lack what the setup needs. The check then shows what that means.
        with suppress(SetupError):
            self._checkout.reused(run.files.git.tree_of(checkpoint), head, keep_ignored=True)
        shell = self._checkout.shell._replace(note=run.log.note)
        if run.state.origin.watched:
            shell = shell._replace(open_log=lambda: run.log.open_output(check_log.NAME))
        judged, results = shell.check()
        self.could_run |= all(result.exit_code not in CANNOT_RUN for result in results)
        return Checked(judged)


class WatchControls(Controls):
    """The observer's controls. A freeze holds the watched loop too, but Ctrl+C only ends the watching."""

    endings = Controls.endings | {signal.SIGINT: AT_ONCE["unwatch"]}

    meanwhile: Callable[[], object] | None = None
    """If set, it is called five times a second, even while a check runs."""

    def wait(
        self, timeout: float | None, readers: Sequence[int] = (), writers: Sequence[int] = ()
    ) -> list[int]:
        if self.meanwhile:
            self.meanwhile()
            timeout = _LOOK_INTERVAL if timeout is None else min(timeout, _LOOK_INTERVAL)
        return super().wait(timeout, readers, writers)

    def _stay_frozen(self) -> None:
        loop = self.run.state.origin.watched
        awake = watched_loop.unfreezable(loop)

        def everything() -> set[int]:
            return (self.processes() | watched_loop.processes_of(loop)) - awake

        with processes.frozen(everything):
            self.run.log.enter("paused", watched_loop.PARTLY_FROZEN if awake else FROZEN)
            while self._life.asked in ("freeze", "pause"):
                processes.freeze(everything)
                self._select(_REFREEZE_INTERVAL if awake else None)


class Observer(ABC):
    def __init__(self, controls: Controls, loop: Watched) -> None:
        self._controls, self._run, self._loop = controls, controls.run, loop
        self._log, self._state = controls.run.log, controls.run.state
        self._checkout = CleanCheckout.of(self._run, controls)
        self._checker = Checker(self._run, self._checkout)
        self._transcripts = self._open_transcripts()
        self._before = Usage(0, 0)
        """What the loop had used when this iteration began."""

    def follow(self) -> Ending:
        remove_leftovers(self._run.folder.path)
        with self._checkout:
            return self._follow()

    def _follow(self) -> Ending:
        run = self._run
        watched_loop.register(run.folder, self._loop)
        self._controls.poll()
        if not run.state.current:
            run.files.snapshots.protect_ignored()
            self._record_start()
        while True:
            if iterations.needs_check(run):
                iterations.check_again(run, self._check)
            if ending := self._poll():
                return ending
            self._controls.wait(_POLL_INTERVAL)

    def _record_start(self) -> None:
        iterations.record_start(self._run, self._run.files.measure(), self._check)

    def _open_transcripts(self) -> Transcript:
        return ClaudeTranscript(Path(self._loop.folder), since=time.time())

    @abstractmethod
    def _poll(self) -> Ending | None: ...

    @property
    def _has_died(self) -> bool:
        return self._loop.process is not None and not watched_loop.processes_of(self._loop)

    @property
    def _is_asked_to_stop(self) -> bool:
        return self._state.lifecycle.asked == "stop"

    def _begin(self, iteration: int) -> None:
        self._before = Usage(self._transcripts.tokens, self._transcripts.dollars)
        self._log.record(ev.IterationBegan(iteration))

    def _read_transcripts(self) -> None:
        for event in deque(self._transcripts.new_events(), maxlen=MOST_EVENTS_AT_ONCE):
            self._log.record(event)
        self._note_spent(Usage(self._transcripts.tokens, self._transcripts.dollars))

    def _note_spent(self, total: Usage) -> None:
        tokens = (total.tokens or 0) - (self._before.tokens or 0)
        dollars = total.cost_usd and round(total.cost_usd - (self._before.cost_usd or 0), 6)
        if tokens > 0 and tokens != self._state.spending.in_turn.tokens:
            self._log.record(ev.Spent(tokens, dollars, is_estimate=bool(dollars)))

    def _judge(
        self, tree: TreeId | None = None, head: CommitId | None = None, said: str | None = None
    ) -> None:
        """Record an iteration for the files as they are, or as they were at an earlier commit of the loop."""
        run, answer = self._run, self._log.secrets.mask(self._transcripts.answer if said is None else said)
        if said is None:
            self._transcripts.answer = ""
        self._log.record(ev.AgentEnded(answer[-LONGEST_TEXT:]))
        files = run.files.measure(tree) if tree else enforcement.enforce(run)[0]
        enforcement.clear_fixed_breaches(run, files)
        turn = iterations.TurnResult(Reply(answer), agent=self._state.conversation.agent)
        iterations.record_iteration(run, files, turn, self._check, self._review, head)

    def _review(self, point: Point) -> Point:
        run = self._run
        if not (run.brief.check and decide.could_finish(run.state, run.brief, point)):
            return point
        excuse = partial(known_failures.excuse, known=run.state.stage.known_failures)
        return experiments.prove(run, point, self._checkout, {}, excuse)

    def _check(self, checkpoint: CommitId) -> iterations.Checked:
        if self._run.brief.check:
            self._log.enter("checking")
        return self._checker.check(checkpoint)

    def _show(self, reason: str | None) -> None:
        """Show the loop as running, or as waiting for this reason."""
        life = self._state.lifecycle
        if (life.state, life.reason) != ("waiting" if reason else "running", reason):
            self._log.enter("waiting" if reason else "running", reason)

    def _ending(self, otherwise: str) -> Ending:
        if self._is_asked_to_stop:
            return Ending("stopped", "You stopped it.")
        has_worked = len(self._state.progress.points) > 1
        finished = has_worked and decide.finished(self._state, self._run.brief, can_go_on=False)
        return finished or Ending("stopped", otherwise)

    def _has_unjudged_changes(self) -> bool:
        files = self._run.files
        return bool(changes.between(files.git, self._state.stage.current.checkpoint, files.snapshot()))
