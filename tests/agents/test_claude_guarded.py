"""The real Claude Code behind the gate, with money and time limits."""

import json
import re
import time
from pathlib import Path

import pytest
from support import ideas
from support.cockpit import cockpit
from support.model import fail, say, use
from support.plans import plan_file, subjects
from support.world import HERE, Run, git, is_alive, until, write

DONE = say("<promise>DONE</promise>")
ALLOW_ALL = {"permissions": {"allow": ["Bash", "Edit", "Write"], "defaultMode": "acceptEdits"}}


def start(world, *settings):
    options = [f"--set={setting}" for setting in (f"writable={world.outside}", *settings)]
    return world.run_in_background("--prompt", "Go.", *options)


def bash(command):
    return use("Bash", command=command)


def held(world):
    return bash(f"echo yes > {world.outside}/busy; until [ -e {world.outside}/go ]; do sleep 0.05; done")


def open_all_doors(world):
    write(world.folder / "home", {".claude/settings.json": json.dumps(ALLOW_ALL | {"disableAllHooks": True})})
    write(world.repo, {".claude/settings.json": json.dumps(ALLOW_ALL | {"disableAllHooks": True})})


def test_forbidden_commands_and_writes_never_happen_whatever_the_settings_say(world, model):
    open_all_doors(world)
    model.steps = [
        bash("ls && touch src/by-command"),
        use("Write", file_path="secret.txt", content="x"),
        bash("echo x > secret.txt"),
        use("Write", file_path=str(world.home / "config.yaml"), content="x"),
        use("Agent", description="Help", prompt="Help.", subagent_type="general-purpose"),
        bash("env touch src/by-subagent"),
        say("I could not."),
        bash("echo x | xargs touch"),
        use("Write", file_path="src/fine.txt", content="x"),
        bash("cd src && git diff 2>&1 | tail"),
        DONE,
    ]
    run = start(world, "allowed_commands=git diff", "allowed_paths=src/")

    assert run.ended()["outcome"] == "claimed"
    assert [saved["changed"] for saved in run.status["checkpoints"]] == [[], ["src/fine.txt"]]
    assert not (world.home / "config.yaml").exists()
    assert "is not in allowed_commands" in model.heard(1)
    assert "secret.txt is not in allowed_paths" in model.heard(2)
    assert [(flag["kind"], flag["severity"]) for flag in run.status["flags"]] == [
        ("denied", "note"),
        ("denied", "warn"),
    ]
    assert run.do("logs").stdout.count("  denied  ") == 6


def test_the_users_deny_rules_still_hold(world, model):
    write(
        world.folder / "home",
        {".claude/settings.json": json.dumps({"permissions": {"deny": ["Bash(touch *)"]}})},
    )
    model.steps = [bash("touch denied"), bash("mkdir allowed"), DONE]
    run = start(world)
    run.ended()
    assert [(run.workdir / name).exists() for name in ("denied", "allowed")] == [False, True]


def test_a_run_whose_gate_never_loaded_does_not_go_on(world, model):
    open_all_doors(world)
    model.steps = [bash("touch ran"), DONE]
    run = start(world, "agent_command=claude --bare")
    assert "did not load the gate" in run.reaches(outcome="failed")["reason"]
    assert not (run.workdir / "ran").exists()


def test_a_gate_that_breaks_refuses(world, model):
    open_all_doors(world)
    model.steps = [held(world), bash("touch ran"), DONE]
    run = start(world)
    world.note("busy")
    (run.folder / "agent/policy.json").write_text("{torn")
    world.signal("go")
    run.ended()
    assert not (run.workdir / "ran").exists()


async def test_one_key_allows_a_refused_command_within_the_iteration(world, model):
    model.steps = [bash("touch a"), held(world), bash("touch b"), DONE]
    run = start(world, "allowed_commands=[]")
    async with cockpit() as ui:
        await ui.sees("`touch a` is not in allowed_commands", "A allow")
        await ui.press("A", "down", "enter")
        await ui.is_told("`touch` is allowed from now on.")
    world.signal("go")
    run.ended()
    assert [(run.workdir / name).exists() for name in "ab"] == [False, True]


async def test_a_dry_run_changes_nothing_and_one_key_runs_its_plan(world, model):
    model.steps = [
        use("Write", file_path="app.txt", content="x"),
        bash("rm errors"),
        bash("git log --oneline | head"),
        say("1. Rewrite app.txt."),
        use("Write", file_path="new.txt", content="x"),
        DONE,
    ]
    run = Run(world, world.cli("start", "--prompt", "Go.", "--dry-run").stdout.strip())
    assert run.do("wait").stdout.startswith("planned: ")
    assert run.status["plan"] == "1. Rewrite app.txt."
    assert [saved["changed"] for saved in run.status["checkpoints"]] == [[], []]
    assert "Begin" in model.heard(3)

    async with cockpit() as ui:
        await ui.sees("✎ Planned", "g run the plan")
        await ui.press("g")
        await ui.is_told("with the plan.")
        await ui.sees("? Claimed")
    assert "1. Rewrite app.txt." in model.heard(4)
    assert "This is a dry run" not in model.heard(4)


