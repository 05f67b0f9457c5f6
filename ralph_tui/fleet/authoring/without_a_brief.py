"""The check and the setup for a job that has no brief: a loop to watch, or an idea to plan."""

from pathlib import Path
from typing import Any

from ralph_tui.brief import editing, sections, settings
from ralph_tui.brief.source import BriefSource
from ralph_tui.evidence import subjects
from ralph_tui.fleet.authoring import proposals
from ralph_tui.fleet.control.start import Start
from ralph_tui.fleet.requests import Request
from ralph_tui.workspace import file_names, worktrees
from ralph_tui.workspace.git import Git


class ProposeCheck(Request[dict[str, list[str]]]):
    """Get the `check`, `setup` and `copy` that the form would propose for a folder. Nothing is run."""

    is_repeatable = True
    folder: str

    def perform(self) -> dict[str, list[str]]:
        top = worktrees.top_of(Path(self.folder))
        proposal = proposals.propose(top, file_names.ignored(Git.at_top(top)))
        keys = {
            "check": [*proposal.checks.values()][:1],
            "setup": [*proposal.setup],
            "copy": [*proposal.copy],
        }
        return {key: values for key, values in keys.items() if values}


class PlanIdea(Request[str]):
    """Start a planner. What the idea and config.yaml leave open is proposed. Returns the run's id."""

    source: BriefSource
    repo: str

    def perform(self) -> str:
        source, given = self.source, self.source.given() | settings.load().defaults
        proposed = ProposeCheck(str(Path(self.repo).expanduser())).perform()
        keys: dict[str, Any] = {key: raw for key, raw in proposed.items() if key not in given}
        if source.path is None and "name" not in source.overrides:
            keys["name"] = subjects.name_for(sections.goal(editing.task_of(source)), otherwise="idea")
        return Start(editing.with_keys(source, keys).with_overrides({"mode": "plan"}), self.repo).perform()
