"""Finding out why a run fails, reading what it did, and acting without leaving: keys in, visible text out."""

import sys

from support.cockpit import Typed, cockpit
from support.plans import start_plan, task_reaches
from support.world import CHECK, CLAIM, FOR_EVER, git, make_repo, waits_for, write
from textual import events

TESTS = """
import unittest

class Totals(unittest.TestCase):
    def test_rounds_half_even_when_the_currency_has_two_minor_units_and_tax_is_included(self):
        self.assertEqual(0.1 + 0.2, 0.3)

    def test_rounds_half_even_when_the_currency_has_two_minor_units_and_tax_is_excluded(self):
        raise KeyError("rate")
"""
ANSWER = """\
Moved **all** of it. See [the docs](https://example.invalid/x).

| File | Now |
| --- | --- |
| `taxes.py` | exact |

```python
total = Decimal(1)
```
"""


async def test_rows_name_their_repository_and_namesakes_differ(world):
    other = make_repo(world.folder / "payments", {"a": ""})
    twins = [world.finish(CLAIM, name="fix") for _ in range(2)]
    world.cli("start", world.brief(FOR_EVER, name="fix"), cwd=other)
    async with cockpit() as ui:
        await ui.sees_match(r"RUN .*\n.* fix +payments .*\n.* fix .* repo")
        await ui.sees(*(f"fix {run.id[-4:]}" for run in twins))


async def test_nothing_changes_height_as_the_selection_moves(world):
    world.finish("true", check=CHECK, name="stuck")
    world.finish(CLAIM, name="short")
    world.start_without_pane(FOR_EVER, name="live")
    for size in (120, 36), (80, 24):
        async with cockpit(size) as ui:
            rows = set()
            for name in ("live", "short", "stuck"):
                await ui.sees(f"{name} · repo")
                view = ui.app.screen.view
                rows.add((view.region, view.pane.region))
                await ui.press("j")
            assert len(rows) == 1


async def test_the_life_line_says_what_runs_and_the_checks_output_streams(world):
    check = f"test -e wrote || exit 1; echo first-half; until [ -e {world.outside}/go ]; do sleep 0.02; done"
    world.start_without_pane("touch wrote", check=check)
    async with cockpit() as ui:
        await ui.sees_match(r"[⠋-⠿] Check test -e wrote.* 0:0\d")
        await ui.sees_match(r"\n.* {4}first-half")
        await ui.press("2")
        await ui.sees("The check is running.")
        await ui.sees_match(r"\n first-half")
        world.signal("go")
        await ui.sees("the check passes")


async def test_the_check_tab_has_each_failure_its_message_the_output_and_the_prompt(world):
    write(world.repo, {"test_totals.py": TESTS})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Tests")
    world.finish("echo $N > app.txt", check=f"{sys.executable} -B -m unittest", max_iterations=1)
    async with cockpit() as ui:
        await ui.press("tab", "2")
        await ui.sees(
            "Check 2", "_is_included", "_is_excluded", "0.30000000000000004 != 0.3", "KeyError: 'rate'"
        )
        await ui.click_on("Raw output")
        await ui.sees("Traceback (most recent call last)")
        await ui.press("enter", "j", "enter")
        await ui.sees("Do the job.")
        await ui.press("enter", "j", "y")
        await ui.sees("Copy")
        await ui.press("enter")
        await ui.is_told("Copied")
        assert "tax_is_excluded\nKeyError: 'rate'" in ui.app.clipboard


async def test_the_path_and_the_branch_can_be_copied(world):
    run = world.finish(CLAIM)
    async with cockpit() as ui:
        await ui.press("y", "enter")
        await ui.until(lambda: ui.app.clipboard == str(run.workdir))
        await ui.press("y", "j", "enter")
        await ui.until(lambda: ui.app.clipboard == f"autobot/{run.id}")


