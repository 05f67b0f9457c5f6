"""Ticks, preconditions and reports."""

import os
import signal

from support.world import CHECK, CLAIM, git, until, write

REPORT = "mkdir -p reports; sed 's/^/FAIL: /' errors > reports/site.md"


def next_tick(run):
    """`resume` makes the next tick due at once."""

    def ticks():
        return (run.folder / "journal.jsonl").read_text().count("tick-ended")

    run.reaches(state="waiting")
    before = ticks()
    run.do("resume")
    until(lambda: ticks() > before)
    return run.reaches(state="waiting")


def test_a_passing_check_or_an_unmet_precondition_skips_the_tick_and_the_radius_is_per_tick(world):
    out = world.outside
    keys = {
        "precondition": f"! test -e {out}/busy",
        "check": f"! test -e {out}/broken",
        "max_files": 1,
        "retry": 0,
    }
    run = world.start_without_pane("touch fix$N; rm $OUT/broken", every="1h", **keys)
    status = run.reaches(state="waiting")
    assert (status["iteration"], status["limits"]["duration_s"], status["limits"]["max_iterations"]) == (
        0,
        None,
        None,
    )

    world.signal("broken")
    world.signal("busy")
    assert next_tick(run)["iteration"] == 0
    until(lambda: "precondition" in run.status["reason"])
    (out / "busy").unlink()
    assert next_tick(run)["iteration"] == 1
    world.signal("broken")
    assert next_tick(run)["iteration"] == 2
    assert (run.column("files"), run.flags()) == ([0, 1, 2], [])


def test_quiet_ticks_neither_flag_nor_end_it_and_never_overlap(world):
    agent = f"mkdir $OUT/lock || touch $OUT/overlap; sleep 0.1; rmdir $OUT/lock; {CLAIM}"
    run = world.finish(agent, every="20ms", precondition="true", max_lines=9, max_iterations=5)
    assert (run.status["outcome"], run.flags()) == ("max-iterations", [])
    assert not (world.outside / "overlap").exists()


def test_a_schedule_that_cannot_fix_its_check_gives_up(world):
    run = world.finish("true", every="20ms", precondition="true", max_lines=9, check=CHECK)
    assert (run.status["outcome"], run.flags()) == ("gave-up", [("stuck", 3, True)])


def test_without_a_schedule_the_run_waits_for_its_precondition(world):
    run = world.start_without_pane(CLAIM, precondition=f"test -e {world.outside}/ready")
    assert "precondition" in run.reaches(state="waiting", iteration=0)["reason"]
    world.signal("ready")
    assert run.ended()["iteration"] == 1


def test_a_report_follows_the_latest_commit_and_leaves_the_users_edits_alone(world):
    write(world.repo, {".gitignore": "reports/\n"})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Ignore reports")
    write(world.repo, {"errors": "uncommitted\n", "app.txt": "mine\n"})
    agent = f"{REPORT}; [ $N = 1 ] && echo theirs > app.txt; true"
    run = world.start_without_pane(agent, mode="report", every="1h")
    run.reaches(state="waiting", iteration=1)
    report = world.repo / "reports/site.md"
    assert report.read_text() == "FAIL: a.ts\nFAIL: b.ts\n"

    git(world.repo, "commit", "-qm", "Fix", "errors")
    next_tick(run)
    assert report.read_text() == "FAIL: uncommitted\n"
    report.write_text("my notes\n")
    next_tick(run)

    assert run.column("errors") == [None, 2, 1, 1]
    assert run.flags() == [("out-of-scope", 1, False)]
    assert (report.read_text(), (world.repo / "app.txt").read_text()) == ("my notes\n", "mine\n")
    assert report.with_name(f"site.{run.id}-3.md").read_text() == "FAIL: uncommitted\n"
    assert git(world.repo, "status", "--porcelain") == " M app.txt"


def test_without_a_schedule_there_is_one_report(world):
    run = world.finish(REPORT, mode="report")
    assert (run.exit_code, run.status["reason"]) == (3, "The report has 2 FAIL lines.")
    assert "copied its reports" in run.do("accept", exits=1).stderr


def test_after_a_reboot_only_interrupted_schedules_come_back(world):
    halted = world.start(REPORT, mode="report", every="0 3 * * *")
    halted.reaches(state="waiting")
    world.cli("panic")
    run = world.start(REPORT, mode="report", every="1h")
    due = run.reaches(state="waiting", iteration=1)["waiting_until"]
    os.kill(run.status["runner_pid"], signal.SIGKILL)
    run.reaches(outcome="interrupted")

    world.cli("resume", "--schedules")
    assert run.reaches(state="waiting", iteration=1)["waiting_until"] == due
    assert halted.status["outcome"] == "halted"
