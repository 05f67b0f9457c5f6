"""Pausing, stopping and killing a run, and sending it messages."""

import os
import secrets
from typing import NamedTuple

from ralph_tui.display import abilities
from ralph_tui.engine import enforcement, takeover, watched_loop
from ralph_tui.engine.takeover import ANSWER_TIMEOUT
from ralph_tui.fleet import listing, recovery
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.summary import Summary
from ralph_tui.system import text
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.polling import wait_until


def deliver(folder: RunFolder, event: ev.Event) -> None:
    """Record an event, through the runner if there is one. The caller holds the command lock."""
    posted = inbox.post(folder, event)
    # A runner that is busy with a long checkpoint finds it afterwards.
    wait_until(lambda: not posted.exists() or not folder.has_runner, ANSWER_TIMEOUT)
    if posted.exists():
        takeover.end_if_abandoned(folder)


def send(folder: RunFolder, event: ev.Event, until: tuple[str, ...] = ()) -> Summary:
    """Take the command lock and `deliver` an event. Then wait briefly for one of the states in `until`."""
    with folder.locked():
        deliver(folder, event)
    wait_until(lambda: not until or listing.summary(folder).state in until, ANSWER_TIMEOUT)
    return listing.summary(folder)


def kill(folder: RunFolder) -> None:
    """End a run now, and checkpoint its work. The caller holds the command lock."""
    takeover.kill(folder, ev.Asked("kill"))
    if loop := watched_loop.registered(folder):
        watched_loop.end(folder, loop)
    with takeover.taking_over(folder):
        pass


class Pause(RunRequest[Summary]):
    def perform(self) -> Summary:
        self.require("pause", live=True)
        return send(self.folder, ev.Asked("pause"))

    def describe(self, run: Summary) -> str:
        return f"{run.name} {'is paused' if run.state == 'paused' else 'will pause after this iteration'}."


class Freeze(RunRequest[Summary]):
    def perform(self) -> Summary:
        self.require("freeze", live=True)
        return send(self.folder, ev.Asked("freeze"), until=("paused", "ended"))

    def describe(self, run: Summary) -> str:
        if run.state not in ("paused", "ended"):
            return f"{run.name} is busy with git, and freezes when that is done. `kill` ends it now."
        is_partly = run.reason == watched_loop.PARTLY_FROZEN
        return f"{run.name}: {run.reason}" if is_partly else f"{run.name} is frozen."


class Unwatch(RunRequest[Summary]):
    def perform(self) -> Summary:
        self.require("unwatch", live=True)
        return send(self.folder, ev.Asked("unwatch"), until=("ended",))

    def describe(self, run: Summary) -> str:
        return f"{run.name} is no longer watched. The loop itself goes on."


class Stopped(NamedTuple):
    run: Summary
    was_frozen: bool


class Stop(RunRequest[Stopped]):
    """End a run after this iteration. If a watched loop cannot be stopped, only the watching ends."""

    def perform(self) -> Stopped:
        before = self.require(live=True)
        if abilities.obstacle(before, "kill"):
            return Stopped(Unwatch(before.id).perform(), was_frozen=False)
        return Stopped(send(self.folder, ev.Asked("stop")), was_frozen=before.asked == "freeze")

    def describe(self, result: Stopped) -> str:
        run = result.run
        if abilities.obstacle(run, "kill"):
            return Unwatch(run.id).describe(run)
        if result.was_frozen and run.is_live:
            return f"{run.name} is thawed to finish this iteration, and will then stop. `kill` ends it now."
        return f"{run.name} {'will stop after this iteration' if run.is_live else 'has stopped'}."


class Kill(RunRequest[Summary]):
    def perform(self) -> Summary:
        self.require("kill", live=True)
        with self.folder.locked():
            kill(self.folder)
        return listing.summary(self.folder)

    def describe(self, run: Summary) -> str:
        going_on = run.watched and watched_loop.out_of_reach(run.watched)
        return f"{run.name} was killed; its work is checkpointed. {going_on or ''}".strip()


class Say(RunRequest[Summary]):
    """Send a message, with the comments that are not yet sent. It answers the question that is shown."""

    text: str

    def perform(self) -> Summary:
        from ralph_tui.fleet.views import comments  # The emergency stop needs no diffs.

        run, unsent = self.require("message"), comments.unsent(self.folder)
        if not (
            words := Secrets(os.environ).mask(text.plain(comments.as_message(unsent, self.text))).strip()
        ):
            raise InputError("The message is empty. Say what the agent should know.")
        # Comments on the code are no answer to a question that was asked in passing.
        answered = tuple(each for each in run.questions[:1] if each.is_blocking or not unsent)
        run = send(self.folder, ev.MessageSent(secrets.token_hex(4), words, answered))
        if unsent:
            comments.keep(self.folder, [])
        return run

    def describe(self, run: Summary) -> str:
        later = f"{run.name} has ended; it gets this when you resume it."
        return f"Sent to {run.name}." if run.is_live else later


class Dismiss(RunRequest[Summary]):
    kind: str

    def perform(self) -> Summary:
        run = recovery.recover(self.folder)
        if self.kind not in (active := [flag.kind for flag in run.active_flags]):
            others = text.listing(active, 9) or "none"
            raise CockpitError(f"{run.id} has no active {self.kind} flag. It has {others}.")
        run = send(self.folder, ev.FlagCleared(self.kind, dismissed=True))
        if self.kind == "suspect" and run.outcome == "claimed" and run.is_judged:
            self._decide_again()
        return listing.summary(self.folder)

    def describe(self, run: Summary) -> str:
        is_done = self.kind == "suspect" and run.outcome == "done"
        return f"Dismissed {self.kind}" + (
            f", so {run.name} is done." if is_done else " until there is new evidence."
        )

    def _decide_again(self) -> None:
        """Decide the outcome again: the dismissed flag may be all that kept the run from being `done`."""
        from ralph_tui.runner import decide  # No other request needs the runner's rules.

        with self.folder.locked():
            if self.folder.has_runner:
                return
            with takeover.taking_over(self.folder) as run:
                enforcement.save_edits(run)
                if run.state.progress.unjudged:
                    return
                if ending := decide.after_dismissal(run.state, run.brief):
                    run.log.record(ev.Ended(ending.outcome, ending.reason))
