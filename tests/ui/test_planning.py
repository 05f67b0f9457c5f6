"""From an idea to a running plan, by keys."""

import json

from support import ideas
from support.cockpit import Typed, cockpit
from support.world import COMMAND, Run, write

from ralph_tui.brief.source import BriefSource


def test_from_an_empty_cockpit_to_a_running_plan_in_six_keys(world, terminal):
    agent = json.dumps(world.script("agent", ideas.prepare(world, ideas.ASKS_FIRST)))
    write(world.home, {"config.yaml": f"defaults:\n  agent: custom\n  agent_command: {agent}\n"})
    write(world.repo, {"Makefile": f"test:\n\t{ideas.CHECK}\n"})
    terminal.open(COMMAND, size=(80, 24))
    terminal.shows("No runs yet")
    terminal.press("n", "Add a cart, and tax on it.", "F3")
    terminal.shows("Enter answer")
    terminal.press("Enter")
    terminal.shows("● No (recommended)")
    terminal.press("Enter")
    terminal.shows("Enter read the plan")
    terminal.press("Enter")
    terminal.shows("Tax is a fifth")
    terminal.press("g")
    terminal.shows("2 of 2 tasks")
    brief = BriefSource("a.md", (world.repo / "add-a-cart-and.md").read_text())
    assert not {"duration", "max_iterations"} & brief.written().keys()


async def test_another_choice_and_own_words_reach_the_planner(world):
    planner = ideas.planned(world, ideas.ASKS_FIRST)
    async with cockpit((48, 24)) as ui:
        await ui.sees("Enter answer")
        await ui.press("enter", "tab", Typed("No fees"), "escape", "enter", "down", "down", "enter")
        await ui.sees("● Half to even", "○ Half up", "No fees")
        await ui.press("enter")
        await ui.sees("planned")
    told = "Is tax included? → No", "Round how? → Half to even", "No fees"
    assert all(words in planner.prompt(2) for words in told)


async def test_a_comment_on_a_test_goes_back_to_the_planner_before_it_can_start(world):
    planner = ideas.planned(world)
    async with cockpit() as ui:
        await ui.sees("Enter read the plan")
        await ui.press("enter")
        await ui.sees("Wave 2", "g start it")
        await ui.press("a")
        await ui.is_told("only plans")
        await ui.press("right", "right")
        await ui.sees("import unittest, cart")
        await ui.press("c", Typed("Use pytest"), "enter")
        await ui.until(
            lambda: "Use pytest" in "".join(f.read_text() for f in planner.folder.glob("comments*"))
        )
        await ui.press("g")
        await ui.is_told("has not seen 1 comment")
        await ui.press("m", "enter")
        await ui.is_told("running again")
    assert "Use pytest" in planner.prompt(2) and "test_cart.py" in planner.prompt(2)


async def test_one_key_lets_a_task_correct_the_test_that_it_disputes(world):
    planner = ideas.planned(world, ideas.PLANS, ideas.DISPUTES, tax=7)
    plan = Run(world, planner.do("go").stdout.strip())
    plan.ended()
    async with cockpit() as ui:
        await ui.sees("Enter answer")
        await ui.press("enter")
        await ui.sees("A fifth gives 6", "2 Let it correct its tests")
        await ui.press("2")
        await ui.is_told("running again")
    plan.reaches(outcome="done")
