"""Having another agent take over now."""

from typing import Any

from ralph_tui.agents.catalog import AGENTS
from ralph_tui.brief import stored_brief
from ralph_tui.display.phrases import agent_words
from ralph_tui.fleet import recovery
from ralph_tui.fleet.control import steering
from ralph_tui.fleet.control.edit import SetKeys
from ralph_tui.fleet.control.resume import Resume, require_within_limits
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.runner import decide
from ralph_tui.system.errors import CockpitError, InputError


class NextRung(RunRequest[str | None]):
    """Get the agent and model of the run's next rung, or None if there is no further rung."""

    is_repeatable = True

    def perform(self) -> str | None:
        state = recovery.recovered_state(self.folder)
        brief = stored_brief.of(self.folder).in_phase(state.progress.phase_number)
        rung = brief.at_rung(state.recovery.rung + 1)
        return agent_words(rung.agent, rung.model) if decide.has_rung_left(state, brief) else None


class Escalate(RunRequest[str]):
    """Hand the run to its next rung, or to the agent or model in `settings`. Returns who takes over."""

    settings: dict[str, Any] = {}

    def perform(self) -> str:
        run = self.require("escalate")
        require_within_limits(self.folder, self.settings)
        if self.settings:
            SetKeys(run.id, self.settings).perform()
            brief = stored_brief.of(self.folder).in_phase(run.phase)
            who = agent_words(brief.agent, brief.model)
        elif not (who := NextRung(run.id).perform() or ""):
            raise CockpitError(f"{run.id} has no further rung in escalate. Name a model or an agent instead.")
        if steering.send(self.folder, ev.HandoverAsked(escalates=not self.settings)).can_resume:
            Resume(run.id).perform()
        return who

    def describe(self, who: str) -> str:
        return f"{who} takes over."


def settings_for(words: str) -> dict[str, Any]:
    """Turn words that name a model, an agent, or an agent and its model into settings."""
    match words.split():
        case [agent] if agent in AGENTS:
            return {"agent": agent}
        case [agent, model] if agent in AGENTS:
            return {"agent": agent, "model": model}
        case [model]:
            return {"model": model}
    raise InputError(f"Expected a model, an agent or both, such as opus or codex gpt-5.5, not {words!r}.")
