"""The review, and accepting from it: keys in, visible text out."""

import re
from unittest.mock import Mock

from support.cockpit import Typed, cockpit
from support.remote import Origin
from support.world import CHECK, CLAIM, FOR_EVER, HERE, git, is_alive, waits_for, write

from ralph_tui.fleet.views.diffs import GetReview
from ralph_tui.system.errors import CockpitError


async def test_d_shows_a_live_runs_diff_file_by_file(world):
    world.start_without_pane(f"echo one-side > a.txt; echo other-side | tee b.txt > $OUT/written; {FOR_EVER}")
    world.note("written")
    async with cockpit((80, 24)) as ui:
        await ui.sees("1 running")
        await ui.press("d")
        await ui.sees("a.txt · 1 of 2", "+one-side")
        await ui.press("right")
        await ui.sees("+other-side")
        await ui.press("a")
        await ui.is_told("job is still live")
        await ui.press("q")
        await ui.sees("Timeline")


async def test_the_morning_review(world, monkeypatch):
    asking = f"[ $N = 2 ] && {FOR_EVER}; echo 'Metres or feet?'"
    unfinished = world.finish(asking, name="asking", retry=0)
    claimed = world.finish(f"echo x > claimed.txt; {CLAIM}", name="wordy")
    world.finish("echo good > keep.txt; echo bad > drop.txt; > errors", check=CHECK, name="fixed")
    async with cockpit() as ui:
        await ui.sees("1 needs you · 2 to review")
        await ui.press("j")
        await ui.press("v")
        await ui.sees("errors    2 → 0", "0 of 3 seen")
        assert re.search(
            r"Verified.*\n.*fixed.*\n.*Only claimed.*\n.*wordy.*\n.*Unfinished.*\n.*asking", ui.screen()
        )
        with monkeypatch.context() as patch:
            patch.setattr(GetReview, "perform", Mock(side_effect=CockpitError("It is out of reach.")))
            await ui.press("j")
            await ui.sees("It is out of reach.")
            assert "drop.txt" not in ui.screen()
        await ui.press("k")
        await ui.sees("0 of 3 seen")
        await ui.press("r")
        await ui.is_told("First open the file to revert")
        await ui.press("right")
        await ui.sees("+bad")
        await ui.press("r")
        await ui.sees("Revert drop.txt?")
        await ui.press("enter")
        await ui.sees("of 2 seen")
        await ui.press("a")
        await ui.sees("Accept into repo, on main?")
        await ui.press("enter")
        await ui.is_told("Accepted fixed")
        await ui.sees("To review: 2")
        assert git(world.repo, "show", "--name-only", "--format=").split() == ["errors", "keep.txt"]

        await ui.click_on("wordy")
        await ui.sees("? wordy: claimed")
        await ui.press("x", "enter")
        await ui.sees("To review: 1", "it asks   Metres or feet?")
        await ui.press("m", Typed("Metres"), "enter")
        await ui.sees("Nothing to review.")
    assert claimed.status["review"] == "rejected"
    assert "“Metres or feet?” The answer: Metres" in unfinished.prompt(2)


async def test_the_review_accepts_up_to_a_point_and_asks_about_a_weakened_run(world):
    write(world.repo, {"check.sh": CHECK})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Check")
    world.finish("echo $N >> app.txt; [ $N = 1 ] || > check.sh", check="sh check.sh")
    async with cockpit() as ui:
        await ui.press("v")
        await ui.sees("▲ check.sh", "Read this edit: a.ts TS2322")
        await ui.press("a")
        await ui.sees("Accept into")
        await ui.press("enter")
        await ui.sees("Accept a weakened run?")
        await ui.press("enter", "u")
        await ui.sees("Accept job up to…")
        await ui.press("enter")
        await ui.sees("Partial: Do the job", "Commit it all the same")
        await ui.press("down", "enter")
        await ui.is_told("Accepted job: 1 file")
    assert (world.repo / "app.txt").read_text() == "one\n1\n"


