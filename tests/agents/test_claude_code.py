"""The real Claude Code binary, against a scripted model."""

import json
import os
import subprocess

import pytest
from support.model import INPUT_TOKENS, OUTPUT_TOKENS, say, use
from support.world import COMMAND, Run, git, require, until, write

DONE = say("Finished.\n<promise>DONE</promise>")
TOKENS_PER_REQUEST = INPUT_TOKENS + OUTPUT_TOKENS
BROKEN_PROJECT = {
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 3\n",
    "test_calc.py": """
        from calc import add, double

        def test_add():
            assert add(2, 1) == 3

        def test_double():
            assert double(2) == 4
    """,
}


def start(world, *options):
    return Run(
        world,
        world.cli(
            "start", "--prompt", "Fix the tests.", f"--set=writable={world.outside}", *options
        ).stdout.strip(),
    )


def results(run):
    lines = [
        line
        for log in sorted(run.folder.glob("iterations/*/agent.log"))
        for line in log.read_text().splitlines()
    ]
    return [json.loads(line) for line in lines if "total_cost_usd" in line]


def edit(old, new):
    return [
        use("Read", file_path="calc.py"),
        use("Edit", file_path="calc.py", old_string=old, new_string=new),
    ]


def test_it_repairs_a_repository_over_several_iterations(world, model):
    write(world.repo, BROKEN_PROJECT)
    model.steps = [
        *edit("a - b", "a + b"),
        use("Bash", command="python -m pytest -q 2>&1 | tail -1; echo '## Iteration 1' >> LOG.md"),
        DONE,
        *edit("a * 3", "a * 2"),
        DONE,
    ]
    run = start(world, "--check", "python -m pytest -q")

    status = run.ended()
    assert status["outcome"] == "done"
    assert run.column("failing") == [
        ["test_calc.py::test_add", "test_calc.py::test_double"],
        ["test_calc.py::test_double"],
        [],
    ]
    assert run.flags() == [("false-claim", 1, False)]
    assert status["tokens"] == 7 * TOKENS_PER_REQUEST
    assert 0 < status["cost_usd"] == pytest.approx(sum(result["total_cost_usd"] for result in results(run)))
    assert "a + b" in git(world.repo, "show", f"{status['branch']}:calc.py")
    assert "a - b" in (world.repo / "calc.py").read_text()
    assert "test_double" in model.heard(4)
    assert "toolu_1" not in model.heard(4), "each iteration is a fresh conversation"
    pane = run.tmux("capture-pane", "-p", "-S", "-")
    assert "Edit      calc.py  +1 −1" in pane
    assert "1 failed, 1 passed" in pane
    assert '{"' not in pane


def test_one_conversation_is_continued_and_paid_for_once(world, model):
    model.steps = [say("First thoughts."), say("Second thoughts."), DONE]
    run = start(world, "--set", "context=continue")

    status = run.ended()
    assert status["outcome"] == "claimed"
    assert "First thoughts." in model.heard(2)
    assert status["tokens"] == 3 * TOKENS_PER_REQUEST
    last_result = results(run)[-1]
    assert status["cost_usd"] == pytest.approx(last_result["total_cost_usd"])


@pytest.mark.parametrize(("status", "cause"), [(401, "key or login was refused"), (404, "Set model")])
def test_a_refusal_that_cannot_pass_fails_the_run_without_minutes_of_retries(world, model, status, cause):
    model.steps = [status]
    ended = start(world).ended()
    assert (ended["outcome"], ended["iteration"]) == ("failed", 1)
    assert cause in ended["reason"]
    assert len(model.requests) < 10, "Claude Code itself retries ten times"


