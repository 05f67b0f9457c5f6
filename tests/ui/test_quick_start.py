"""The quick start, by keys."""

import json

import pytest
from support.cockpit import Typed, cockpit
from support.examples import COMMENTED, PROJECT
from support.world import CHECK, COMMAND, Run, git, is_alive, make_repo, until, write
from textual import events

from ralph_tui.brief import sections
from ralph_tui.brief.source import BriefSource

TO_SOURCE, TO_REPOSITORY = ("shift+tab", "enter"), ("shift+tab", "shift+tab", "enter")


@pytest.fixture
def repo(world, monkeypatch):
    monkeypatch.chdir(world.repo)
    return world.repo


def saved(file):
    return BriefSource(file.name, file.read_text()).resolve()


def runs(world):
    return json.loads(world.cli("status", "--json").stdout)


def drafts(world):
    return [file.read_text() for file in world.home.glob("drafts/*/*.json")]


def test_a_newcomer_goes_from_an_empty_screen_to_done(world, terminal):
    write(world.repo, PROJECT | {"agent.sh": "sed -i 's/a - b/a + b/' src/lib.py"})
    terminal.open(COMMAND, size=(80, 24))
    terminal.shows("No runs yet")
    # In one burst, as over a slow link: no key may get lost or land in another field.
    keys = "Make the tests pass.", "Tab", "Tab", "Enter", "cus", "Enter", "Down", "bash agent.sh", "Down"
    terminal.press("n", *keys, "10m", "Tab", "3")
    terminal.shows("Today the check fails with 1 error: test_add")
    terminal.shows("make-the-tests-pass.md, a new file")
    terminal.press("Down", "Enter")
    terminal.shows("✔ Done")

    brief = saved(world.repo / "make-the-tests-pass.md")
    assert (brief.duration, brief.max_iterations, brief.agent_command) == (600, 3, ("bash", "agent.sh"))
    assert Run(world, runs(world)[0]["id"]).column("errors") == [1, 0]
    assert len(git(world.repo, "worktree", "list").split("\n")) == 2 and not drafts(world)


def test_new_saves_under_the_given_name_and_ends(world, terminal):
    terminal.open(f"{COMMAND} new jobs/one.md", size=(48, 24))
    terminal.shows("jobs/one.md, a new file")
    terminal.press("修复 [/foo] 的测试", "Enter", "第二行", "C-s")
    terminal.shows("exited 0")
    assert sections.goal(saved(world.repo / "jobs/one.md").task) == "修复 [/foo] 的测试\n第二行"


def test_a_draft_survives_a_dropped_connection(world, terminal):
    terminal.open(f"{COMMAND} new")
    terminal.shows("Save only")
    # The typing never pauses, and yet it is kept.
    until(lambda: terminal.press("abc ") or drafts(world))
    terminal.drop()
    terminal.open(f"{COMMAND} new")
    terminal.shows("1 unsaved draft")
    terminal.press("BTab", "Enter", "draft", "Enter")
    terminal.shows("Goal     abc")


@pytest.mark.parametrize(("button", "words"), [("Start", "Started"), ("Dry run", "Started a dry run of")])
async def test_a_brief_is_tried_and_started_as_it_is(world, repo, button, words):
    text = world.brief("true", "Fix `a.ts`.", check=CHECK, max_iterations=1).read_text()
    write(repo, {"job.md": text})
    async with cockpit((80, 24)) as ui:
        await ui.press("n", *TO_SOURCE, Typed("job"), "enter")
        await ui.sees("Fix `a.ts`.", "job.md, as it is", "Today the check fails with 2 errors")
        await ui.click_on(button)
        await ui.is_told(f"{words} job.md")
    assert (repo / "job.md").read_text() == text
    (run,) = runs(world)
    assert ("dry-run" in (world.home / "runs" / run["id"] / "brief.json").read_text()) == (
        button == "Dry run"
    )


async def test_a_metric_is_tried_without_a_check(repo):
    write(repo, {"job.md": "---\nmetric: wc -l < errors\n---\nGo.\n"})
    async with cockpit() as ui:
        await ui.press("n", *TO_SOURCE, Typed("job"), "enter")
        await ui.sees("Today the number is 2.")


async def test_a_change_to_a_brief_leaves_the_rest_of_it_alone(repo):
    write(repo, {"job.md": COMMENTED})
    async with cockpit() as ui:
        await ui.press("n", *TO_SOURCE, Typed("job"), "enter")
        await ui.press("tab", "快", "tab", "tab", "down", Typed("3h"))
        await ui.sees("job.md, with your changes")
        await ui.press("ctrl+s")
        await ui.is_told("Saved")
    assert (repo / "job.md").read_text() == COMMENTED.replace("1h", "3h").replace("py。", "py。快")


async def test_a_brief_that_changed_meanwhile_is_not_overwritten(repo):
    write(repo, {"job.md": COMMENTED})
    async with cockpit() as ui:
        await ui.press("n", *TO_SOURCE, Typed("job"), "enter", "tab", "x")
        write(repo, {"job.md": "mine"})
        await ui.press("ctrl+s")
        await ui.sees("has changed since it was opened")
        await ui.press("ctrl+o", "ctrl+s", "tab", Typed("job2"), "enter", "end", "enter")
        await ui.is_told("Saved", "job2.md")
    assert (repo / "job.md").read_text() == "mine" and "py。x" in (repo / "job2.md").read_text()


