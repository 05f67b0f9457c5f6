"""The wizard, by keys."""

import json
import re

from support.cockpit import Typed, cockpit
from support.examples import COMMENTED, PROJECT
from support.world import COMMAND, Run, git, until, write

from ralph_tui.brief import sections
from ralph_tui.brief.source import BriefSource


def test_a_newcomer_walks_from_an_empty_screen_to_done(world, terminal):
    write(world.repo, PROJECT)
    write(world.repo, {"agent.sh": "sed -i 's/a - b/a + b/' src/lib.py"})
    terminal.open(COMMAND, size=(80, 24))
    terminal.shows("No runs yet")
    # In one burst, as over a slow link: no key may get lost or land in another field.
    terminal.press(
        "n", "C-o", "Tab", "custom", "Tab", "bash agent.sh", "Enter", "Make the tests pass.", "C-n"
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
    terminal.shows("✔ Done")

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
    async with cockpit((80, 24)) as ui:
        await ui.press("n", "ctrl+o", "ctrl+n", Typed("Be pretty"))
        await ui.sees("is a matter of taste")
        await ui.press("escape", "escape")
        await ui.is_told("Your draft is kept")
        await ui.press("n", "ctrl+o", "ctrl+p")
        await ui.sees("Unsaved draft: Be pretty")
        await ui.press("up", "enter", "ctrl+s")
        await ui.sees("be-pretty.md")
        write(world.repo, {"be-pretty.md": "mine"})
        await ui.press("end", "enter")
        await ui.sees("exists already")
    assert (world.repo / "be-pretty.md").read_text() == "mine"


async def test_no_edit_mangles_what_is_beside_it(world, monkeypatch):
    front = 'check:\n  - |\n    cd src\n    ls\nforbidden_paths: ["a,b.txt"]'
    write(world.repo, {"job.md": f"---\n{front}\n---\nGo.\n## Acceptance\n- These exit 0: `x`, and more\n"})
    monkeypatch.chdir(world.repo)
    async with cockpit() as ui:
        await ui.press("n", "ctrl+o", "ctrl+p", "down", "enter")
        await ui.press("ctrl+n", "enter", Typed("## Forbidden"), "enter", Typed("Pasted"))
        await ui.press("ctrl+n", "ctrl+n", Typed(",c"))
        await ui.press("ctrl+n", "ctrl+n", "enter", Typed("true"), "ctrl+s", "end", "enter")
        await ui.is_told("Saved")
    brief = BriefSource("job.md", (world.repo / "job.md").read_text()).resolve()
    assert (brief.check, brief.forbidden_paths) == (("cd src\nls", "true"), ("a,b.txt", "c"))
    assert "Pasted" in sections.goal(brief.task) and "`x`, and more" in brief.task


def test_leaving_the_wizard_ends_its_trial(world, terminal):
    write(world.repo, {"job.md": f"---\ncheck: echo yes > {world.outside}/began; sleep 600\n---\nGo."})
    terminal.open(f"{COMMAND} new job.md")
    terminal.shows("Role and background")
    terminal.press("C-t")
    world.note("began")
    terminal.press("Escape")
    terminal.shows("exited 0")
    until(lambda: git(world.repo, "worktree", "list").count("\n") == 0)


async def test_a_number_to_improve_is_written_field_by_field(world, monkeypatch):
    monkeypatch.chdir(world.repo)
    async with cockpit((80, 24)) as ui:
        await ui.sees("No runs yet")
        await ui.press("n")
        await ui.sees("New loop")
        await ui.press(Typed("Shrink"), "ctrl+o")
        await ui.sees("Role and background")
        await ui.press(*["ctrl+n"] * 5)
        await ui.sees("Or a number", "Its target")
        await ui.press("tab", "tab", "tab", Typed("du"), "tab", Typed("min"), "tab", "5", "ctrl+n", "ctrl+n")
        await ui.sees("Save only")
        await ui.press("down", "down", "enter")
        await ui.until(lambda: (world.repo / "shrink.md").exists())
    metric = BriefSource("a.md", (world.repo / "shrink.md").read_text()).resolve().metric
    assert (metric.command, metric.goal, metric.target) == ("du", "min", 5)
