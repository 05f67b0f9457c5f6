"""Ending a watched loop, and carrying it on as an in-place run of our own."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ralph_tui.agents.sessions import claude_transcript, finding
from ralph_tui.agents.sessions.transcript import Transcript
from ralph_tui.brief import editing, settings, stored_brief
from ralph_tui.brief.keys import Trait
from ralph_tui.brief.model import keys_with
from ralph_tui.brief.source import BriefSource
from ralph_tui.engine import enforcement, takeover, watched_loop
from ralph_tui.engine.held import holding
from ralph_tui.engine.rollback import Target
from ralph_tui.fleet import listing, recovery
from ralph_tui.fleet.control import fork, start, steering, watch
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.fleet.views import cards, sessions
from ralph_tui.journal import events as ev
from ralph_tui.journal.elsewhere import Watched
from ralph_tui.journal.folder import RunFolder, all_run_folders
from ralph_tui.journal.records import WORKING, Usage
from ralph_tui.journal.summary import Summary
from ralph_tui.runner.agent import installed
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import decode, read_if_present
from ralph_tui.system.polling import wait_until


class TakeOver(RunRequest[str | None]):
    """Take over a watched loop, or a session that `run` names. Returns the new run's id.

    The result is None if the loop's round has not ended within `patience`. The request can then be repeated.
    """

    now: bool = False
    settings: dict[str, Any] = {}
    patience: float | None = None

    def perform(self) -> str | None:
        try:
            listing.find(self.run)
        except listing.NoSuchRunError:
            return replace(self, run=self._watch_first()).perform()
        run = self.require("takeover")
        assert run.watched
        transcript = (
            finding.transcript_of(run.watched.session, run.watched.folder) if run.watched.session else None
        )
        # All that can be refused comes first, so that no loop is ended in vain.
        source = _brief_for(self.folder, run.watched, transcript, self.settings)
        if not self._end_the_loop(run):
            return None
        return self._carry_on(run.watched, source, transcript)

    def describe(self, run_id: str | None) -> str:
        return f"It goes on as {run_id}." if run_id else "It is taken over when its round has ended."

    def _watch_first(self) -> str:
        """Return the run that watches the session, which may have ended since this request was last made."""
        runs = sorted(map(listing.summary, all_run_folders()), key=lambda run: -run.created_at)
        for run in (
            run for run in runs if not run.taken_over_by and (run.is_live or run.outcome == "stopped")
        ):
            if run.watched and run.watched.session and run.watched.session.id.startswith(self.run):
                return run.id
        session = sessions.find(self.run)
        own = {key: raw for key, raw in self.settings.items() if key in keys_with(Trait.WATCH)}
        return session.run or watch.Watch(session.folder, own, session=session.address.id).perform()

    def _end_the_loop(self, run: Summary) -> bool:
        def has_ended() -> bool:
            return not recovery.recover(self.folder).is_live

        # Its first check gives the new run its starting point.
        if not wait_until(lambda: listing.summary(self.folder).current or has_ended(), self.patience):
            return False
        if self.now and run.state in WORKING and run.watched and not run.watched.can_be_ended:
            raise CockpitError(
                "Its process is not known, so it can only end after its round. Leave out --now."
            )
        if self.now and not has_ended():
            with self.folder.locked():
                steering.kill(self.folder)
        elif not has_ended() and run.asked != "stop":
            steering.send(self.folder, ev.Asked("stop"))
        if not wait_until(has_ended, self.patience):
            return False
        if run.state in WORKING and listing.summary(self.folder).reason == watched_loop.ONLY_CANCELLED:
            raise CockpitError(f"{watched_loop.ONLY_CANCELLED} Take it over again once that has ended.")
        return True

    def _carry_on(self, loop: Watched, source: BriefSource, transcript: Transcript | None) -> str:
        advice = cards.advice_for_the_agent(listing.summary(self.folder))
        with self.folder.locked():
            with takeover.taking_over(self.folder) as old:
                if old.state.landing.taken_over_by:
                    raise CockpitError(f"It has been taken over by {old.state.landing.taken_over_by}.")
                if (going_on := watched_loop.end(self.folder, loop)) and loop.can_be_ended:
                    raise CockpitError(
                        f"Nothing was started, since the loop may still be at work. {going_on}"
                    )
                enforcement.save_and_enforce(old, "end")
                state = old.state

            def prepare(new: RunFolder) -> None:
                fork.inherit(self.folder, new, Target(state.checkpoints.taken[-1], "its end"))
                with holding(new) as run:
                    if advice:
                        run.log.tell(advice)
                    if transcript and loop.session and run.brief.agent == loop.session.agent:
                        transcript.catch_up()
                        used = transcript.final_usage or Usage(transcript.tokens, transcript.dollars)
                        run.log.record(ev.ConversationChanged(loop.session.id, borrowed=used))

            beginning = start.Beginning(forked_from=self.folder.id, prepare=prepare)
            started = start.create(
                source, Path(state.origin.repo), beginning if state.current else start.Beginning()
            )
            with takeover.taking_over(self.folder) as old:
                old.log.record(ev.TakenOver(started.folder.id))
        return started.folder.id


def _brief_for(
    folder: RunFolder, loop: Watched, transcript: Transcript | None, given: dict[str, Any]
) -> BriefSource:
    """Return the watched run's brief, with the loop's goal and agent, and the limits of any run of ours."""
    watched, keys = stored_brief.source_of(folder), dict[str, Any]()
    if transcript:
        transcript.catch_up()
    if "task" not in given:
        keys["task"] = _goal_of(watched.resolve().task, loop, transcript)
    if loop.session and transcript and "agent" not in given:
        keys |= {"agent": loop.session.agent} | ({"model": transcript.model} if transcript.model else {})
    source = replace(editing.with_keys(watched, keys), defaults=settings.load().defaults)
    source = source.with_overrides({"workspace": "in-place"}).with_settings(given)
    if not (brief := source.resolve()).in_place:
        raise InputError(
            "A loop that is taken over goes on in its own folder. Leave out workspace, or fork it later."
        )
    start.require_supported(brief)
    if problem := not brief.setup and installed.missing_agent(brief, workdir=None):
        raise CockpitError(f"{problem} The loop was left alone.")
    return source


def _goal_of(written: str, loop: Watched, transcript: Transcript | None) -> str:
    if transcript and transcript.goal and not loop.plugin:
        return transcript.goal
    if watch.NO_GOAL not in written:
        return written
    if loop.session is None:
        usual_file = decode(read_if_present(Path(loop.folder, "PROMPT.md")) or b"", "replace")
        if prompt := usual_file.strip() or claude_transcript.script_prompt_in(Path(loop.folder)):
            return prompt
    raise InputError('It has no goal to go on with. Give it one: --set task="…". The loop was left alone.')
