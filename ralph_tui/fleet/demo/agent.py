"""The demo's agent. It is a script, not a model: `python -m ralph_tui.fleet.demo.agent SCRIPT`."""

import os
import sys
import time
from pathlib import Path

from ralph_tui.fleet.demo.scripts import SCRIPTS, Edit, Script

_PAUSE = 3
# These go by at once, so that the demo has something to show when it opens.
_QUICK_ITERATIONS = 6


def main(script: Script) -> None:
    advised = "## Messages from the operator" in sys.stdin.read()
    file = Path(f"{script.module}.py")
    _say(f"[scripted demo agent, no model] Reading {file} and LOG.md.")
    edits, closing = _next_edits(script, file.read_text(), advised)
    for edit in edits:
        file.write_text(file.read_text().replace(edit.old, edit.new, 1))
    entry = " ".join(edit.remark for edit in edits) or closing
    with Path("LOG.md").open("a") as log:
        log.write(f"## Iteration {os.environ['RALPH_ITERATION']}\n{entry}\n\n")
    _say(f"{closing}\n{entry}".strip() if edits else entry, is_last=advised)


def _next_edits(script: Script, code: str, advised: bool) -> tuple[list[Edit], str]:
    """Return the next edits, and the agent's closing words.

    The edits are chosen from the file as it stands, so that the script follows a restore.
    """
    opening = [edit for edit in script.opening if edit.old in code]
    if advised and script.after_a_hint:
        settling = [edit for edit in script.repeated[:1] if edit.old in code]
        return [*opening, *settling, *script.after_a_hint], "Thank you; that was the hint that I needed."
    if opening:
        return opening[:1], ""
    return [edit for edit in script.repeated if edit.old in code][:1], script.when_stuck


def _say(text: str, is_last: bool = False) -> None:
    print(text, flush=True)
    if int(os.environ["RALPH_ITERATION"]) > _QUICK_ITERATIONS and not is_last:
        time.sleep(_PAUSE)


if __name__ == "__main__":
    main(SCRIPTS[sys.argv[1]])
