"""Gemini CLI, run with `--output-format stream-json`.

It takes hooks only from a settings file, and system settings only from one that root owns. So it gets a home
of the run's own: links to all that the user's has, and a copy of the settings with the gate added.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ralph_tui.agents import hooks
from ralph_tui.agents.adapter import OwnPaths, clouds_named_in, said
from ralph_tui.agents.fields import Fields, Json
from ralph_tui.agents.metered import Metered
from ralph_tui.agents.prices import Tokens
from ralph_tui.journal import events as ev
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import decode, read_if_present, write_atomically
from ralph_tui.system.text import one_line

# In any other mode Gemini CLI offers no shell, whatever a hook answers.
_OPTIONS = ("--output-format", "stream-json", "--skip-trust", "--approval-mode", "yolo")
# Sessions, and the register of projects that names their folders, stay the run's own.
_NOT_LINKED = ("settings.json", "projects.json", "tmp", "scratch", "history")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_ALIAS = re.compile(r"auto.*|pro|flash|flash-lite")
_RETRY = re.compile(r"Attempt \d+ failed[^.]*")
_LONGEST_MESSAGE = 256_000


class Gemini(Metered):
    def model_to_price(self) -> str | None:
        model = self.turn.model
        return None if model is None or _ALIAS.fullmatch(model) else model

    def command(self) -> list[str]:
        resume = ["--resume", self.turn.conversation] if self.turn.conversation else []
        return [*self.turn.program, *_OPTIONS, *self.turn.model_option, *resume]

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
        settings = self._settings(users / "settings.json")
        write_atomically(self._own / "settings.json", json.dumps(settings).encode())

    def sandbox_paths(self) -> OwnPaths:
        # Gemini CLI renews its login through the link.
        login = (self._own / "oauth_creds.json").resolve()
        return OwnPaths([self._canary.parent, self._own, login], [self._own / "settings.json"])

    def clouds(self) -> list[str]:
        chosen = re.findall(r'"selectedType": "(.*?)"', (self._own / "settings.json").read_text())
        return clouds_named_in(
            "vertex" if os.environ.get("GOOGLE_GENAI_USE_VERTEXAI") == "true" else str(chosen)
        )

    def read_stderr(self, lines: str) -> Iterator[ev.Event]:
        for attempt in _RETRY.findall(lines):
            yield ev.Noted(f"The model's API failed. {one_line(attempt)}.")

    @property
    def _own(self) -> Path:
        return self.turn.home / "gemini" / ".gemini"

    def _settings(self, users: Path) -> Json:
        written = decode(read_if_present(users) or b"", "replace")
        text = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", written)
        hook = {"type": "command", "command": hooks.hook_line(self._gate), "timeout": hooks.TIMEOUT * 1000}
        try:
            settings: Json = json.loads(text.strip() or "{}")
            for event in ("SessionStart", "BeforeTool"):
                settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})
            settings.setdefault("hooksConfig", {})["enabled"] = True
        except (ValueError, AttributeError, TypeError) as error:
            raise InputError(f"{users} cannot be read ({error}). Fix it, then resume.") from None
        return settings

    def _read_event(self, event: Fields) -> Iterator[ev.Event]:
        match event.text("type"):
            case "init":
                self._require_gate()
                self.model = one_line(event.text("model", ""), 80) or None
                yield from self._in_conversation(event.text("session_id"))
            case "message" if event.text("role") == "assistant":
                self._answer = (self._answer + event.text("content"))[-_LONGEST_MESSAGE:]
            case "tool_use":
                yield from said(self._answer)
                self._answer, given = "", event.part("parameters").raw
                yield from self._called(event.text("tool_id"), event.text("tool_name"), given)
            case "tool_result" if _error_in(event).startswith("Tool execution denied by policy"):
                yield from self._refused_by_cli(
                    event.text("tool_id"), "Change the rule in ~/.gemini/policies"
                )
            case "tool_result":
                text = str(event.raw.get("output") or _error_in(event))
                # Gemini CLI reports a command that failed as a success.
                failed = event.text("status") != "success" or "Command exited with code" in text[-60:]
                yield from self._returned(event.text("tool_id"), text, failed)
            case "error":
                yield ev.Noted(one_line(event.text("message"), 400))
            case "result":
                self.has_finished = True
                if event.text("status") != "success":
                    self._failure = _error_in(event) or event.text("status")
                yield from said(self._answer)
                self._read_sessions()
                self._add_the_rest(event.part("stats", required=False))
                yield from self._news()

    def _add_the_rest(self, stats: Fields) -> None:
        """Bill the requests that only the final figures have, such as the choice of a model."""
        by_model = stats.part("models", required=False).raw or {
            self.model or self.turn.model or "": stats.raw
        }
        for model, usage in zip(by_model, map(Fields, by_model.values()), strict=True):
            known = [used for used in self._bill.entries.values() if used.model == model]
            given = usage.total("input_tokens") - sum(used.input for used in known)
            cached = usage.total("cached") - sum(used.cached for used in known)
            output = usage.total("total_tokens") - given - sum(used.input + used.output for used in known)
            self._bill.add(f"the rest of {model}", Tokens(model, given, cached, output, is_one_request=False))

    def _session_files(self) -> Iterator[Path]:
        return self._own.glob("tmp/*/chats/**/*.jsonl")

    def _request_in(self, record: Fields) -> tuple[str, Tokens] | None:
        tokens = record.part("tokens")
        given, cached, total = map(tokens.total, ("input", "cached", "total"))
        return record.text("id"), Tokens(record.text("model"), given, cached, total - given)


def _error_in(event: Fields) -> str:
    return event.part("error", required=False).text("message", "")
