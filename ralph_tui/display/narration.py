"""Events in words. The pane, `logs` and the cockpit all use these."""

import time
from typing import NamedTuple

from ralph_tui.display.phrases import CUTS, Tone, agent_words, check_sentence, left_out_words, size_words
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Command, Point, Score
from ralph_tui.system.text import clock_time, count, listing, plain, rounded, span

LABEL_WIDTH = 9
_REQUESTS: dict[Command, str] = {
    "pause": "pause after this iteration",
    "freeze": "freeze now",
    "resume": "resume",
    "stop": "stop after this iteration",
    "kill": "kill now",
    "halt": "emergency stop",
    "unwatch": "stop watching",
}
_ANSI: dict[Tone, str] = {"plain": "0", "quiet": "2", "heading": "1", "good": "32", "warn": "33", "bad": "31"}


class Line(NamedTuple):
    time: float
    label: str
    text: str
    tone: Tone
    detail: str = ""
    """A tool call's whole input, or its output."""

    @property
    def clock(self) -> str:
        return time.strftime("%H:%M:%S", time.localtime(self.time))

    def printable(self, colour: bool) -> str:
        lead = f"{self.clock}  {self.label:<{LABEL_WIDTH}} "
        line = plain(lead + self.text.replace("\n", "\n" + " " * len(lead)))
        return f"\x1b[{_ANSI[self.tone]}m{line}\x1b[0m" if colour else line


_Words = tuple[str, str, Tone] | None


def tell(event: ev.Event) -> Line | None:
    readers = _of_agent, _of_verdict, _of_life, _of_progress, _of_plan, _of_handover, _of_user, _of_landing
    words = next(filter(None, (read(event) for read in readers)), None)
    if words is None:
        return None
    return Line(event.time, *words, getattr(event, "detail", ""))


def _of_parking(reasons: dict[str, str]) -> _Words:
    sentences = [f"“{task}”. {reason}" for task, reason in reasons.items()]
    more = f" And {count(len(sentences) - 1, 'more task')}." if sentences[1:] else ""
    return ("parked", sentences[0] + more, "warn") if sentences else None


def _of_agent(event: ev.Event) -> _Words:
    match event:
        case ev.IterationBegan():
            task = f": {event.task}" if event.task else ""
            return "─" * LABEL_WIDTH, f"Iteration {event.iteration}{task}", "heading"
        case ev.VerifierBegan():
            return "verifier", "A second agent now reviews the work.", "heading"
        case ev.TaskParked():
            return _of_parking({event.task: event.reason})
        case ev.Said():
            return "agent", event.text, "plain"
        case ev.ToolCalled():
            return event.tool, event.target, "plain"
        case ev.ToolReturned():
            return "", f"↳ {event.note}  ({event.seconds:.1f}s)", "warn" if event.failed else "quiet"
        case ev.Refused():
            return (
                "denied",
                event.reason[:1].upper() + event.reason[1:] if event.by_sandbox else event.reason,
                "bad",
            )
        case ev.AgentEnded(cut=cut) if cut:
            return "cut off", f"The agent was ended: {CUTS[cut]}.", "warn"
        case ev.AgentEnded(error=error) if error:
            return "error", error, "bad"
    return None


def _of_verdict(event: ev.Event) -> _Words:
    match event:
        case ev.Checkpointed(checkpoint=saved):
            return "saved", f"checkpoint {saved.id[:8]} ({saved.kind}): {size_words(saved.size)}", "quiet"
        case ev.Judged():
            return _of_point(event.point, event.again)
        case ev.FlagRaised(flag=flag):
            return "▲ flag", f"{flag.kind}: {flag.evidence}", "bad" if flag.severity == "severe" else "warn"
        case ev.FlagCleared():
            return "flag", f"{event.kind} {'dismissed' if event.dismissed else 'cleared'}", "good"
        case ev.Noted():
            return ("debug", event.text, "quiet") if event.debug else ("note", event.text, "warn")
    return None


def _of_point(point: Point, again: bool) -> _Words:
    check = check_sentence(point.check, names=3) + ("" if point.failing else ".") if point.check else ""
    if point.score:
        return _of_score(point.score, is_attempt=bool(point.iteration) and not again)
    if again or point.iteration == 0:
        return ("check", check, "plain") if check else None
    if point.check and point.check.by == "report":
        return "judged", check, "warn" if point.errors else "good"
    verdict = "Progress." if point.progress else "No progress."
    if point.conflicts:
        verdict += f" Conflict markers remain in {listing(point.conflicts)}."
    if point.tasks and point.tasks.completed:
        verdict += f" Completed {listing([f'“{name}”' for name in point.tasks.completed])}."
    if (originals := point.proof("original-tests")) and originals.passed:
        check += f" Original tests: {originals.detail}."
    if (clean := point.proof("clean-checkout")) and not clean.passed:
        check += f" Clean checkout: {clean.detail}."
    if (final := point.proof("final-check")) and final.passed:
        check += " The final check passes."
    return "judged", f"{verdict} {check.strip()}".strip(), "good" if point.progress else "warn"


def _of_score(score: Score, is_attempt: bool) -> _Words:
    value = "" if score.value is None else f"The number is {rounded(score.value)}. "
    if not is_attempt:
        return "metric", value.strip() or "There is no number.", "plain"
    if score.discarded:
        return "discarded", f"{value}{score.discarded}", "warn"
    return "kept", value.strip(), "good"


