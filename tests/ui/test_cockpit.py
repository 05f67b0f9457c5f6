"""Keys in, visible text out."""

import re
import shlex
import threading

from support.cockpit import Typed, cockpit
from support.world import CHECK, CLAIM, FOR_EVER, waits_for, write

STEP_BY_STEP = f"echo $N >> app.txt; echo step $N; {waits_for('go$N')}"
SEE_SAW = f"[ $N = 5 ] && {FOR_EVER}; [ $((N % 2)) = 1 ] && echo a.ts > errors || seq -f %g.ts 3 > errors"
HOSTILE = "[/foo] list[int] [@click=app.quit]link[/] \x1b]0;owned\x07 \x1bc \x9b2J 潮汐 end"


async def test_with_no_runs_it_says_how_to_begin_and_notices_the_first(world):
    async with cockpit() as ui:
        await ui.sees("No runs yet", "n to start a loop")
        await ui.press("p")
        await ui.is_told("There is no run to act on.")
        world.start_without_pane(FOR_EVER, name="first")
        await ui.has_selected("first")
        await ui.sees("1 running", "No check is set")


async def test_the_worst_run_leads_with_its_flag_remedy_and_plots(world):
    world.start_without_pane(SEE_SAW, check=CHECK, name="see-saw").prompt(5)
    world.finish("> errors", check=CHECK, name="fixed")
    for size in (200, 50), (120, 36), (80, 24):
        async with cockpit(size) as ui:
            await ui.sees(
                "1 needs you",
                "see-saw · repo · custom",
                "▲ Oscillating since iteration 4",
                "Enter: decide",
                "Errors 2 → 3",
                "Lines +3 −2, 1 file",
                "X stop all",
            )
            await ui.sees_match(
                r"RUN +REPO.*\n.*▲ see-saw +repo .*oscillating since 4.*\n.*✔ fixed +repo +▇▁ +2→0"
            )
            await ui.press("j")
            await ui.sees("✔ Done", "The check failed at the start and passes now.", "Errors 2 → 0")
            await ui.press("s")
            await ui.is_told("fixed has ended.")


async def test_a_phone_has_the_list_the_plots_and_the_tabs_and_can_zoom(world):
    world.start_without_pane(SEE_SAW, check=CHECK, name="see-saw").prompt(5)
    async with cockpit((48, 24)) as ui:
        await ui.sees("▲ Oscillating", "Errors 2 → 3", "Lines +3 −2", "Timeline", "Enter decide")
        await ui.press("Z")
        await ui.sees("▲ Oscillating", "Timeline", "5   running", "Esc back")
        assert "ERRORS" not in ui.screen()
        await ui.press("9")
        await ui.sees_no("Timeline")
        await ui.sees("Errors 2 → 3", "Lines +3 −2")
        await ui.press("escape")
        await ui.sees("ERRORS", "Timeline")


async def test_the_tabs_follow_the_run_and_a_rewritten_log(world):
    run = world.start_without_pane(STEP_BY_STEP, check=CHECK)
    async with cockpit() as ui:
        await ui.sees("step 1")
        await ui.press("3")
        await ui.sees("has not written LOG.md yet")
        write(run.workdir, {"LOG.md": "## One\nA long first entry\n"})
        await ui.sees("A long first entry")
        write(run.workdir, {"new.md": "Shorter\n"})
        (run.workdir / "new.md").replace(run.workdir / "LOG.md")
        await ui.sees("Shorter")
        await ui.sees_no("A long first entry")

        world.signal("go1")
        await ui.press("left_square_bracket")
        await ui.sees_match("b.ts TS2322 +✖✖ always")
        await ui.press(*["right_square_bracket"] * 2)
        await ui.sees("agent: custom")


async def test_scrolling_back_holds_still_while_the_agent_talks(world):
    world.start_without_pane(f"seq -f 'early %g' 30; {waits_for('go')}; echo latest; {FOR_EVER}")
    async with cockpit() as ui:
        await ui.sees("early 30")
        await ui.press("tab", "k", "enter", "G")
        await ui.sees("  early 20", "    early 30")
        await ui.press("pageup")
        await ui.sees_no("    early 30")
        world.signal("go")
        await ui.press("plus")
        await ui.sees("latest")
        assert "early 5" in ui.screen()
        await ui.press("pagedown", "pagedown")
        await ui.sees("    latest")


