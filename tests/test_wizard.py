"""The wizard, by keys; and the editing and the trial behind it."""

import json
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cockpit import cockpit
from support.world import CHECK, COMMAND, Run, git, until, write

from ralph_tui.authoring import trial
from ralph_tui.brief import editing, sections
from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource

PROJECT = {
    "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['src']\n",
    "src/lib.py": "def add(a, b):\n    return a - b\n",
    "tests/test_lib.py": "from lib import add\n\ndef test_add():\n    assert add(1, 2) == 3\n",
    ".gitignore": ".env\n",
    ".env": "A=1\n",
}
COMMENTED = """\
---
# On top
check:  # why
  - a  # first
  - "b # no comment"
# Between
duration: 1h  # enough
---
# 角色
<!-- a remark -->
工程师。

# 目标
修复 src/lib.py。

# Hints
Keep this.
"""


def test_a_newcomer_walks_from_an_empty_screen_to_done(world, terminal):
    write(world.repo, PROJECT)
    write(world.repo, {"agent.sh": "sed -i 's/a - b/a + b/' src/lib.py"})
    terminal.open(COMMAND, size=(80, 24))
    terminal.shows("No runs yet")
    # In one burst, as over a slow link: no key may get lost or land in another field.
    terminal.press(
        "n", "Enter", "Tab", "custom", "Tab", "bash agent.sh", "Enter", "Make the tests pass.", "C-n"
    )
    terminal.shows("[ ] ▸ src/ 1")
    terminal.press("Tab", "Space")
    terminal.shows("1 of 7 files may change")
    terminal.press("C-n", "tests/", "C-p", "C-p")
    terminal.shows("Make the tests pass.")
    terminal.press("C-n", "C-n", "C-n", "C-n", "C-t")
    terminal.shows("Today the check fails with 1 error: test_add")
    terminal.press("C-n", "10m", "C-n")
    terminal.shows("there is no advice")
    terminal.press("Enter")
    terminal.shows("✔ done")

    (status,) = json.loads(world.cli("status", "--json").stdout)
    text = (world.repo / "make-the-tests-pass.md").read_text()
    brief = BriefSource("a.md", text).resolve()
    assert (brief.allowed_paths, brief.forbidden_paths, brief.copy) == (("/src/",), ("tests/",), (".env",))
    assert (brief.duration, list(sections.find(brief.task))) == (600, list(sections.HEADINGS))
    assert Run(world, status["id"]).column("errors") == [1, 0]
    assert len(git(world.repo, "worktree", "list").split("\n")) == 2


def test_new_reopens_a_brief_and_keeps_its_comments(world, terminal):
    (world.repo / "job.md").write_bytes(COMMENTED.replace("\n", "\r\n").encode("utf-8-sig"))
    terminal.open(f"{COMMAND} new job.md", size=(80, 24))
    terminal.shows("Role and background")
    terminal.press("C-s", "C-p", "3h", "C-n")
    # The last step is shown twice on the way, so both lines are looked for in one screen.
    until(lambda: re.search("dry run.*\n.*start the loop", terminal.screen()), explain=terminal.screen)
    terminal.press("End", "Enter")
    terminal.shows("exited 0")

    saved = (world.repo / "job.md").read_bytes().decode()
    wanted = COMMENTED.replace("1h", "3h").splitlines()
    assert [line for line in saved.split("\r\n") if line and line in wanted] == list(filter(None, wanted))


async def test_a_draft_survives_escape_and_no_file_is_overwritten(world, monkeypatch):
    monkeypatch.chdir(world.repo)
    async with cockpit((80, 24)) as seat:
        await seat.press("n", "enter", "ctrl+n", *"Be pretty")
        await seat.sees("is a matter of taste")
        await seat.press("escape")
        await seat.sees("Your draft is kept")
        await seat.press("n")
        await seat.sees("Unsaved draft: Be pretty")
        await seat.press("enter", "ctrl+s")
        await seat.sees("be-pretty.md")
        write(world.repo, {"be-pretty.md": "mine"})
        await seat.press("end", "enter")
        await seat.sees("exists already")
    assert (world.repo / "be-pretty.md").read_text() == "mine"


async def test_no_edit_mangles_what_is_beside_it(world, monkeypatch):
    front = 'check:\n  - |\n    cd src\n    ls\nforbidden_paths: ["a,b.txt"]'
    write(world.repo, {"job.md": f"---\n{front}\n---\nGo.\n## Acceptance\n- These exit 0: `x`, and more\n"})
    monkeypatch.chdir(world.repo)
    async with cockpit() as seat:
        await seat.press("n", "down", "enter", "ctrl+n", "enter", *"## Forbidden", "enter", *"Pasted")
        await seat.press(
            "ctrl+n", "ctrl+n", *",c", "ctrl+n", "ctrl+n", "enter", *"true", "ctrl+s", "end", "enter"
        )
        await seat.sees("Saved")
    brief = BriefSource("job.md", (world.repo / "job.md").read_text()).resolve()
    assert (brief.check, brief.forbidden_paths) == (("cd src\nls", "true"), ("a,b.txt", "c"))
    assert "Pasted" in sections.goal(brief.task) and "`x`, and more" in brief.task


def test_changing_a_key_keeps_every_comment():
    changed = editing.with_key(BriefSource("job.md", COMMENTED), "check", "make")
    assert changed.text.startswith(
        "---\n# On top\n# why\n# first\ncheck: make\n# Between\nduration: 1h  # enough\n"
    )


WORDS = st.text("a :#*'\"[],!&|-\n\\好", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(
    st.sampled_from(["a.md", "a.yaml"]),
    st.lists(st.tuples(st.sampled_from("ab"), st.none() | WORDS | st.lists(WORDS))),
)
def test_any_value_reads_back_as_it_was_set(filename, changes):
    source, expected = BriefSource(filename, ""), {}
    for key, value in changes:
        source, expected = editing.with_key(source, key, value), expected | {key: value}
    read = {key: e.raw.strip() if isinstance(e.raw, str) else e.raw for key, e in source.written().items()}
    assert read == {key: value for key, value in expected.items() if value is not None}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"check": (CHECK,)}, "Today the check fails with 2 errors"),
        ({"check": ("true",)}, "already passes"),
        ({"check": ("no-such-tool",)}, "cannot run"),
        ({"check": (f"{sys.executable} -m no_such_tool",)}, "cannot run"),
        ({"check": ("true",), "setup": ("echo offline; false",)}, "failed: offline"),
        ({"check": ("sleep 60",), "check_timeout": 0.1}, "did not end"),
    ],
)
def test_a_trial(world, keys, words):
    assert words in trial.try_check(Brief(task="", name="", **keys), world.repo).words
    assert git(world.repo, "worktree", "list").count("\n") == 0


def test_a_trial_notices_an_editable_install(world, monkeypatch):
    write(world.repo, PROJECT)
    git(world.repo, "add", "src")
    monkeypatch.setenv("PYTHONPATH", str(world.repo / "src"))
    found = trial.try_check(Brief(task="", name="", check=(f"{sys.executable} -c 'import lib'",)), world.repo)
    assert "tests your original checkout (src/lib.py)" in found.words


def test_leaving_the_wizard_ends_its_trial(world, terminal):
    write(world.repo, {"job.md": f"---\ncheck: echo yes > {world.outside}/began; sleep 600\n---\nGo."})
    terminal.open(f"{COMMAND} new job.md")
    terminal.shows("Role and background")
    terminal.press("C-t")
    world.note("began")
    terminal.press("Escape")
    terminal.shows("exited 0")
    until(lambda: git(world.repo, "worktree", "list").count("\n") == 0)