async def test_iterations_fold_to_a_line_and_a_search_counts_its_matches(world):
    world.finish("echo opening-$N; echo closing-$N; echo $N > app.txt", max_iterations=3)
    async with cockpit() as ui:
        await ui.sees("▸ 1   +1 −1  closing-1", "▸ 2   +1 −1  closing-2", "opening-3")
        assert "opening-1" not in ui.screen()
        await ui.click_on("closing-1")
        await ui.sees("opening-1")
        await ui.press("enter")
        await ui.sees_no("opening-1")
        await ui.press("slash", Typed("opening"), "enter")
        await ui.sees("“opening” 1 of 3", "> next")
        await ui.press("greater_than_sign")
        await ui.sees("2 of 3")
        await ui.press("less_than_sign", "less_than_sign")
        await ui.sees("3 of 3")


async def test_markdown_is_rendered_and_its_links_do_nothing(world):
    write(world.outside, {"answer": ANSWER})
    world.finish(f"cp $OUT/answer LOG.md; {CLAIM}")
    async with cockpit() as ui:
        await ui.press("3")
        await ui.sees("Moved all of it.", "total = Decimal(1)", "https://example.invalid/x")
        await ui.sees_match(r"taxes.py +exact")
        assert "```" not in ui.screen() and "| ---" not in ui.screen()
        strips = ui.app.screen._compositor.render_strips()
        styles = [part.style for strip in strips for part in strip if part.style]
        assert not any(style.link or "@click" in style.meta for style in styles)


async def test_tab_moves_the_keys_to_the_content_and_zoom_gives_it_the_screen(world):
    world.finish(f"seq -f line-%g 60 > big.txt; {CLAIM}", name="first")
    async with cockpit() as ui:
        await ui.sees("Enter open", "The start")
        await ui.press("tab", "k", "enter")
        await ui.sees("Esc back", "changed   big.txt  +60 −0", " 1 +line-1 ")
        await ui.press("space", "space", "space", "space")
        await ui.sees("+line-60")
        await ui.press("tab", "enter")
        await ui.sees_no("NOW")
        await ui.press("Z")
        await ui.sees("NOW", "v review")


async def test_a_message_has_several_lines_a_history_and_is_kept_unsent(world):
    run = world.start_without_pane(f"echo $N >> app.txt; {waits_for('go$N')}")
    async with cockpit() as ui:
        await ui.sees("1 running")
        await ui.press("m", Typed("one"), "ctrl+j")
        ui.app.post_message(events.Paste("two\nthree"))
        await ui.sees("three")
        await ui.press("escape")
        await ui.sees_no("three")
        await ui.press("m", "!", "enter")
        await ui.is_told("Sent to job.")
    world.signal("go1")
    assert [line.strip("- ") for line in run.prompt(2).split("\n")].count("three!") == 1
    async with cockpit() as ui:
        await ui.press("m", *"new", "up")
        await ui.sees_match(r"│ +one .*\n.*│ +two .*\n.*│ +three!")
        await ui.press("escape", "m")
        await ui.sees_match(r"│ +new +│")


async def test_the_remedy_is_the_draft_of_a_message(world):
    run = world.start_without_pane(f"[ $N = 4 ] && {FOR_EVER}; true", retry=9)
    async with cockpit() as ui:
        await ui.sees("▲ Stuck")
        await ui.press("m")
        await ui.sees_match("│ +Nothing changed")
        await ui.press("enter")
        await ui.is_told("Sent to job.")
    assert "“Nothing changed" in run.do("logs").stdout


async def test_marked_runs_are_acted_on_together(world):
    left, *marked = [world.start_without_pane(FOR_EVER, name=name) for name in ("left", "second", "first")]
    async with cockpit() as ui:
        await ui.sees("3 running")
        await ui.press("space", "space")
        await ui.sees("2 marked")
        await ui.press("m", Typed("hello"), "enter")
        await ui.is_told("Sent to first.", "Sent to second.")
        await ui.press("s")
        await ui.sees("Stop 2 runs")
        await ui.press("j", "enter")
        await ui.is_told("first was killed", "second was killed")
        await ui.press("escape")
        await ui.sees_no("marked")
    assert [run.status["state"] for run in (left, *marked)] == ["running", "ended", "ended"]


async def test_one_key_resumes_all_after_an_emergency_stop(world):
    runs = [world.start_without_pane(FOR_EVER) for _ in range(2)]
    async with cockpit() as ui:
        await ui.sees("2 running")
        await ui.press("C")
        await ui.is_told("No run is halted")
        await ui.press("X")
        await ui.is_told("Halted 2 runs", "all (C)")
        await ui.sees("C resume all")
        await ui.press("C")
        await ui.is_told("Resumed 2 runs.")
    assert all(run.status["state"] != "ended" for run in runs)


