"""Clock times, as people and agents write them."""

import re
from datetime import datetime, timedelta, tzinfo

_TIME = re.compile(r"(\d{1,2})(?::(\d\d)(?::(\d\d))?)?\s*([ap]m)?", re.IGNORECASE)


def next_moment(written: str, after: float, zone: tzinfo | None = None) -> float:
    """`23:00` and `11pm` are the first such time from `after` on; `2026-01-05 23:00` is itself."""
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d", written):
        return datetime.fromisoformat(written).timestamp()
    found = _TIME.fullmatch(written.strip())
    if not found or not (found[2] or found[4]) or (found[4] and not 1 <= int(found[1]) <= 12):
        raise ValueError("not a clock time")
    hour = int(found[1]) % 12 + 12 * (found[4].lower() == "pm") if found[4] else int(found[1])
    now = datetime.fromtimestamp(after, zone)
    moment = now.replace(hour=hour, minute=int(found[2] or 0), second=int(found[3] or 0), microsecond=0)
    return (moment if moment.timestamp() >= after else moment + timedelta(days=1)).timestamp()
