"""Picking the lines that say why a test failed from the body of its report, the most telling first."""

import re
from textwrap import dedent

_FRAME = re.compile(r"\s*(?:at|❯) (?:.* \(|async )?(\S+?:\d+)(?::\d+)?\)?(?: \{)?$")
_SOURCE = re.compile(r"\s*>? *\d* ?\|")


def pytest(body: str) -> list[str]:
    marked = re.findall(r"(?:\nE(?: .*)?(?=\n|$))+", body)
    if not marked:
        return traceback(body)
    lines = _lines(dedent(marked[-1].replace("\nE", "\n")))
    if lines and lines[0].startswith("assert "):
        lines[0] = f"AssertionError: {lines[0]}"
    return lines + [f"at {place}" for place in re.findall(r"\n(\S+\.py:\d+):", body)[-1:]]


def traceback(body: str) -> list[str]:
    frames = list(re.finditer(r'\n  File "(.+)", line (\d+).*(?:\n    .*)*', body))
    if not frames:
        return []
    return [*_lines(body[frames[-1].end() :]), f"at {frames[-1][1]}:{frames[-1][2]}"]


def from_top(body: str) -> list[str]:
    lines: list[str] = []
    for line in _lines(body):
        if frame := _FRAME.match(line):
            return [*lines, f"at {frame[1]}"]
        if not _SOURCE.match(line):
            lines.append(line.strip())
    return lines


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]
