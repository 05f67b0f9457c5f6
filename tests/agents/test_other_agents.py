"""The real Codex, Gemini CLI and OpenCode, against the scripted model."""

import json
import time

import pytest
from support.model import fail, say, use
from support.world import CHECK, Run, require, write

from ralph_tui.guard import sandbox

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
def test_it_completes_a_guarded_loop_in_one_conversation(world, model, settings, agent):
    require(not sandbox.obstacle(), "There is no sandbox here")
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
    keys = ("allowed_commands=truncate", "forbidden_paths=secret.txt", "context=continue", "sandbox=true")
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
    assert status["tokens"] == 6 * 1050 and (status["cost_usd"] is not None) == (agent == "opencode")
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
def test_a_dollar_budget_is_refused_where_no_dollars_are_reported(world, agent):
    refusal = world.cli("start", "--prompt=Go.", f"--agent={agent}", "--set=budget=5", exits=2)
    assert f"{agent} reports no cost in dollars" in refusal.stderr


def test_opencode_does_not_sleep_silently_through_a_usage_limit(world, model, settings):
    model.steps = [fail(429, {"retry-after": 7200})]
    run = Run(world, world.cli("start", "--prompt=Go.", "--agent=opencode").stdout.strip())
    status = run.reaches(state="waiting", iteration=0)
    assert "Usage limit" in status["reason"] and 7000 < status["waiting_until"] - time.time() < 7300