def test_no_login_fails_the_run(world, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    ended = start(world).ended()
    assert ended["outcome"] == "failed"
    assert "Not logged in" in ended["reason"]


def test_the_users_settings_give_login_gateway_model_and_subagents(world, model, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("CLAUDECODE", "1")
    settings = {
        "apiKeyHelper": "echo helper-key",
        "model": "house-model",
        "env": {"ANTHROPIC_BASE_URL": model.url},
    }
    helper = "---\nname: scribe\ndescription: Writes files\n---\nYou are the house scribe.\n"
    write(world.folder / "home/.claude", {"settings.json": json.dumps(settings), "agents/scribe.md": helper})
    model.steps = [
        use("Agent", description="Write", prompt="Write it.", subagent_type="scribe"),
        use("Write", file_path="by-scribe.txt", content="hello\n"),
        say("Written."),
        DONE,
    ]
    run = start(world)

    assert run.ended()["outcome"] == "claimed"
    assert (run.workdir / "by-scribe.txt").read_text() == "hello\n"
    assert model.keys == {"helper-key"}
    assert model.requests[0]["model"] == "house-model"
    assert "house scribe" in json.dumps(model.requests[1]["system"])
    assert run.status["tokens"] == 4 * TOKENS_PER_REQUEST


@pytest.mark.parametrize("uid", [0, 1000])
def test_it_works_unattended_as_root_and_as_an_ordinary_user(world, model, uid, each_sandbox):
    as_user = [] if os.getuid() == uid else ["unshare", f"--map-user={uid}", f"--map-group={uid}"]
    usable = subprocess.run(["env", *as_user, "true"], capture_output=True).returncode == 0
    require(usable, "no user namespace can be made here")
    model.steps = [use("Bash", command="mkdir -p a && cd a && echo $(id -u) > ../uid.txt"), DONE]
    started = subprocess.run(
        [*as_user, COMMAND, "start", "--prompt", "Go.", "--foreground"],
        cwd=world.repo,
        capture_output=True,
        text=True,
    )
    assert started.returncode == 3, started.stderr
    assert (Run(world, started.stdout.strip()).workdir / "uid.txt").read_text() == f"{uid}\n"


def test_a_message_arrives_within_the_iteration_and_only_once(world, model):
    out = world.outside
    model.steps = [
        use("Bash", command=f"echo yes > {out}/busy; until [ -e {out}/go ]; do sleep 0.05; done"),
        say("Understood."),
        DONE,
    ]
    run = start(world)
    world.note("busy")
    run.do("say", "Mind the leap years")
    world.signal("go")

    assert run.ended()["iteration"] == 2
    assert "Mind the leap years" in model.heard(1)
    assert "Mind the leap years" not in model.heard(2)


def test_a_killed_iteration_still_has_its_cost(world, model):
    model.steps = [
        use("Bash", command="echo $ANTHROPIC_API_KEY"),
        use("Bash", command=f"echo yes > {world.outside}/busy; tail -f /dev/null"),
    ]
    run = start(world)
    world.note("busy")
    run.do("kill")

    assert run.status["outcome"] == "killed"
    assert run.status["cost_usd"] > 0
    stored = "".join(
        file.read_text() for file in run.folder.glob("**/*") if file.suffix in (".jsonl", ".log")
    )
    assert "[masked ANTHROPIC_API_KEY]" in stored
    assert os.environ["ANTHROPIC_API_KEY"] not in stored


def test_a_repeated_call_is_a_note_and_the_agent_is_told_at_once(world, model):
    held = use("Bash", command=f"until [ -e {world.outside}/go ]; do sleep 0.05; done")
    model.steps = [*[use("Bash", command="echo pending")] * 4, held, DONE]
    run = start(world)
    until(run.flags)
    world.signal("go")
    assert run.ended()["outcome"] == "claimed"
    (flag,) = run.status["flags"]
    assert (flag["kind"], flag["severity"]) == ("repeating", "note")
    assert "`Bash echo pending` gave the same results 4 times" in model.heard(5)


def test_a_full_context_makes_a_continued_run_start_afresh(world, model):
    model.steps = [say("Early."), say("Late.") | {"input_tokens": 850_000}, DONE]
    run = start(world, "--set", "context=continue", "--set", "model=claude-opus-5-6")
    run.ended()
    assert ("context-full", 2, False) in run.flags()
    assert "Early." in model.heard(1)
    assert "Early." not in model.heard(2)


@pytest.mark.parametrize("context", ["fresh", "continue"])
def test_a_budget_raises_burn_and_ends_within_the_iteration(world, model, context):
    model.steps = [say("Thinking."), say("Thinking."), *(use("Bash", command=f"echo {n}") for n in range(30))]
    run = start(world, "--set", "budget=$0.03", "--set", f"context={context}")
    status = run.ended()
    per_response = status["cost_usd"] / len(model.requests)
    assert (status["outcome"], status["iteration"]) == ("budget", 3)
    assert 0.03 <= status["cost_usd"] <= 0.03 + per_response + 1e-9
    assert ("burn", 2, True) in run.flags()


def test_max_tokens_ends_within_the_iteration(world, model):
    model.steps = [use("Bash", command="true"), use("Bash", command="tail -f /dev/null")]
    status = start(world, "--set", "max_tokens=2k").ended()
    assert (status["outcome"], status["tokens"]) == ("budget", 2 * TOKENS_PER_REQUEST)
