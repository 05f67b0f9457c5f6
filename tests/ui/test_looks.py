"""How the cockpit looks. After a deliberate change, run these with UPDATE_SNAPSHOTS=1 and read the diff."""

import os
import re

import pytest
from rich.cells import cell_len
from support.cockpit import Typed, cockpit
from support.stored_runs import stored_run
from support.world import CHECK, ROOT, until
from textual.color import Color

from ralph_tui.journal.records import Flag
from ralph_tui.ui import themes

_UPDATING = bool(os.environ.get("UPDATE_SNAPSHOTS"))


@pytest.mark.parametrize(
    "size", [(200, 50), (120, 36), (80, 24), (48, 24)], ids=lambda size: f"{size[0]}x{size[1]}"
)
async def test_snapshot(size):
    flag = Flag(
        kind="oscillating", severity="warn", iteration=5, evidence="test_2 fails by turns.", remedy=""
    )
    stored_run("dates-0001", "date-utils", [9, 6, 3, 2, 3, 2, 3, 2], "gave-up", flag)
    stored_run("tides-0002", "潮汐表", [4, 2, 0], "done")
    async with cockpit(size) as ui:
        await ui.sees("date-utils")
        await ui.press("j")
        await ui.sees("Errors 9 → 2", "This is why")
        await ui.pilot.pause()
        assert {cell_len(line) for line in ui.screen().split("\n")} == {size[0]}
        screen = (
            re.sub(r"\d\d:\d\d:\d\d", "hh:mm:ss", re.sub(r" +$", "", ui.screen(), flags=re.MULTILINE)) + "\n"
        )
    snapshot = ROOT / "tests/snapshots" / f"{size[0]}x{size[1]}.txt"
    if _UPDATING:
        snapshot.write_text(screen)
    assert screen == snapshot.read_text()


async def test_five_thousand_points_stay_readable():
    stored_run("long-0001", "long", [9 - n // 1000 + n % 2 for n in range(5001)], "max-iterations")
    async with cockpit() as ui:
        await ui.sees("Errors 9 → 4", "2000", "200k┤", "▸ 5000")
        await ui.press("2")
        await ui.sees("✖·✖·✖· comes and goes")


async def test_the_highlighted_option_of_a_dialog_is_a_bar():
    stored_run("tides-0002", "tides", [1, 0], "done")
    async with cockpit() as ui:
        await ui.sees("tides")
        await ui.press("y")
        await ui.sees("run id")
        options = ui.pilot.app.screen.query_one("OptionList").region
        chosen, other = (ui.pilot.app.screen.get_style_at(options.x, options.y + n) for n in (0, 1))
    assert chosen.bgcolor != other.bgcolor


def luminance(colour):
    linear = [
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize(
    "name", [path.stem for path in sorted((ROOT / "themes").iterdir()) if path.stem != "terminal"]
)
def test_every_text_colour_has_the_contrast_that_wcag_asks_for(name):
    theme = themes.load(name)
    for colour in (theme.foreground, theme.primary, theme.accent, theme.success, theme.warning, theme.error):
        darker, lighter = sorted(map(luminance, (colour, theme.background)))
        assert (lighter + 0.05) / (darker + 0.05) >= (7 if name == "high-contrast" else 4.5), colour


@pytest.mark.parametrize("variables", ["NO_COLOR=1", "TERM=xterm-256color"])
def test_with_few_or_no_colours_the_signs_remain(world, terminal, variables):
    stuck = Flag(kind="stuck", severity="warn", iteration=3, evidence="Nothing changed.", remedy="")
    stored_run("job-0001", "job", [2, 2, 2, 2], "gave-up", stuck)
    terminal.open(f"{variables} ralph-cockpit")
    for sign in ("▸ ✖ job", "✖ Gave up", "▲ flag", "Timeline"):
        terminal.shows(sign)
    coded = until(lambda: terminal.tmux("capture-pane", "-p", "-e"))
    assert not re.search(r"[34]8;2;", coded)
    assert bool(re.search(r"\[3[1-6]m", coded)) == (variables != "NO_COLOR=1")


async def test_no_size_crashes_any_screen(world):
    world.finish("echo $N >> app.txt; echo '| a | b |' > LOG.md", check=CHECK, max_iterations=2)
    async with cockpit((40, 20)) as ui:
        for size in ((20, 8), (4, 3), (111, 4), (1, 1), (40, 20)):
            await ui.pilot.resize_terminal(*size)
            await ui.press(
                "question_mark", "escape", "m", "escape", *"23419", "escape", "enter", "escape", "d", "q"
            )
        await ui.press("question_mark")
        await ui.sees("Type to search")


async def test_the_help_explains_the_signs_and_words():
    async with cockpit((200, 50)) as ui:
        await ui.press("question_mark", Typed("★"))
        await ui.sees("The best point so far")
        await ui.press("backspace", *"oscil")
        await ui.sees("Its fixes undo each other")
