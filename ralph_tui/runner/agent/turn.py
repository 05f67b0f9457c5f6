"""Running the agent once."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from ralph_tui.agents.adapter import LONGEST_TEXT, Reply, Turn, adapter_for
from ralph_tui.agents.catalog import AGENTS
from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks.task import Task
from ralph_tui.engine import enforcement
from ralph_tui.engine.child import Child, Launch
from ralph_tui.engine.confinement import Needs
from ralph_tui.engine.ending import Abort
from ralph_tui.engine.held import Run
from ralph_tui.engine.iterations import TurnResult
from ralph_tui.engine.output import Ends
from ralph_tui.engine.shell import Site
from ralph_tui.guard.sandbox.rules import Access
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Cut, Usage
from ralph_tui.runner import checking, decide, limits, refusals
from ralph_tui.runner.agent import handover, installed, prompt
from ralph_tui.runner.agent.recorder import Recorder, ToolCalls
from ralph_tui.runner.controls import Controls, RunSupervisor
from ralph_tui.system import folders, processes
from ralph_tui.system.errors import explain


def require_agents(run: Run) -> None:
    """Abort if an agent that the run may need is missing. Otherwise that would be noticed hours later."""
    if problem := installed.missing_agent(run.log.whole_brief, run.files.folder):
        raise Abort(problem)


def take(controls: Controls, task: Task | None, instructions: prompt.Instructions) -> TurnResult:
    """Begin the next iteration, and give the agent its turn."""
    log, state = controls.run.log, controls.run.state
    handover.follow_agent(log)
    if state.lifecycle.state != "running":
        log.enter("running")
    log.record(ev.IterationBegan(state.iteration + 1, task.name if task else None))
    log.nudges.clear()
    log.write_policy()
    words = prompt.build(log.brief, state, task, instructions, limits.now(log).worked)
    session = state.conversation.session if log.brief.context == "continue" else None
    return AgentTurn(controls, log.brief, words, log.folder.policy, session).take()


class AgentTurn:
    role, _prompt_file = "agent", "prompt.md"

    def __init__(
        self,
        controls: RunSupervisor,
        brief: Brief,
        words: str,
        policy: Path,
        session: str | None = None,
        site: Site | None = None,
    ) -> None:
        self._site = site or checking.site_of(controls.run)
        self._controls, self._log = controls, controls.run.log
        self._turn = Turn(
            AGENTS[brief.agent],
            brief.program,
            brief.model,
            prompt=words,
            run_name=brief.name,
            has_command_list=brief.allowed_commands is not None,
            conversation=session,
            forks=bool(session) and self._log.state.conversation.is_borrowed,
            spent_before=self._log.state.spending.in_session if session else Usage(),
            policy_file=str(policy),
            dollars_left=limits.dollars_left(self._log),
            has_budget=self._log.brief.budget is not None,
            workdir=str(self._site.git.folder),
            home=self._log.folder.agent_home,
        )
        self._adapter, self._recorder = adapter_for(self._turn), Recorder(self._log)
        self._limits, self._calls = limits.TurnLimits(self._log), ToolCalls(self._log)
        self._in_prompt = tuple(self._log.state.messages.unheard)
        self._sent = set(self._in_prompt)
        self._last_checkpoint = self._log.clock()
        self._stderr = Ends(2000)

    def take(self) -> TurnResult:
        adapter, turn = self._adapter, self._turn
        with closing(self._log.open_output(self._prompt_file)) as saved:
            saved.write(self._log.secrets.mask(turn.prompt))
        with self._start() as agent:
            agent.send(adapter.opening())
            try:
                cut, exit_code = self._supervise(agent), agent.exit_code
            finally:
                if adapter.reports_on_interrupt and agent.exit_code is None and not adapter.fatal_error:
                    agent.interrupt()
                self._recorder.flush()
        self._take_in(adapter.last_events(exit_code))
        self._recorder.flush()
        reply = adapter.reply(exit_code, str(self._stderr))
        may_be_too_old = reply.error and not (reply.transient or reply.limited_until)
        if may_be_too_old and (problem := installed.too_old(turn.agent, turn.program, str(self._stderr))):
            reply = Reply("", problem, fatal=True)
        self._conclude(reply, cut)
        if reply.fatal and not self._is_a_fallback:
            raise Abort(f"The {self.role} cannot work: {reply.error}")
        model, context = turn.model or adapter.model, (adapter.context_used, adapter.compacted)
        return TurnResult(reply, turn.agent.name, model, cut, self._calls.cycle, *context)

    @property
    def _is_a_fallback(self) -> bool:
        """Whether this turn is a fallback's. The run can do without one, by waiting for the first agent."""
        return self.role == "agent" and self._log.state.recovery.fallback > 0

    def _conclude(self, reply: Reply, cut: Cut | None) -> None:
        refusals.clear_if_over(self._log)
        heard = () if reply.error else (*self._in_prompt, *self._adapter.heard)
        self._log.record(ev.AgentEnded(reply.answer[-LONGEST_TEXT:], heard, reply.error, cut))

    def _start(self) -> Child:
        adapter, site = self._adapter, self._site
        scratch = folders.make_private_folder(folders.scratch_folder(site.git.folder))
        adapter.prepare(inherited := site.environment() | {"TMPDIR": str(scratch)})
        confinement, log = site.confinement(self._needs), self._log.open_output(f"{self.role}.log")
        launch = Launch(adapter.command(), site.git.folder, adapter.environment(inherited), confinement, log)
        try:
            return Child(self._controls, launch, self._on_stdout, self._on_stderr)
        except OSError as error:
            cause = f"The {self.role} could not start ({explain(error)})."
            raise Abort(f"{cause} {self._turn.agent.how_to_install}") from None

    def _needs(self) -> Needs:
        own = self._adapter.sandbox_paths()
        paths = dict.fromkeys(own.writable, Access.WRITE) | dict.fromkeys(own.settings, Access.SETTING)
        return Needs(paths | dict.fromkeys(own.read_only, Access.READ), self._adapter.clouds())

    def _supervise(self, agent: Child) -> Cut | None:
        log, adapter = self._log, self._adapter
        while agent.exit_code is None and not (adapter.fatal_error or adapter.is_waiting_for_limit):
            self._take_in(adapter.poll())
            next_figure = self._recorder.flush_when_due()
            cut = self._limits.cut(agent.last_output, adapter.has_finished) or self._handover()
            if cut := cut or self._checkpoint_when_due():
                return cut
            self._write_to(agent)
            next_checkpoint = log.brief.checkpoint and self._last_checkpoint + log.brief.checkpoint
            next_limit = self._limits.next_moment(agent.last_output)
            next_poll = adapter.poll_interval and log.clock() + adapter.poll_interval
            moments = filter(None, [next_checkpoint, next_figure, next_limit, next_poll])
            agent.step(min(moments, default=float("inf")) - log.clock())
        return None

    def _handover(self) -> Cut | None:
        log, asked = self._log, self._log.state.recovery.asked
        is_due = asked and (not asked.escalates or decide.has_rung_left(log.state, log.brief))
        return "handover" if is_due else None

    def _checkpoint_when_due(self) -> Cut | None:
        log, controls = self._log, self._controls
        if log.brief.checkpoint is None or log.clock() < self._last_checkpoint + log.brief.checkpoint:
            return None
        frozen = partial(processes.frozen, controls.processes)
        must_end = enforcement.save_and_enforce(controls.run, "timed", frozen)
        self._last_checkpoint = log.clock()
        return "boundary" if must_end else None

    def _write_to(self, agent: Child) -> None:
        adapter = self._adapter
        if not adapter.listens:
            agent.close_input()
            return
        for message_id, text in self._messages().items():
            if message_id not in self._sent:
                agent.send(adapter.message(message_id, text))
                self._sent.add(message_id)
        if adapter.query and not agent.is_behind:
            agent.send(adapter.query)
            adapter.query = b""

    def _messages(self) -> dict[str, str]:
        unheard = self._log.state.messages.unheard
        messages = {message_id: f"Message from the operator: {text}" for message_id, text in unheard.items()}
        messages |= {f"own-{number}": text for number, text in enumerate(self._log.nudges)}
        if self._limits.is_time_to_wrap_up():
            messages["wrap-up"] = prompt.wrap_up(self._log.brief)
        return messages

    def _on_stdout(self, lines: str) -> None:
        self._adapter.is_flooding = self._recorder.is_flooded
        self._take_in(self._adapter.read(lines))

    def _on_stderr(self, lines: str) -> None:
        self._stderr.add(lines)
        self._take_in(self._adapter.read_stderr(lines))

    def _take_in(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            self._recorder.record(event)
            self._adapter.is_flooding = self._recorder.is_flooded
            if isinstance(event, ev.Refused):
                refusals.flag(self._log, event)
        while self._adapter.calls:
            self._calls.finished(self._adapter.calls.pop(0))