async def test_pause_freeze_and_resume(world):
    run = world.start(STEP_BY_STEP)
    async with cockpit() as ui:
        await ui.sees("step 1")
        await ui.press("P")
        await ui.sees("frozen", "p resume")
        await ui.press("p")
        await ui.is_told("job goes on.")
        await ui.sees("p pause")
        await ui.press("p")
        await ui.sees("pausing")
        world.signal("go1")
        await ui.sees("Held until you resume it.", "p resume")
        assert run.status["iteration"] == 1
        await ui.press("p")
        await ui.sees("step 2")


async def test_a_message_may_hold_an_x_and_f12_works_while_typing(world):
    run = world.start_without_pane(STEP_BY_STEP)
    async with cockpit() as ui:
        await ui.sees("step 1")
        await ui.press("m", Typed("Xq?"), "enter")
        await ui.is_told("Sent to job.")
        world.signal("go1")
        assert "- Xq?" in run.prompt(2)
        await ui.press("m", "a", "f12")
        await ui.is_told("Halted 1 run", "0 left")
    assert run.status["outcome"] == "halted"


async def test_x_stops_everything_even_from_a_dialog_and_p_resumes(world):
    runs = [world.start(STEP_BY_STEP) for _ in range(2)]
    async with cockpit() as ui:
        await ui.sees("2 running", "step 1")
        await ui.press("question_mark")
        await ui.sees("Emergency stop of every run")
        await ui.press("escape", "s", "X")
        await ui.is_told("Halted 2 runs")
        assert [run.status["outcome"] for run in runs] == ["halted", "halted"]
        await ui.press("escape")
        await ui.sees("p resume")
        await ui.press("p")
        await ui.sees("step 2")


async def test_retry_goes_down_to_zero_and_up(world):
    run = world.start_without_pane(FOR_EVER, retry=2)
    async with cockpit() as ui:
        await ui.sees("retry 2")
        await ui.press("minus", "minus")
        await ui.sees("retry 0")
        await ui.press("minus")
        await ui.is_told("retry is 0 already")
        await ui.press("plus")
        await ui.sees("retry 1")
    assert run.status["limits"]["retry"] == 1


async def test_stop_asks_when(world):
    run = world.start_without_pane(STEP_BY_STEP)
    async with cockpit() as ui:
        await ui.sees("step 1")
        await ui.press("s", "escape")
        await ui.sees_no("Stop job")
        await ui.press("s", "enter")
        await ui.sees("stopping")
        await ui.press("s", "j", "enter")
        await ui.sees("■ Killed")
    assert run.do("logs").stdout.count("stop after this iteration") == 1


async def test_stop_has_one_answer_for_a_run_that_waits(world):
    world.start_without_pane(STEP_BY_STEP, start_at="2099-01-05 23:00")
    async with cockpit() as ui:
        await ui.sees("1 waiting")
        await ui.press("s")
        await ui.sees("No agent is at work now")
        await ui.press("enter")
        await ui.sees("■ Stopped")


async def test_the_errors_trend_stays_when_the_count_is_unknown(world):
    run = world.start_without_pane(
        f"echo $N >> errors; [ $N = 2 ] && {{ echo now > $OUT/hung; {FOR_EVER}; }}; true", check=CHECK
    )
    world.note("hung")
    run.do("restore", "--to=start")
    run.do("restore", "--to=undo")
    async with cockpit() as ui:
        await ui.sees_match("job +repo +▇▇ ")


async def test_restore_offers_the_best_point_and_z_undoes_it(world):
    run = world.start_without_pane(SEE_SAW, check=CHECK)
    run.prompt(5)
    errors = run.workdir / "errors"
    async with cockpit() as ui:
        await ui.sees("best 1")
        await ui.press("z")
        await ui.is_told("No restore to undo.")
        await ui.press("R")
        await ui.sees("iteration 3   1 error    ★ best")
        await ui.press("enter")
        await ui.sees("The run is killed", "changes    errors  +1 −3", "1 commit would be taken off")
        await ui.press("enter")
        await ui.is_told("Restored job to iteration 3")
        await ui.sees("z undo ")
        assert errors.read_text() == "a.ts\n"
        await ui.press("z")
        await ui.is_told("Restored job to how it was")
        assert errors.read_text() == "1.ts\n2.ts\n3.ts\n"


