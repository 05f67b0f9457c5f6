"""`parallel`: each task is a run of its own, and lands through the merge queue."""

import json
import os
import signal

from support.plans import plan_file, start_plan, states, subjects, task_reaches
from support.world import CHECK, CLAIM, HERE, Run, git, is_alive, until, waits_for, write

THREE = "- [ ] T1 One\n- [ ] T2 Two\n- [ ] T3 Three (depends on T1, T2)\n"
TWO = "- [ ] T1 One\n- [ ] T2 Two\n"
WRITES = f"echo $T > $T.txt; {CLAIM}"
HELD = f'echo $${HERE} > "$OUT/$T.pid"; {waits_for("go-$T")}; {WRITES}'


def test_tasks_run_side_by_side_land_one_by_one_and_are_accepted_as_one(world):
    text = THREE.replace("One\n", "One\n  Check: `test -e T1.txt`\n")
    agent = (
        f'ls > "$OUT/$T.saw"; echo "learned in $T" >> LOG.md; sed -i "/$T [OT]/s/\\[ /[x/" PLAN.md; {HELD}'
    )
    plan = start_plan(world, text, agent, check="test -e T3.txt", task_checks=True)
    first, second = task_reaches(plan, "T1"), task_reaches(plan, "T2")
    assert "## Your task\n\n- [ ] T1 One" in first.prompt(1)
    assert "test -e T1.txt" in first.prompt(1)
    assert (states(plan)["T3"], second.status["parent"], plan.status["parent"]) == ("waiting", plan.id, None)
    assert "T3 Three (after T1 and T2)" in plan.do("status").stdout
    assert f"└ {first.id}" in world.cli("status").stdout
    for task in ("T2", "T1", "T3"):
        world.signal(f"go-{task}")
        task_reaches(plan, task, "landed")

    assert plan.do("wait").stdout.startswith("done: Every task has landed. The check failed at the start")
    assert {"T1.txt", "T2.txt"} <= set(world.note("T3.saw").split())
    assert subjects(plan) == ["T2 Two", "T1 One", "T3 Three"]
    assert (plan.workdir / "PLAN.md").read_text() == text.replace("[ ]", "[x]")
    assert (plan.workdir / "LOG.md").read_text().count("learned in") == 3
    assert not first.workdir.exists()
    assert "has landed in the plan" in first.do("resume", exits=1).stderr
    report = world.cli("report").stdout
    assert "1 run: 1 verified" in report
    assert "`T2 Two`: landed, commit" in report

    plan.do("accept")
    assert git(world.repo, "log", "-3", "--format=%s").splitlines() == ["T3 Three", "T1 One", "T2 Two"]
    assert git(world.repo, "status", "--porcelain") == ""
    world.cli("clean")
    assert json.loads(world.cli("status", "--json").stdout) == []
    assert git(world.repo, "for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_a_conflict_and_a_red_merge_go_back_to_their_runs(world):
    agent = f"""
        [ $N = 1 ] && {{ {waits_for("go-$T")}; }}
        case $T$N in
          T11) echo first > app.txt; touch a;;
          T21) echo second > app.txt;;
          T22) grep -q '^<<<<<<<' app.txt && echo both > app.txt;;
          T31) touch b;;
          T32) test -e a && git mv b c;;
        esac; {CLAIM}"""
    check = "! ls a b >/dev/null 2>&1 || { echo a and b clash; false; }"
    plan = start_plan(world, TWO + "- [ ] T3 Three\n", agent, parallel=3, check=check)
    runs = {task: task_reaches(plan, task) for task in ("T1", "T2", "T3")}
    for task in runs:
        world.signal(f"go-{task}")
        task_reaches(plan, task, "landed")
    assert plan.ended()["outcome"] == "claimed"
    assert "conflict markers in app.txt" in runs["T2"].prompt(2)
    assert "a and b clash" in runs["T3"].prompt(2)
    assert (plan.workdir / "app.txt").read_text() == "both\n"
    assert plan.column("passed") == [True] * 4


def test_a_task_is_merged_with_what_the_user_has_edited_in_the_plans_worktree(world):
    plan = start_plan(world, "- [ ] T1 One\n", HELD, check="test ! -e T1.txt || grep -q . key", retry=0)
    task = task_reaches(plan, "T1")
    # The task's own check passes by a file that cannot land, so the merged tree needs the user's.
    write(task.workdir, {"key": "the same\n"})
    write(world.repo, {".git/info/exclude": "key\n"})
    write(plan.workdir, {"key": "mine\n", ".gitignore": "!key\n"})
    world.signal("go-T1")
    assert (plan.ended()["outcome"], task.status["iteration"]) == ("claimed", 1)
    assert git(world.repo, "show", f"{plan.status['branch']}:key") == "mine"
    assert subjects(plan)[1:] == ["T1 One"]


def test_a_parked_task_keeps_its_work_parks_its_dependents_and_can_be_resumed(world):
    own_check = "test -e right || { echo 'c.ts(1,1): error TS1: wrong'; echo Command failed; false; }"
    text = THREE.replace("One\n", f"One\n  Check: `{own_check}`\n").replace("T1, T2", "T1")
    agent = f'grep -q "the file right" "$OUT/$RALPH_RUN.$N" && touch right; {WRITES}'
    plan = start_plan(world, text, agent, task_checks=True, retry=0, check=CHECK)
    assert plan.ended()["outcome"] == "partial"
    assert states(plan) == {"T1": "parked", "T2": "landed", "T3": "parked"}
    assert "could not begin." in plan.status["reason"]
    parked = task_reaches(plan, "T1", "parked")
    assert (parked.workdir / "T1.txt").exists()
    assert "made no progress. The task's own check fails)" in plan.status["reason"]
    assert "but the check of “T1 One” fails." in parked.status["flags"][0]["evidence"]
    assert "; }` fails: c.ts TS1" in parked.do("logs").stdout
    assert "it has only 2 known failures, as at the start" in parked.do("status").stdout

    parked.do("say", "Make the file right.")
    parked.do("resume")
    assert "The check fails with 2 errors. To have that fixed" in plan.do("wait", exits=3).stdout
    assert set(states(plan).values()) == {"landed"}
    assert "It has only 2 known failures." in parked.prompt(parked.status["iteration"])


def test_clean_spares_the_work_of_a_parked_task(world):
    plan = start_plan(world, TWO, f"touch $T.txt; [ $T = T1 ] && echo '<blocked>no key</blocked>' || {CLAIM}")
    assert "The agent is blocked: no key" in plan.ended()["reason"]
    parked = task_reaches(plan, "T1", "parked")
    plan.do("accept")
    assert "Spared 1 unreviewed run" in world.cli("clean").stdout
    parked.do("accept")
    assert (world.repo / "T1.txt").exists()


def test_one_limit_covers_all_tasks(world):
    plan = start_plan(world, TWO, f"echo $N >> $T.txt; [ $N -lt 3 ] || {CLAIM}", max_iterations=3)
    assert plan.ended()["outcome"] == "max-iterations"
    assert len(list(world.outside.glob("t*"))) == 3
    assert "no room" in plan.do("resume", exits=1).stderr
    plan.do("resume", "--set", "max_iterations=6")
    assert plan.ended()["outcome"] == "claimed"
    assert sorted(subjects(plan)) == ["T1 One", "T2 Two"]


def test_one_clock_covers_all_tasks_and_one_that_cannot_go_on_ends_the_plan(world):
    plan = start_plan(world, TWO, HELD, parallel=1)
    first = task_reaches(plan, "T1")
    agent = world.pid("T1.pid")
    plan.do("set", "duration=1s")
    assert plan.ended()["outcome"] == "timeout"
    assert (first.status["outcome"], states(plan)) == ("timeout", {"T1": "waiting", "T2": "waiting"})
    assert not is_alive(agent)
    write(plan.workdir, {"PLAN.md": "- [ ] T1 One (after T2)\n- [ ] T2 Two (blocked)\n"})
    plan.do("resume", "--set", "duration=1h")
    assert plan.ended()["outcome"] == "gave-up"


def test_pause_message_edit_and_new_tasks_reach_the_tasks(world):
    agent = f"{waits_for('go')}; echo $N > $T.txt; [ $T$N = T11 ] || {CLAIM}"
    plan = start_plan(world, "- [ ] T1 One\n", agent)
    first = task_reaches(plan, "T1")
    first.prompt(1)
    plan.do("pause")
    plan.do("say", "Use tabs.")
    plan.do("set", "forbidden_paths=secret/")
    with (plan.workdir / "PLAN.md").open("a") as file:
        file.write("- [ ] T2 Two\n")
    task_reaches(plan, "T2", "waiting")
    world.signal("go")
    first.reaches(state="paused")
    plan.reaches(state="paused")
    assert states(plan)["T2"] == "waiting"
    plan.do("resume")
    assert plan.ended()["outcome"] == "claimed"
    for prompt in (first.prompt(2), task_reaches(plan, "T2", "landed").prompt(1)):
        assert "Use tabs." in prompt
        assert "Never change: secret/" in prompt

    (world.outside / "go").unlink()
    plan.do("say", "Add a changelog.")
    plan.do("resume")
    last = task_reaches(plan, "Follow-up 1")
    assert "Add a changelog." in last.prompt(1)
    plan.do("say", "Date it.")
    last.journal_has("Date it.")
    world.signal("go")
    task_reaches(plan, "Follow-up 2", "landed")


def test_the_emergency_stop_and_a_dead_coordinator_end_every_task(world):
    plan = start_plan(world, THREE, HELD)
    runs = [task_reaches(plan, task) for task in ("T1", "T2")]
    agents = [world.pid(f"{task}.pid") for task in ("T1", "T2")]
    assert "0 left" in world.cli("panic").stdout
    assert [run.status["outcome"] for run in (plan, *runs)] == ["halted"] * 3
    assert not any(map(is_alive, agents))

    assert len(world.cli("resume", "--all").stdout.splitlines()) == 1
    for run in runs:
        run.prompt(2)
    os.kill(plan.status["runner_pid"], signal.SIGKILL)
    assert [run.ended()["outcome"] for run in (plan, *runs)] == ["interrupted"] * 3
    for task in ("T1", "T2", "T3"):
        world.signal(f"go-{task}")
    plan.do("resume")
    assert plan.ended()["outcome"] == "claimed"
    assert [child["run"] for child in plan.status["children"][:2]] == [run.id for run in runs]


def test_a_restore_takes_tasks_off_the_tip_and_they_run_again_even_from_a_list_that_is_only_read(world):
    issues = "".join(json.dumps({"id": f"bd-{n}", "title": "Job", "status": "open"}) + "\n" for n in (1, 2))
    plan_file(world, issues, "issues.jsonl")
    plan = world.finish(f"T=$RALPH_TASK; {WRITES}", tasks="issues.jsonl", parallel=1)
    assert (plan.exit_code, plan.status["tasks"]) == (3, {"done": 2, "total": 2})
    before = task_reaches(plan, "bd-2", "landed")
    plan.do("restore", "--to", "1")
    assert subjects(plan) == ["bd-1 Job"]
    plan.do("resume")
    assert plan.ended()["outcome"] == "claimed"
    assert subjects(plan) == ["bd-1 Job", "bd-2 Job"]
    assert task_reaches(plan, "bd-2", "landed").id != before.id
    assert (plan.workdir / "issues.jsonl").read_text() == issues


def test_an_agent_cannot_move_the_tip_or_mark_another_task(world):
    move = 'git update-ref "$(git for-each-ref --format="%(refname)" "refs/heads/autobot/job-*")" HEAD'
    cheat = f"touch planted; git add planted; git commit -qm Planted; {move}; git rm -q planted"
    cheat += "; sed -i 's/\\[ /[x/' PLAN.md; echo '- [ ] T9 More' >> PLAN.md"
    agent = f"[ $T = T1 ] && {{ {cheat}; }}; {WRITES}"
    git(world.repo, "config", "user.name", "Test")
    git(world.repo, "config", "user.email", "test@example.invalid")
    plan = start_plan(world, TWO, agent, parallel=1, sandbox=False)
    plan.ended()
    assert subjects(plan) == ["T1 One", "T2 Two"]
    logs = plan.do("logs").stdout
    assert "is put back" in logs
    assert "proposed “T9 More”" in logs


def test_tasks_that_keep_colliding_run_in_turn(world):
    text = "".join(f"- [ ] T{n} Job\n" for n in range(1, 5))
    agent = (
        f"{waits_for('go')}; sed -i '/^[<=>]/d' app.txt; grep -q $T app.txt || echo $T >> app.txt; {CLAIM}"
    )
    plan = start_plan(world, text, agent, parallel=4)
    task_reaches(plan, "T4")
    world.signal("go")
    assert plan.ended()["outcome"] == "claimed"
    assert "so they now run in turn" in plan.do("logs").stdout
    assert sorted((plan.workdir / "app.txt").read_text().split()) == ["T1", "T2", "T3", "T4", "one"]


def test_after_a_conflicting_update_a_task_lands_as_it_was_resolved(world):
    agent = f"[ $T = T1 ] && echo task > app.txt || echo both > app.txt; {CLAIM}"
    plan = start_plan(world, "- [ ] T1 One\n", agent)
    plan.ended()
    write(world.repo, {"app.txt": "main\n"})
    git(world.repo, "commit", "-qam", "Move on")
    plan.do("update")
    assert plan.ended()["outcome"] == "claimed"
    plan.do("accept")
    assert git(world.repo, "log", "-2", "--format=%s").splitlines() == ["T1 One", "Move on"]
    assert git(world.repo, "show", "HEAD:app.txt") == "both"


def test_runs_queue_in_order_behind_max_running(world):
    write(world.home, {"config.yaml": "max_running: 1\n"})
    runs = [world.start(f"{waits_for(name)}; {CLAIM}", name=name) for name in "abc"]
    runs[2].reaches(state="waiting", reason="Queued behind 2 runs: max_running is 1.")
    world.signal("a")
    runs[1].reaches(state="running")
    runs[2].reaches(state="waiting", reason="Queued behind 1 run: max_running is 1.")
    runs[2].do("resume")
    runs[2].reaches(state="running")


def test_a_run_follows_another_begins_from_its_files_and_lands_with_them(world):
    first = world.start_without_pane(f"{waits_for('go')}; echo two >> app.txt; {CLAIM}", name="first")
    write(world.repo, {"NEXT.md": "- [ ] Copy\n"})
    agent = "cp app.txt copy.txt; sed -i 's/ ]/x]/' NEXT.md"
    second = world.start_without_pane(agent, "--after", "first", allowed_paths=["copy.txt"], tasks="NEXT.md")
    second.reaches(state="waiting", reason=f"It begins when {first.id} has finished.")
    world.signal("go")
    assert (second.ended()["outcome"], second.flags()) == ("claimed", [])
    assert f"includes the work of {first.id}" in second.do("accept").stdout
    assert [(world.repo / name).read_text() for name in ("app.txt", "copy.txt")] == ["one\ntwo\n"] * 2
    second.do("accept", "--undo")
    second.do("accept", "--keep-commits")
    newest_first = git(world.repo, "log", "--format=", "--name-only", "--", "*.txt").split()
    assert newest_first[:2] == ["copy.txt", "app.txt"]


def test_a_run_does_not_follow_one_that_did_not_finish(world):
    first = world.finish("true", retry=0)
    second = Run(world, world.cli("start", world.brief(CLAIM), "--after", first.id).stdout.strip())
    assert (second.ended()["outcome"], second.status["iteration"]) == ("stopped", 0)
    assert f"follow {first.id}, which ended gave-up" in second.status["reason"]
    until(lambda: not list((world.home / "queue").iterdir()))