async def test_the_review_updates_takes_one_file_undoes_and_publishes(world):
    origin = Origin(world)
    run = world.finish(f"echo 1 > first; echo 2 > second; {CLAIM}")
    git(world.repo, "commit", "-q", "--allow-empty", "-m", "Later")
    async with cockpit() as ui:
        await ui.press("v")
        await ui.sees("of 2 seen")
        await ui.press("U", "enter")
        await ui.is_told("Brought 1 commit of main into job")
        await ui.press("right", "A")
        await ui.sees("Only first")
        await ui.press("ctrl+u", Typed("Mine"), "enter")
        await ui.is_told("1 file in commit", "Another accept brings the rest")
        assert git(world.repo, "show", "--name-only", "--format=%s").split() == ["Mine", "first"]
        await ui.sees("of 2 seen")
        await ui.press("left")
        await ui.sees("A part has been accepted")
        await ui.press("z", "enter")
        await ui.is_told("Took back")
        await ui.press("p", "down", "enter")
        await ui.is_told("ushed")
    assert git(world.repo, "log", "-1", "--format=%s") == "Later"
    assert git(origin.bare, "show", f"autobot/{run.id}:second") == "2"


async def test_files_are_a_tree_whose_seen_marks_last_until_the_file_changes(world):
    run = world.finish(f"mkdir -p src/deep/er; echo one > src/deep/er/a.py; echo two > src/b.py; {CLAIM}")
    async with cockpit() as ui:
        await ui.press("v")
        await ui.sees_match(r"▾ src/ +0/2.*\n.*▾ deep/er/ +0/1.*\n.*a.py +\+1 −0.*\n.*b.py")
        await ui.press("right", "right")
        await ui.sees("✔ a.py", "1 of 2 seen", "src/b.py · 2 of 2", "1 +two")
        await ui.press("tab", "space")
        await ui.sees("2 of 2 seen")
        await ui.press("k", "k", "enter")
        await ui.sees("▸ deep/er/")
        await ui.until(lambda: (run.folder / "seen.jsonl").read_text().count("\n") == 2)
        write(run.workdir, {"src/b.py": "three\n"})
        await ui.press("q", "v")
        await ui.sees("1 of 2 seen")


async def test_a_search_goes_on_from_file_to_file(world):
    world.finish(f"printf 'needle\\nhay\\nNeedle\\n' > a; echo hay > b; echo needle-c > c; {CLAIM}")
    async with cockpit() as ui:
        await ui.press("v")
        await ui.sees("of 3 seen")
        await ui.press("slash", Typed("needle"), "enter")
        await ui.sees("a · “needle” 1 of 2, in 2 files")
        await ui.press("greater_than_sign")
        await ui.sees("2 of 2, in 2 files")
        await ui.press("greater_than_sign")
        await ui.sees("+needle-c")
        await ui.press("less_than_sign")
        await ui.sees("+Needle")
        await ui.press("escape", "Z")
        await ui.sees_no("of 3 seen")
        await ui.sees("a · 1 of 3")


async def test_enter_does_not_commit_a_failing_run(world):
    world.finish("echo $N > app.txt", check=CHECK, max_iterations=1)
    async with cockpit() as ui:
        await ui.press("v", "a")
        await ui.sees("Accept into repo, on main?", "The check fails with 2 errors on this work.")
        await ui.press("enter")
        await ui.sees_no("Accept into")
        assert git(world.repo, "log", "--format=%s") == "Begin"
        await ui.press("a")
        await ui.sees("Commit it all the same")
        await ui.press("down", "enter")
        await ui.is_told("Accepted job")


async def test_a_merged_tree_that_fails_is_shown_first_and_update_is_offered(world):
    check = f"OUT={world.outside}; test ! -e later || {{ {waits_for('go')}; cp later errors; }}; {CHECK}"
    run = world.finish(f"[ $N = 1 ] || {FOR_EVER}; > errors", check=check)
    write(world.repo, {"later": "late.ts\n"})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Later")
    async with cockpit() as ui:
        await ui.press("v", "a")
        await ui.sees("main has moved. Checking what would land")
        await ui.press("enter")
        await ui.sees("If that goes well: Commit")
        world.signal("go")
        await ui.sees("On the merged result the check fails", "late.ts", "Update the run")
        assert git(world.repo, "log", "-1", "--format=%s") == "Later"
        await ui.press("down", "enter")
        await ui.until(lambda: run.status["state"] != "ended")


async def test_closing_the_dialog_ends_its_check(world):
    check = f"test ! -e later || {{ echo $${HERE} > {world.outside}/pid; {FOR_EVER}; }}; {CHECK}"
    world.finish("> errors", check=check)
    write(world.repo, {"later": ""})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Later")
    async with cockpit() as ui:
        await ui.press("v", "a")
        await ui.until((world.outside / "pid").exists)
        pid = world.pid("pid")
        await ui.press("escape")
        await ui.until(lambda: not is_alive(pid))
