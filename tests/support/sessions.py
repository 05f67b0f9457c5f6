"""The real Claude Code and Codex in a terminal, as their users start them, and a stand-in for a session."""

import itertools
import json
import os
import re
import subprocess
from datetime import UTC, datetime

from ralph_tui.system import platforms
from ralph_tui.system.files import write_atomically
from support.model import say
from support.world import git, write


def open_claude(world, terminal, options="--allowedTools Bash"):
    known = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [os.environ["ANTHROPIC_API_KEY"][-20:]]},
        "projects": {str(world.repo): {"hasTrustDialogAccepted": True}},
    }
    write(world.folder / "home", {".claude.json": json.dumps(known)})
    terminal.open(f"claude --permission-mode default {options}")
    terminal.shows("for shortcuts")


def open_codex(world, terminal, model):
    config = f"""
        model = "gpt-5.5"
        model_provider = "scripted"
        approval_policy = "never"
        sandbox_mode = "danger-full-access"
        check_for_update_on_startup = false
        analytics = {{ enabled = false }}
        features = {{ plugins = false, apps = false }}
        [model_providers.scripted]
        name = "scripted"
        base_url = "{model.url}/v1"
        env_key = "ANTHROPIC_API_KEY"
        [projects."{world.repo}"]
        trust_level = "trusted"
        """
    write(world.folder / "home", {".codex/config.toml": config})
    terminal.open("codex")
    terminal.shows("Use existing model")
    terminal.press("2")
    terminal.shows("for shortcuts", 20)


def enter(terminal, line):
    terminal.press("-l", line)
    terminal.shows(line)
    terminal.press("Enter")


def judge_goals(model, *verdicts):
    """Have the model judge Claude Code's goal so, round by round. After these it is never met."""
    left, usual = list(verdicts), model.answer

    def answer(request):
        if request.get("tools") or "condition" not in json.dumps(request):
            return usual(request)
        return say(json.dumps({"ok": bool(left and left.pop(0)), "reason": "Judged."}))

    model.answer = answer


class StandIn:
    """A process with the files of a Claude Code session, whose rounds a test plays."""

    def __init__(self, world, goal="Clear the errors", session="1111-aaaa", folder=None, **entry):
        self.folder = folder or world.repo
        self.id, self._messages = session, itertools.count()
        self.process = subprocess.Popen(["sleep", "600"])
        home = world.folder / "home/.claude"
        self._entry = home / f"sessions/{self.process.pid}.json"
        self.transcript = home / "projects" / re.sub(r"\W|_", "-", str(self.folder)) / f"{session}.jsonl"
        for file in (self._entry, self.transcript):
            file.parent.mkdir(parents=True, exist_ok=True)
        started = platforms.current.birth(self.process.pid).split()[-1]
        self._facts = {
            "pid": self.process.pid,
            "procStart": started,
            "cwd": str(self.folder),
            "sessionId": session,
        }
        self.register(status="busy", **entry)
        status = f"Recent commits:\n{git(self.folder, 'rev-parse', '--short', 'HEAD')} Begin"
        self.add(type="attachment", attachment={"type": "session_context", "context": {"gitStatus": status}})
        if goal:
            self._verdict(condition=goal, sentinel=True, met=False)
        self.add(type="user", message={"content": "Go."})
        self._has_goal = bool(goal)

    def register(self, **facts):
        self._facts |= facts
        write_atomically(self._entry, json.dumps(self._facts).encode())

    def add(self, **record):
        with self.transcript.open("a") as file:
            file.write(json.dumps(record | {"timestamp": datetime.now(UTC).isoformat()}) + "\n")

    def says(self, block, stop_reason="end_turn"):
        usage = {"input_tokens": 1000, "output_tokens": 100}
        message = {"id": str(next(self._messages)), "model": "claude-sonnet-4-5", "usage": usage}
        self.add(type="assistant", message=message | {"content": [block], "stop_reason": stop_reason})

    def round(self, files, met=False):
        write(self.folder, files)
        self.says(say("A round."))
        if self._has_goal:
            self._verdict(met=met)

    def _verdict(self, **facts):
        self.add(type="attachment", attachment={"type": "goal_status", **facts})
