"""The form for a new loop, by keys."""

import json

import pytest
from support.cockpit import Typed, cockpit
from support.examples import COMMENTED, PROJECT
from support.world import CHECK, COMMAND, Run, git, is_alive, make_repo, until, write
from textual import events

from ralph_tui.brief import sections
from ralph_tui.brief.source import BriefSource

TO_SOURCE, TO_REPOSITORY = ("shift+tab", "enter"), ("shift+tab", "shift+tab", "enter")
TO_PROOF, TO_LIMITS = ["ctrl+n"] * 2, ["ctrl+n"] * 3
TO_AGENT = *TO_LIMITS, "shift+tab"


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
    terminal.press("n", "Make the tests pass.", "C-n")
    terminal.shows("[ ] ▸ src/ 1")
    terminal.press("Tab", "Space")
    terminal.shows("1 of 7 files may change")
    agent = "BTab", "Enter", "cus", "Enter", "Down", "bash agent.sh"
    terminal.press("Tab", "tests/", "C-n", "C-n", *agent, "Down", "Down", "10m", "Tab", "3")
    terminal.shows("Today the check fails with 1 error: test_add")
    terminal.shows("make-the-tests-pass.md")
    terminal.shows("only /src/ · never tests/ · sandbox on")
    terminal.press("C-n", "Enter")
    terminal.shows("✔ Done")

    brief = saved(world.repo / "make-the-tests-pass.md")
    assert (brief.duration, brief.max_iterations, brief.agent_command) == (600, 3, ("bash", "agent.sh"))
    assert (brief.allowed_paths, brief.forbidden_paths, brief.copy) == (("/src/",), ("tests/",), (".env",))
    assert list(sections.find(brief.task)) == list(sections.HEADINGS)
    assert Run(world, runs(world)[0]["id"]).column("errors") == [1, 0]
    assert len(git(world.repo, "worktree", "list").split("\n")) == 2 and not drafts(world)


def test_new_saves_under_the_given_name_and_ends(world, terminal):
    terminal.open(f"{COMMAND} new jobs/one.md", size=(48, 24))
    terminal.shows("jobs/one.md")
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
    terminal.shows("Goal        abc")


@pytest.mark.parametrize(("button", "words"), [("Start", "Started"), ("Dry run", "Started a dry run of")])
async def test_a_brief_is_tried_and_started_as_it_is(world, repo, button, words):
    text = world.brief("true", "Fix `a.ts`.", check=CHECK, max_iterations=1).read_text()
    write(repo, {"job.md": text})
    async with cockpit((80, 24)) as ui:
        await ui.press("n", *TO_SOURCE, Typed("job"), "enter")
        await ui.sees("Fix `a.ts`.", "Save as     job.md", "Today the check fails with 2 errors")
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
        await ui.press("tab", "快", *TO_LIMITS, "down", Typed("3h"))
        await ui.sees("duration: 3h")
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
        await ui.press(*TO_LIMITS, "ctrl+n", "up", Typed("job2"), "ctrl+s")
        await ui.is_told("Saved", "job2.md")
    assert (repo / "job.md").read_text() == "mine" and "py。x" in (repo / "job2.md").read_text()


async def test_a_sample_gets_the_projects_check_and_the_goal_is_kept_meanwhile(repo):
    write(repo, {"Makefile": "test:\n\ttrue\n"})
    async with cockpit() as ui:
        await ui.press("n", Typed("Mine"), *TO_SOURCE, Typed("tests-pass"), "enter")
        await ui.sees("Make the failing tests pass", "make test", "make-tests-pass.md")
        await ui.press("enter", Typed("new goal"), "enter")
        await ui.sees("Goal        Mine", "mine.md")