async def test_a_sample_gets_the_projects_check_and_the_goal_is_kept_meanwhile(repo):
    write(repo, {"Makefile": "test:\n\ttrue\n"})
    async with cockpit() as ui:
        await ui.press("n", Typed("Mine"), *TO_SOURCE, Typed("tests-pass"), "enter")
        await ui.sees("Make the failing tests pass", "make test", "make-tests-pass.md, a new file")
        await ui.press("enter", Typed("new goal"), "enter")
        await ui.sees("Goal     Mine", "mine.md, a new file")


async def test_only_a_whole_command_is_tried(world, repo):
    write(world.home, {"config.yaml": "defaults:\n  sandbox: false\n"})
    async with cockpit() as ui:
        await ui.press("n")
        await ui.sees("Without a check")
        await ui.press("tab")
        ui.app.post_message(events.Paste(f"echo >> {world.outside}/tried"))
        await ui.sees("It is tried when you leave the field")
        await ui.press("escape")
        await ui.is_told("Your draft is kept")
        await ui.press("n", *TO_SOURCE, Typed("draft"), "enter")
        await ui.sees("may be half typed")
        assert not (world.outside / "tried").exists()
        await ui.press("ctrl+t")
        await ui.sees("The check already passes")
        await ui.press("tab", "tab", "ctrl+j", Typed("nosuch"), "enter")
        await ui.sees("The check cannot run")
    assert (world.outside / "tried").read_text() == "\n\n"


async def test_leaving_ends_the_trial(world, repo):
    front = f"check: echo $$ > {world.outside}/check; sleep 600\nsandbox: false"
    write(repo, {"job.md": f"---\n{front}\n---\nGo."})
    async with cockpit() as ui:
        await ui.press("n", *TO_SOURCE, Typed("job"), "enter")
        await ui.sees("Trying it in a worktree")
        check = int(world.note("check"))
        await ui.press("escape")
        await ui.until(lambda: not is_alive(check) and "\n" not in git(repo, "worktree", "list"))
    assert not drafts(world)


async def test_a_mistake_is_named_and_nothing_starts(world, repo):
    async with cockpit((48, 24)) as ui:
        await ui.press("n", "ctrl+r")
        await ui.sees("Write the goal first")
        await ui.press(Typed("Be pretty"), "down", "down", "down", Typed("soon"), "ctrl+r")
        await ui.sees("duration: expected a time", "Be pretty", "Save only")
        await ui.press(*["backspace"] * 4, Typed("5m"))
        await ui.sees("is a matter of taste")
    assert not runs(world) and not list(repo.glob("*.md"))


async def test_another_agent_gets_no_key_that_it_cannot_honour(world, repo):
    write(world.home, {"config.yaml": "defaults:\n  agent_command: claude-wrapper\n"})
    async with cockpit() as ui:
        await ui.press("n", Typed("Go"), "tab", "tab", "enter", Typed("codex"), "enter", "tab", Typed("big"))
        await ui.sees("codex ▾")
        await ui.press("ctrl+s")
        await ui.is_told("Saved")
    brief = saved(repo / "go.md")
    assert (brief.agent, brief.model, brief.budget) == ("codex", "big", 5)
    assert "agent_command: none" in (repo / "go.md").read_text()


async def test_more_opens_the_wizard_with_what_was_typed_and_escape_comes_back(repo):
    async with cockpit() as ui:
        await ui.press("n", Typed("One"), "tab", Typed("false"), "ctrl+o")
        await ui.sees("Role and background", "check: false", "Esc back")
        await ui.press("ctrl+n", Typed(" two"), "ctrl+n", "ctrl+n", Typed("errors"), "escape")
        await ui.sees("Goal     One two", "forbidden_paths: errors", "Today the check fails")
        await ui.press("ctrl+s")
        await ui.is_told("Saved")
    brief = saved(repo / "one-two.md")
    assert (brief.check, brief.forbidden_paths) == (("false",), ("errors",))


async def test_the_goal_moves_to_another_repository(world, repo):
    other = make_repo(world.folder / "home" / "其他[b]", {"Makefile": "test:\n\tfalse\n"})
    async with cockpit() as ui:
        await ui.press("n", Typed("Go"), *TO_REPOSITORY, Typed("~nobody-"), "enter")
        await ui.sees("✖")
        await ui.press("ctrl+u", Typed("~/其"), "tab", "enter")
        await ui.sees("其他[b] (main) ▾", "Goal     Go", "make test")
        await ui.press("ctrl+s")
        await ui.is_told("Saved")
    assert saved(other / "go.md").check == ("make test",) and not drafts(world)


async def test_outside_a_repository_it_asks_for_one(world, monkeypatch):
    monkeypatch.chdir(world.folder)
    async with cockpit() as ui:
        await ui.press("n")
        await ui.sees("In which repository?")
        await ui.press(Typed("rep"), "enter", Typed("Go"))
        await ui.sees("repo (main) ▾", "Goal     Go")


async def test_long_names_fit_and_no_size_loses_the_goal(repo):
    git(repo, "checkout", "-qb", "功能/" + "a-long-name-" * 8)
    async with cockpit((200, 50)) as ui:
        await ui.press("n", Typed("目标"))
        for size in (120, 36), (80, 24), (10, 4), (48, 24):
            await ui.pilot.resize_terminal(*size)
            await ui.press("shift+tab", "enter", "escape", "tab")
            if size[0] >= 48:
                await ui.sees("repo (功能/a-long", "…) ▾", "Goal     目标", "Limits", "More…")
