"""Starting the demo."""

import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from ralph_tui.brief.source import BriefSource
from ralph_tui.demo import agent
from ralph_tui.demo.scripts import SCRIPTS, Script
from ralph_tui.fleet import recovery
from ralph_tui.fleet import start as starting
from ralph_tui.system import folders, tmux
from ralph_tui.system.handover import python_module
from ralph_tui.workspace import worktrees


def start() -> list[str]:
    """The ids of the four runs. One that is still live from an earlier demo is not started twice."""
    tmux.require()
    scratch = folders.make_state_folder() / "demo"
    demos = [run for run in recovery.recover_all() if Path(run.repo).parent == scratch]
    live = {run.name: run.id for run in demos if run.is_live}
    if missing := [name for name in SCRIPTS if name not in live]:
        project = _new_project(scratch)
        for name in missing:
            source = BriefSource(f"{name}.md", _brief(name, SCRIPTS[name]))
            live[name] = starting.start(source, project).folder.id
    return [live[name] for name in SCRIPTS]


def _new_project(scratch: Path) -> Path:
    scratch.mkdir(exist_ok=True)
    project = Path(tempfile.mkdtemp(dir=scratch, prefix="almanac-"))
    # Stored as .txt, so that no tool takes the broken modules for a part of this package.
    for template in Path(__file__).with_name("project").glob("*.txt"):
        shutil.copyfile(template, project / template.stem)
    worktrees.init(project, "Sketch the almanac")
    return project


def _brief(name: str, script: Script) -> str:
    check = shlex.join([sys.executable, "-m", "unittest", f"test_{script.module}"])
    return (
        "---\n"
        "# The demo's agent is a script, not a model. The tests, git and tmux are real.\n"
        "agent: custom\n"
        f"agent_command: {json.dumps([*python_module(agent.__name__), name], ensure_ascii=False)}\n"
        f"check: {json.dumps(check, ensure_ascii=False)}\n"
        "duration: 10m\n"
        f"{script.limits}\n"
        "---\n"
        f"{script.task}\n"
    )
