"""From "needs you" to a run that works again, in at most three keys besides typing."""

from support.cockpit import Typed, cockpit
from support.plans import start_plan, task_reaches
from support.world import CHECK, CLAIM, FOR_EVER, git, write

SEE_SAW = "[ $((N % 2)) = 1 ] && echo a.ts > errors || seq -f %g.ts 3 > errors"
QUESTION = "The specification and the tests disagree about refunds. " * 4 + "Follow the **zebra** tests?"
ASKS = f"""grep -q latter "$OUT/$RALPH_RUN.$N" || {{ echo '<blocked>{QUESTION}</blocked>'; exit; }}"""


async def test_a_question_leads_the_list_is_whole_in_its_card_and_its_answer_resumes(world):
    run = world.finish(f"{ASKS}; > errors", check=CHECK, name="asking")
    world.finish("> errors", check=CHECK, name="finished")
    async with cockpit((48, 24)) as ui:
        await ui.sees("1 needs you · 1 to review", "Enter answer")
        await ui.has_selected("asking")
        await ui.press("enter")
        await ui.sees("asking asks", "Follow the zebra", "tests?")
        await ui.press(Typed("the lat"), "tab")
        await ui.sees("1 Answer it", "Look into it")
        await ui.press("escape", "m", Typed("ter"), "enter")
        await ui.sees("2 to review")
    assert run.status["outcome"] == "done"


async def test_a_plans_card_answers_the_task_that_asks(world):
    agent = f"[ $T = T1 ] || {FOR_EVER}; {ASKS}; touch one; {CLAIM}"
    plan = start_plan(world, "- [ ] T1 One\n- [ ] T2 Two\n", agent)
    task_reaches(plan, "T1", "parked")
    async with cockpit() as ui:
        await ui.sees("1 needs you", "asks: The specification")
        await ui.press("enter")
        await ui.sees("“T1 One”", "zebra tests?")
        await ui.press(Typed("the latter"), "enter")
        await ui.sees("1 running", "1/2 tasks", "■□", "Landed 1 of 2 tasks")


async def test_one_choice_goes_back_to_the_best_point_and_on(world):
    run = world.start_without_pane(f"[ $N -ge 5 ] && {FOR_EVER}; {SEE_SAW}", check=CHECK)
    run.prompt(5)
    async with cockpit() as ui:
        await ui.sees("Enter: decide")
        await ui.press("enter")
        await ui.sees("job: oscillating", "1 Tell it: “These fixes", "2 Go back to iteration 3 ★, and go on")
        await ui.press("2")
        await ui.sees("1 running")
    assert "These fixes undo each other" in run.prompt(6)
    assert (run.workdir / "errors").read_text() == "a.ts\n"


async def test_advice_raises_the_limit_that_ended_a_flagged_run_and_its_repeats_are_folded(world):
    run = world.finish(f"[ $N = 10 ] && {FOR_EVER}; {SEE_SAW}", check=CHECK, max_iterations=9, retry=99)
    async with cockpit() as ui:
        await ui.sees("1 unfinished", "3–8 ▲ the same two edits in turn, 3 times")
        await ui.press("enter", "enter")
        await ui.sees("1 running", "oscillating since 4, told")
    assert run.status["limits"]["max_iterations"] == 14


async def test_a_metric_at_its_limit_shows_its_target_and_can_be_given_more(world):
    metric = {"command": "sed s/one/50/ app.txt", "goal": "min", "target": 20}
    run = world.finish("echo $((50 - N * 10)) > app.txt", metric=metric, max_iterations=2)
    async with cockpit() as ui:
        await ui.sees("Metric 50 → 30, target 20", "L raise limit")
        await ui.press("enter", "enter")
        await ui.sees("✔ Done")
    assert run.status["metric"] == 20


async def test_comments_on_lines_are_kept_and_go_back_together(world):
    run = world.finish(
        f"printf 'a = 1\\nb = 2\\n' > app.txt; [ $N = 1 ] || {FOR_EVER}; {CLAIM}", max_iterations=1
    )
    async with cockpit() as ui:
        await ui.press("d")
        await ui.sees("+b = 2")
        await ui.press("c", Typed("Keep this"), "enter", "j", "j", "c")
        await ui.sees("Comment on app.txt:2")
        await ui.press(Typed("Why two?"), "enter")
        await ui.until(lambda: "Why two?" in (run.folder / "comments.json").read_text())
        await ui.press("q", "d")
        await ui.sees("✎ you     Keep this", "2 comments to send")
        await ui.press("m")
        await ui.sees("and raise max_iterations to 2")
        await ui.press("enter")
        await ui.sees_no("to send")
    prompt = run.prompt(2)
    assert "On app.txt:1, which you removed:\n    | one\nKeep this" in prompt
    assert "On app.txt:2:\n    | b = 2\nWhy two?" in prompt


async def test_after_an_accept_the_next_run_is_offered(world):
    for name in ("second", "first"):
        world.finish(f"touch {name}; {CLAIM}", name=name)
    async with cockpit() as ui:
        await ui.press("d", "a")
        await ui.sees("Accept into repo")
        await ui.press("enter")
        await ui.sees("To review: 1", "? second: claimed")


async def test_a_key_pressed_from_habit_asks_first_and_enter_declines(world):
    run = world.finish(f"touch new; {CLAIM}")
    async with cockpit() as ui:
        for keys, title in [("p", "Resume job?"), ("D", "Start the demo?"), ("vp", "Open a pull request")]:
            await ui.press(*keys)
            await ui.sees(title)
            await ui.press("enter")
            await ui.sees_no(title)
        assert not ui.app.notices
    assert (run.status["iteration"], len(list((world.home / "runs").iterdir()))) == (1, 1)


async def test_the_check_tab_shades_repeated_failures_and_its_count_follows_the_cursor(world):
    write(world.repo, {"errors": "a.ts\na.ts\n"})
    git(world.repo, "commit", "-qam", "Twice")
    world.finish("cat errors errors > more; mv more errors", check=CHECK, max_iterations=2)
    async with cockpit() as ui:
        await ui.press("2")
        await ui.sees("Check 8", "▒▓█ always")
        await ui.press("i", "1", "enter")
        await ui.sees("Check 4")


async def test_a_drag_selects_what_it_crosses_for_the_copy_key(world):
    world.finish(f"echo 'Counted the tides'; {CLAIM}")
    async with cockpit() as ui:
        await ui.sees("Counted the tides")
        y, line = next((y, line) for y, line in enumerate(ui.screen().split("\n")) if "Counted" in line)
        x, style_at = line.index("Counted"), ui.app.screen.get_style_at
        await ui.pilot.mouse_down(offset=(x, y))
        await ui.pilot.hover(offset=(x + 10, y))
        await ui.pilot.mouse_up(offset=(x + 10, y))
        await ui.until(lambda: style_at(x + 1, y).reverse)
        assert not style_at(x + 1, y + 1).reverse
        await ui.press("y")
        await ui.until(lambda: not style_at(x + 1, y).reverse)
        assert ui.app.clipboard == "Counted the"
