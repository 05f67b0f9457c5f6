"""A stand-in for `claude` that makes the edits of a script, and reports them as Claude Code does.

$SCRIPT maps "WHO ITERATION" to a step. WHO is the task's id in a plan, or else the model, or else "agent".
"""

import json
import os
import sys
from pathlib import Path


def emit(**event):
    print(json.dumps(event), flush=True)


def edit(name, old, new):
    file = Path(name)
    file.write_text(file.read_text().replace(old, new) if old else new)
    call = {"type": "tool_use", "id": name, "name": "Edit" if old else "Write", "input": {"file_path": name}}
    emit(type="assistant", message={"content": [call]})
    emit(type="user", message={"content": [{"type": "tool_result", "tool_use_id": name, "content": ""}]})


def main():
    sys.stdin.readline()
    model = sys.argv[sys.argv.index("--model") + 1] if "--model" in sys.argv else None
    who = os.environ.get("RALPH_TASK") or model or "agent"
    answer, *edits = json.loads(os.environ["SCRIPT"])[f"{who} {os.environ['RALPH_ITERATION']}"]
    emit(type="system", subtype="hook_response", stderr=os.environ["GATE_IS_READY"])
    emit(type="system", subtype="init", session_id="scripted", model=model or "sonnet", cwd=str(Path.cwd()))
    for change in edits:
        edit(*change)
    usage = {"input_tokens": 24_000, "output_tokens": 900}
    emit(type="assistant", message={"id": "1", "content": [{"type": "text", "text": answer}], "usage": usage})
    emit(type="result", result=answer, total_cost_usd=0.12)


main()
