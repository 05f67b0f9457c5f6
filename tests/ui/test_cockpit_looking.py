"""Looking into a run, handling the list, and the review: keys in, visible text out."""

import pytest
from support.cockpit import Typed, cockpit
from support.stored_runs import stored_run
from support.terminal import Terminal
from support.world import CHECK, FOR_EVER, write

from ralph_tui.ui.keymap import Keymap

SEE_SAW = "echo said-$N; echo $N >> app.txt; [ $((N % 2)) = 1 ] && echo a.ts > errors || echo b.ts > errors"


async def test_the_timeline_moves_a_cursor_on_both_plots_and_restores_after_saying_what_changes(world):
    run = world.finish(SEE_SAW, check=CHECK, max_iterations=4)
    async with cockpit() as ui:
        await ui.sees("Stopped at the 4-iteration limit")
        await ui.sees("said-4")
        assert "┊" not in ui.screen()
        await ui.press("left", "left", "left", "left", "right")
        await ui.sees("▾ 2", "broke     b.ts", "fixed     a.ts", "changed   app.txt  +1 −0", "3 +2")
        await ui.sees("Lines +2 −1", "┊")

        await ui.press("R")
        await ui.sees("of iteration 2:", "changes    app.txt  +0 −2", "2 commits would be taken off")
        assert (run.workdir / "app.txt").read_text() == "one\n1\n2\n3\n4\n"
        await ui.press("enter")
        await ui.is_told("Restored job")
        await ui.sees("◆ you")
        assert (run.workdir / "app.txt").read_text() == "one\n1\n2\n"
        await ui.press("G")
        await ui.sees_no("┊")
        await ui.press("tab")
        await ui.click_on("said-1")
        await ui.press("R")
        await ui.sees("of iteration 1:")


async def test_a_see_saw_is_a_chessboard(world):
    world.finish(SEE_SAW, check=CHECK, max_iterations=5)
    async with cockpit() as ui:
        await ui.press("2")
        await ui.sees("✖✖·✖·✖ comes and goes", "✖·✖·✖· comes and goes")


async def test_jump_and_search_reach_what_has_long_scrolled_away(world):
    talk = "echo needle-$N; for i in $(seq 150); do echo hay; sleep 0.002; done; echo $N > f"
    world.finish(talk, max_iterations=5)
    async with cockpit() as ui:
        await ui.sees("Iteration limit")
        await ui.press("i", "9", "enter")
        await ui.is_told("no checkpoint of an iteration 9")
        await ui.press("i", "1", "enter")
        await ui.sees("▾ 1", "needle-1")
        await ui.press("ctrl+f", Typed("NEEDLE-2"), "enter")
        await ui.sees("▾ 2", "needle-2", "“NEEDLE-2” 1 of 1")
        await ui.sees_no("▸ 3")
        await ui.press("4")
        await ui.sees("no match", "agent: custom")
        await ui.press("escape")
        await ui.sees_no("no match")


async def test_filter_sort_and_the_mouse(world):
    for number, name in enumerate(("beta", "潮汐表", "alpha")):
        stored_run(f"run-000{number}", name, [0, 0], "gave-up" if name == "beta" else "claimed")
    async with cockpit() as ui:
        await ui.sees("2 to review · 1 unfinished")
        await ui.press("o", "o")
        await ui.sees_match(r"by name.*\n.*alpha.*\n.*beta.*\n.*潮汐表")
        for key, name in [("G", "潮汐表"), ("pageup", "alpha"), ("pagedown", "潮汐表"), ("home", "alpha")]:
            await ui.press(key)
            await ui.has_selected(name)
        await ui.press("slash", Typed("gave"), "enter")
        await ui.sees("▸ ✖ beta", "“gave”")
        await ui.sees_no("alpha")
        await ui.press("slash", Typed("zzz"), "enter")
        await ui.sees("No run matches.")
        await ui.press("escape")
        await ui.click_on("alpha")
        await ui.click_on("Brief")
        await ui.sees("name: alpha")
        await ui.click_on("? keys")
        await ui.sees("Type to search")


