"""The agent of the demo's larger runs. It is a script that prints Claude Code's events, not a model.

`python -m ralph_tui.fleet.demo.story_agent NUMBER`, where the number is that of a story.
"""

import json
import os
import sys
import time
from pathlib import Path

from ralph_tui.agents.hooks import READY
from ralph_tui.fleet.demo.scripts import CLAIM
from ralph_tui.fleet.demo.stories import BROKEN, FIXED, STORIES, TASKS, Story

_PAUSE = 0.2
_QUESTION = "The specification and the tests disagree. Should refunds round **half up**, or half to even?"
_ANSWERED = "The operator has said how to round.\n\n"
_ANSWER = """\
{headline}

## What changed

| File | Before | Now |
| --- | --- | --- |
{rows}

`0.1` has no exact binary form, so each total is now computed from the *text* of the amount:

```python
def total(order, rate):
    return {fixed}
```

- **{left} left** to convert.
- No test was changed."""


def main(story: Story) -> None:
    log, iteration = Path("LOG.md"), int(os.environ["RALPH_ITERATION"])
    has_answer = "Messages from the operator" in sys.stdin.readline()
    asks = story.asks and iteration > 1 and not (has_answer or _ANSWERED in log.read_text())
    _emit(type="system", subtype="hook_response", stderr=READY)
    _emit(type="system", subtype="init", session_id="demo", model="scripted-demo", cwd=str(Path.cwd()))
    _say("[scripted demo agent, no model] I'll look at how the totals are computed.")
    folder = Path(TASKS.get(os.environ.get("RALPH_TASK", ""), "src"))
    broken = [file for file in sorted(folder.rglob("*.py")) if BROKEN in file.read_text()]
    chosen = [] if asks else broken[: story.files_per_iteration]
    for file in chosen:
        _fix(file)
    left = len(broken) - len(chosen)
    step = int(os.environ.get("RALPH_TASK", "").removeprefix("T") or iteration)
    seconds = story.command_seconds if step > 2 and not asks else 0
    built = f"Built {len(chosen)} modules.\n{left} failed"
    _call("Bash", {"command": "make build && make test"}, built, seconds)
    answer = _QUESTION if asks else _answer(chosen, left) + ("" if left else f"\n\n{CLAIM}")
    with log.open("a") as notes:
        notes.write(
            f"## Iteration {iteration}\n\n{answer.splitlines()[0]}\n\n{_ANSWERED if has_answer else ''}"
        )
    _say(answer)
    _emit(type="result", result=answer, total_cost_usd=round(0.17 + iteration % 4 * 0.05, 2))


def _fix(file: Path) -> None:
    _call("Read", {"file_path": str(file)}, text := file.read_text())
    file.write_text(text.replace("\n\n", "\n\nfrom decimal import Decimal\n\n", 1).replace(BROKEN, FIXED))
    _call("Edit", {"file_path": str(file), "old_string": text, "new_string": file.read_text()}, "Edited.")


def _answer(files: list[Path], left: int) -> str:
    names = ", ".join(f"`{file.name}`" for file in files)
    if not files:
        return "There is nothing left to convert."
    rows = "\n".join(f"| `{file}` | 0.30000000000000004 | 0.3 |" for file in files)
    return _ANSWER.format(headline=f"Moved {names} to Decimal.", rows=rows, fixed=FIXED, left=left)


def _call(tool: str, given: dict[str, str], result: str, seconds: float = 0) -> None:
    call = {"type": "tool_use", "id": str(time.time_ns()), "name": tool, "input": given}
    _emit(type="assistant", message={"content": [call]})
    time.sleep(seconds)
    _emit(
        type="user",
        message={"content": [{"type": "tool_result", "tool_use_id": call["id"], "content": result}]},
    )


def _say(text: str) -> None:
    _emit(type="assistant", message={"content": [{"type": "text", "text": text}]})
    time.sleep(_PAUSE)


def _emit(**event: object) -> None:
    print(json.dumps(event), flush=True)


if __name__ == "__main__":
    main(STORIES[int(sys.argv[1])])
