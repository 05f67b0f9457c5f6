"""Gemini CLI, run with `--output-format stream-json`.

It takes hooks only from a settings file, and system settings only from one that root owns. So it gets a home
of the run's own: links to all that the user's has, and a copy of the settings with the gate added.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ralph_tui.agents.adapter import said
from ralph_tui.agents.one_shot import OneShot
from ralph_tui.agents.tools import Json
from ralph_tui.guard import gate
from ralph_tui.journal import events as ev
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import decode, read_if_present, write_atomically
from ralph_tui.system.text import one_line

# In any other mode it offers no shell, whatever a hook answers.
_OPTIONS = ("--output-format", "stream-json", "--skip-trust", "--approval-mode", "yolo")
# Sessions, and the register of projects that names their folders, stay the run's own.
_NOT_LINKED = ("settings.json", "projects.json", "tmp", "scratch", "history")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_RETRY = re.compile(r"Attempt \d+ failed[^.]*")
_LONGEST_MESSAGE = 256_000


class Gemini(OneShot):
    title = "Gemini CLI"
    how_to_install = "Install Gemini CLI (npm install -g @google/gemini-cli), or set agent_command."
    how_to_log_in = "Log in with `gemini`, or set a valid GEMINI_API_KEY"

    def command(self) -> list[str]:
        brief, conversation = self.turn.brief, self.turn.conversation
        return [
            *(brief.agent_command or ["gemini"]),
            *_OPTIONS,
            *(["--model", brief.model] if brief.model else []),
            *(["--resume", conversation] if conversation else []),
        ]

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        return inherited | {"GEMINI_CLI_HOME": str(self._own.parent)}

    def prepare(self, inherited: dict[str, str]) -> None:
        super().prepare(inherited)
        users = Path(inherited.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
        self._own.mkdir(parents=True, exist_ok=True)
        links = {self._own / entry.name: entry for entry in users.glob("*") if entry.name not in _NOT_LINKED}
        links |= {self._own.with_name(name): users.with_name(name) for name in (".agents", ".env")}
        for link, target in links.items():
            if target.exists() and not os.path.lexists(link):
                link.symlink_to(target)
        write_atomically(
            self._own / "settings.json", json.dumps(self._settings(users / "settings.json")).encode()
        )

    def places(self) -> dict[Path, bool]:
        # It renews its login through the link.
        login = (self._own / "oauth_creds.json").resolve()
        return super().places() | {self._own: True, self._own / "settings.json": False, login: True}

    def complain(self, lines: str) -> Iterator[ev.Event]:
        for attempt in _RETRY.findall(lines):
            yield ev.Noted(f"The model's API failed. {one_line(attempt)}.")

    @property
    def _own(self) -> Path:
        return self.turn.home / "gemini" / ".gemini"

    def _settings(self, users: Path) -> Json:
        text = _STRING_OR_COMMENT.sub(
            lambda found: found[1] or "", decode(read_if_present(users) or b"", "replace")
        )
        hook = {"type": "command", "command": gate.hook_line(self._gate), "timeout": gate.HOOK_TIMEOUT * 1000}
        try:
            settings: Json = json.loads(text.strip() or "{}")
            for event in ("SessionStart", "BeforeTool"):
                settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})
            settings.setdefault("hooksConfig", {})["enabled"] = True
        except (ValueError, AttributeError, TypeError) as error:
            raise InputError(f"{users} cannot be read ({error}). Mend it, then resume.") from None
        return settings

    def _read_event(self, event: Json) -> Iterator[ev.Event]:
        match event["type"]:
            case "init":
                self._require_gate()
                yield from self._in_conversation(event["session_id"])
            case "message" if event["role"] == "assistant":
                self._answer = (self._answer + event["content"])[-_LONGEST_MESSAGE:]
            case "tool_use":
                yield from said(self._answer)
                self._answer = ""
                yield from self._called(event["tool_id"], event["tool_name"], event["parameters"])
            case "tool_result":
                text = str(event.get("output") or event.get("error", {}).get("message") or "")
                # A command that fails is a success to it.
                failed = event["status"] != "success" or "Command exited with code" in text[-60:]
                yield from self._returned(event["tool_id"], text, failed)
            case "error":
                yield ev.Noted(one_line(event["message"], 400))
            case "result":
                self.has_finished = True
                if event["status"] != "success":
                    self._failure = str(event.get("error", {}).get("message") or event["status"])
                yield from said(self._answer)
                yield ev.Spent(int(event["stats"]["total_tokens"]) or None)
