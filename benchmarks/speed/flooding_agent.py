"""`flooding_agent.py FLAG`: once that file exists, 50 MB of Claude Code's events in 10 seconds."""

import json
import sys
import time
from pathlib import Path

from ralph_tui.agents import hooks

call = {"type": "tool_use", "id": "t@", "name": "Bash", "input": {"command": "make @"}}
message = {"id": "m@", "content": [{"type": "text", "text": "Step @"}, call], "usage": {"output_tokens": 9}}
result = {"type": "tool_result", "tool_use_id": "t@", "content": "a line of output\n" * 120}
events = [{"type": "assistant", "message": message}, {"type": "user", "message": {"content": [result]}}]
step, flag = "".join(json.dumps(event) + "\n" for event in events), Path(sys.argv[1])

print(json.dumps({"type": "system", "subtype": "hook_response", "stderr": hooks.READY}), flush=True)
while not flag.exists():
    time.sleep(0.01)
began, count = time.monotonic(), 50_000_000 // len(step)
for number in range(count):
    sys.stdout.write(step.replace("@", str(number)))
    if number % 50 == 0:
        sys.stdout.flush()
        time.sleep(max(began + 10 * number / count - time.monotonic(), 0))
sys.stdout.flush()
flag.unlink()
time.sleep(600)
