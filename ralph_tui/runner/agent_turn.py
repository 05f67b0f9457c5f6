"""Running the agent once, within the brief's time limits."""

import os
import shutil
from dataclasses import replace
from typing import NamedTuple

from ralph_tui.agents import ADAPTERS
from ralph_tui.agents.adapter import LONGEST_TEXT, Turn
from ralph_tui.evidence import answers
from ralph_tui.evidence.tasks.task import Task
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Call, Cut
from ralph_tui.runner import child, prompt
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.output import Ends
from ralph_tui.runner.run import Run
from ralph_tui.signals import flags, waste
from ralph_tui.system.errors import explain
from ralph_tui.system.files import read_if_present
from ralph_tui.system.text import clip, plain

# The journal takes this much of an iteration's activity, then a few events a second.
_ACTIVITY_BURST = 1000
_ACTIVITY_PER_SECOND = 5
_HAND_OVER = "hand-over"


def require_agent(run: Run) -> None:
    adapter = ADAPTERS[run.brief.agent](Turn(run.brief, ""))
    program = adapter.command()[0]
    if shutil.which(run.workdir / program if os.sep in program else program) is None:
        cause = f"The agent `{program}` was not found, or is not executable."
        raise Abort(Ending("failed", f"{cause} {adapter.how_to_install}"))


class Conduct(NamedTuple):
    """The fields of a `Point` that the agent's stream decides."""

    claimed: bool
    blocked: str | None
    error: str | None
    cut: Cut | None
    cycle: str | None
    context_used: float | None
    compacted: bool


def _turn(run: Run, task: Task | None) -> Turn:
    brief, state = run.brief, run.state
    last_check = (read_if_present(run.folder.last_check) or b"").decode()
    dollars_left = brief.budget and brief.budget - (state.spent.cost_usd or 0)
    turn = Turn(brief, prompt.build(brief, state, task, last_check, run.clock()), dollars_left=dollars_left)
    if brief.context == "continue" and state.conversation:
        return turn._replace(
            conversation=state.conversation, spent_before=replace(state.spent_in_conversation)
        )
    return turn