async def test_one_key_raises_the_limit_of_a_run_that_was_still_gaining(world):
    write(world.repo, {"errors": "".join(f"{n}.ts\n" for n in range(6))})
    git(world.repo, "commit", "-qam", "More")
    run = world.finish("sed -i 1d errors", check=CHECK, max_iterations=4)
    async with cockpit() as ui:
        await ui.sees("6→2", "iteration limit", "6 → 2 errors and falling", "L raise limit")
        await ui.press("L")
        await ui.sees("✔ Done")
    assert run.status["iteration"] == 6


async def test_a_plan_is_one_row_that_opens_into_its_tasks(world):
    text = "- [ ] T1 Tides\n- [ ] T2 Moon\n- [ ] T3 Chart (depends on T2)\n"
    plan = start_plan(world, text, f"[ $T = T1 ] || {FOR_EVER}; touch $T; {CLAIM}")
    task_reaches(plan, "T1", "landed")
    async with cockpit() as ui:
        await ui.sees("1 running", "▹ job", "1/3 tasks", "Tasks: 1 running, 1 waiting, 1 landed.")
        await ui.press("5")
        await ui.sees("T3 Chart · after T2", "T1 Tides · commit")
        await ui.press("slash", Typed("job"), "enter")
        await ui.sees("“job”", "▹ job")
        await ui.press("enter")
        await ui.sees("▾ job", "├ T2 Moon", "└ T1 Tides")
        await ui.press("j", "s", "down", "enter")
        await ui.is_told("T2 Moon was killed")
        await ui.press("escape")
        await ui.sees("▹ job", "Partial", "1 to review")


async def test_a_stuck_run_is_forked_with_two_models_compared_and_the_winner_accepted(world):
    agent = 'case "$RALPH_MODEL" in good) > errors;; bad) ;; *) echo c$N.ts >> errors;; esac'
    stuck = world.finish(agent, check=CHECK, max_iterations=2)
    async with cockpit() as ui:
        await ui.sees("Errors 2 → 4")
        await ui.press("i", "1", "enter")
        await ui.sees("at 1")
        await ui.press("F")
        await ui.sees("Fork job from iteration 1")
        await ui.press(Typed("good,bad"), "enter")
        await ui.is_told("Started the fork", "Compare them (c).")
        await ui.sees("1 to review · 2 unfinished")
        await ui.press("c")
        await ui.sees("Compare 3 runs", "2 job good · custom good · ✔ done", "2→0", "2→3", "2→4")
        stuck.folder.rename(world.outside / "removed")
        await ui.sees_match(r"1 job .*\n.*No run is called")
        (world.outside / "removed").rename(stuck.folder)
        await ui.press("down", "enter")
        await ui.sees("a accept")
        await ui.press("a")
        await ui.sees("The check passes on what would land.")
        await ui.press("enter")
        await ui.is_told("Accepted job good")


async def test_one_key_escalates_another_reruns_and_a_metric_has_the_plot(world):
    agent = f"case $RALPH_MODEL$N in big*) echo 0.25;; 1) echo 9;; *) echo 9; {FOR_EVER};; esac > app.txt"
    metric = {"command": "sed s/one/1.5/ app.txt", "goal": "min", "target": 0.3}
    (first := world.start_without_pane(agent, metric=metric, escalate=[{"model": "big"}])).prompt(2)
    async with cockpit() as ui:
        await ui.sees("Metric 1.5 → 1.5, target 0.3", "×")
        await ui.press("t")
        await ui.sees("1 Escalate", "2 Fork", "3 Rerun")
        await ui.press("enter")
        await ui.sees("The next rung, custom big")
        await ui.press("enter")
        await ui.sees("✔ Done: metric 1.5 → 0.25", "1.5→0.25", "»")
        await ui.press("slash", *first.id, "enter", "N", "enter")
        await ui.is_told("from your checkout as it is now")
        await ui.sees_no(f"“{first.id}”")