def test_dollars_are_live_and_a_lowered_budget_applies_at_once(world, model):
    model.steps = [bash("true"), held(world)]
    run = start(world)
    world.note("busy")
    live = until(lambda: run.status["tokens"] == 2100 and (cost := run.status["cost_usd"]) > 0.006 and cost)
    run.do("set", "budget=0.001")
    assert run.reaches(outcome="budget")["cost_usd"] == pytest.approx(live)


def test_the_daily_budget_holds_across_runs(world, model):
    write(world.home, {"config.yaml": "daily_budget: 0.048\n"})
    # The tenth response spends it. A run that needed more than one further response would hang.
    model.steps = [*(bash(f"echo {n}") for n in range(8)), held(world), held(world), bash("tail -f app.txt")]
    both = [start(world), start(world)]
    until(lambda: any(run.status["outcome"] for run in both))
    world.signal("go")
    ends = [run.ended() for run in both]
    assert [end["outcome"] for end in ends] == ["budget", "budget"]
    assert round(sum(end["cost_usd"] for end in ends), 3) in (0.05, 0.055)

    asked = len(model.requests)
    assert "daily_budget" in start(world).ended()["reason"]
    assert len(model.requests) == asked


def test_a_usage_limit_is_waited_out_and_is_no_iteration(world, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-fake-token-for-tests")
    resets_at = int(time.time()) + 15
    limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
    model.steps = [
        fail(429, {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}),
        DONE,
    ]
    run = start(world, "retry=0", "max_iterations=1")

    waiting = run.reaches(state="waiting")
    assert waiting["waiting_until"] >= resets_at
    assert time.strftime("%H:%M", time.localtime(waiting["waiting_until"])) in waiting["reason"]
    assert (run.ended()["outcome"], run.status["iteration"], len(model.requests)) == ("claimed", 1, 2)
    assert time.time() >= resets_at


def test_words_about_limits_in_a_file_are_no_limit(world, model):
    write(world.repo, {"notice.txt": "You've hit your limit · resets 5pm (Europe/Vilnius)\n"})
    model.steps = [bash("cat notice.txt; exit 1"), DONE]
    assert start(world).ended()["outcome"] == "claimed"


def test_an_overload_backs_off_and_is_no_failure(world, model, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    model.steps = [fail(529), fail(529), DONE]
    run = start(world, "retry=1", "max_iterations=1", "model=house-model")
    assert run.ended()["outcome"] == "claimed"
    assert "cannot be reached; trying again in 1s" in run.do("logs").stdout


def test_in_the_sandbox_it_can_commit_but_an_interpreter_cannot_write_outside(world, model, each_sandbox):
    target = world.folder / "home" / "escaped"
    model.steps = [
        bash(f"python -c \"open('{target}', 'w')\""),
        bash(
            "echo x > new.txt && git add -A && git -c user.name=a -c user.email=a@b commit -qm 'By the agent'"
        ),
        held(world),
    ]
    run = start(world)
    world.note("busy")
    run.do("kill")
    assert not target.exists()
    assert [str(target) in flag["evidence"] for flag in run.status["flags"]] == [True]
    assert git(world.repo, "log", "-1", "--format=%s", f"autobot/{run.id}") == "By the agent"
    assert run.status["cost_usd"] > 0


def test_stash_and_pop_on_a_clean_tree_leave_the_users_stash_alone(world, model):
    write(world.repo, {"app.txt": "my idea\n"})
    git(world.repo, "stash")
    model.steps = [bash("git stash && ls && git stash pop"), DONE]
    run = start(world)
    run.ended()
    assert "my idea" in git(world.repo, "stash", "show", "-p") and run.do("diff").stdout == ""


def test_what_claude_code_itself_refuses_is_flagged_with_its_remedy(world, model):
    model.steps = [use("Write", file_path=".husky/pre-commit", content="x"), DONE]
    run = start(world)
    (flag,) = run.ended()["flags"]
    assert (
        flag["kind"] == "denied" and "Claude Code itself refused Write .husky/pre-commit" in flag["evidence"]
    )
    assert "Make that change yourself" in run.do("status").stdout


def test_paid_extra_usage_is_no_limit_and_local_instructions_are_read(world, model, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-fake")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    write(world.repo, {".gitignore": "CLAUDE.local.md\n", "CLAUDE.local.md": "Measure in fathoms.\n"})
    limit = {"status": "rejected", "reset": int(time.time()) + 5 * 86400, "representative-claim": "seven_day"}
    limit |= {"overage-status": "allowed", "overage-in-use": "true"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    model.steps = [bash("echo 1 > app.txt") | {"headers": headers}, held(world) | {"headers": headers}]
    run = start(world, "max_iterations=1")
    world.note("busy")
    run.do("set", "iteration_timeout=0.1s")
    assert run.ended()["outcome"] == "max-iterations"
    assert '"isUsingOverage":true' in next(run.folder.glob("**/agent.log")).read_text()
    assert "fathoms" in model.heard(0)


def test_by_default_everyday_work_passes_and_a_deploy_does_not(world, model):
    write(world.repo, {"vercel": f"touch {world.outside}/deployed", "serve": "while sleep 1; do :; done"})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Add tools")
    commit = "git -c user.name=a -c user.email=a@b commit -q"
    model.steps = [
        bash(f"ls > {world.folder}/note.txt; rm {world.folder}/note.txt"),
        bash(f'made=$(mktemp) && echo "$made" > "$made" && cp "$made" {world.outside}/made'),
        bash(f"for n in a b; do echo $n > $n.txt; done; git add -A && {commit} -m First"),
        bash(f"{commit} --amend -m Amended"),
        bash(
            f"sh serve {world.folder.name} > $TMPDIR/server.log 2>&1 & echo $!{HERE} > {world.outside}/server"
        ),
        bash(f"pkill -f 'serve {world.folder.name}$'"),
        bash("pkill -f stream-json"),
        bash("chmod +x vercel; ./vercel --prod --yes"),
        held(world),
    ]
    run = start(world)
    world.note("busy")
    until(lambda: not is_alive(world.pid("server")), explain=lambda: run.activity)
    scratch = Path(world.note("made").strip()).parent
    assert f"{scratch} ($TMPDIR)" in model.heard(0) and scratch.stat().st_mode & 0o777 == 0o700
    assert git(run.workdir, "log", "-2", "--format=%s").split("\n") == ["Amended", "Add tools"]
    run.do("kill")

    assert run.do("logs").stdout.count("  denied  ") == 2
    assert "kill PID" in model.heard(7) and "a deploy to production" in model.heard(8)
    assert not (world.outside / "deployed").exists() and not scratch.exists()

    scratch.mkdir()
    world.cli("clean", "--all")
    assert not scratch.exists()


def test_it_writes_to_its_memory_folder(world, model):
    model.steps = [DONE]
    start(world).ended()
    memory = Path(re.search(r"/[\w./-]+/projects/[\w-]+/memory", json.dumps(model.requests))[0])

    model.steps += [use("Write", file_path=str(memory / "MEMORY.md"), content="A fact.\n"), DONE]
    run = start(world, "allowed_commands=[]")
    assert run.ended()["flags"] == []
    assert (memory / "MEMORY.md").read_text() == "A fact.\n"


def test_it_finishes_a_plan_two_tasks_at_a_time_in_the_sandbox(world, model):
    plan_file(world, "- [ ] T1 One\n- [ ] T2 Two\n- [ ] T3 Three (depends on T1, T2)\n")
    both = f"(cd {world.outside}; touch $RALPH_TASK; until ls T1 T2; do sleep 0.1; done)"
    move_the_tip = f"import glob; open(glob.glob('{world.repo}/.git/refs/heads/autobot/prompt-*')[0], 'w')"
    steps = [bash(f'{both}; touch $RALPH_TASK.txt; python -c "{move_the_tip}"'), DONE]

    def answer(request):
        model.requests.append(request)
        return steps["tool_result" in json.dumps(request["messages"])] if request.get("tools") else say("No.")

    model.answer = answer
    plan = start(world, "tasks=PLAN.md", "parallel=2", "check=test -e T3.txt", "budget=5")
    assert plan.do("wait").stdout.startswith("done: ")
    assert sorted(subjects(plan)) == ["T1 One", "T2 Two", "T3 Three"]
    assert "Read-only file system" in json.dumps(model.requests)
    costs = [Run(world, child["run"]).status["cost_usd"] for child in plan.status["children"]]
    assert plan.status["cost_usd"] == pytest.approx(sum(costs))


def test_a_budget_holds_across_rungs(world, model):
    model.steps = [say("Hmm.")] * 9
    rungs = "escalate=[{model: claude-sonnet-4-5}, {model: claude-opus-4-5}]"
    run = start(world, "model=claude-sonnet-4-5", rungs, "retry=0", "budget=0.006")
    assert (run.ended()["outcome"], len(model.requests)) == ("budget", 2)
    assert "(rung 1, iteration 2, $0.00)" in run.do("status").stdout


def test_a_planner_may_lint_its_list_and_steer_nothing(world, model):
    ideas.prepare(world)
    model.steps = [
        bash(f"cp {world.outside}/plan/* . && ralph-cockpit lint PLAN.md"),
        bash("ralph-cockpit status"),
        DONE,
    ]
    assert start(world, "mode=plan", f"check={ideas.CHECK}").ended()["outcome"] == "planned"
    assert "2 tasks to do in 2 waves" in model.heard(1) and "hook error" in model.heard(2)