async def test_a_flag_can_be_dismissed(world):
    world.start_without_pane(SEE_SAW, check=CHECK).prompt(5)
    async with cockpit() as ui:
        await ui.sees("▲ Oscillating")
        await ui.press("f")
        await ui.sees_no("▲ Oscillating")


async def test_outside_text_is_shown_as_text_everywhere(world):
    text = shlex.quote(HOSTILE)
    work = f"echo {text} | tee LOG.md | sed 's/$/.ts/' > errors; touch '[b]f'"
    agent = f"[ $N = 2 ] && {FOR_EVER}; {work}; echo {text}?"
    write(world.repo, {"tasks.md": f"- [ ] {HOSTILE}"})
    run = world.start(agent, check=CHECK, name="[/name][b]", task=HOSTILE, tasks="tasks.md")
    run.prompt(2)
    async with cockpit((160, 60), draws_notices=True) as ui:
        await ui.sees("[/name][b] · repo", "The agent asks: [/foo] list[int]")
        for _ in range(5):
            await ui.until(lambda: "]link[/]" in ui.screen().partition("Timeline")[2])
            assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", ui.screen())
            await ui.press("right_square_bracket")
        await ui.press("d")
        await ui.sees("[b]f", "[/name][b]")
        await ui.press("escape", "m")
        await ui.sees("Message for [/name][b]")
        await ui.press("h", "enter")
        await ui.is_told("Sent to [/name][b].")
        await ui.until(lambda: ui.app.screen.query("Toast"))  # Drawing it as markup would end the app.
    for command in ("logs", "status"):
        assert not re.search(r"[\x1b\x07\x9b]", run.do(command).stdout)
    assert "owned" not in run.tmux("display-message", "-p", "#{pane_title}")


async def test_a_damaged_run_does_not_take_the_others_down(world):
    world.finish(CLAIM, name="whole")
    write(world.home, {"runs/torn-0000/journal.jsonl": "{not json\n"})
    async with cockpit() as ui:
        await ui.has_selected("whole")
        await ui.press("j")
        await ui.sees("is damaged", "Nothing measured yet.")


async def test_the_selection_stays_on_its_run_when_the_order_changes(world):
    world.start_without_pane(f"[ $N = 1 ] && {waits_for('go')}; [ $N = 4 ] && {FOR_EVER}; true", name="older")
    world.start_without_pane(FOR_EVER, name="chosen")
    async with cockpit() as ui:
        await ui.has_selected("chosen")
        world.signal("go")
        await ui.sees_match(r"older .*stuck.*\n▸ . chosen")
        await ui.click_on("older")
        await ui.has_selected("older")


async def test_tasks_flags_and_a_newest_first_log(world):
    log = "".join(f"## Iteration {n}\ntext\n" for n in range(40, 0, -1))
    write(world.repo, {"PLAN.md": "- [x] Read\n- [ ] Sign\n- [ ] Draw\n", "LOG.md": log})
    world.start_without_pane(f"[ $N = 5 ] && {FOR_EVER}; true", tasks="PLAN.md").prompt(5)
    async with cockpit() as ui:
        await ui.sees("1 of 3 tasks", "running: Draw")
        await ui.press("3")
        await ui.sees("Iteration 40")
        await ui.press("5")
        await ui.sees_match(r"parked +Sign. 4 iterations in a row.*\n.*now +Draw.*\n.*done +Read")
        await ui.press("1", "i", "3", "enter")
        await ui.sees_match("▲ flag +stuck: Nothing changed")


async def test_timed_checkpoints_feed_the_plot_within_an_iteration(world):
    world.start_without_pane(f"seq 40 >> app.txt; {FOR_EVER}", checkpoint="200ms")
    async with cockpit() as ui:
        await ui.sees("Lines +40 −0, 1 file")
        await ui.sees_match(r"40┤ +[⠁-⣿]*\+")


async def test_a_dialog_that_comes_late_does_not_open_over_another(world):
    answered, shown = threading.Event(), []
    async with cockpit() as ui:
        ui.app.fetch_for_dialog(answered.wait, shown.append)
        await ui.press("question_mark")
        await ui.sees("Type to search")
        answered.set()
        await ui.is_told("your earlier action was cancelled")
    assert not shown
