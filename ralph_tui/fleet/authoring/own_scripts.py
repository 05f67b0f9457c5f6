"""Entries of allowed_commands for a project's own scripts. Those that deploy or publish are left out."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ralph_tui.agents.hooks import Refusal
from ralph_tui.evidence.checks.calls import calls_in
from ralph_tui.guard import programs

_SHIPPING = re.compile(r"deploy|publish|release", re.IGNORECASE)
_MOST = 30


def of_runner(runner: str, scripts: Mapping[str, str]) -> list[str] | None:
    """An entry for each harmless script. None if all are, so that the runner itself can be listed."""
    harmless = [name for name, text in scripts.items() if not _ships(name, text)]
    if len(harmless) == len(scripts):
        return None
    return [f"{runner} {name}" for name in harmless if re.fullmatch(r"\w[\w:.-]*", name)][:_MOST]


def of_makefile(targets: Mapping[str, str]) -> list[str]:
    if not targets:
        return []
    each = of_runner("make", targets)
    return ["make"] if each is None else each


def files(top: Path) -> list[str]:
    """An entry for each harmless shell script, or `./` for every program in the workspace if all are."""
    found = sorted(file for pattern in ("*.sh", "scripts/*.sh", "bin/*.sh") for file in top.glob(pattern))
    if not any(_SHIPPING.search(file.name) for file in found):
        return ["./"]
    names = (f"./{file.relative_to(top)}" for file in found if not _SHIPPING.search(file.name))
    return [name for name in names if shlex.quote(name) == name and "," not in name][:_MOST]


def _ships(name: str, text: str) -> bool:
    for call in calls_in(text):
        with suppress(Refusal):
            if programs.named_by(list(call.words)).dangers:
                return True
    return bool(_SHIPPING.search(name))
