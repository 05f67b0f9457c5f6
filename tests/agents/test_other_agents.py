"""The real Codex, Gemini CLI and OpenCode, against the scripted model."""

import json
import os
import time

import pytest
from support.model import fail, say, use
from support.world import CHECK, Run, until, write

from ralph_tui.agents.catalog import OPENCODE
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.store import read_state

pytestmark = pytest.mark.slow

TOOLS = {
    "codex": (
        lambda line: use("exec_command", cmd=line),
        lambda path: use("apply_patch", patch=f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n"),
    ),
    "gemini": (
        lambda line: use("run_shell_command", command=line),
        lambda path: use("write_file", file_path=path, content="x"),
    ),
    "opencode": (
        lambda line: use("bash", command=line, description="Run"),
        lambda path: use("write", filePath=path, content="x"),
    ),
}


@pytest.fixture
def settings(world, model, monkeypatch):
    """The user's own configuration of each CLI, which points it at the scripted model."""
    provider = {"anthropic": {"options": {"baseURL": f"{model.url}/v1", "apiKey": "fake"}}}
    files = {
        ".codex/config.toml": f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            analytics = {{ enabled = false }}
            features = {{ plugins = false, apps = false }}
            [model_providers.scripted]
            name = "scripted"
            base_url = "{model.url}/v1"
            env_key = "ANTHROPIC_API_KEY"
            """,
        ".gemini/settings.json": """{
            // A comment is allowed here.
            "security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}}""",
    }
    write(world.folder / "home", files)
    config = {"model": "anthropic/claude-sonnet-4-5", "provider": provider, "permission": {"bash": "ask"}}
    variables = {
        "GEMINI_API_KEY": "fake",
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "npm_config_offline": "true",
    }
    for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        variables[f"OPENCODE_DISABLE_{name}"] = "1"
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return lambda: {name: (world.folder / "home" / name).read_text() for name in files}


@pytest.mark.parametrize("agent", TOOLS)
def test_it_completes_a_guarded_loop_in_one_conversation(world, model, settings, agent, each_sandbox):
    shell, create = TOOLS[agent]
    before = settings()
    model.steps = [
        shell("ls && touch unlisted"),
        create("secret.txt"),
        create("new.txt"),
        say("Halfway there."),
        shell("truncate -s 0 errors"),
        say("Fixed. <promise>DONE</promise>"),
    ]
    keys = ("allowed_commands=truncate", "forbidden_paths=secret.txt", "context=continue")
    run = world.run_through(
        "--prompt=Go.", f"--agent={agent}", f"--check={CHECK}", *(f"--set={k}" for k in keys)
    )

    status = run.status
    assert (status["outcome"], run.column("errors")) == ("done", [2, 2, 0]), run.activity
    assert [saved["changed"] for saved in status["checkpoints"]] == [[], ["new.txt"], ["errors"]]
    assert "is not in allowed_commands" in model.heard(1) and "is in forbidden_paths" in model.heard(2)
    assert (
        run.activity.count("denied    ") == 2
        and '"entry":"touch"' in (run.folder / "journal.jsonl").read_text()
    )
    assert "Halfway there." in model.heard(4)
    assert status["tokens"] == 6 * 1050 and status["cost_usd"] > 0
    assert (status["cost_is_estimate"], status["sandbox"]) == (agent != "opencode", each_sandbox)
    assert settings() == before


def test_an_agent_that_skips_the_gate_is_ended(world, model, settings):
    model.steps = [say("Hello.")]
    wrapper = [
        "sh",
        "-c",
        'for word; do shift; case $word in *hook-trust) ;; *) set -- "$@" "$word";; esac; done; codex "$@"',
        "sh",
    ]
    run = world.run_through("--prompt=Go.", "--agent=codex", f"--set=agent_command={json.dumps(wrapper)}")
    assert run.status["outcome"] == "failed" and "did not load the gate" in run.status["reason"]


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_a_budget_ends_an_iteration_and_needs_a_model_with_a_price(world, model, settings, agent):
    start = ("--prompt=Go.", f"--agent={agent}", "--set=budget=0.001")
    assert (
        "No price is known for the model mine"
        in world.cli("start", *start, "--set=model=mine", exits=2).stderr
    )
    model.steps = [TOOLS[agent][0]("true"), TOOLS[agent][0]("sleep 600")]
    run = world.run_through(*start)
    assert run.status["outcome"] == "budget" and "~$0.0" in run.do("status").stdout


@pytest.mark.parametrize("agent", ["codex", "gemini", "opencode"])
def test_a_subagents_tokens_are_counted(world, model, settings, agent):
    delegating = {
        "codex": [use("collaboration.spawn_agent", task_name="part", message="Look.", fork_turns="none")],
        "gemini": [use("invoke_agent", agent_name="generalist", prompt="Look.")],
        "opencode": [use("task", description="Look", prompt="Look.", subagent_type="general")],
    }
    rest = {
        "codex": [use("exec_command", cmd="sleep 2"), say("Seen."), say("Seen.")],
        "gemini": [use("complete_task", result={"response": "Seen."}), say("Seen.")],
        "opencode": [say("Seen."), say("Seen.")],
    }
    model.steps = [*delegating[agent], *rest[agent]]
    requests, name = len(model.steps), ["--set=model=gpt-6.3-astra"] if agent == "codex" else []
    run = world.run_through("--prompt=Go.", f"--agent={agent}", "--set=max_iterations=1", *name)
    assert run.status["tokens"] == requests * 1050, run.activity


def test_an_agent_that_is_too_old_fails_at_once_with_the_version_that_is_needed(world, monkeypatch):
    write(world.outside, {"opencode": '#!/bin/sh\n[ "$1" = --version ] && echo 1.2.27\n'})
    (world.outside / "opencode").chmod(0o755)
    monkeypatch.setenv("PATH", f"{world.outside}:{os.environ['PATH']}")
    status, needed = world.run_through("--prompt=Go.", "--agent=opencode").status, OPENCODE.oldest_version
    assert (status["outcome"], status["iteration"]) == ("failed", 1)
    assert f"1.2.27, and {needed} or later" in status["reason"]
    assert f"{needed} or later" in world.cli("doctor", exits=None).stdout


def test_opencode_does_not_sleep_silently_through_a_usage_limit(world, model, settings):
    model.steps = [fail(429, {"retry-after": 7200})]
    run = Run(world, world.cli("start", "--prompt=Go.", "--agent=opencode").stdout.strip())
    status = run.reaches(state="waiting", iteration=0)
    assert "Usage limit" in status["reason"] and 7000 < status["waiting_until"] - time.time() < 7300


def test_codex_takes_over_from_the_best_point_when_claude_code_is_stuck(world, model, settings):
    model.steps = [
        use("Bash", command="sed -i 1d errors"),
        say("One is fixed."),
        use("Bash", command="echo c.ts >> errors; echo 'It is all fine' > LOG.md"),
        say("I believe that nothing more can be done."),
        say("I still believe it."),
        TOOLS["codex"][0]("cat errors; sed -i /b.ts/d errors"),
        say("<promise>DONE</promise>"),
    ]
    keys = ("retry=0", "escalate=[{agent: codex}]", "max_tokens=1M")
    run = world.run_through("--prompt=Go.", f"--check={CHECK}", *(f"--set={key}" for key in keys))
    assert (run.status["outcome"], run.column("errors")) == ("done", [2, 1, 2, 2, 0]), run.activity
    assert run.column("agent")[1:] == ["claude"] * 3 + ["codex"]
    assert (
        "The errors went 1 → 2. It never fixed b.ts" in json.loads(model.heard(5))[-1]["content"][0]["text"]
    )
    assert "believe" not in model.heard(5)
    assert "(iterations 1 to 3, $0.0" in run.do("status").stdout


def test_a_fallback_works_through_a_usage_limit_and_hands_back(world, model, settings, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-fake-token-for-tests")
    monkeypatch.setenv("KEY_OF_CODEX", "fake")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    config = world.folder / "home/.codex/config.toml"
    config.write_text(config.read_text().replace("ANTHROPIC_API_KEY", "KEY_OF_CODEX"))

    def limit():
        headers = {"status": "rejected", "reset": int(time.time()) + 3, "representative-claim": "five_hour"}
        return fail(429, {f"anthropic-ratelimit-unified-{name}": value for name, value in headers.items()})

    def after_the_limit():
        until(lambda: time.time() > read_state(RunFolder(run.folder)).recovery.unavailable[0])
        return say("One is fixed.")

    steps = [limit, lambda: TOOLS["codex"][0]("sed -i 1d errors"), after_the_limit]
    steps += [lambda: use("Bash", command="sed -i 1d errors"), lambda: say("<promise>DONE</promise>")]
    model.answer = lambda request: steps.pop(0)() if request.get("tools") else say("Nothing to add.")
    started = world.cli("start", "--prompt=Go.", f"--check={CHECK}", "--set=fallback=[{agent: codex}]")
    run = Run(world, started.stdout.strip())
    assert (run.ended()["outcome"], run.column("agent")[1:]) == ("done", ["codex", "claude"])
