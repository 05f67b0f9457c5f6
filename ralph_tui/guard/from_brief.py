"""Working out a policy from a brief. Kept apart from the gate, which must start quickly."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from ralph_tui.agents import claude_command
from ralph_tui.agents.catalog import BUILT_IN, CLAUDE
from ralph_tui.brief.model import Brief
from ralph_tui.guard.policy import Policy, Rules, RunFacts, Scope
from ralph_tui.system import folders, platforms

_NO_RUN = RunFacts()
_LONGEST_PROJECT_NAME = 200


def scope(brief: Brief, ignores_case: bool = False) -> Scope:
    flags = "(?i)" if ignores_case else ""
    allowed, forbidden = brief.own_paths
    return Scope(_rules(allowed, flags), _rules(forbidden, flags), brief.own_files)


def policy(brief: Brief, workdir: Path, repo: Path, run: RunFacts = _NO_RUN) -> Policy:
    ignores_case = platforms.current.is_mac or (workdir / ".GIT").exists()
    scratch = folders.scratch_folder(workdir)
    agents_settings = [Path.home() / agent.settings_folder for agent in BUILT_IN]
    protected = [folders.state_folder(), folders.work_folder(), folders.config_file(), repo, *agents_settings]
    return Policy(
        workdir=str(workdir.resolve()),
        scope=scope(brief, ignores_case),
        commands=None if brief.allowed_commands is None else list(brief.allowed_commands),
        checks=[*brief.check, *([brief.metric.command] if brief.metric else [])],
        writable=[
            str((repo / Path(path).expanduser()).resolve()) for path in (*brief.writable, str(scratch))
        ],
        temporary=sorted({os.path.realpath(path) for path in (tempfile.gettempdir(), "/tmp", "/var/tmp")}),
        protected=[str(path.resolve()) for path in protected],
        read_only=brief.mode == "dry-run",
        upstream=brief.upstream if brief.mode == "real" else None,
        scratch=str(scratch),
        memory=_memory_of_claude(workdir, repo) if brief.agent == CLAUDE.name else "",
        ignores_case=ignores_case,
        run=run,
    )


def _memory_of_claude(*projects: Path) -> str:
    """Return a pattern for the folders that hold Claude Code's memory of these projects.

    Claude Code names a project's folder after its path, and ends a long name with a hash.
    """
    home = claude_command.settings_folder(os.environ).resolve()
    names = (re.sub(r"[^a-zA-Z0-9]", "-", str(project.resolve())) for project in projects)
    cut = _LONGEST_PROJECT_NAME
    choices = "|".join(name if len(name) <= cut else name[:cut] + r"-\w+" for name in names)
    return rf"{re.escape(str(home))}/projects/(?:{choices})/memory(?:/|$)"


def _rules(patterns: Iterable[str], flags: str) -> Rules:
    compiled = GitIgnoreSpec.from_lines(patterns)
    return [
        (flags + p.regex.pattern, p.include) for p in compiled.patterns if p.regex and p.include is not None
    ]
