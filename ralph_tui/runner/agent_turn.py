"""Running the agent once."""

import os
import shutil
from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.agents.adapter import LONGEST_TEXT, Reply, Turn, adapter_for
from ralph_tui.agents.catalog import AGENTS
from ralph_tui.brief.model import Brief
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Cut
from ralph_tui.runner import boundaries, child, prompt
from ralph_tui.runner.call_watch import CallWatch
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.output import Ends
from ralph_tui.runner.recorder import Recorder
from ralph_tui.runner.run import Run
from ralph_tui.runner.turn_limits import TurnLimits
from ralph_tui.system import processes
from ralph_tui.system.errors import explain
from ralph_tui.system.files import read_if_present
from ralph_tui.tasks import tracking
from ralph_tui.tasks.task import Task


class Taken(NamedTuple):
    reply: Reply
    cut: Cut | None
    cycle: str | None
    context_used: float | None
    compacted: bool


def require_agents(run: Run) -> None:
    """Of every phase, and their verifiers: a missing one should not wait hours to be noticed."""
    parts = run.whole_brief.parts
    for brief in (*parts, *(part.as_verifier() for part in parts if part.verifier)):
        program = brief.program[0]
        if shutil.which(run.workdir / program if os.sep in program else program) is None:
            cause = f"The agent `{program}` was not found, or is not executable."
            raise Abort(Ending("failed", f"{cause} {AGENTS[brief.agent].how_to_install}"))


def dollars_left(run: Run) -> float | None:
    budget = run.brief.budget
    allowances = [budget and budget - (run.state.spent.cost_usd or 0), run.dollars_left_today()]
    return min((left for left in allowances if left is not None), default=None)


def take(controls: Controls) -> Taken:
    """Begin the next iteration, and give the agent its turn."""
    run = controls.run
    tasks, parked = run.state.history[-1].tasks, run.state.parked
    task = tracking.next_task(read_if_present(run.workdir / tasks.file), tasks, parked) if tasks else None
    run.enter("running")
    run.record(ev.IterationBegan(run.state.iteration + 1, task.title if task else None))
    run.for_the_agent.clear()
    run.write_policy()
    return AgentTurn(controls, _turn(run, task)).take()


def turn_for(run: Run, brief: Brief, words: str, policy_file: str) -> Turn:
    turn = Turn(
        AGENTS[brief.agent], brief.program, brief.model, words, brief.name, brief.allowed_commands is not None
    )
    return turn._replace(policy_file=policy_file, dollars_left=dollars_left(run))


def _turn(run: Run, task: Task | None) -> Turn:
    brief, state = run.brief, run.state
    last_check = (read_if_present(run.folder.last_check) or b"").decode()
    words = prompt.build(brief, state, task, last_check, run.clock())
    turn = turn_for(run, brief, words, str(run.folder.policy))
    if brief.context == "continue" and state.conversation:
        return turn._replace(
            conversation=state.conversation, spent_before=replace(state.spent_in_conversation)
        )
    return turn


