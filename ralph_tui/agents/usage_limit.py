"""Recognising a usage limit in an agent's sole final message."""

import re
import time
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ralph_tui.system import clock

# The whole message must be the notice: an agent that only talks about limits is working.
_NOTICE = re.compile(
    r"(?:error: )?(?:you['’]ve (?:hit|reached) your [\w'’. -]{0,50}(?:limit|budget)"
    r"|(?:you['’]re|your \w+ is) out of (?:extra )?usage(?: credits)?"
    r"|(?:claude(?: ai)? usage|usage|\d+-hour|weekly|session) limit reached)(?:\s*[|.·∙•—-][^\n]{0,200})?",
    re.IGNORECASE,
)
_RATE_NOTICE = re.compile(
    r"(?:(?:api )?error:? )?(?:429:? )?"
    r"(?:(?:api )?(?:rate[ -]limit|quota)(?: is| was)? (?:reached|exceeded|hit)"
    r"|rate[ -]limited|too many requests)"
    r"(?:\W+(?:please )?(?:try again|retry|wait|slow down|resets?)\b[^\n]{0,80}|\W*)",
    re.IGNORECASE,
)
_EPOCH = re.compile(r"\|(\d{10})\b")
_CLOCK = re.compile(
    r"(?:(?P<month>[A-Z][a-z]{2})\w* (?P<day>\d{1,2})\w*,? (?:\d{4} )?(?:at )?)?"
    r"(?P<time>\d{1,2}(?::\d\d)?\s?[ap]m|\d{1,2}:\d\d)(?: \((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)
_IN_AN_ERROR = re.compile(r"usage limit|daily quota|quota will reset", re.IGNORECASE)
_PAUSE = re.compile(r"(?i)(?:again in|resets? (?:after|in)) ((?:\d+(?:\.\d+)? ?[a-z]+,? ?(?:and )?)+)")
UNKNOWN_WAIT = 900
_RATE_WAIT = 60
# A reset that has just gone by is late, and not tomorrow's.
_LATENESS = 900
_DAY = 86400


def reset_in(message: str, now: float) -> float | None:
    """Return when the usage limit ends, or None if the message is no notice of one."""
    if _RATE_NOTICE.fullmatch(message.strip()):
        return _reset(message, now, _RATE_WAIT)
    if not _NOTICE.fullmatch(message.strip()):
        return None
    return _reset(message, now)


def reset_after_error(error: str, now: float) -> float | None:
    """Return when the usage limit ends, if a CLI's own error reports one.

    No model wrote the error, so a few words are proof enough.
    """
    return _reset(error, now) if _IN_AN_ERROR.search(error) else None


def _reset(message: str, now: float, usual_wait: float = UNKNOWN_WAIT) -> float:
    if (pause := _PAUSE.search(message)) and (seconds := clock.duration(re.sub(r",|\band\b", "", pause[1]))):
        return now + seconds
    if epoch := _EPOCH.search(message):
        return float(epoch[1])
    with suppress(ValueError, OSError, ZoneInfoNotFoundError):
        if found := _CLOCK.search(message):
            return _moment(found, now)
    return now + usual_wait


def _moment(found: re.Match[str], now: float) -> float:
    zone = ZoneInfo(found["zone"]) if found["zone"] else None
    moment = clock.next_moment(found["time"], now - _LATENESS, zone)
    if not found["month"]:
        return moment
    date = time.strptime(found["month"], "%b").tm_mon, int(found["day"])
    for _ in range(32):
        local = datetime.fromtimestamp(moment, zone)
        if (local.month, local.day) == date:
            return moment
        moment = clock.next_moment(found["time"], moment + _DAY / 2, zone)
    raise ValueError("too far away")
