"""What a plan meets on a real project: tasks that hurt each other, a changing list, and the morning."""

import json
import socket
import sys

import pytest
from support.plans import plan_file, start_plan, states, subjects, task_reaches
from support.world import CLAIM, Run, git, until, waits_for, write

WRITES = f'echo $T >> "$OUT/calls"; echo $T > $T.txt; {CLAIM}'


def tasks(number, under_each=""):
    return "".join(f"- [ ] T{n} Job\n{under_each.format(n)}" for n in range(1, number + 1))


def calls(world):
    return world.note("calls").split()


def outside(world, command):
    return command.replace("$OUT", str(world.outside))


def on_tip(plan, path):
    return git(plan.world.repo, "show", f"{plan.status['branch']}:{path}")


def land_in_order(plan, *names):
    for name in names:
        task_reaches(plan, name)
    for name in names:
        plan.world.signal(f"go-{name}")
        until(lambda name=name: states(plan)[name] in ("landed", "parked"))


def test_checks_that_share_a_database_blame_nobody_and_run_one_at_a_time(world):
    # The first check of a task holds the database until another has failed on it.
    check = f"""ls T*.txt || exit 0; mkdir "$OUT/db" || {{ touch "$OUT/clashed"; exit 1; }}
        {waits_for("clashed")}; rmdir "$OUT/db\""""
    plan = start_plan(world, tasks(2), WRITES, check=outside(world, check.replace("\n", ";")), retry=0)
    assert "runs its checks one at a time" in plan.ended()["reason"]
    assert (set(states(plan).values()), sorted(calls(world))) == ({"landed"}, ["T1", "T2"])


def test_a_setup_with_a_server_on_a_fixed_port_makes_the_tasks_run_in_turn(world):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    get = f"{sys.executable} -Sc 'import urllib.request as r; r.urlopen(\"http://127.0.0.1:{port}/%s\")'"
    setup = f"{sys.executable} -Sm http.server {port} -b 127.0.0.1 & until {get % ''}; do sleep 0.1; done"
    text = tasks(2, f"  Check: `{get % 'T{}.txt'}`\n")
    plan = start_plan(world, text, WRITES, setup=setup, task_checks=True, retry=0)
    assert f"the fixed port {port}" in plan.ended()["reason"]
    assert (set(states(plan).values()), calls(world)) == ({"landed"}, ["T1", "T2"])


def test_a_resolution_that_drops_a_landed_task_lands_only_if_the_user_says_so(world):
    agent = f"{waits_for('go-$T')}; echo def $T > app.txt; {CLAIM}"
    plan = start_plan(world, tasks(2), agent, retry=0)
    land_in_order(plan, "T1", "T2")
    assert "by dropping what another task had landed" in plan.ended()["reason"]
    assert (states(plan)["T2"], on_tip(plan, "app.txt")) == ("parked", "def T1")
    second = task_reaches(plan, "T2", "parked")
    assert second.status["flags"][-1]["evidence"].startswith("Other work was lost: the conflict in app.txt")
    second.do("dismiss", "weakened")
    plan.do("resume")
    assert (plan.ended()["outcome"], on_tip(plan, "app.txt")) == ("claimed", "def T2")


def test_notes_are_joined_and_a_moved_list_stays_one(world):
    move = "[ $T != T1 ] || { mkdir done; git mv PLAN.md done; }"
    agent = f"{waits_for('go-$T')}; echo $T learned >> IDEAS.md; {move}; {WRITES}"
    plan = start_plan(world, tasks(2) + "- [ ] T3 Job (after T2)\n", agent, notes="IDEAS.md", retry=0)
    land_in_order(plan, "T1", "T2")
    world.signal("go-T3")
    assert (plan.ended()["outcome"], calls(world)) == ("claimed", ["T1", "T2", "T3"])
    plan.do("accept")
    assert (world.repo / "IDEAS.md").read_text().split()[::2] == ["T1", "T2", "T3"]
    assert git(world.repo, "ls-files", "*PLAN.md") == "done/PLAN.md"
    assert (world.repo / "done/PLAN.md").read_text().count("[x]") == 3


@pytest.mark.parametrize("is_parked", [False, True])
def test_a_reworded_task_and_its_new_check_reach_its_agent(world, is_parked):
    stores = 'grep -q SQLite "$OUT/$RALPH_RUN.$N" && echo sqlite > db || echo postgres > db'
    held = (
        "test -e \"$OUT/go\" || { echo '<blocked>no key</blocked>'; exit; }" if is_parked else waits_for("go")
    )
    plan = start_plan(world, "- [ ] T1 Use Postgres\n", f"{held}; {stores}; {CLAIM}", task_checks=True)
    task_reaches(plan, "T1", "parked" if is_parked else "running").prompt(1)
    if is_parked:
        plan.ended()
    write(plan.workdir, {"PLAN.md": "- [ ] T1 Use SQLite\n  Check: `grep sqlite db`\n"})
    world.signal("go")
    if is_parked:
        plan.do("resume")
    assert (plan.ended()["outcome"], on_tip(plan, "db")) == ("done", "sqlite")
    assert "landed  T1 Use SQLite" in plan.do("status").stdout


