"""Working out a policy from a brief. Kept apart from the gate, which must start quickly."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from ralph_tui.agents.catalog import BUILT_IN
from ralph_tui.brief.model import Brief
from ralph_tui.guard.policy import Policy, Rules, Scope
from ralph_tui.system import folders


def scope(brief: Brief) -> Scope:
    return Scope(_rules(brief.allowed_paths), _rules(brief.forbidden_paths), brief.own_files)


def policy(brief: Brief, workdir: Path, repo: Path) -> Policy:
    scratch = folders.scratch_folder(workdir)
    agents_settings = [Path.home() / agent.settings_folder for agent in BUILT_IN]
    protected = [folders.state_folder(), folders.config_file(), repo, *agents_settings]
    return Policy(
        workdir=str(workdir.resolve()),
        scope=scope(brief),
        commands=None if brief.allowed_commands is None else list(brief.allowed_commands),
        checks=list(brief.check),
        writable=[
            str((repo / Path(path).expanduser()).resolve()) for path in (*brief.writable, str(scratch))
        ],
        temporary=sorted({os.path.realpath(path) for path in (tempfile.gettempdir(), "/tmp", "/var/tmp")}),
        protected=[str(path.resolve()) for path in protected],
        read_only=brief.mode == "dry-run",
        upstream=brief.upstream if brief.mode == "real" else None,
    )


def _rules(patterns: Iterable[str]) -> Rules:
    compiled = GitIgnoreSpec.from_lines(patterns)
    return [(p.regex.pattern, p.include) for p in compiled.patterns if p.regex and p.include is not None]
