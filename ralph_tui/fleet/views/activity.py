"""What a run has done, iteration by iteration, and what it is doing now."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ralph_tui.agents.catalog import BUILT_IN
from ralph_tui.display import course, health, narration
from ralph_tui.display.narration import Line
from ralph_tui.display.phrases import Tone, in_plain_words
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import WORKING, Doing, Point, Size
from ralph_tui.system.text import last_line, listing, one_line, rounded

_LATEST_LINES = 400
_MOST_FOUND = 2000
_SHELL_TOOLS = {tool for agent in BUILT_IN for tool in agent.shell_tools}
_STEERING = (ev.Asked, ev.BriefChanged, ev.MessageSent, ev.Restored)
_TELLS_WHAT_RUNS = (*ev.ACTIVITY, ev.StateChanged, ev.IterationBegan, ev.VerifierBegan)
_LONGEST_CYCLE = 3


class Iteration(NamedTuple):
    """One iteration in a line. Number 0 is what came before the first."""

    number: int
    began: float
    seconds: float | None = None
    """How long the iteration took. None until it has been judged."""
    headline: str = ""
    errors: str = ""
    """The errors before and after, as in `28→27`."""
    tone: Tone = "plain"
    """Whether that is better or worse."""
    step: Size = Size()
    fixed: tuple[str, ...] = ()
    broke: tuple[str, ...] = ()
    period: int = 0
    """If the iteration only repeats an earlier one, how many iterations back that is."""
    cost_usd: float | None = None
    is_flagged: bool = False
    is_steered: bool = False


class Lines(NamedTuple):
    """The lines of one iteration."""

    iteration: int
    lines: tuple[Line, ...]
    has_earlier: bool = False


class Activity:
    """A run's activity, kept up to date from its journal.

    Only the latest lines are kept. Any other iteration is read from the journal when it is opened.
    """

    def __init__(self, reader: store.Reader) -> None:
        self._reader = reader
        self.iterations = [Iteration(0, reader.state.origin.time)]
        self.last_checked = 0
        """The iteration in which the check last ran."""
        self._events: deque[ev.Event] = deque(maxlen=_LATEST_LINES * 2)
        self._event_count = 0
        self._errors = ""
        self._judged: deque[Point] = deque(maxlen=_LONGEST_CYCLE)
        self._doing: ev.Event | None = None
        self._read_again: dict[tuple[int, int], tuple[Line, ...]] = {}
        self._found: tuple[str, int, deque[tuple[int, Line]]] = "", 0, deque()

    def catch_up(self) -> None:
        for event in self._reader.read():
            if isinstance(event, ev.IterationBegan) and event.iteration > self.iterations[-1].number:
                self.iterations.append(Iteration(event.iteration, event.time, headline=event.task or ""))
                self._events.clear()
                self._event_count = 0
            if isinstance(event, _TELLS_WHAT_RUNS):
                self._doing = event
            if not isinstance(event, ev.ACTIVITY):
                self._note(event)
            if not isinstance(event, ev.Spent):
                self._events.append(event)
                self._event_count += 1

    def now(self, check: str) -> Doing | None:
        """Return what the run is doing now. `check` is the brief's check, in one line."""
        match event := self._doing:
            case ev.StateChanged(state="running") if self._reader.state.origin.kind.has_tasks:
                running = [task.id for task in self._reader.state.plan.having("running")]
                return Doing("Tasks", listing(running, 8), event.time)
            case ev.StateChanged(state="checking"):
                return Doing("Check", event.reason or check, event.time)
        return _doing(event)

    def lines(self, opened: Collection[int], whole: Collection[int]) -> tuple[Lines, ...]:
        """Return the lines of the latest and the `opened` iterations.

        Of a long iteration only the end is returned, unless it is in `whole`.
        """
        latest, known, self._read_again = self.iterations[-1].number, self._read_again, {}
        found = []
        for number in sorted({latest, *opened}.intersection([0, *self._reader.beginnings])):
            if number == latest and number not in whole:
                lines, is_cut = tuple(_lines_of(self._events)), self._event_count > len(self._events)
            else:
                span = self._span(number)
                lines, is_cut = known.get(span) or tuple(_lines_of(self._reader.since(*span))), False
                self._read_again[span] = lines
            shown = lines if number in whole else lines[-_LATEST_LINES:]
            found.append(Lines(number, shown, is_cut or len(shown) < len(lines)))
        return tuple(found)

    def matching(self, words: str) -> tuple[Lines, ...]:
        """Return the latest lines that match, anywhere in the run."""
        is_same = self._found[0] == words
        _, start, found = self._found if is_same else ("", 0, deque[tuple[int, Line]](maxlen=_MOST_FOUND))
        number = max((n for n, offset in self._reader.beginnings.items() if offset <= start), default=0)
        for event in self._reader.since(start):
            number = event.iteration if isinstance(event, ev.IterationBegan) else number
            for line in _lines_of([event]):
                if words.lower() in f"{line.label} {line.text} {line.detail}".lower():
                    found.append((number, line))
        self._found = words, self._reader.offset, found
        by_iteration: dict[int, list[Line]] = {}
        for number, line in found:
            by_iteration.setdefault(number, []).append(line)
        return tuple(Lines(number, tuple(lines)) for number, lines in by_iteration.items())

    def _span(self, number: int) -> tuple[int, int]:
        start = self._reader.beginnings.get(number, 0)
        later = (offset for offset in self._reader.beginnings.values() if offset > start)
        return start, min(later, default=self._reader.offset)

    def _note(self, event: ev.Event) -> None:
        latest = self.iterations[-1]
        match event:
            case ev.TaskLanded():
                latest = latest._replace(headline=event.task.name)
            case ev.AgentEnded() if not self._reader.state.origin.kind.has_tasks:
                is_all_output = self._reader.state.conversation.agent == "custom"
                headline = _headline(event.error or event.answer, is_all_output) or latest.headline
                latest = latest._replace(
                    headline=headline, cost_usd=self._reader.state.spending.in_turn.cost_usd
                )
            case ev.Checkpointed(checkpoint=saved) if saved.kind == "iteration" and not latest.headline:
                latest = latest._replace(headline=saved.summary)
            case ev.Judged():
                latest = self._with_verdict(latest, event)
            case ev.FlagRaised(flag=flag) if flag.severity != "note":
                latest = latest._replace(is_flagged=True)
            case _ if isinstance(event, _STEERING) and not getattr(event, "because", None):
                latest = latest._replace(is_steered=True)
        self.iterations[-1] = latest

    def _with_verdict(self, latest: Iteration, event: ev.Judged) -> Iteration:
        point, earlier = event.point, [*reversed(self._judged)]
        before, self._errors = self._errors, health.error_count(point.check) if point.check else ""
        if point.score:
            self._errors = "?" if point.metric is None else rounded(point.metric)
        self.last_checked = latest.number
        if event.again:
            self._judged.clear()
        self._judged.append(point)
        if event.again:
            return latest
        last = earlier[0] if earlier else point
        is_comparable = last.counted is not None and point.counted is not None
        was, now = (Counter(each.failing if is_comparable else ()) for each in (last, point))
        same = (
            n
            for n, each in enumerate(earlier, 1)
            if (each.digest, each.failing) == (point.digest, point.failing)
        )
        is_idling = point.check and point.check == last.check and self._is_said_again(latest)
        return latest._replace(
            seconds=max(event.time - latest.began, 0),
            errors=f"{before}→{self._errors}" if before and before != self._errors else self._errors,
            tone=_tone_of(last, point),
            step=point.step,
            fixed=tuple(was - now),
            broke=tuple(now - was),
            period=0 if point.gains else next(same, 1 if is_idling else 0),
        )

    def _is_said_again(self, latest: Iteration) -> bool:
        return any(latest.headline == before.headline for before in self.iterations[-2:-1])


