"""Reading one value. Each reader raises ValueError with what it expected."""

import re
import shlex
from pathlib import PurePosixPath
from typing import TypeAlias, get_args

from ralph_tui.brief.flags import FLAGS, Response
from ralph_tui.system import clock

# YAML is read without its own typing, which makes `no` false and `1:30` ninety.
Raw: TypeAlias = str | list["Raw"] | dict[str, "Raw"]


def text(raw: Raw) -> str:
    if not isinstance(raw, str):
        raise ValueError("expected text; put it in quotes if it has brackets or a colon")
    if not raw.strip():
        raise ValueError("it is empty; give a value or remove the key")
    return raw.strip()


def optional_text(raw: Raw) -> str | None:
    return None if is_none(raw) else text(raw)


def texts(raw: Raw) -> tuple[str, ...]:
    if is_none(raw):
        return ()
    return tuple(map(text, raw)) if isinstance(raw, list) else (text(raw),)


def commands(raw: Raw) -> tuple[str, ...]:
    found = texts(raw)
    if any(command.startswith("-") for command in found):
        raise ValueError("a command cannot begin with -; put a shell test such as [ -f x ] in quotes")
    return found


def arguments(raw: Raw) -> tuple[str, ...]:
    if not isinstance(raw, list):
        return () if is_none(raw) else tuple(shlex.split(text(raw)))
    # An argument may be empty or have spaces around it.
    return tuple(item if isinstance(item, str) else text(item) for item in raw)


def inner_path(raw: Raw) -> str:
    path = PurePosixPath(text(raw))
    if path.is_absolute() or not path.parts or path.parts[0] in ("~", ".git") or ".." in path.parts:
        raise ValueError(f"expected a path inside the repository, relative to its top, not {raw!r}")
    return str(path)


def optional_inner_path(raw: Raw) -> str | None:
    return None if is_none(raw) else inner_path(raw)


def inner_paths(raw: Raw) -> tuple[str, ...]:
    return tuple(map(inner_path, texts(raw)))


def path_patterns(raw: Raw) -> tuple[str, ...]:
    """Read patterns in gitignore syntax. One that could never match protects nothing, so it is refused."""
    found = tuple(re.sub(r"^(!?)\./(?=.)", r"\1/", pattern) for pattern in texts(raw))
    for pattern in found:
        if re.search(r"^(~/|#)|(^|/)\.\.(/|$)|\\$|^!$", pattern):
            raise ValueError(f"{pattern!r} can match nothing; write paths from the top of the repository")
        if re.search(", |[，、]", pattern):
            raise ValueError(f"{pattern!r} would be one path; put several in brackets, as in [src/, tests/]")
    return tuple("*" if pattern in (".", "./") else pattern for pattern in found)


def command_prefixes(raw: Raw) -> tuple[str, ...] | None:
    if is_none(raw):
        return None
    # Claude Code's own rules end in :* or a star, which a prefix does not need.
    bare = (re.sub(r"^Bash\((.*)\)$", r"\1", entry) for entry in texts(raw))
    found = tuple(re.sub(r"(?<=.)[: ]\*$", "", entry) for entry in bare)
    for entry in found:
        if not (words := shlex.split(entry)) or any(re.fullmatch(r"[;&|<>]+|\w+,", word) for word in words):
            raise ValueError(f"{entry!r} is not one command; list each, as in [git diff, pytest]")
    return found


def branch(raw: Raw) -> str | None:
    name = optional_text(raw)
    if name and re.search(r"^[-/]|[\s~^:?*\[\\]|\.\.|@\{|/$", name):
        raise ValueError(f"expected the name of a branch, such as origin/main, not {raw!r}")
    return name


def clock_time(raw: Raw) -> str | None:
    if is_none(raw):
        return None
    try:
        clock.next_moment(text(raw), after=0)
    except ValueError:
        examples = "23:00, 7am or 2026-01-05 23:00"
        raise ValueError(f"expected a clock time such as {examples}, not {raw!r}") from None
    return text(raw)


