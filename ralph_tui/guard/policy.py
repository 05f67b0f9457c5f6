"""What a run's agent may do, in a form that the gate can load quickly."""

import json
import re
from typing import NamedTuple

EVERYTHING = "*"
"""The entry of allowed_commands that stands for all but the dangerous."""

Rules = list[tuple[str, bool]]
"""gitignore patterns as regular expressions, each with whether it includes. The last match decides."""


class Scope(NamedTuple):
    allowed: Rules
    """The paths that may change. An empty list allows all."""
    forbidden: Rules
    own_files: list[str]

    def objection(self, path: str) -> str | None:
        """Return why a path, relative to the top of the workspace, may not change."""
        if f"{path}/".startswith(tuple(f"{own}/" for own in self.own_files)):
            return None
        if _matches(self.forbidden, path):
            return "is in forbidden_paths"
        return "is not in allowed_paths" if self.allowed and not _matches(self.allowed, path) else None

    def forbids(self, path: str) -> bool:
        return _matches(self.forbidden, path)


class RunFacts(NamedTuple):
    """What tells the run's own commits, processes and temporary files from those of others."""

    folder: str = ""
    began: float | None = None
    base: str | None = None
    """The last commit that is not the run's. Empty if there is none, and None if that is not known."""


class Policy(NamedTuple):
    workdir: str
    scope: Scope
    commands: list[str] | None
    """The entries of allowed_commands; None for all but the dangerous."""
    checks: list[str]
    writable: list[str]
    temporary: list[str]
    protected: list[str]
    """Paths that are never written, even if they lie within a writable or temporary folder."""
    read_only: bool
    upstream: str | None = None
    """What the agent may fetch, and rebase onto."""
    scratch: str = ""
    """The agent's TMPDIR."""
    memory: str = ""
    """A regular expression for the folder in which the agent keeps its notes on the project."""
    ignores_case: bool = False
    run: RunFacts = RunFacts()

    @property
    def is_strict(self) -> bool:
        """Whether only the listed commands may run."""
        return self.read_only or not (self.commands is None or EVERYTHING in self.commands)

    def dumps(self) -> bytes:
        return json.dumps(self._asdict()).encode()


def loads(data: bytes) -> Policy:
    fields = json.loads(data)
    return Policy(**fields | {"scope": Scope(*fields["scope"]), "run": RunFacts(*fields["run"])})


def _matches(rules: Rules, path: str) -> bool:
    return next((includes for pattern, includes in reversed(rules) if re.search(pattern, path)), False)