def doing_now(folder: RunFolder) -> Doing | None:
    """Return what a run's agent is doing, from the end of its journal alone."""
    events = (event for event in store.last_events(folder) if isinstance(event, _TELLS_WHAT_RUNS))
    event = next(events, None)
    if isinstance(event, ev.ToolReturned):
        event = next((each for each in events if not isinstance(each, ev.ToolReturned)), None)
    return _doing(event) if isinstance(event, (*ev.ACTIVITY, ev.VerifierBegan)) else None


def _doing(event: ev.Event | None) -> Doing | None:
    match event:
        case ev.StateChanged(state="starting"):
            return Doing("", event.reason or "Starting", event.time)
        case ev.ToolCalled() if event.tool.removeprefix("└ ") in _SHELL_TOOLS:
            return Doing(event.tool, one_line(event.target, 400), event.time)
        case ev.ToolCalled():
            return Doing("Agent", one_line(f"{event.tool} {event.target}", 400), event.time)
        case ev.Said():
            return Doing("Agent", in_plain_words(last_line(event.text)), event.time)
        case ev.VerifierBegan():
            return Doing("Verifier", "reviewing the work", event.time)
    return Doing("Agent", "working", event.time) if event else None


def _tone_of(last: Point, point: Point) -> Tone:
    if point.score and point is not last:
        return "good" if point.kept else "warn"
    return course.tone_of_change(last.errors, point.errors)


def _lines_of(events: Iterable[ev.Event]) -> Iterator[Line]:
    return filter(None, (narration.tell(event) for event in events if not _is_bookkeeping(event)))


def _is_bookkeeping(event: ev.Event) -> bool:
    """Tell whether an event says nothing that an iteration's own row does not. `logs` still has it."""
    match event:
        case ev.StateChanged():
            return event.state in WORKING
        case ev.Judged(point=point) if point.iteration and not event.again:
            is_plain = point.check is None or point.check.by == "check"
            return is_plain and not (point.score or point.conflicts or point.proofs or point.completed_task)
        case ev.Noted():
            return event.debug
    return isinstance(event, ev.Created | ev.IterationBegan | ev.Checkpointed)


def _headline(answer: str, is_all_output: bool) -> str:
    """Return the line that gives an iteration's outcome.

    An answer begins with its outcome, while a program's whole output ends with it.
    """
    lines = answer.rsplit("\n", 20)[::-1] if is_all_output else answer.split("\n", 20)
    prose = (line for line in lines[:20] if not line.startswith(("#", "```", "|", "<!--")))
    return next(filter(None, map(in_plain_words, prose)), "")