class AgentTurn:
    role = "agent"

    def __init__(self, controls: Controls, turn: Turn) -> None:
        self._controls = controls
        self._run = run = controls.run
        self._adapter = adapter_for(turn._replace(workdir=str(run.workdir), home=run.folder.agent_home))
        self._limits, self._watch = TurnLimits(run), CallWatch(run)
        self._in_prompt = tuple(run.state.messages)
        self._told = set(self._in_prompt)
        self._last_checkpoint = run.clock()
        self._complaint = Ends(2000)
        self._money_seen: object = None
        self._recorder = Recorder(run)

    def take(self) -> Taken:
        run, adapter = self._run, self._adapter
        name = "prompt.md" if self.role == "agent" else f"{self.role}-prompt.md"
        with closing(run.raw_output.open(run.folder.output(run.state.iteration, name))) as saved:
            saved.write(run.secrets.mask(adapter.turn.prompt))
        with self._start() as agent:
            agent.send(adapter.opening())
            try:
                cut = self._supervise(agent)
                exit_code = agent.exit_code
            finally:
                if adapter.reports_on_interrupt and agent.exit_code is None and not adapter.fatal_error:
                    agent.interrupt()
                self._recorder.flush()
        self._take_in(adapter.last_events(exit_code))
        self._recorder.flush()
        reply = adapter.reply(exit_code, str(self._complaint))
        self._conclude(reply, cut)
        if reply.fatal:
            raise Abort(Ending("failed", f"The {self.role} cannot work: {reply.error}"))
        return Taken(reply, cut, self._watch.cycle, adapter.context_used, adapter.compacted)

    def _conclude(self, reply: Reply, cut: Cut | None) -> None:
        self._watch.close()
        heard = () if reply.error else (*self._in_prompt, *self._adapter.heard)
        self._run.record(ev.AgentEnded(reply.answer[-LONGEST_TEXT:], heard, reply.error, cut))

    def _start(self) -> child.Child:
        run, adapter = self._run, self._adapter
        inherited = child.environment(run)
        adapter.prepare(inherited)
        command, variables = (
            run.confined(adapter.command(), adapter.sandbox_paths),
            adapter.environment(inherited),
        )
        log = run.folder.output(run.state.iteration, f"{self.role}.log")
        try:
            return child.Child(self._controls, command, variables, log, self._on_output, self._on_complaint)
        except OSError as error:
            cause = f"The {self.role} could not start ({explain(error)})."
            raise Abort(Ending("failed", f"{cause} {adapter.turn.agent.how_to_install}")) from None

    def _supervise(self, agent: child.Child) -> Cut | None:
        run = self._run
        while agent.exit_code is None and not self._adapter.fatal_error:
            next_figure = self._recorder.flush_when_due()
            if (
                cut := self._limits.passed(agent.last_output)
                or self._money_cut()
                or self._checkpoint_when_due()
            ):
                return cut
            self._talk_to(agent)
            next_checkpoint = run.brief.checkpoint and self._last_checkpoint + run.brief.checkpoint
            soonest = min(
                filter(None, [next_checkpoint, next_figure, self._limits.next_moment(agent.last_output)]),
                default=None,
            )
            agent.step(None if soonest is None else soonest - run.clock())
        return None

    def _money_cut(self) -> Cut | None:
        """Looked at when a figure or the brief changes. An agent that has given its result may exit."""
        seen = self._run.state.spent_in_iteration, self._run.brief
        changed, self._money_seen = seen != self._money_seen, seen
        return (
            "budget"
            if changed and not self._adapter.has_finished and self._limits.is_out_of_money()
            else None
        )

    def _checkpoint_when_due(self) -> Cut | None:
        run = self._run
        if run.brief.checkpoint is None or run.clock() < self._last_checkpoint + run.brief.checkpoint:
            return None
        must_halt = boundaries.save_and_enforce(
            run, "timed", lambda: processes.frozen(self._controls.processes)
        )
        self._last_checkpoint = run.clock()
        return "boundary" if must_halt else None

    def _talk_to(self, agent: child.Child) -> None:
        adapter = self._adapter
        if not adapter.listens:
            agent.close_input()
            return
        messages = self._messages()
        for message_id in [message_id for message_id in messages if message_id not in self._told]:
            agent.send(adapter.message(message_id, messages[message_id]))
            self._told.add(message_id)
        if adapter.query and not agent.is_behind:
            agent.send(adapter.query)
            adapter.query = b""

    def _messages(self) -> dict[str, str]:
        run = self._run
        messages = {message_id: prompt.interjection(text) for message_id, text in run.state.messages.items()}
        messages |= {f"own-{place}": text for place, text in enumerate(run.for_the_agent)}
        if self._limits.is_time_to_hand_over():
            messages["hand-over"] = prompt.hand_over(run.brief)
        return messages

    def _on_output(self, lines: str) -> None:
        self._adapter.is_flooding = self._recorder.is_flooded
        self._take_in(self._adapter.read(lines))

    def _take_in(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            self._recorder.record(event)
            if isinstance(event, ev.Refused):
                self._watch.refused(event)
        while self._adapter.calls:
            self._watch.finished(self._adapter.calls.pop(0))

    def _on_complaint(self, lines: str) -> None:
        self._complaint.add(lines)
        self._take_in(self._adapter.read_stderr(lines))
