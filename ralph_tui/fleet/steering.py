"""Pause, resume, message, stop and kill. Each returns a sentence that says what happened."""

import os
import secrets
import time
from contextlib import nullcontext
from pathlib import Path

from ralph_tui.brief import source
from ralph_tui.brief.values import Raw
from ralph_tui.display import abilities
from ralph_tui.fleet import reviving, runs, settling, starting, watching
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox, store
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.journal.records import Request
from ralph_tui.journal.summary import Summary
from ralph_tui.runner import decide, rollback, watched_loop
from ralph_tui.runner.controls import PARTLY_FROZEN
from ralph_tui.system import processes
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.polling import wait_until
from ralph_tui.system.text import listing, plain

_ANSWER_TIMEOUT = 3


def deliver(folder: RunFolder, event: ev.Event) -> None:
    """Within a `turn`: get an event into the journal, through the runner if there is one."""
    letter = inbox.post(folder, event)
    # A runner that is busy with a long checkpoint finds the letter afterwards.
    wait_until(lambda: not letter.exists() or not settling.has_runner(folder), _ANSWER_TIMEOUT)
    if letter.exists() and not settling.has_runner(folder):
        with settling.taking_over(folder):
            pass


def pause(folder: RunFolder, now: bool = False) -> str:
    runs.require_able(folder, "freeze" if now else "pause")
    run = _ask(folder, "freeze" if now else "pause")
    if not now:
        return f"{run.name} {'is paused' if run.state == 'paused' else 'will pause after this iteration'}."
    if wait_until(lambda: runs.summary(folder).state in ("paused", "ended"), _ANSWER_TIMEOUT):
        return (
            f"{run.name}: {PARTLY_FROZEN}" if watched_loop.wakeful(run.watched) else f"{run.name} is frozen."
        )
    return f"{run.name} is busy with git, and freezes when that is done. `kill` ends it now."


def stop(folder: RunFolder) -> str:
    if abilities.obstacle(_require_live(folder), "kill"):
        return unwatch(folder)
    was_frozen = runs.summary(folder).asked == "freeze"
    run = _ask(folder, "stop")
    if was_frozen and run.is_live:
        return f"{run.name} is thawed to finish this iteration, and will then stop. `kill` ends it now."
    return f"{run.name} {'will stop after this iteration' if run.is_live else 'has stopped'}."


def unwatch(folder: RunFolder) -> str:
    runs.require_able(folder, "unwatch")
    run = _ask(folder, "unwatch")
    runs.wait(folder, _ANSWER_TIMEOUT)
    return f"{run.name} is no longer watched. The loop itself goes on."


def kill(folder: RunFolder) -> str:
    run = _require_live(folder, "kill")
    with settling.turn(folder):
        kill_within_turn(folder)
    going_on = run.watched and watched_loop.out_of_reach(run.watched)
    return f"{run.name} was killed; its work is checkpointed. {going_on or ''}".strip()


def kill_within_turn(folder: RunFolder) -> None:
    if settling.has_runner(folder):
        inbox.post(folder, ev.Asked("kill"))
        # The runner can still learn what the iteration cost. One that does not answer goes with the rest.
        if not wait_until(lambda: not settling.has_runner(folder), _ANSWER_TIMEOUT):
            processes.end(lambda: processes.of_runs([folder.path]))
    if loop := watched_loop.held(folder):
        watched_loop.end(folder, loop)
    with settling.taking_over(folder):
        pass


def resume(folder: RunFolder) -> str:
    run = runs.require_able(folder)
    if not run.is_live:
        return _relaunch(folder, run)
    if not run.can_resume:
        return f"{run.name} is already running."
    if not (run.in_place or Path(run.workdir).is_dir()):
        # Only a run without a runner can be given its worktree back.
        kill(folder)
        return _relaunch(folder, run)
    _ask(folder, "resume")
    wait_until(lambda: runs.summary(folder).state != "paused", _ANSWER_TIMEOUT)
    return f"{run.name} goes on."


def require_room(folder: RunFolder, changes: dict[str, Raw]) -> None:
    """Refuse to resume a run whose limits, with these changes, leave it nothing."""
    state = store.read_state(folder)
    before = source.load(folder.brief)
    brief = before.with_overrides(changes).resolve()
    state.limits = starting.limits_of(brief, state.limits, brief.differences(before.resolve()))
    if (
        state.state == "ended"
        and not state.origin.watched
        and (limit := decide.spent(state, brief, decide.Now(state.worked, time.time(), None)))
    ):
        remedy = f"ralph-cockpit resume {folder.id} --set {limit.key}=…"
        raise CockpitError(f"{limit.key} leaves {state.name} no room to go on. Raise it: {remedy}")


def resumable() -> list[Summary]:
    """The runs that ended through no decision about them."""
    return [run for run in runs.summaries() if run.outcome in ("halted", "interrupted")]


def interrupted_schedules() -> list[Summary]:
    """For a start-up script, which must not undo an emergency stop."""
    interrupted = (run for run in runs.summaries() if run.outcome == "interrupted")
    return [run for run in interrupted if source.load(run_folder(run.id).brief).resolve().every]


def say(folder: RunFolder, text: str) -> str:
    runs.require_able(folder, "message")
    words = Secrets(os.environ).mask(plain(text)).strip()
    if not words:
        raise InputError("The message is empty. Say what the agent should know.")
    with settling.turn(folder):
        deliver(folder, ev.MessageSent(secrets.token_hex(4), words))
    run = runs.summary(folder)
    return (
        f"Sent to {run.name}." if run.is_live else f"{run.name} has ended; it gets this when you resume it."
    )


def send_back(folder: RunFolder, text: str) -> str:
    require_room(folder, {})
    say(folder, text)
    return resume(folder)


def dismiss(folder: RunFolder, kind: str) -> str:
    active = [flag.kind for flag in runs.summary(folder).active_flags]
    if kind not in active:
        raise CockpitError(f"{folder.id} has no active {kind} flag. It has {listing(active, 9) or 'none'}.")
    with settling.turn(folder):
        deliver(folder, ev.FlagCleared(kind, dismissed=True))
    return f"Dismissed {kind} until there is new evidence."


def _ask(folder: RunFolder, request: Request) -> Summary:
    _require_live(folder)
    with settling.turn(folder):
        deliver(folder, ev.Asked(request))
    return runs.summary(folder)


def _require_live(folder: RunFolder, deed: abilities.Operation = "change") -> Summary:
    run = runs.require_able(folder, deed)
    if not run.is_live:
        raise CockpitError(f"{run.id} has already ended ({run.outcome}). {run.reason}")
    return run


def _relaunch(folder: RunFolder, ended: Summary) -> str:
    if ended.watched:
        watching.require_still_there(ended.watched)
    workdir = Path(ended.workdir)
    checkout = starting.sole_use_of(workdir, but=folder.id) if ended.in_place else nullcontext()
    with checkout, settling.turn(folder):
        if runs.summary(folder).is_live:
            return f"{ended.name} is already running."
        with settling.taking_over(folder) as run:
            require_room(folder, {})
            reviving.ensure_workspace(run)
            rollback.finish_what_was_cut_short(run)
            run.record(ev.Resumed())
        starting.launch(folder)
    return f"{ended.name} is running again."