async def test_the_palette_finds_any_action_and_says_why_one_cannot_act(world):
    run = world.start_without_pane(FOR_EVER)
    async with cockpit() as ui:
        await ui.sees("1 running")
        await ui.press("question_mark")
        await ui.sees("Send the agent a message")
        assert "not now" not in ui.screen()
        await ui.press(Typed("undo"))
        await ui.sees("Undo the last restore (not now)")
        await ui.press("enter")
        await ui.is_told("No restore to undo.")
        await ui.press("colon", Typed("zzz"), "down", "enter")
        await ui.sees("Nothing matches.")
        await ui.press("escape", "colon", Typed("emergency"), "enter")
        await ui.is_told("Halted 1 run")
    assert run.status["outcome"] == "halted"


async def test_keys_can_be_rebound_and_the_footer_follows(world):
    write(world.home, {"config.yaml": "keys:\n  message: M\n  panic: [ctrl+x]\n"})
    world.start_without_pane(f"[ $N = 4 ] && {FOR_EVER}; true")
    async with cockpit() as ui:
        await ui.sees("M message", "Ctrl-x stop all")
        await ui.press("X", "m", "M")
        await ui.sees("Message for job")
        assert "Halted" not in ui.screen()
        await ui.press("f12")
        await ui.is_told("Halted 1 run")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("keys: {pause: m}", "m would be both pause and message"),
        ("keys: {puase: w}", "The nearest is pause"),
        ("keys: {pause: hyper}", "is no key"),
        ("theme: neon", "there is no theme"),
    ],
)
def test_a_mistake_in_the_config_is_named(world, terminal, config, cause):
    write(world.home, {"config.yaml": config})
    terminal.open("ralph-cockpit", size=(250, 20))
    terminal.shows(cause)
    terminal.shows("exited 2")


async def test_the_built_in_editor_keeps_the_users_text_through_a_mistake(world):
    run = world.start_without_pane(FOR_EVER)
    async with cockpit() as ui:
        await ui.sees("retry 3")
        await ui.press("e")
        await ui.sees("Ctrl-s saves", "Do the job.")
        await ui.press("down", Typed("retry: X"), "enter", "ctrl+s")
        await ui.sees("line 2: retry: expected a whole number")
        await ui.press("escape")
        await ui.is_told("Your draft is kept")
        await ui.press("e")
        await ui.sees("retry: X")
        await ui.press("down", "end", "backspace", "7", "ctrl+s")
        await ui.is_told("Changed retry.")
        await ui.sees("retry 7")
    assert run.status["state"] == "running"


async def test_the_theme_picker_previews_and_remembers(world):
    write(
        world.home,
        {"config.yaml": "# mine\ntheme: dark  # for now\n", "themes/moss.yaml": 'background: "#102010"\n'},
    )
    async with cockpit() as ui:
        await ui.press("T", Typed("moss"))
        await ui.until(lambda: ui.app.screen_stack[0].styles.background.hex == "#102010")
        await ui.press("escape")
        await ui.until(lambda: ui.app.theme == "cockpit-dark")
        await ui.press("T", Typed("paper"), "enter")
        await ui.is_told("The theme is paper from now on.")
    assert (world.home / "config.yaml").read_text() == "# mine\ntheme: paper  # for now\n"
    async with cockpit() as ui:
        assert ui.app.theme == "cockpit-paper"


def test_two_cockpits_agree(world, terminal):
    world.start(FOR_EVER)
    other = Terminal(world.folder / "other.sock", world.repo)
    try:
        for each in (terminal, other):
            each.open("ralph-cockpit")
            each.shows("retry 3")
        terminal.press("-")
        other.shows("retry 2")
        other.press("-", "P")
        terminal.shows("retry 1")
        terminal.shows("frozen")
    finally:
        other.drop()


def test_a_new_action_leaves_its_key_to_a_config_that_already_uses_it():
    keymap = Keymap({"accept": ("A",)})
    assert (keymap.keys("accept"), keymap.keys("accept_file")) == (["A"], [])
