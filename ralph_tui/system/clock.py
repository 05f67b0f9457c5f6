"""Clock times and durations, as people and agents write them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo

NO_LIMIT = ("none", "null", "~", "unlimited")
_TIME = re.compile(r"(\d{1,2})(?::(\d\d)(?::(\d\d))?)?\s*([ap]m)?", re.IGNORECASE)
_UNITS = {
    name: seconds
    for names, seconds in [
        ("ms", 0.001),
        ("s sec secs second seconds 秒", 1),
        ("m min mins minute minutes 分 分钟", 60),
        ("h hr hrs hour hours 小时", 3600),
        ("d day days 天", 86400),
    ]
    for name in names.split()
}
_AMOUNT = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*([^\W\d]+)\s*")


def next_moment(written: str, after: float, zone: tzinfo | None = None) -> float:
    """Return the Unix time that a clock time means.

    `23:00` and `11pm` are the first such time from `after` on, and `2026-01-05 23:00` is itself.
    """
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d", written):
        return datetime.fromisoformat(written).timestamp()
    found = _TIME.fullmatch(written.strip())
    if not found or not (found[2] or found[4]) or (found[4] and not 1 <= int(found[1]) <= 12):
        raise ValueError("not a clock time")
    hour = int(found[1]) % 12 + 12 * (found[4].lower() == "pm") if found[4] else int(found[1])
    now = datetime.fromtimestamp(after, zone)
    moment = now.replace(hour=hour, minute=int(found[2] or 0), second=int(found[3] or 0), microsecond=0)
    return (moment if moment.timestamp() >= after else moment + timedelta(days=1)).timestamp()


def duration(written: str) -> float | None:
    """Return the seconds in a text such as `90s` or `1 hour 30 min`; None if it is no duration."""
    amounts = _AMOUNT.findall(written.lower())
    if _AMOUNT.sub("", written.lower()) or any(unit not in _UNITS for _, unit in amounts):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in amounts)


def from_iso(written: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(written).timestamp()
    return None
