"""Starting the demo."""

import json
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet import recovery
from ralph_tui.fleet.control import start as starting
from ralph_tui.fleet.control.steering import Kill
from ralph_tui.fleet.demo import agent, idea, stories, story_agent
from ralph_tui.fleet.demo.hints import is_demo
from ralph_tui.fleet.demo.scripts import SCRIPTS, Script
from ralph_tui.fleet.demo.stories import STORIES, Story
from ralph_tui.fleet.landing.clean import Clean
from ralph_tui.journal.summary import Summary
from ralph_tui.system import folders, tmux
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.interpreter import python_module
from ralph_tui.system.text import count
from ralph_tui.workspace import worktrees

_ALMANAC = "almanac"
_STARTS_AT_ONCE = 4


class Loop(NamedTuple):
    project: str
    name: str
    brief: str

    @property
    def key(self) -> tuple[str, str]:
        return self.project, self.name


def start() -> list[str]:
    """Start the demo's runs and return their ids. The first is the one to open the cockpit on.

    One still live from an earlier demo is not started twice.
    """
    tmux.require()
    loops = [
        *(_of_script(name, script) for name, script in SCRIPTS.items()),
        *map(_of_story, STORIES),
        _of_idea(),
    ]
    live = {(Path(run.repo).name, run.name): run.id for run in _runs() if run.is_live}
    repos = _new_projects({loop.project for loop in loops if loop.key not in live})

    def started(loop: Loop) -> str:
        source = BriefSource(f"{loop.name}.md", loop.brief)
        return live.get(loop.key) or starting.start(source, repos[loop.project]).folder.id

    first = started(loops[0])  # It starts the tmux server.
    with ThreadPoolExecutor(_STARTS_AT_ONCE) as pool:
        return [first, *pool.map(started, loops[1:])]


def clean() -> str:
    """End the demo's runs, and remove them with their projects."""
    for run in (run for run in _runs() if run.is_live and run.kind.stands_alone):
        with suppress(CockpitError):  # It has ended meanwhile.
            Kill(run.id).perform()
    results = [Clean(unreviewed=True, only=run.id).perform() for run in _runs() if run.kind.stands_alone]
    if errors := [error for result in results for error in result.runs.values() if error]:
        raise CockpitError("\n".join(errors))
    return f"Removed the demo's {count(len(results), 'run')}." if results else "The demo has no runs."


def _runs() -> list[Summary]:
    return list(filter(is_demo, recovery.recover_all()))


def _new_projects(names: set[str]) -> dict[str, Path]:
    if not names:
        return {}
    folders.make_state_folder()
    folders.demo_folder().mkdir(exist_ok=True)
    top = Path(tempfile.mkdtemp(dir=folders.demo_folder(), prefix="projects-"))
    for name in names:
        for path, text in _files_of(name).items():
            (top / name / path).parent.mkdir(parents=True, exist_ok=True)
            (top / name / path).write_text(text)
        worktrees.init(top / name, f"Sketch {name}")
    return {name: top / name for name in names}


def _files_of(project: str) -> dict[str, str]:
    if project != _ALMANAC:
        return idea.FILES if project == idea.PROJECT else stories.files_of(project)
    # The files are stored as .txt, so that no tool takes the broken modules for a part of this package.
    return {file.stem: file.read_text() for file in Path(__file__).with_name("project").glob("*.txt")}


def _of_script(name: str, script: Script) -> Loop:
    command, check = [*python_module(agent.__name__), name], ("-m", "unittest", f"test_{script.module}")
    return Loop(_ALMANAC, name, _brief("custom", command, check, script.limits, script.task))


def _of_story(story: Story) -> Loop:
    command = [*python_module(story_agent.__name__), str(STORIES.index(story))]
    return Loop(story.project, story.name, _brief("claude", command, stories.CHECK, story.limits, story.task))


def _of_idea() -> Loop:
    command = list(python_module(idea.__name__))
    return Loop(
        idea.PROJECT, idea.NAME, _brief("custom", command, ("-m", "unittest"), "mode: plan", idea.IDEA)
    )


def _brief(kind: str, command: list[str], check: tuple[str, ...], limits: str, task: str) -> str:
    line = shlex.join([sys.executable, *check])
    return (
        "---\n"
        "# The demo's agent is a script, not a model, and costs nothing. The tests, git and tmux are real.\n"
        f"agent: {kind}\n"
        f"agent_command: {json.dumps(command, ensure_ascii=False)}\n"
        f"check: {json.dumps(line, ensure_ascii=False)}\n"
        "duration: 10m\n"
        f"{limits}\n"
        "---\n"
        f"{task}\n"
    )