def patterns(raw: Raw) -> tuple[str, ...]:
    found = texts(raw)
    for pattern in found:
        try:
            matches_everything = re.search(pattern, "")
        except (re.error, OverflowError) as error:
            raise ValueError(f"not a regular expression ({error})") from None
        if matches_everything:
            raise ValueError(f"{pattern!r} matches an empty line; match only the lines that are errors")
    return found


def promise(raw: Raw) -> str:
    return " ".join(text(re.sub(r"</?promise>", "", text(raw))).split())


def switch(raw: Raw) -> bool:
    word = text(raw).lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(f"expected true or false, not {raw!r}")
    return word in ("true", "yes", "on")


def whole_number(raw: Raw) -> int | None:
    if is_none(raw):
        return None
    if not re.fullmatch(r"\d{1,12}", text(raw)):
        raise ValueError(f"expected a whole number or none, not {raw!r}")
    return int(text(raw))


def at_least_one(raw: Raw) -> int | None:
    if not (is_none(raw) or re.fullmatch(r"0*[1-9]\d{0,3}", text(raw))):
        raise ValueError(f"expected a whole number from 1 to 9999, or none, not {raw!r}")
    return whole_number(raw)


def iteration_limit(raw: Raw) -> int | None:
    return whole_number(raw) or None


def tokens(raw: Raw) -> int | None:
    if is_none(raw):
        return None
    number = r"\d{1,3}(?:[,_]\d{3})+|\d{1,12}(?:\.\d+(?=\s*[km]))?"
    found = re.fullmatch(rf"({number})\s*([km]?)", text(raw).lower())
    amount = found and round(float(re.sub("[,_]", "", found[1])) * {"": 1, "k": 10**3, "m": 10**6}[found[2]])
    if not amount:
        raise ValueError(f"expected a number above zero, such as 500000 or 2M, or none, not {raw!r}")
    return amount


def dollars(raw: Raw) -> float | None:
    if is_none(raw):
        return None
    found = re.fullmatch(r"\$?\s*(\d{1,9}(?:\.\d+)?|\.\d+)\s*(?:\$|usd)?", text(raw).lower())
    if not found or not float(found[1]):
        raise ValueError(f"expected US dollars above zero, such as 5 or 2.50, or none, not {raw!r}")
    return float(found[1])


def seconds(raw: Raw) -> float | None:
    if is_none(raw):
        return None
    if (total := clock.duration(text(raw))) is None:
        raise ValueError(f"expected a time with its unit, such as 90s, 10m or 1h30m, or none, not {raw!r}")
    if total <= 0:
        raise ValueError("expected a time above zero; none lifts the limit")
    return total


class Choice:
    """A reader of one word out of several."""

    def __init__(self, *allowed: str) -> None:
        self.allowed = allowed

    def __call__(self, raw: Raw) -> str:
        word = text(raw).lower().replace("_", "-")
        if word not in self.allowed:
            raise ValueError(f"expected {', '.join(self.allowed[:-1])} or {self.allowed[-1]}, not {raw!r}")
        return word


def responses(raw: Raw) -> dict[str, tuple[str, ...]]:
    if not isinstance(raw, dict):
        raise ValueError("expected flag kinds with their responses, such as {stuck: pause}")
    words = {Choice(*FLAGS)(kind): " ".join(texts(given)).replace(",", " ") for kind, given in raw.items()}
    return {kind: tuple(map(Choice(*get_args(Response)), given.split())) for kind, given in words.items()}


def is_none(raw: Raw) -> bool:
    return isinstance(raw, str) and raw.strip().lower() in clock.NO_LIMIT


def pattern_for(path: str) -> str:
    """Return a path pattern for this path alone. A name with no slash inside would match at every depth."""
    escaped = re.sub(r"[\[\]*?\\]|^[!#]", r"\\\g<0>", path).replace(",", "?")
    return escaped if "/" in path.rstrip("/") else f"/{escaped}"
