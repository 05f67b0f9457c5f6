"""Looking into a run, handling the list, and the review: keys in, visible text out."""

import re

import pytest
from support.cockpit import cockpit
from support.model import say, use
from support.terminal import Terminal
from support.world import CHECK, CLAIM, FOR_EVER, Run, git, write

SEE_SAW = "echo said-$N; echo $N >> app.txt; [ $((N % 2)) = 1 ] && echo a.ts > errors || echo b.ts > errors"
NEXT_TAB = "right_square_bracket"


async def test_the_timeline_moves_a_cursor_on_both_plots_and_restores_after_saying_what_changes(world):
    run = world.finish(SEE_SAW, check=CHECK, max_iterations=4)
    async with cockpit() as seat:
        await seat.sees("Stopped at the 4-iteration limit")
        await seat.press(NEXT_TAB, NEXT_TAB)
        await seat.sees("5 of 5", "iteration 4 · ", "said-4")
        assert "┊" not in seat.screen()
        await seat.press("left", "left", "left", "right")
        await seat.sees("3 of 5", "iteration 2 · ", "said-2", "+2", "Lines changed  +2 −1")
        await seat.until(lambda: any(line.count("┊") == 2 for line in seat.screen().splitlines()))

        await seat.press("R")
        await seat.sees("of iteration 2:", "changes    app.txt  +0 −2", "2 commits would be taken off")
        assert (run.workdir / "app.txt").read_text() == "one\n1\n2\n3\n4\n"
        await seat.press("enter")
        await seat.sees("Restored job", "◆ you")
        assert (run.workdir / "app.txt").read_text() == "one\n1\n2\n"
        await seat.press("G")
        await seat.sees_no("┊")


async def test_a_see_saw_is_a_chessboard(world):
    world.finish(SEE_SAW, check=CHECK, max_iterations=5)
    async with cockpit() as seat:
        await seat.sees("▲ flag")
        await seat.press(*[NEXT_TAB] * 3)
        await seat.sees("a.ts TS2322 ████· ██· ██", "b.ts TS2322 ██· ██· ██· ")


async def test_jump_and_search_reach_what_has_long_scrolled_away(world):
    talk = "echo needle-$N; for i in $(seq 150); do echo hay; sleep 0.002; done; echo $N > f"
    world.finish(talk, max_iterations=5)
    async with cockpit() as seat:
        await seat.sees("max-iterations")
        await seat.press("i", "9", "enter")
        await seat.sees("no checkpoint of an iteration 9")
        await seat.press("i", "1", "enter")
        await seat.sees("Iteration 1", "needle-1")
        await seat.press("ctrl+f", *"NEEDLE-2", "enter")
        await seat.sees("Iteration 2", "needle-2", "“NEEDLE-2”")
        await seat.sees_no("Iteration 3")
        await seat.press(*[NEXT_TAB] * 6)
        await seat.sees("Nothing matches")
        await seat.press("escape")
        await seat.sees("agent: custom")


async def test_a_tool_call_expands_and_the_cost_plot_is_one_key_away(world, model):
    model.steps = [
        use("Write", file_path="new.txt", content="written-line\n"),
        use("Bash", command="seq 701 703"),
        say("<promise>DONE</promise>"),
    ]
    Run(world, world.cli("start", "--prompt", "Go.").stdout.strip()).ended()
    async with cockpit() as seat:
        await seat.sees("↳ 703", "today $0.0")
        await seat.press("enter", "enter")
        await seat.sees("│ 702")
        await seat.press("k", "enter")
        await seat.sees("│ +written-line")
        await seat.click_on("new.txt  +1")
        await seat.sees_no("written-line")
        await seat.press("dollar_sign")
        await seat.sees("Cost  $0.0", "axis in cents")


async def test_filter_sort_and_the_mouse(world):
    for name in ("beta", "潮汐表", "alpha"):
        world.finish(CLAIM if name != "beta" else "true", name=name, retry=0)
    async with cockpit() as seat:
        await seat.sees("3 to review")
        await seat.press("o", "o")
        await seat.until(lambda: re.search(r"by name(.*\n){2}.*alpha.*\n.*beta.*\n.*潮汐表", seat.screen()))
        await seat.press("slash", *"gave", "enter")
        await seat.sees("▸ beta", "“gave”")
        await seat.sees_no("alpha")
        await seat.press("slash", *"zzz", "enter")
        await seat.sees("No run matches.")
        await seat.press("escape")
        await seat.click_on("alpha")
        await seat.click_on("Brief")
        await seat.sees("name: alpha")
        await seat.click_on("? help")
        await seat.sees("Esc closes")


async def test_the_palette_finds_any_action_and_says_why_one_cannot_act(world):
    run = world.start(FOR_EVER)
    async with cockpit() as seat:
        await seat.sees("1 running")
        await seat.press("colon", *"undo")
        await seat.sees("Undo the last restore (not now)")
        await seat.press("enter")
        await seat.sees("No restore to undo.")
        await seat.press("colon", *"zzz", "down", "enter")
        await seat.sees("Nothing matches.")
        await seat.press("escape", "colon", *"emergency", "enter")
        await seat.sees("Halted 1 run")
    assert run.status["outcome"] == "halted"


