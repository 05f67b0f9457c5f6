"""Remedies for a loop that something else runs. It takes no messages, and its limits are not ours."""

import re

from ralph_tui.journal.records import Point, Watched

_NAMES_A_KEY = re.compile(r" \(\S\)")


def remedy(loop: Watched, kind: str, usual: str, standing: Point | None) -> str:
    stop = "stop it (s)" if loop.process or loop.plugin else "stop it where it runs"
    if kind == "stuck" and standing and standing.check and not standing.check_fails:
        return f"Its check passes, so it may have nothing left to do. If so, {stop}."
    diagnosis = [sentence for sentence in re.split(r"(?<=\.) ", usual) if not _NAMES_A_KEY.search(sentence)]
    steer = "Steer it in its prompt (e)" if loop.plugin else "Steer it in its own prompt file"
    return " ".join([*diagnosis, f"{steer}, or {stop}."])