def test_a_conflict_in_the_list_repeats_no_task(world):
    plan = start_plan(world, tasks(2), WRITES, parallel=1)
    plan.ended()
    plan_file(world, tasks(3))
    assert "Its list has gained “T3" in plan.do("update").stdout
    plan.do("resume")
    plan.ended()
    assert (calls(world), on_tip(plan, "PLAN.md").count("[x]")) == (["T1", "T2", "T3"], 3)


def test_a_task_that_the_queue_keeps_sending_back_takes_its_next_rung(world):
    write(world.repo, {".gitignore": "gen/\n"})
    better = {"agent": "custom", "agent_command": ["sh", "-c", f"cat >/dev/null; : > .gitignore; {CLAIM}"]}
    agent = f"mkdir -p gen; touch gen/api; echo $N > use; {CLAIM}"
    check = "test ! -e use || test -e gen/api"
    plan = start_plan(world, tasks(1), agent, check=check, retry=1, escalate=[better])
    plan.ended()
    assert "To rung 1. Its work could not land." in task_reaches(plan, "T1", "landed").do("logs").stdout


def test_a_task_that_was_parked_beside_an_earlier_one_gets_one_more_try(world):
    needs = "[ $T = T1 ] || { test -e T1.txt && [ $T = T2 ]; } || { echo '<blocked>no</blocked>'; exit; }"
    plan = start_plan(
        world, tasks(3), f"[ $T != T1 ] || {{ {waits_for('go')}; }}; {needs}; {WRITES}", parallel=3
    )
    hopeless = task_reaches(plan, "T3", "parked")
    task_reaches(plan, "T2", "parked")
    world.signal("go")
    assert plan.ended()["outcome"] == "partial"
    assert (states(plan), hopeless.status["iteration"]) == (
        {"T1": "landed", "T2": "landed", "T3": "parked"},
        2,
    )


def test_the_task_that_broke_an_earlier_ones_check_is_found_and_sent_back(world):
    mends = 'grep -q "now the check of" "$OUT/$RALPH_RUN.$N" && touch T1.txt || rm T1.txt'
    agent = f"[ $T != T3 ] || {{ {mends}; }}; {WRITES}"
    plan = start_plan(world, tasks(4, "  Check: `test -e T{}.txt`\n"), agent, parallel=1, task_checks=True)
    assert (plan.ended()["outcome"], calls(world)) == ("done", ["T1", "T2", "T3", "T4", "T3"])
    assert "The check of “T1 Job” fails since “T3 Job” landed" in plan.do("logs").stdout
    assert subjects(plan)[-1] == "Mend the check of T1 Job after T3 Job"


def test_the_time_limit_holds_in_the_queue(world):
    check = (
        'test -n "$RALPH_TASK" || test ! -e T1.txt || test -e "$OUT/go" || { touch "$OUT/in"; sleep 600; }'
    )
    plan = start_plan(world, tasks(1), WRITES, check=outside(world, check))
    until((world.outside / "in").exists)
    plan.do("set", "duration=1s")
    assert (plan.ended()["outcome"], states(plan)) == ("timeout", {"T1": "merging"})
    world.signal("go")
    plan.do("resume", "--set", "duration=1h")
    assert (plan.ended()["outcome"], calls(world)) == ("claimed", ["T1"])


def test_the_queue_is_set_up_once_and_no_verdict_is_repeated(world):
    keys = {"setup": 'echo setup >> "$OUT/ran"', "check": 'echo check >> "$OUT/ran"; test -e T3.txt'}
    keys = {key: outside(world, command) for key, command in keys.items()}
    assert start_plan(world, tasks(3), WRITES, parallel=1, **keys).ended()["outcome"] == "done"
    # The plan, each task, the queue and the last landing. Then the start twice, and each task and landing.
    assert [world.note("ran").split().count(each) for each in keys] == [1 + 3 + 1 + 1, 2 + 3 + 3]


def test_the_morning_leads_with_decisions_and_has_a_line_for_each_task(world):
    agent = f"""case $T in
        T1) echo requests==2.0 > requirements.txt; echo 'Added the `fetch()` helper to the client.';;
        T2) echo 'It was there already.';;
        T3) touch T3.txt; echo 'Should refunds round up?';;
        T4) echo '<blocked>Which key may I use?</blocked>'; exit;;
    esac; {CLAIM}"""
    text = tasks(4).replace("T1 Job\n", "T1 Job\n  Check: `test -e requirements.txt`\n")
    plan = start_plan(world, text, agent, parallel=1, task_checks=True)
    first, idle, asking, blocked = plan.ended()["children"]
    assert first["summary"].startswith("Added the `fetch()` helper")
    assert (first["dependencies"], first["commit"]) == (
        ["requests"],
        git(world.repo, "rev-parse", f"{plan.status['branch']}~2"),
    )
    assert (idle["reason"], blocked["commit"]) == ("It changed no file.", None)
    assert [asking["question"], blocked["question"]] == ["Should refunds round up?", "Which key may I use?"]
    for command in (["status"], ["report"], ["report", "--html"]):
        said = " ".join(plan.do(*command).stdout.split())
        places = [
            said.index(words)
            for words in (
                "For you to decide",
                "round up?",
                "Which key",
                "requests",
                "is ticked, but",
                "helper to the client",
            )
        ]
        assert places == sorted(places)
        assert "1 file · proven by the task checks · adds requests" in said.replace("&#183;", "·")