class AgentTurn:
    def __init__(self, controls: Controls, task: Task | None) -> None:
        self._controls = controls
        self._run = run = controls.run
        self._adapter = ADAPTERS[run.brief.agent](_turn(run, task))
        self._calls: list[Call] = []
        self._cycle: str | None = None
        self._own_messages: dict[str, str] = {}
        self._in_prompt = tuple(run.state.messages)
        self._told = set(self._in_prompt)
        self._began = self._last_checkpoint = run.clock()
        self._complaint = Ends(2000)
        self._activity = 0
        self._thinning = False

    def take(self) -> Conduct:
        run, adapter = self._run, self._adapter
        saved_prompt = run.folder.output(run.state.iteration, "prompt.md")
        saved_prompt.parent.mkdir(parents=True, exist_ok=True)
        saved_prompt.write_text(run.secrets.mask(adapter.turn.prompt), "utf-8")
        with self._start() as agent:
            agent.send(adapter.opening())
            try:
                cut = self._supervise(agent)
                exit_code = agent.exit_code
            finally:
                if adapter.reports_on_interrupt and agent.exit_code is None:
                    agent.interrupt()
        reply = adapter.reply(exit_code, str(self._complaint))
        heard = () if reply.error else (*self._in_prompt, *adapter.heard)
        run.record(ev.AgentEnded(reply.answer[-LONGEST_TEXT:], heard, reply.error, cut))
        if reply.fatal:
            raise Abort(Ending("failed", f"The agent cannot work: {reply.error}"))
        return Conduct(
            claimed=not reply.error and answers.claims(reply.answer, run.brief.completion_promise),
            blocked=answers.blocked(reply.answer),
            error=reply.error,
            cut=cut,
            cycle=self._cycle,
            context_used=adapter.context_used,
            compacted=adapter.compacted,
        )

    def _start(self) -> child.Child:
        run, adapter = self._run, self._adapter
        variables = adapter.environment(child.environment(run))
        log = run.folder.output(run.state.iteration, "agent.log")
        try:
            return child.Child(
                self._controls, adapter.command(), variables, log, self._on_output, self._on_complaint
            )
        except OSError as error:
            cause = f"The agent could not start ({explain(error)})."
            raise Abort(Ending("failed", f"{cause} {adapter.how_to_install}")) from None

    def _supervise(self, agent: child.Child) -> Cut | None:
        while agent.exit_code is None and not self._adapter.hopeless:
            deadlines = self._deadlines(agent)
            if passed := [cut for cut, deadline in deadlines.items() if deadline <= self._run.clock()]:
                return passed[0]
            if self._is_out_of_tokens():
                return "budget"
            moments = [*deadlines.values(), self._checkpoint_when_due(), self._pass_on_messages(agent)]
            soonest = min((moment for moment in moments if moment is not None), default=None)
            agent.step(None if soonest is None else soonest - self._run.clock())
        return None

    def _is_out_of_tokens(self) -> bool:
        """An agent that has given its result is left to exit."""
        most = self._run.brief.max_tokens
        return most is not None and self._adapter.listens and (self._run.state.spent.tokens or 0) >= most

    def _deadlines(self, agent: child.Child) -> dict[Cut, float]:
        """Worked out each time, so that a changed limit applies at once."""
        brief = self._run.brief
        limits: dict[Cut, tuple[float, float | None]] = {
            "duration": (0, brief.duration),
            "iteration-timeout": (self._began, brief.iteration_timeout),
            "silent": (agent.last_output, brief.idle_timeout),
        }
        return {cut: since + limit for cut, (since, limit) in limits.items() if limit is not None}

    def _checkpoint_when_due(self) -> float | None:
        """Returns when the next one is due."""
        run = self._run
        if run.brief.checkpoint is None:
            return None
        if run.clock() >= self._last_checkpoint + run.brief.checkpoint:
            run.checkpoint_if_changed("timed")
            self._last_checkpoint = run.clock()
        return self._last_checkpoint + run.brief.checkpoint

    def _pass_on_messages(self, agent: child.Child) -> float | None:
        """Returns when the agent is to be told to hand over, while that lies ahead."""
        run = self._run
        if not self._adapter.listens:
            agent.close_input()
            return None
        messages = {message_id: prompt.interjection(text) for message_id, text in run.state.messages.items()}
        messages |= self._own_messages
        limits = [(0, run.brief.duration), (self._began, run.brief.iteration_timeout)]
        warning = min((since + limit * prompt.HAND_OVER_AT for since, limit in limits if limit), default=None)
        # An iteration that began after that moment has the warning in its prompt.
        if warning is not None and self._began < warning <= run.clock():
            messages[_HAND_OVER] = prompt.hand_over(run.brief)
        for message_id in [message_id for message_id in messages if message_id not in self._told]:
            agent.send(self._adapter.message(message_id, messages[message_id]))
            self._told.add(message_id)
        return warning if warning is not None and warning > run.clock() else None

    def _on_output(self, lines: str) -> None:
        for event in self._adapter.read(lines):
            self._record(event)
        while self._adapter.calls:
            self._watch_for_a_cycle(self._adapter.calls.pop(0))

    def _watch_for_a_cycle(self, call: Call) -> None:
        run = self._run
        self._calls.append(call)
        if self._cycle or not (cycle := waste.cycle_in(self._calls)):
            return
        self._cycle, finding = cycle, waste.repeated(cycle, run.state.iteration)
        if event := flags.raise_or_update(run.state, "repeating", finding, run.state.iteration):
            run.record(event)
        if "nudge" in run.brief.responses("repeating"):
            self._own_messages["repeating"] = prompt.nudge("repeating", finding.evidence)

    def _on_complaint(self, lines: str) -> None:
        self._complaint.add(lines)
        if text := plain(clip(lines, LONGEST_TEXT)).strip("\n"):
            self._record(ev.Said(text))

    def _record(self, event: ev.Event) -> None:
        if isinstance(event, ev.ACTIVITY):
            if self._activity >= _ACTIVITY_BURST + (self._run.clock() - self._began) * _ACTIVITY_PER_SECOND:
                if not self._thinning:
                    self._run.note(
                        "The agent prints too much to show it all; the story skips some from here."
                    )
                self._thinning = True
                return
            self._activity += 1
        self._run.record(event)
