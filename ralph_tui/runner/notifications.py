"""Telling the user when a run ends, asks, pauses itself, raises a warning or has to wait for long."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from queue import SimpleQueue
from typing import NamedTuple

from ralph_tui.brief import stored_brief
from ralph_tui.display import health
from ralph_tui.display.phrases import without_markup
from ralph_tui.engine import takeover
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import CheckResult, PlannedTask, Point, TaskResult
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import summarize
from ralph_tui.system.text import clip, clock_time, count, plain

_WAIT_AT_THE_END = 10
_LONG_WAIT = 3600
_ASKS = "asks you"


class Notice(NamedTuple):
    title: str
    body: str
    good: bool = False


def notice_of(event: ev.Event, state: RunState) -> Notice | None:
    """Return the notification for an event, if it deserves one.

    The title says what happened. The body says why, and where the run stands: enough for a lock screen.
    """
    if (news := _news(event, state)) is None:
        return None
    (what, why), run = news, summarize(state)
    why, command = clip(why, 400), f"status {run.id}"
    if run.needs_answer and (what == _ASKS or isinstance(event, ev.Ended)):
        asked = [without_markup(question.text) for question in run.questions if question.is_blocking]
        what, why = _ASKS, "\n".join([*asked, why] if run.parked else asked)
        command = f"say {run.id} --resume ANSWER" if run.kind.is_steered else command
    measure = {"errors": health.errors(run)} if run.first_metric is None else {"metric": health.metric(run)}
    figures = measure | {"tasks": health.tasks(run), "cost": health.cost_of(run)}
    known = [f"{name} {figure}" for name, figure in figures.items() if figure != health.UNKNOWN]
    totals = health.diff(run), health.working_time(run)
    figures_line = " · ".join([f"Iteration {run.iteration}", *known, *totals])
    body = f"{why}\n{figures_line}\nralph-cockpit {command}"
    return Notice(f"{clip(run.name, 40)}: {what}", body, good=what in ("done", "planned"))


def _news(event: ev.Event, state: RunState) -> tuple[str, str] | None:
    """Return what has happened, and why."""
    match event:
        case ev.Ended():
            return event.outcome, event.reason
        case ev.TaskParked() if event.task in state.questions.blocking:
            return _ASKS, f"“{event.task}” is parked until you answer."
        case ev.TaskMoved(task=PlannedTask(state="parked", result=TaskResult(question=str())) as task):
            return _ASKS, f"“{task.name}” is parked until you answer."
        case ev.SessionWaits(question=str()):
            return _ASKS, ""
        case ev.FlagRaised(flag=flag) if flag.severity != "note":
            return flag.kind, flag.evidence
        case ev.Judged(point=Point(check=CheckResult(by="report", passed=False) as report)):
            return count(len(report.failing), "FAIL line"), "\n".join(report.failing)
        case ev.StateChanged(state="paused") if state.lifecycle.asked_because or _is_plan_stuck(state):
            return "paused, needs you", state.lifecycle.asked_because or event.reason or ""
        case ev.StateChanged(until=float(until)) if state.origin.kind.has_tasks and _is_held_up(state, event):
            return f"waits until {clock_time(until)}", event.reason or ""
        case ev.Postponed(limited=True) if event.until - event.time > _LONG_WAIT:
            return f"usage limit until {clock_time(event.until)}", event.reason
    return None


def _is_plan_stuck(state: RunState) -> bool:
    return state.origin.kind.has_tasks and not state.lifecycle.asked


def _is_held_up(plan: RunState, event: ev.StateChanged) -> bool:
    return bool(plan.plan.having("running")) and (event.until or 0) - event.time > _LONG_WAIT


def report_death(folder: RunFolder) -> RunState:
    """End the run of a runner that was killed, and send the notification that it could not."""
    with folder.locked():
        state = takeover.end_if_abandoned(folder)
    life = state.lifecycle
    if life.outcome and (notice := notice_of(ev.Ended(life.outcome, life.reason or ""), state)):
        notifier = Notifier(on_failure=print)
        notifier.send(notice, stored_brief.of(folder).notify)
        notifier.finish()
    return state


def problem_with(url: str) -> str | None:
    """Return what is wrong with a URL, if anything. Only its scheme is named: the rest is often a secret."""
    import apprise  # Slow to import, and most runs have no use for it.

    expanded = os.path.expandvars(url)
    if "${" in expanded:
        return f"a variable in the {_scheme(url)} URL is not set"
    return None if apprise.Apprise().add(expanded) else f"Apprise does not understand the {_scheme(url)} URL"


class Notifier:
    """Sends notifications in the background.

    Each address has a thread and a queue, so a dead one delays neither the loop nor the others.
    """

    def __init__(self, on_failure: Callable[[str], object]) -> None:
        self._secrets, self._on_failure = Secrets(os.environ), on_failure
        self._senders: dict[str, tuple[threading.Thread, SimpleQueue[Notice | None]]] = {}

    def send(self, notice: Notice, urls: Iterable[str]) -> None:
        title, body = (self._secrets.mask(plain(text)) for text in notice[:2])
        for url in urls:
            if url not in self._senders:
                queue: SimpleQueue[Notice | None] = SimpleQueue()
                thread = threading.Thread(target=self._deliver, args=(url, queue), daemon=True)
                self._senders[url] = thread, queue
                thread.start()
            self._senders[url][1].put(Notice(title, body, notice.good))

    def finish(self) -> None:
        deadline = time.monotonic() + _WAIT_AT_THE_END
        for thread, queue in self._senders.values():
            queue.put(None)
            thread.join(max(deadline - time.monotonic(), 0))

    def _deliver(self, url: str, queue: "SimpleQueue[Notice | None]") -> None:
        import apprise

        sender = apprise.Apprise(os.path.expandvars(url))
        while notice := queue.get():
            kind = apprise.NotifyType.SUCCESS if notice.good else apprise.NotifyType.WARNING
            # As text, so that a service which takes markup escapes what the agent wrote.
            if not sender.notify(notice.body, notice.title, kind, body_format=apprise.NotifyFormat.TEXT):
                self._on_failure(f"The notification “{notice.title}” could not be sent by {_scheme(url)}.")


def _scheme(url: str) -> str:
    return url.partition("://")[0][:20] if "://" in url else "given"