def test_a_folder_of_task_files_is_a_plan(world):
    front = "---\nid: task-{}\ntitle: Job\nstatus: To Do\ndependencies: [{}]\n---\n\nIn metres.\n"
    write(world.repo, {"backlog/tasks/task-1 - A.md": front.format(1, "task-2")})
    plan_file(world, front.format(2, ""), "backlog/tasks/task-2 - B.md")
    plan = world.start(f"T=$RALPH_TASK; {WRITES}", tasks="backlog/tasks", parallel=2, allowed_paths="*.txt")
    assert (plan.ended()["tasks"], calls(world)) == ({"done": 2, "total": 2}, ["task-2", "task-1"])
    plan.do("accept")
    assert git(world.repo, "grep", "-c", "status: Done").count(":1") == 2


def test_without_a_plan_the_run_keeps_the_state_of_a_list_that_cannot_be_written(world):
    issues = "".join(json.dumps({"id": f"bd-{n}", "title": "Job", "status": "open"}) + "\n" for n in (1, 2))
    plan_file(world, issues, ".beads/issues.jsonl")
    run = world.finish(f"touch $N.txt; {CLAIM}", tasks=".beads/issues.jsonl", check="test -e 2.txt")
    assert (run.status["outcome"], run.status["iteration"], run.status["flags"]) == ("done", 2, [])
    assert "bd-2" in run.prompt(2)
    run.do("restore", "--to", "1")
    assert run.status["tasks"] == {"done": 1, "total": 2}


def test_a_conflict_that_breaks_the_setup_of_a_finished_plan_goes_to_an_agent(world):
    write(world.repo, {"deps.json": "[1]\n", ".gitignore": "env/\n"})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Packages")
    agent = f"grep -q '^<<<' deps.json && echo [2, 3] > deps.json || echo [3] > deps.json; {CLAIM}"
    setup = ["mkdir env", "python -m json.tool --compact deps.json env/deps"]
    plan = start_plan(world, tasks(1), agent, setup=setup, check="grep -q 3 env/deps")
    assert plan.ended()["outcome"] == "done"
    write(world.repo, {"deps.json": "[2]\n"})
    git(world.repo, "commit", "-qam", "Another package")
    plan.do("update")
    assert (plan.ended()["outcome"], on_tip(plan, "deps.json")) == ("done", "[2, 3]")
    assert "conflict markers in deps.json" in Run(world, plan.status["children"][1]["run"]).prompt(1)


def test_resolving_a_conflict_adds_no_dependency(world):
    def manifest(package):
        return {"package.json": f'{{"dependencies": {{"{package}": "1"}}}}\n'}

    write(world.repo, manifest("old"))
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Packages")
    write(world.outside, manifest("ours"))
    plan = start_plan(world, tasks(1), f'cp "$OUT/package.json" .; {CLAIM}')
    plan.ended()
    write(world.repo, manifest("theirs"))
    git(world.repo, "commit", "-qam", "Another package")
    plan.do("update")
    assert [task["dependencies"] for task in plan.ended()["children"]] == [["ours"], []]


def test_an_objection_uses_up_a_retry_even_while_other_tasks_land(world):
    write(world.repo, {"test_a.py": "def test_a():\n    assert 1 == 2\n"})
    agent = f"{waits_for('go-$T')}; [ $T = T2 ] && : > test_a.py; touch $T; {CLAIM}"
    plan = start_plan(world, tasks(2), agent, retry=0)
    land_in_order(plan, "T1", "T2")
    assert "is weakened" in plan.ended()["reason"]
    assert '"collided":true' not in (plan.folder / "journal.jsonl").read_text()


def test_a_question_outlasts_an_emergency_stop_which_the_plan_still_shows(world):
    agent = f"[ $T = T1 ] && echo '<blocked>Which key?</blocked>' && exit; {waits_for('go')}; {WRITES}"
    plan = start_plan(world, tasks(2), agent)
    asking = task_reaches(plan, "T1", "parked")
    world.cli("panic")
    assert "halted, asks you" in plan.do("status").stdout
    world.signal("go")
    world.cli("resume", "--all")
    assert (plan.ended()["question"], states(plan)["T2"], asking.status["iteration"]) == (
        "Which key?",
        "landed",
        1,
    )
