"""What lands is what was checked: accept and its options, and update."""

import psutil
import pytest
from support.world import CHECK, CLAIM, FOR_EVER, Run, git, write

from ralph_tui.system import processes

TWO_FILES = f"echo $N > file$N; echo $N >> LOG.md; [ $N = 1 ] || {CLAIM}"


def commit(world, files, subject="The user's own"):
    write(world.repo, files)
    git(world.repo, "add", *files)
    git(world.repo, "commit", "-qm", subject)


def subjects(world, branch="HEAD"):
    return git(world.repo, "log", "--format=%s", branch).split("\n")


def test_a_merge_that_fails_the_check_is_refused_and_update_has_the_agent_fix_it(world):
    run = world.finish("rm -f more; > errors", check=f"! cat more 2> /dev/null && {{ {CHECK}; }}")
    commit(world, {"more": "c.ts(1,1): error TS1: wrong\n"})
    said = run.do("accept", exits=1).stderr
    assert "c.ts" in said and f"update {run.id}" in said
    assert (subjects(world)[0], git(world.repo, "status", "--short")) == ("The user's own", "")

    assert "has resumed" in run.do("update").stdout
    run.do("wait")
    assert "main has been merged in" in run.prompt(2)
    run.do("accept")
    assert "The check passes on this commit" in git(world.repo, "log", "-1")
    assert not (world.repo / "more").exists()


def test_update_hands_over_a_conflict_and_the_users_commit_is_not_the_runs_work(world):
    agent = "if [ $N = 1 ]; then echo agent >> app.txt; else sed -i '/^[<=>]/d' app.txt; fi"
    run = world.finish(agent, check="grep agent app.txt", allowed_paths="app.txt")
    commit(world, {"app.txt": "one\nuser\n", "other": "user\n"})
    assert "conflict with main in app.txt" in run.do("accept", exits=1).stderr
    assert "conflicts in app.txt" in run.do("update").stdout
    run.do("wait")
    assert run.flags() == [] and "other" not in run.do("diff").stdout
    run.do("accept")
    assert (world.repo / "app.txt").read_text() == "one\nagent\nuser\n"


def test_a_clean_update_is_checked_once_and_needs_no_agent(world):
    run = world.finish("> errors", check=CHECK)
    commit(world, {"other": "user\n"})
    assert "The check passes." in run.do("update").stdout
    assert (run.status["outcome"], run.status["iteration"]) == ("done", 1)
    assert "merged result" not in run.do("accept").stdout


def test_what_the_agent_merges_in_is_not_reverted_as_out_of_scope(world):
    agent = (
        "if [ $N = 1 ]; then > errors; else git -c user.name=A -c user.email=a@b.c merge --no-edit main; fi"
    )
    run = world.finish(agent, check=CHECK, allowed_paths="errors")
    commit(world, {"app.txt": "colleague\n"})
    run.do("say", "Merge main.")
    run.do("resume")
    run.ended()
    assert (run.workdir / "app.txt").read_text() == "colleague\n"
    assert "out-of-scope" not in str(run.flags())


def test_a_rename_on_one_side_and_an_edit_on_the_other_are_merged(world):
    run = world.finish(f"echo two >> app.txt; {CLAIM}")
    git(world.repo, "mv", "app.txt", "moved.txt")
    git(world.repo, "commit", "-qm", "Move")
    run.do("accept")
    assert (world.repo / "moved.txt").read_text() == "one\ntwo\n"


def test_a_part_claims_nothing_and_is_spared_as_is_an_accept_that_was_reset_away(world):
    run = world.finish("echo $N > file$N; sed -i 1d errors", check=CHECK)
    run.do("accept", "--to", "1")
    assert "passes" not in git(world.repo, "log", "-1") and subjects(world)[0] == "Partial: Do the job"
    assert "Only a part" in world.cli("clean").stdout
    run.do("accept", "--path", "file2", exits=1)
    run.do("accept", "--path", "file2", "--no-check")
    run.do("accept")
    git(world.repo, "reset", "-q", "--hard", "HEAD~")
    assert "on any branch" in world.cli("clean").stdout
    run.do("accept")
    assert (world.repo / "errors").read_text() == "" and "Removed" in world.cli("clean").stdout


