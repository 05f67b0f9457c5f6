"""The first run and the guides are played from their Markdown, and must print what they show.

A block with a title is saved as that file. In a `console` block each line that begins with `$ ` is run, and a
line `...` stands for any lines. After a wanted change of the output, UPDATE_SNAPSHOTS=1 rewrites the pages.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import manual, ssh
from support.guide_examples import EXAMPLES, FORTH, LEAP_YEARS
from support.sessions import StandIn
from support.world import ROOT, make_repo, write

from ralph_tui.agents.hooks import READY

_UPDATING = bool(os.environ.get("UPDATE_SNAPSHOTS"))
_CONFIG = "~/.config/ralph-cockpit/config.yaml"
_VARYING = {
    r"(?s)\nsandbox .*?(?=\n\S)": "\nSANDBOX",
    r"(?<=[a-z])-[0-9a-f]{4}\b": "-ID",
    r"\b[0-9a-f]{7,40}\b": "COMMIT",
    r"\b\d\d:\d\d(:\d\d)?\b": "CLOCK",
    r"\b(\d+m)?\d+(\.\d+)?s\b|\b\d+m\b": "TIME",
    r"\s+": " ",
}


def steady(text):
    """Without ids and times, which also move the ends of lines."""
    for pattern, word in _VARYING.items():
        text = re.sub(pattern, word, text)
    return text.strip()


def agrees(shown, printed):
    parts = re.split(r"(?m)^\.\.\.$", shown)
    return bool(re.fullmatch(".*".join(re.escape(steady(part)) for part in parts), steady(printed)))


class Reader:
    """Someone at a terminal who does what a page says."""

    def __init__(self, world, folder):
        self.world, self.folder, self.exit_code = world, folder, 0

    def save(self, name, text):
        file = self.world.home / "config.yaml" if name == _CONFIG else self.folder / name
        write(file.parent, {file.name: text})

    def type(self, line):
        """What the terminal then shows. A command may fail only if the page goes on to show its exit code."""
        if line == "echo $?":
            printed, self.exit_code = f"{self.exit_code}\n", 0
            return printed
        assert self.exit_code == 0, f"The command before `{line}` failed."
        program, *arguments = shlex.split(line)
        if program == "cd":
            self.folder /= Path(arguments[0]).expanduser()
            return ""
        if program == "ralph-cockpit":
            done = self.world.cli(*arguments, cwd=self.folder, exits=None)
        else:
            done = subprocess.run(["bash", "-c", line], cwd=self.folder, capture_output=True, text=True)
        self.exit_code = done.returncode
        printed = (done.stdout + done.stderr).replace(str(self.world.home), "~/.local/state/ralph-cockpit")
        return re.sub(rf"{self.world.folder}/(home|build)", "~", printed)


def prepare(home, example):
    """A user's home on one machine. Returns the variables of that user's shell."""
    claude = f'#!/bin/sh\nexec {sys.executable} -S {ROOT}/tests/support/scripted_claude.py "$@"\n'
    variables = f"export SCRIPT={shlex.quote(json.dumps(example.script))} GATE_IS_READY={shlex.quote(READY)}"
    identity = "[user]\nname = You\nemail = you@example.invalid\n"
    write(home, {".gitconfig": identity, "bin/claude": claude.replace("\n", f"\n{variables}\n", 1)})
    (home / "bin/claude").chmod(0o755)
    if example.project:
        make_repo(home / "shop", example.project)
    return {"HOME": str(home), "PATH": f"{home}/bin:{os.environ['PATH']}"}


@pytest.fixture
def build_host(world):
    """What the guide calls me@build.example.com is an sshd on loopback."""
    home = world.folder / "build"
    variables = prepare(home, EXAMPLES["guides/other-machines.md"])
    server = ssh.Sshd(home, RALPH_COCKPIT_HOME=home / "state", PYTEST_DISABLE_PLUGIN_AUTOLOAD=1, **variables)
    options = " ".join(f"-o {key}={value}" for key, value in server.options.items())
    write(Path.home(), {"bin/ssh": f'#!/bin/sh\nexec {shutil.which("ssh")} -F none {options} "$@"\n'})
    (Path.home() / "bin/ssh").chmod(0o755)
    yield
    server.cut()
    subprocess.run(["tmux", "-S", home / "state/tmux.sock", "kill-server"], capture_output=True)


@pytest.fixture
def goal(world):
    """A session in the shop that has worked for one round."""
    session = StandIn(world, "Make the date tests pass", "5f0c1a2e-77d3-4b1c", Path.home() / "shop")
    session.round({"dates.py": LEAP_YEARS["dates.py"].replace(*FORTH[1][1:])})
    yield
    session.process.kill()
    session.process.wait()


def play(reader, session):
    """Each command of the session, with the output that the page shows and the real one."""
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", session)
    return [(line, shown, reader.type(line)) for line, shown in steps]


def rewrite(page, steps):
    """All of its output, so that the page has the ids of one session. An abridged output stays if it can."""
    rest, done = page.read_text(), ""
    for line, shown, printed in steps:
        before, _, rest = rest.partition(f"$ {line}\n{shown}")
        done += f"{before}$ {line}\n{shown if '...' in shown.split() and agrees(shown, printed) else printed}"
    page.write_text(done + rest)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_guide_prints_what_it_shows(name, world, monkeypatch, request):
    page, example = manual.DOCS / name, EXAMPLES[name]
    if "other-machines" in name:
        request.getfixturevalue("build_host")
    for variable, value in (prepare(Path.home(), example) | {"COLUMNS": "100"}).items():
        monkeypatch.setenv(variable, value)
    if "goal" in name:
        request.getfixturevalue("goal")
    reader = Reader(world, Path.home() / "shop" if example.project else Path.home())
    steps = []
    for block in manual.blocks(page):
        if block.file:
            reader.save(block.file, block.text)
        elif block.language == "console":
            steps += play(reader, block.text)
    assert reader.exit_code == 0, steps[-1]
    wrong = [f"$ {line}\n{printed}" for line, shown, printed in steps if not agrees(shown, printed)]
    if wrong and _UPDATING:
        rewrite(page, steps)
    else:
        assert not wrong, "The page shows something else for:\n" + "".join(wrong)


def test_every_page_with_a_session_is_played():
    pages = [page for page in manual.PAGES if any(b.language == "console" for b in manual.blocks(page))]
    assert set(pages) == {manual.DOCS / name for name in EXAMPLES} >= set(manual.DOCS.glob("guides/*"))


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("fix-3f2a  done in 12s", "fix-0000 done in 1m3s", True),
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("errors 2", "errors 3", False),
        ("a\n", "a\nb\n", False),
        ("", "a warning\n", False),
    ],
)
def test_only_ids_times_and_spaces_may_differ(shown, printed, expected):
    assert agrees(shown, printed) == expected
