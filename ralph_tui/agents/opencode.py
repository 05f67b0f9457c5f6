"""OpenCode, run with `run --format json`. The gate is a plugin."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ralph_tui.agents.adapter import OwnPaths, Turn, clouds_named_in, said
from ralph_tui.agents.fields import Fields, UnreadableError
from ralph_tui.agents.one_shot import OneShot
from ralph_tui.journal import events as ev
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import one_line

_PLUGIN = Path(__file__).with_name("opencode_gate.js")
_CONFIG = "OPENCODE_CONFIG_CONTENT"
_FOLDERS = {"XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state", "XDG_CONFIG_HOME": ".config"}
_ITS_OWN = re.compile(r"\.gitignore|node_modules|package.*\.json|bun\.lock")
# A longer pause that the server asks for is a usage limit.
_LONGEST_TRANSIENT_PAUSE = 60
# OpenCode's own stream says nothing of a retry, so the plugin does.
_RETRY = re.compile(r"(?m)^ralph-cockpit: retry in (\d{1,9})s: (.*)\n?")
_STEP = re.compile(r"(?m)^ralph-cockpit: step (.*)\n?")
_DENIED_BY_RULE = "The user has specified a rule which prevents you"


class OpenCode(OneShot):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._steps: dict[object, tuple[int, float]] = {}

    def command(self) -> list[str]:
        turn = self.turn
        session = ["--session", turn.conversation] if turn.conversation else [f"--title={turn.run_name}"]
        # Without --auto, a question about permission ends OpenCode with exit 0.
        return [*turn.program, "run", "--format", "json", "--auto", *turn.model_option, *session]

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        try:
            config = json.loads(inherited.get(_CONFIG) or "{}")
            config["plugin"] = [*config.get("plugin", []), _PLUGIN.as_uri()]
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"{_CONFIG} is not a JSON object. Fix or unset it, then resume.") from None
        return inherited | {_CONFIG: json.dumps(config), "RALPH_COCKPIT_GATE": json.dumps(self._gate)}

    def sandbox_paths(self) -> OwnPaths:
        bases = (Path(os.environ.get(name) or Path.home() / usual) for name, usual in _FOLDERS.items())
        data, state, config = (base / "opencode" for base in bases)
        for folder in (data, state, config):
            folder.mkdir(parents=True, exist_ok=True)
        # OpenCode will not start unless it can write beside its settings.
        settings = [entry for entry in config.iterdir() if not _ITS_OWN.fullmatch(entry.name)]
        return OwnPaths([self._canary.parent, data, state, config], settings)

    def clouds(self) -> list[str]:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
        files = [*config.glob("opencode.json*"), *Path(self.turn.workdir).glob("opencode.json*")]
        settings = " ".join(
            [os.environ.get(_CONFIG, ""), *(file.read_text(errors="replace") for file in files)]
        )
        models = [self.turn.model] if self.turn.model else re.findall(r'"model":\s*"(.*?)"', settings)
        return clouds_named_in(" ".join(model.partition("/")[0] for model in models))

    def read_stderr(self, lines: str) -> Iterator[ev.Event]:
        for pause, words in _RETRY.findall(lines):
            if int(pause) > _LONGEST_TRANSIENT_PAUSE:
                self._failure, self.is_waiting_for_limit = _usage_limit(words, pause), True
            else:
                yield ev.Noted(f"The model's API failed ({one_line(words)}); it tries again in {pause}s.")
        for step in _STEP.findall(lines):
            with suppress(UnreadableError):
                yield self._with_step(Fields.parse(step))
        yield from said(_STEP.sub("", _RETRY.sub("", lines)))

    def _with_step(self, step: Fields) -> ev.Spent:
        """Count a step once, and return the turn's total.

        A step of the main agent is reported twice, by the stream and by the plugin.
        """
        tokens = step.part("tokens")
        used = tokens.total("input", "output", "reasoning") + tokens.part("cache").total("read", "write")
        self._steps[step.text("id", "") or len(self._steps)] = used, step.number("cost")
        counts, dollars = zip(*self._steps.values(), strict=True)
        return ev.Spent(sum(counts), round(sum(dollars), 8))

    def _read_event(self, event: Fields) -> Iterator[ev.Event]:
        kind, part = event.text("type"), event.part("part", required=False)
        if kind == "error":
            self._failure, self._has_begun = _described(event.part("error")), True
            self.context_used = 1.0 if "ContextOverflow" in event.part("error").text("name", "") else None
            return
        self._require_gate()
        yield from self._in_conversation(event.text("sessionID"))
        match kind:
            case "step_start":
                self._answer = ""
            case "text":
                self._answer = f"{self._answer}\n{part.text('text')}"
                yield from said(part.text("text"))
            case "tool_use":
                yield from self._read_call(part.text("callID"), part.text("tool"), part.part("state"))
            case "step_finish":
                self.has_finished = part.text("reason") == "stop"
                yield self._with_step(part)

    def _read_call(self, call_id: str, tool: str, state: Fields) -> Iterator[ev.Event]:
        """Yield both a call and its result, since OpenCode reports a call only once it has finished."""
        yield from self._called(call_id, tool, state.part("input").raw)
        exit_code = state.part("metadata", required=False).raw.get("exit")
        failed = state.text("status") == "error" or bool(exit_code)
        seconds = (state.part("time").number("end") - state.part("time").number("start")) / 1000
        text = str(state.raw.get("error") or state.raw.get("output") or "")
        if state.text("status") == "error" and text.startswith(_DENIED_BY_RULE):
            yield from self._refused_by_cli(call_id, "Change `permission` in your opencode.json")
        else:
            yield from self._returned(call_id, text, failed, seconds)


def _described(error: Fields) -> str:
    data = error.part("data", required=False)
    words = data.text("message", "") or error.text("name", "")
    pause = str(data.part("responseHeaders", required=False).raw.get("retry-after", ""))
    if pause.isdecimal() and float(pause) > _LONGEST_TRANSIENT_PAUSE:
        return _usage_limit(words, pause)
    return f"{words} (HTTP {status})" if (status := data.raw.get("statusCode")) else words


def _usage_limit(words: str, pause: str) -> str:
    """Word a usage limit. The pause comes first, since the words may name another time, or be cut."""
    return f"Usage limit; try again in {pause}s: {words}"