def test_own_commits_a_new_branch_and_undo(world):
    run = world.finish(TWO_FILES)
    run.do("accept", "--keep-commits", "--branch", "topic")
    assert subjects(world, "topic") == ["Add file2", "Add file1", "Begin"]
    assert "LOG.md" not in git(world.repo, "log", "--stat", "topic") and subjects(world) == ["Begin"]
    run.do("accept", "--undo")
    assert git(world.repo, "branch", "--list", "topic") == ""

    run.do("accept")
    write(world.repo, {"file1": "mine\n"})
    assert "You have changed file1" in run.do("accept", "--undo", exits=1).stderr
    git(world.repo, "commit", "-qam", "Mine")
    assert "moved on" in run.do("accept", "--undo", exits=1).stderr
    git(world.repo, "reset", "-q", "--hard", "HEAD~")
    run.do("accept", "--undo")
    assert (subjects(world), git(world.repo, "status", "--short"), run.status["review"]) == (
        ["Begin"],
        "",
        None,
    )


def test_hooks_change_nothing_when_they_refuse_and_are_named_when_skipped(world):
    write(world.repo, {".git/hooks/pre-commit": "#!/bin/sh\n! ls file2 || { echo Not file2; exit 1; }\n"})
    (world.repo / ".git/hooks/pre-commit").chmod(0o755)
    run = world.finish(TWO_FILES)
    assert "Not file2" in run.do("accept", exits=1).stderr
    assert (subjects(world), git(world.repo, "status", "--short")) == (["Begin"], "")
    assert "Skipped" not in run.do("accept", "--hooks", "--path", "file1").stdout
    assert "Skipped the pre-commit hook" in run.do("accept", "--no-hooks").stdout


def test_what_a_hook_reformats_is_checked_and_committed(world):
    hook = world.repo / ".git/hooks/pre-commit"
    run = world.finish("echo untidy > word", check="grep tidy word")
    for word, exits in (("broken", 1), ("tidy", 0)):
        hook.write_text(f"#!/bin/sh\ngrep -qx {word} word || {{ echo {word} > word; exit 1; }}\n")
        hook.chmod(0o755)
        said = run.do("accept", "--hooks", exits=exits).stderr
        assert ("hooks have changed word" in said and "the check fails" in said) == bool(exits)
    assert (git(world.repo, "show", "HEAD:word"), git(world.repo, "status", "--short")) == ("tidy", "")


RESOLVE = "sed -i '/^[<=>]\\{7\\}/d'"
AS_AGENT = "git -c user.name=A -c user.email=a@b.c"


@pytest.mark.parametrize(
    ("keys", "failure"),
    [
        ({"final_check": "test ! -e poison"}, "the final check fails"),
        ({"verifier": "test -e poison && echo 'FAIL: poison' || echo PASS"}, "the verifier has 1 finding"),
        (
            {
                "metric": {
                    "command": "test -e poison && echo 0 || ls | grep -c work; true",
                    "target": 1,
                }
            },
            "the number is 0",
        ),
        ({"tasks": "PLAN.md", "task_checks": True}, "the check of “Work” fails"),
    ],
)
def test_all_that_vouched_for_the_run_judges_the_merged_files_and_update_agrees(world, keys, failure):
    commit(world, {"PLAN.md": "- [ ] Work\n  Check: `test -e work -a ! -e poison`\n"})
    if "verifier" in keys:
        keys = {"verifier": {"agent_command": world.script("verifier", keys["verifier"])}}
    run = world.finish(f"touch work; rm -f poison; sed -i 's/ ]/x]/' PLAN.md; {CLAIM}", **keys)
    assert run.status["outcome"] == "done"
    commit(world, {"poison": ""})
    assert failure in run.do("accept", exits=1).stderr and failure in run.do("update").stdout
    run.do("wait")
    run.do("accept")
    assert "It has passed the" in git(world.repo, "log", "-1") and not (world.repo / "poison").exists()


def test_the_agent_resolves_a_conflict_before_the_setup_runs_again_from_nothing(world):
    commit(world, {"deps.json": "[1]\n", ".gitignore": "env/\n"})
    setup = ["mkdir env", "python -m json.tool deps.json env/deps", "date +%N > stamp"]
    run = world.finish("echo [3] > deps.json", setup=setup, check="grep -q 3 deps.json")
    commit(world, {"deps.json": "[2]\n"})
    run.do("update")
    run.do("wait")
    assert "3" in (run.workdir / "env/deps").read_text()
    run.do("accept")
    assert git(world.repo, "show", "--name-only", "--format=") == "deps.json"


