"""Proposing how to check a loop that is to be watched."""

from pathlib import Path

from ralph_tui.fleet.authoring import proposals
from ralph_tui.fleet.requests import Request
from ralph_tui.workspace import file_names, worktrees
from ralph_tui.workspace.git import Git


class ProposeCheck(Request[dict[str, list[str]]]):
    """Get the `check`, `setup` and `copy` that the quick start would propose for a folder. Nothing is run."""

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