async def test_only_a_whole_command_is_tried(world, repo):
    write(world.home, {"config.yaml": "defaults:\n  sandbox: false\n"})
    async with cockpit() as ui:
        await ui.press("n")
        await ui.sees("Without a check")
        await ui.press(*TO_PROOF)
        ui.app.post_message(events.Paste(f"echo >> {world.outside}/tried"))
        await ui.sees("It is tried when you leave the field")
        await ui.press("escape")
        await ui.is_told("Your draft is kept")
        await ui.press("n", *TO_SOURCE, Typed("draft"), "enter")
        await ui.sees("may be half typed")
        assert not (world.outside / "tried").exists()
        await ui.press("ctrl+t")
        await ui.sees("The check already passes")
        await ui.press(*TO_PROOF, "ctrl+j", Typed("nosuch"), "enter")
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
        await ui.press(Typed("Be pretty"), *TO_LIMITS, "down", Typed("soon"), "ctrl+r")
        await ui.sees("duration: expected a time", "Be pretty", "Save only")
        await ui.press(*["backspace"] * 4, Typed("5m"))
        await ui.sees("is a matter of taste")
    assert not runs(world) and not list(repo.glob("*.md"))


async def test_another_agent_gets_no_key_that_it_cannot_honour(world, repo):
    write(world.home, {"config.yaml": "defaults:\n  agent_command: claude-wrapper\n"})
    async with cockpit() as ui:
        await ui.press("n", Typed("Go"), *TO_AGENT, "enter", Typed("codex"), "enter", "tab", Typed("big"))
        await ui.sees("codex ▾")
        await ui.press("ctrl+s")
        await ui.is_told("Saved")
    brief = saved(repo / "go.md")
    assert (brief.agent, brief.model, brief.budget) == ("codex", "big", 5)
    assert "agent_command: none" in (repo / "go.md").read_text()


def test_new_reopens_a_brief_and_keeps_its_comments(world, terminal):
    (world.repo / "job.md").write_bytes(COMMENTED.replace("\n", "\r\n").encode("utf-8-sig"))
    terminal.open(f"{COMMAND} new job.md", size=(80, 24))
    terminal.shows("Brief: job.md")
    terminal.press("C-n", "C-n", "C-n", "Down", "3h", "C-s")
    terminal.shows("exited 0")

    text = (world.repo / "job.md").read_bytes().decode()
    wanted = COMMENTED.replace("1h", "3h").splitlines()
    assert [line for line in text.split("\r\n") if line and line in wanted] == list(filter(None, wanted))
    assert list(sections.find(saved(world.repo / "job.md").task)) == list(sections.HEADINGS)


async def test_a_file_that_has_appeared_is_not_overwritten(repo):
    async with cockpit((80, 24)) as ui:
        await ui.press("n", Typed("Go"), *TO_LIMITS, "ctrl+n", "up", Typed("job"))
        write(repo, {"job.md": "mine"})
        await ui.press("ctrl+s")
        await ui.sees("job.md exists already")
    assert (repo / "job.md").read_text() == "mine"


async def test_no_edit_mangles_what_is_beside_it(repo):
    front = 'check:\n  - |\n    cd src\n    ls\nforbidden_paths: ["a,b.txt"]'
    write(repo, {"job.md": f"---\n{front}\n---\nGo.\n## Acceptance\n- These exit 0: `x`, and more\n"})
    async with cockpit() as ui:
        await ui.press("n", *TO_SOURCE, Typed("job"), "enter", "tab", "tab")
        await ui.press(Typed("## Forbidden"), "enter", Typed("Pasted"))
        await ui.press("ctrl+n", "tab", "tab", Typed(",c"), "ctrl+n", "ctrl+j", Typed("true"), "ctrl+s")
        await ui.is_told("Saved")
    brief = saved(repo / "job.md")
    assert (brief.check, brief.forbidden_paths) == (("cd src\nls", "true"), ("a,b.txt", "c"))
    assert (sections.goal(brief.task), sections.text_of(brief.task, "Role")) == (
        "Go.",
        "**Forbidden**\nPasted",
    )
    assert "`x`, and more" in brief.task