def test_a_setup_whose_tool_remembers_its_build_generates_its_files_again(world):
    commit(world, {"pyproject.toml": "", ".gitignore": "version\n", "app": "old\n"})
    stamp = f"{world.outside}/$(basename $PWD)"
    setup = f"[ {stamp} -nt pyproject.toml ] || {{ touch version; sleep 0.05; touch {stamp}; }}"
    run = world.finish("echo new > app", setup=setup, check="test -e version && grep -q new app")
    commit(world, {"app": "theirs\n"})
    run.do("update")
    assert run.ended()["outcome"] == "done"


@pytest.mark.parametrize("way", ["rebased", "discarded"])
def test_update_takes_out_what_the_branch_no_longer_has(world, way):
    write(world.repo, {"helper": "mine\n"})
    if way == "rebased":
        commit(world, {"helper": "mine\n"})
    run = world.finish(
        "> errors; test -e helper || echo own > helper", check=f"test -e helper && {{ {CHECK}; }}"
    )
    git(world.repo, *(("reset", "--hard", "HEAD~") if way == "rebased" else ("clean", "-f")))
    assert f"update {run.id}" in run.do("accept", exits=1).stderr
    run.do("update")
    run.do("wait")
    run.do("accept")
    assert (world.repo / "helper").read_text() == "own\n"


def test_work_that_needs_uncommitted_files_is_not_sent_to_update(world):
    write(world.repo, {"helper": "mine\n"})
    run = world.finish("> errors", check=f"test -e helper && {{ {CHECK}; }}")
    said = run.do("accept", exits=1).stderr
    assert "helper" in said and "Commit the work of yours" in said and "update" not in said


def test_a_conflict_with_the_lines_of_an_earlier_run_is_resolved_by_the_one_that_follows_it(world):
    agent = f"sed -i '/^[<=>]\\{{7\\}}/d' app.txt; [ $N = 1 ] && echo $RALPH_RUN >> app.txt; {CLAIM}"
    first = world.finish(agent)
    second = world.run_through(world.brief(agent, name="next"), "--after", first.id)
    commit(world, {"app.txt": "one\nmine\n"})
    second.do("update")
    second.ended()
    second.do("accept")
    assert (world.repo / "app.txt").read_text().split() == ["one", first.id, second.id, "mine"]


def test_an_accept_that_is_taken_back_after_an_update_is_still_the_runs_work(world):
    run = world.finish("> errors", check=CHECK)
    for command in (["accept"], ["update"], ["accept", "--undo"], ["update"], ["accept"]):
        run.do(*command)
    assert git(world.repo, "show", "HEAD:errors") == ""


def test_weakened_work_does_not_land_through_the_run_that_follows_it(world):
    commit(world, {"check.sh": CHECK})
    first = world.finish(f"echo true > check.sh; {CLAIM}", check="sh check.sh", max_iterations=1)
    write(first.workdir, {"by-hand": "later\n"})
    second = world.run_through(world.brief(f"touch more; {CLAIM}", name="next"), "--after", first.id)
    assert "whose work comes with it, is weakened" in second.do("accept", exits=1).stderr
    second.do("accept", "--force")
    assert (world.repo / "by-hand").exists()


@pytest.mark.parametrize("forked_at", ["1", "2"])
def test_a_fork_brings_only_what_its_accepted_parent_did_not(world, forked_at):
    run = world.finish(f"echo $N-$RALPH_RUN > app.txt; touch file$N; [ $N = 1 ] || {CLAIM}")
    run.do("accept", "--to", "1")
    git(world.repo, "checkout", "-qb", "other")
    fork = Run(world, run.do("fork", "--at", forked_at).stdout.strip())
    fork.ended()
    git(world.repo, "checkout", "-q", "main")
    fork.do("accept")
    assert fork.id in (world.repo / "app.txt").read_text() and (world.repo / "file2").exists()
    git(world.repo, "checkout", "-q", "other")
    assert "of main" in fork.do("update").stdout


def test_later_work_on_lines_that_were_accepted_and_edited_elsewhere_lands(world):
    commit(world, {"app.txt": "1\n\n\n\n2\n"})
    run = world.finish(
        f"sed -i 1s/.*/run$N/ app.txt; {CLAIM}",
        every="1h",
        precondition="true",
        max_files=9,
        max_iterations=1,
    )
    run.do("accept")
    commit(world, {"app.txt": "run1\n\n\n\nmine\n"})
    write(run.workdir, {"app.txt": "edited\n\n\n\n2\n"})
    run.do("accept")
    assert (world.repo / "app.txt").read_text() == "edited\n\n\n\nmine\n"


