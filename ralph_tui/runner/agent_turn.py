"""Running the agent once, within the brief's time limits."""

import os
import shutil
from dataclasses import replace

from ralph_tui.agents import ADAPTERS
from ralph_tui.agents.adapter import LONGEST_TEXT, Reply, Turn
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Cut
from ralph_tui.runner import child, prompt
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.output import Ends
from ralph_tui.runner.run import Run
from ralph_tui.system.errors import explain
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


class AgentTurn:
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._run = run = controls.run
        last_check = run.folder.last_check.read_text("utf-8") if run.folder.last_check.exists() else ""
        turn = Turn(run.brief, prompt.build(run.brief, run.state, last_check, run.clock()))
        if run.brief.context == "continue" and run.state.conversation:
            spent = replace(run.state.spent_in_conversation)
            turn = turn._replace(conversation=run.state.conversation, spent_before=spent)
        self._adapter = ADAPTERS[run.brief.agent](turn)
        self._in_prompt = tuple(run.state.messages)
        self._told = set(self._in_prompt)
        self._began = self._last_checkpoint = run.clock()
        self._complaint = Ends(2000)
        self._activity = 0
        self._thinning = False

    def take(self) -> tuple[Reply, Cut | None]:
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
        return reply, cut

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
            moments = [*deadlines.values(), self._checkpoint_when_due(), self._pass_on_messages(agent)]
            soonest = min((moment for moment in moments if moment is not None), default=None)
            agent.step(None if soonest is None else soonest - self._run.clock())
        return None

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
