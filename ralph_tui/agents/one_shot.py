"""A CLI that takes one prompt and exits, reports its errors in prose, and says nothing about its hooks."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from ralph_tui.agents import hooks, usage_limit
from ralph_tui.agents.adapter import ADD_CREDIT, CHOOSE_A_MODEL, Reply, Turn, with_remedy
from ralph_tui.agents.streaming import Streaming
from ralph_tui.journal import events as ev
from ralph_tui.system.errors import CANNOT_RUN
from ralph_tui.system.text import last_line, one_line, plain

_BAD_KEY = re.compile(
    r"(?i)\b40[13]\b|unauthori[sz]ed|api.?key|not logged in|set an auth method|missing environment variable"
    r"|token could not be refreshed|token refresh failed|sign in again|invalid_grant"
)
_NO_CREDIT = re.compile(
    r"(?i)insufficient.(quota|balance|credit)|credit balance|quota exceeded\. check"
    r"|out of credits|credit limit"
)
_PAYMENT_REQUIRED = re.compile(r"\b402\b")
_RATE_LIMIT = re.compile(r"(?i)\b429\b|rate.?limit")
_SPEND_CAP = re.compile(r"(?i)spend(?:ing)? cap")
_NO_PLAN = re.compile(r"(?i)plan, upgrade to")
_NO_MODEL = re.compile(r"\b404\b|model\b.{0,80}\b(?:not found|does not exist|not supported)", re.IGNORECASE)
_TRANSIENT = re.compile(
    r"\b(?:429|5\d\d)\b|rate.?limit|overloaded|high demand|resource.{0,12}exhausted|capacity|unavailable"
    r"|disconnected|fetch failed|connect|network|timed? ?out",
    re.IGNORECASE,
)


class OneShot(Streaming):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._answer = ""
        self._failure: str | None = None
        self._has_begun = False

    @property
    def _gate(self) -> list[str]:
        return hooks.gate_command(self.turn.policy_file, str(self._canary))

    @property
    def _canary(self) -> Path:
        """The file that the gate creates when it first runs, which shows that it was loaded."""
        return self.turn.home / "signs" / "gate-loaded"

    def prepare(self, inherited: dict[str, str]) -> None:
        self._canary.parent.mkdir(parents=True, exist_ok=True)
        self._canary.unlink(missing_ok=True)

    def last_events(self, exit_code: int | None) -> Iterator[ev.Event]:
        if exit_code and self.turn.conversation and not self._has_begun:
            yield ev.ConversationChanged(None)

    def reply(self, exit_code: int | None, stderr: str) -> Reply:
        if self.fatal_error:
            return Reply("", self.fatal_error, fatal=True)
        if self._failure is None and not exit_code:
            return Reply(plain(self._answer).strip() if self.has_finished or exit_code == 0 else "")
        cause = self._failure or f"exit {exit_code}: {last_line(stderr) or 'it printed no error'}"
        cause = one_line(cause, 400)
        if resets_at := usage_limit.reset_after_error(cause, time.time()):
            return Reply("", cause, limited_until=resets_at)
        if remedy := self._remedy(cause):
            return Reply("", with_remedy(cause, remedy), fatal=True)
        is_transient = bool(self._failure and _TRANSIENT.search(cause))
        return Reply("", cause, fatal=exit_code in CANNOT_RUN, transient=is_transient)

    def _remedy(self, cause: str) -> str | None:
        remedies = {
            _NO_CREDIT: ADD_CREDIT,
            _PAYMENT_REQUIRED: ADD_CREDIT,
            _SPEND_CAP: "Have the cap raised",
            _NO_PLAN: "Use a paid plan or an API key",
            _BAD_KEY: self.turn.agent.how_to_log_in,
            _NO_MODEL: CHOOSE_A_MODEL,
        }
        # A rate limit may name the key that it applies to, and its counts may look like status codes.
        signs = [_NO_CREDIT, _SPEND_CAP] if _RATE_LIMIT.search(cause) else remedies
        return next((remedies[sign] for sign in signs if sign.search(cause)), None)

    def _require_gate(self) -> None:
        """Set a fatal error if the gate has not loaded. Call this on any sign that the model was asked."""
        if not (self._has_begun or self._canary.exists()):
            self.fatal_error = (
                f"{self.turn.agent.title} did not load the gate that checks its tool calls. "
                "Allow hooks and plugins in its settings and in agent_command, and use the tested version."
            )
        self._has_begun = True