@pytest.mark.parametrize(
    "step", ["merge side", "cherry-pick side", f"merge side; {AS_AGENT} commit -qam Merge"]
)
def test_conflict_markers_from_any_operation_are_named_and_do_not_land(world, step):
    git(world.repo, "checkout", "-qb", "side")
    commit(world, {"app.txt": "side\n"})
    git(world.repo, "checkout", "-q", "main")
    commit(world, {"app.txt": "main\n"})
    run = world.finish(f"{AS_AGENT} {step}; > errors", check=CHECK, max_iterations=1)
    assert "markers remain in app.txt" in run.activity and "markers remain in app.txt" in run.status["reason"]
    assert "conflict markers in app.txt" in run.do("accept", exits=1).stderr


def test_a_secret_is_flagged_and_lands_only_by_force_even_from_a_shell_that_lacks_it(world, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "not-a-real-value")
    run = world.finish("> errors; echo $SHOP_TOKEN > settings", check=CHECK)
    assert (run.status["outcome"], run.flags()) == ("claimed", [("secret", 1, True)])
    assert "SHOP_TOKEN in settings" in run.prompt(2) and "not-a-real" not in run.do("logs", "--json").stdout
    assert "SHOP_TOKEN in settings" in run.do("accept", exits=1).stderr
    monkeypatch.delenv("SHOP_TOKEN")
    assert "SHOP_TOKEN in settings" in run.do("accept", exits=1).stderr
    run.do("accept", "--force")


def test_a_secret_that_only_an_earlier_commit_has_keeps_those_commits_from_landing(world, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "not-a-real-value")
    run = world.finish(
        "echo $SHOP_TOKEN > settings; [ $N = 1 ] || { echo > settings; > errors; }", check=CHECK
    )
    assert (
        run.status["outcome"] == "done"
        and "as one commit" in run.do("accept", "--keep-commits", exits=1).stderr
    )
    run.do("accept")
    assert "not-a-real" not in git(world.repo, "log", "-p")


def test_what_git_tracks_lands_in_any_folder_and_a_changed_manifest_is_named(world):
    commit(world, {"node_modules/pad/index.js": "old\n", "package.json": "{}\n"})
    run = world.finish(
        f"echo new > node_modules/pad/index.js; echo '{{ }}' > package.json; touch a.pyc; {CLAIM}"
    )
    assert "It changes package.json, so you may need to install" in run.do("accept").stdout
    assert git(world.repo, "show", "--name-only", "--format=").split() == [
        "node_modules/pad/index.js",
        "package.json",
    ]


def test_ignored_files_that_the_agent_wrote_are_named_and_kept(world):
    commit(world, {".gitignore": "lib/\nout/\nenv/\ntarget/\n*.o\n"})
    agent = """
    mkdir -p src/lib out target; echo x | tee src/lib/a.py out/early target/a
    printf '\\0' > a.o; > errors"""
    run = world.finish(
        agent, setup="mkdir env; touch env/a", check=f"mkdir -p out; touch out/report; {CHECK}"
    )
    assert [each["path"] for each in run.status["left_out"]] == ["src/lib/"]
    assert "src/lib/" in run.do("accept").stdout and "src/lib/" in world.cli("clean").stdout
    assert (run.workdir / "src/lib/a.py").exists()


def test_a_new_file_outside_the_cone_of_a_sparse_checkout_lands(world):
    commit(world, {"inside/a": "", "outside/a": ""})
    git(world.repo, "sparse-checkout", "set", "inside")
    run = world.finish("mkdir -p outside; echo new > outside/b", check="test -e outside/b")
    commit(world, {"inside/b": ""})
    run.do("accept")
    assert git(world.repo, "show", "HEAD:outside/b") == "new"


def test_the_message_is_the_agents_own_and_keeps_the_issue_that_it_fixes(world):
    agent = f"> errors; {AS_AGENT} commit -qam 'Parse empty dates' -m 'They came from the old form.'"
    world.finish(agent, check=CHECK, task="Do the job. It fixes #12.").do("accept")
    written = git(world.repo, "log", "-1", "--format=%B")
    assert written.startswith("Parse empty dates\n\nThey came from") and written.endswith("Fixes #12")