async def test_keys_can_be_rebound_and_the_remedy_follows(world):
    write(world.home, {"config.yaml": "keys:\n  message: M\n  panic: [ctrl+x]\n"})
    world.start(f"[ $N = 4 ] && {FOR_EVER}; true")
    async with cockpit() as seat:
        await seat.sees("M message", "first step (M)", "Ctrl-x stop all")
        await seat.press("X", "m", "M")
        await seat.sees("Message for job")
        assert "running" in seat.screen()
        await seat.press("f12")
        await seat.sees("Halted 1 run")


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
    run = world.start(FOR_EVER)
    async with cockpit() as seat:
        await seat.sees("retry 3")
        await seat.press("e")
        await seat.sees("Ctrl-s saves", "Do the job.")
        await seat.press("down", *"retry: X", "enter", "ctrl+s")
        await seat.sees("line 2: retry: expected a whole number")
        await seat.press("escape")
        await seat.sees("Your draft is kept")
        await seat.press("e")
        await seat.sees("retry: X")
        await seat.press("down", "end", "backspace", "7", "ctrl+s")
        await seat.sees("Changed retry.", "retry 7")
    assert run.status["state"] == "running"


async def test_the_theme_picker_previews_and_remembers(world):
    write(
        world.home,
        {"config.yaml": "# mine\ntheme: dark  # for now\n", "themes/moss.yaml": 'background: "#102010"\n'},
    )
    async with cockpit() as seat:
        await seat.press("T", *"moss")
        await seat.until(lambda: seat.app.screen_stack[0].styles.background.hex == "#102010")
        await seat.press("escape")
        await seat.until(lambda: seat.app.theme == "cockpit-dark")
        await seat.press("T", *"paper", "enter")
        await seat.sees("The theme is paper from now on.")
    assert (world.home / "config.yaml").read_text() == "# mine\ntheme: paper  # for now\n"
    async with cockpit() as seat:
        assert seat.app.theme == "cockpit-paper"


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


async def test_d_shows_a_live_runs_diff_file_by_file(world):
    world.start(f"echo one-side > a.txt; echo other-side | tee b.txt > $OUT/written; {FOR_EVER}")
    world.note("written")
    async with cockpit((80, 24)) as seat:
        await seat.sees("1 running")
        await seat.press("d")
        await seat.sees("Files: 2", "+one-side")
        await seat.press("right")
        await seat.sees("+other-side")
        await seat.press("a")
        await seat.sees("job is still live")
        await seat.press("q")
        await seat.sees("Runs")


async def test_the_morning_review(world):
    asking = f"[ $N = 2 ] && {FOR_EVER}; echo 'Metres or feet?'"
    unfinished = world.finish(asking, name="asking", retry=0)
    claimed = world.finish(f"echo x > claimed.txt; {CLAIM}", name="wordy")
    world.finish("echo good > keep.txt; echo bad > drop.txt; > errors", check=CHECK, name="mended")
    async with cockpit() as seat:
        await seat.sees("3 to review")
        await seat.press("v")
        await seat.sees("errors    2 → 0", "Files: 3", "+bad")
        assert re.search(
            r"Verified.*\n.*mended.*\n.*Only claimed.*\n.*wordy.*\n.*Unfinished.*\n.*asking", seat.screen()
        )
        await seat.press("r")
        await seat.sees("Revert drop.txt?")
        await seat.press("enter")
        await seat.sees("Files: 2")
        await seat.press("a")
        await seat.sees("Accepted mended", "To review: 2")
        assert git(world.repo, "show", "--name-only", "--format=").split() == ["errors", "keep.txt"]

        await seat.click_on("wordy")
        await seat.sees("? wordy: claimed")
        await seat.press("x", "enter")
        await seat.sees("To review: 1", "it asks   Metres or feet?")
        await seat.press("m", *"Metres", "enter")
        await seat.sees("Nothing to review.")
    assert claimed.status["review"] == "rejected"
    assert "- Metres" in unfinished.prompt(2)


async def test_the_review_accepts_up_to_a_point_and_asks_about_a_weakened_run(world):
    write(world.repo, {"check.sh": CHECK})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Check")
    world.finish("echo $N >> app.txt; [ $N = 1 ] || > check.sh", check="sh check.sh")
    async with cockpit() as seat:
        await seat.press("v")
        await seat.sees("▲ flag    weakened")
        await seat.press("a")
        await seat.sees("Accept a weakened run?")
        await seat.press("enter", "u")
        await seat.sees("Accept job up to…")
        await seat.press("k", "enter")
        await seat.sees("Accepted job: 1 file")
    assert (world.repo / "app.txt").read_text() == "one\n1\n"