def _of_handover(event: ev.Event) -> _Words:
    match event:
        case ev.AgentChosen(replaces=True):
            return "agent", f"{agent_words(event.agent, event.model)} takes over.", "heading"
        case ev.HandoverAsked(because=str()):
            return None  # The escalation that follows gives the reason.
        case ev.HandoverAsked():
            return "you", "asked for " + ("the next rung" if event.escalates else "another agent"), "heading"
        case ev.Escalated():
            return "escalated", f"To rung {event.rung}. {event.reason}", "heading"
        case ev.Unavailable():
            return "note", f"The agent is not available until {clock_time(event.until)}.", "warn"
        case ev.FellBack():
            words = f"Fallback {event.fallback} stands in." if event.fallback else "The first agent is back."
            return "fallback", words, "heading"
        case ev.TakenOver():
            return "you", f"had it go on as {event.by}", "heading"
        case ev.SessionWaits(question=str(question)):
            return "it asks", question, "warn"
        case ev.Forked():
            return "run", f"It goes on from {event.label}.", "heading"
    return None


def _of_life(event: ev.Event) -> _Words:
    match event:
        case ev.Created(kind_name="replay"):
            return "replay", f"The history of {event.repo}", "heading"
        case ev.Created(watched=watched) if watched:
            return "watch", f"{event.id} follows the loop in {watched.folder}", "heading"
        case ev.Created():
            return "run", f"{event.id} works in {event.workdir}", "heading"
        case ev.Resumed():
            return "run", "Resumed.", "heading"
        case ev.StateChanged(reason=reason) if reason:
            return event.state, reason, "plain"
        case ev.Ended():
            after = f" after {span(event.worked)}" if event.worked else ""
            tone: Tone = "good" if event.outcome in ("done", "planned") else "warn"
            return "ended", f"{event.outcome}{after}: {event.reason}", tone
    return None


def _of_progress(event: ev.Event) -> _Words:
    match event:
        case ev.PhaseEnded():
            return "phase", f"{event.outcome}: {event.reason} The next phase begins.", "heading"
        case ev.Reported():
            return "report", f"Copied to your checkout: {listing(list(event.files))}", "good"
        case ev.Synced(pushed=True):
            return "pushed", event.commit[:8] + (", forced with a lease" if event.forced else ""), "plain"
        case ev.BaseMoved(reason=reason) if reason:
            return "branch", reason, "plain"
    return None


def _of_plan(event: ev.Event) -> _Words:
    match event:
        case ev.TaskMoved(task=task) if task.state == "running":
            return "task", f"“{task.name}” runs as {task.run}.", "plain"
        case ev.TaskMoved(task=task) if task.reason:
            return "parked" if task.state == "parked" else "again", f"“{task.name}”. {task.reason}", "warn"
        case ev.TasksListed(tasks=tasks):
            return _of_parking({task.name: task.reason or "" for task in tasks if task.state == "parked"})
        case ev.TasksStranded():
            return _of_parking(event.reasons)
        case ev.TaskLanded(task=task):
            return (
                "landed",
                f"“{task.name}” as commit {str(task.commit)[:8]}. {task.reason or ''}".strip(),
                "good",
            )
        case ev.TasksClashed():
            return "clash", event.reason, "warn"
        case ev.JoinedPlan():
            return "landed", f"It is commit {event.commit[:8]} of its plan.", "good"
        case ev.BeganAfter():
            return "run", f"It begins from checkpoint {event.checkpoint[:8]} of the run before it.", "plain"
    return None


def _of_user(event: ev.Event) -> _Words:
    match event:
        case ev.Asked():
            return "runner" if event.because else "you", _REQUESTS[event.request], "heading"
        case ev.MessageSent():
            return "you", f"“{event.text}”", "heading"
        case ev.BriefChanged():
            retry = "none" if event.limits.retry is None else event.limits.retry
            changed = [f"retry to {retry}" if key == "retry" else key for key in event.keys]
            return "you", f"changed {listing(changed, 8) or 'comments'} in the brief", "heading"
        case ev.Restored(is_update=True):
            return "you", f"updated the run from {event.label}", "heading"
        case ev.Restored():
            who = "runner" if event.because else "you"
            return who, f"restored {listing(event.paths) or 'everything'} to {event.label}", "heading"
    return None


def _of_landing(event: ev.Event) -> _Words:
    match event:
        case ev.Reviewed():
            commit = f" as commit {event.commit[:8]}" if event.commit else ""
            return "you", event.verdict + (" a part" if event.is_partial else "") + commit, "heading"
        case ev.AcceptUndone():
            return "you", "took the accept back", "heading"
        case ev.Published():
            return "pushed", event.url or f"{event.commit[:8]} to {event.branch}", "plain"
        case ev.Conflicted(paths=paths) if paths:
            return "conflict", listing(paths, 10), "warn"
        case ev.NotPushed(reason=reason) if reason:
            return "note", f"Nothing was pushed. {reason}", "warn"
        case ev.SetUp(reason=reason) if reason:
            return "note", reason, "warn"
        case ev.LeftOut(paths=left_out) if left_out:
            return "note", f"No checkpoint holds {left_out_words(left_out)}.", "warn"
        case ev.RepositoryMoved():
            return "note", f"The repository is now {event.repo}.", "plain"
    return None