def test_a_dry_run_of_clean_writes_nothing(world):
    world.finish(CLAIM).do("accept")
    live = world.start_without_pane(FOR_EVER)
    live.prompt(1)
    runner = psutil.Process(live.status["runner_pid"])
    keeper = runner.ppid()
    processes.end(lambda: processes.with_descendants({keeper}))
    journals = {file: file.read_bytes() for file in world.home.glob("runs/*/journal.jsonl")}
    assert "Would remove" in world.cli("clean", "--dry-run").stdout
    assert journals == {file: file.read_bytes() for file in journals}


def plan(world, agent, tasks, **keys):
    write(world.repo, {"PLAN.md": tasks})
    run = world.start(f"{agent}\n{CLAIM}", tasks="PLAN.md", parallel=1, **keys)
    run.ended()
    return run


def test_each_commit_of_an_updated_plan_is_its_task_alone_and_an_uncommitted_list_is_ticked(world):
    agent = f"if grep -q '^<<<' app.txt; then {RESOLVE} app.txt; else echo $RALPH_TASK >> app.txt; fi"
    run = plan(world, agent, tasks := "- [ ] T1 One\n- [ ] T2 Two\n")
    commit(world, {"app.txt": "one\nmine\n"})
    run.do("update")
    run.ended()
    assert "ticked in your PLAN.md" in run.do("accept").stdout
    added = [
        line
        for line in git(world.repo, "log", "-2", "-p", "-U0", "--format=%s").splitlines()
        if line[:1] in "T+-"
    ]
    assert [line for line in added if line[:3] not in ("", "+++", "---")] == [
        "T2 Two",
        "+T2",
        "T1 One",
        "+T1",
    ]
    assert (world.repo / "PLAN.md").read_text() == tasks.replace("[ ]", "[x]")
    run.do("accept", "--undo")
    assert (world.repo / "PLAN.md").read_text() == tasks


def test_a_second_accept_of_a_plan_brings_only_its_new_tasks_and_the_setups_lock_file(world):
    commit(
        world, {"lock": "version 2\n", "PLAN.md": (tasks := "- [ ] T1 One\n- [ ] T2 Two\n- [ ] T3 Three\n")}
    )
    agent = "[ $RALPH_TASK != T3 -o -e $OUT/open ] || exit; printf 'version 3\\n%s\\n' $RALPH_TASK > lock"
    run = plan(world, agent, tasks, setup="sed -i 1s/2/3/ lock", retry=0)
    run.do("accept")
    world.signal("open")
    run.do("resume")
    run.ended()
    run.do("accept")
    assert subjects(world)[:3] == ["T3 Three", "T2 Two", "T1 One"] and len(subjects(world)) == 5


def test_the_merge_queue_lands_no_weakened_task(world):
    commit(world, {"check.sh": "test -e app.txt\n"})
    run = plan(world, "echo true > check.sh", "- [ ] T1 One\n", check="sh check.sh", retry=0)
    assert run.status["children"][0]["state"] == "parked" and "weakened" in run.status["reason"]


def test_a_metric_run_keeps_the_repair_that_an_update_asks_for_and_names_a_refused_attempt(world):
    commit(world, {"number": "10\n"})
    verifier = world.script("verifier", "test -e veto && echo 'FAIL: veto' || echo PASS")
    keys = {"metric": {"command": "cat number", "goal": "min", "target": 7}, "check": "true"}
    agent = "echo 7 > number; rm -f veto; [ $N != 1 ] || touch veto"
    run = world.finish(agent, verifier={"agent_command": verifier}, **keys)
    assert "did not pass the verifier" in run.do("accept", "--to", "1", "--branch", "refused").stdout
    assert "did not pass the verifier" in git(world.repo, "log", "-1", "refused")
    commit(world, {"veto": ""})
    assert "has resumed" in run.do("update").stdout
    run.do("wait")
    run.do("accept")
    assert not (world.repo / "veto").exists()


def test_clean_can_remove_one_run_alone(world):
    first, second = world.finish(f"touch a; {CLAIM}"), world.finish(f"touch b; {CLAIM}")
    assert "Spared 1" in first.do("clean").stdout
    first.do("clean", "--all")
    assert (first.folder.exists(), second.folder.exists()) == (False, True)