async def test_a_number_to_improve_is_written_field_by_field(repo):
    async with cockpit((80, 24)) as ui:
        await ui.press("n", Typed("Shrink"), *TO_PROOF, *["tab"] * 5)
        await ui.press(Typed("echo 7"), "tab", Typed("min"), "tab", "5", "ctrl+n")
        await ui.sees("Today the number is 7.", "number echo 7")
        await ui.press("ctrl+s")
        await ui.is_told("Saved")
    metric = saved(repo / "shrink.md").metric
    assert (metric.command, metric.goal, metric.target) == ("echo 7", "min", 5)


async def test_a_box_shows_the_default_of_the_config_and_writes_only_a_change(world, repo):
    write(world.home, {"config.yaml": "defaults:\n  sandbox: false\n"})
    async with cockpit() as ui:
        await ui.press("n", Typed("Go"))
        await ui.sees("sandbox off")
        await ui.press(*TO_PROOF, "tab", "tab", "tab", "space")
        await ui.sees("[x] a second agent", "verifier: true")
        await ui.press("ctrl+s")
        await ui.is_told("Saved")
    assert saved(repo / "go.md").verifier and "sandbox" not in (repo / "go.md").read_text()


async def test_a_key_without_a_field_is_written_as_text(repo):
    async with cockpit() as ui:
        await ui.press("n", Typed("Go"), "f2", "down", Typed("context: continue"), "enter", "f2")
        await ui.sees("Also context: continue", "Goal        Go")
        await ui.press("escape")
        await ui.is_told("Your draft is kept")


async def test_a_click_opens_a_step(repo):
    async with cockpit() as ui:
        await ui.press("n")
        await ui.sees("## Work log")
        await ui.click_on("Limits")
        await ui.press(Typed("opus"), "ctrl+p")
        await ui.sees("claude · opus · 30m · 20 iterations · $5")


async def test_the_goal_moves_to_another_repository(world, repo):
    other = make_repo(world.folder / "home" / "其他[b]", {"Makefile": "test:\n\tfalse\n"})
    async with cockpit() as ui:
        await ui.press("n", Typed("Go"), *TO_REPOSITORY, Typed("~nobody-"), "enter")
        await ui.sees("✖")
        await ui.press("ctrl+u", Typed("~/其"), "tab", "enter")
        await ui.sees("其他[b] (main) ▾", "Goal        Go", "make test")
        await ui.press("ctrl+s")
        await ui.is_told("Saved")
    assert saved(other / "go.md").check == ("make test",) and not drafts(world)


async def test_outside_a_repository_it_asks_for_one(world, monkeypatch):
    monkeypatch.chdir(world.folder)
    async with cockpit() as ui:
        await ui.press("n")
        await ui.sees("In which repository?")
        await ui.press(Typed("rep"), "enter", Typed("Go"))
        await ui.sees("repo (main) ▾", "Goal        Go")


async def test_long_names_fit_and_no_size_loses_the_goal(repo):
    git(repo, "checkout", "-qb", "功能/" + "a-long-name-" * 8)
    async with cockpit((200, 50)) as ui:
        await ui.press("n", Typed("目标"))
        for size in (120, 36), (80, 24), (10, 4), (48, 24):
            await ui.pilot.resize_terminal(*size)
            await ui.press("shift+tab", "enter", "escape", "tab")
            if size[0] >= 48:
                await ui.sees("repo (功能/a-long", "…) ▾", "Goal        目标", "Limits", "Save only")


async def test_a_check_that_cannot_run_holds_the_start_back_once(world, repo):
    write(repo, {"job.md": world.brief("true", check="no-such-runner").read_text()})
    async with cockpit() as ui:
        await ui.press("n", *TO_SOURCE, Typed("job"), "enter")
        await ui.sees("The check cannot run")
        await ui.press("f3")
        await ui.sees("The run would fail", "▾ Proof")
        assert not runs(world)
        await ui.press("f3")
        await ui.is_told("Started a planner")
