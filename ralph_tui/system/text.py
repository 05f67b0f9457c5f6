"""Making text safe and short for a terminal."""

import re
import time
import unicodedata
from collections.abc import Sequence

_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][0-9A-B]")
# C0 but tab and newline, DEL, C1, direction overrides, and surrogates, which cannot be encoded.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Return the text without anything that a terminal would act on."""
    return _CONTROL.sub("", _SEQUENCE.sub("", text))


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str, length: int = 200) -> str:
    return clip(" ".join(plain(text[: length * 20]).split()), length)


def last_line(text: str) -> str:
    return one_line(text.rstrip().rpartition("\n")[2])


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def rounded(value: float) -> str:
    """Format a measured number, with up to five significant digits and all of its whole part."""
    return f"{value:.0f}" if abs(value) >= 10_000 else f"{value:.5g}"


def listing(names: Sequence[str], most: int = 3) -> str:
    """Join names as `a`, `a and b`, or `a, b, c and 4 more`."""
    shown = list(names[:most])
    if len(names) > most:
        shown.append(f"{len(names) - most} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def span(seconds: float) -> str:
    """Format a length of time in its two largest units: `45s`, `1m30s`, `41m`, `1h12m`."""
    if 0 < seconds < 1:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m" if minutes else f"{hours}h"
    if minutes:
        return f"{minutes}m{rest:02}s" if rest and minutes < 10 else f"{minutes}m"
    return f"{rest}s"


def clock_time(moment: float) -> str:
    """Format a moment as local time, with the date if it is 20 hours or more from now."""
    return time.strftime("%H:%M" if _is_near(moment) else "%a %-d %b %H:%M", time.localtime(moment))


def time_or_date(moment: float) -> str:
    """Format a moment for a narrow column: the local time, or only the date if 20 hours or more from now."""
    return time.strftime("%H:%M" if _is_near(moment) else "%-d %b", time.localtime(moment))


def _is_near(moment: float) -> bool:
    return abs(moment - time.time()) < 20 * 3600


def slug(name: str, otherwise: str = "run") -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", letters))[:32].rstrip("-") or otherwise
