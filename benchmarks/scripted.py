"""A seeded story of a loop, written out so that the real runner can play it."""

import json
import shlex
from pathlib import Path

from ralph_tui.agents import hooks

_AGENT = """\
step="$(dirname "$0")/$RALPH_ITERATION"
cp -R "$step/files/." . && cp "$step/check.out" "$step/../check.out" && cat "$step/stream.jsonl"
if [ -e "$step/hangs" ]; then sleep 60; fi
"""


class Story:
    """A project with modules, tests and tasks. A scenario changes it, and calls `iteration` at each step."""

    def __init__(self, random, folder):
        self.random, self.folder = random, Path(folder)
        self.settings = {}
        self.onset = None
        self.iterations = 0
        self.modules = [f"src/module_{n}.py" for n in range(random.randint(3, 8))]
        self.tests = [f"test_case_{n}" for n in range(40)]
        self.skipped = set()
        self.failing = set()
        self.files = dict.fromkeys(self.modules, "import os\n")
        self.files |= {"LOG.md": "# Log\n", "check.sh": self._check_script()}
        self.linter = False
        self._tasks = self._ticked = self._written = 0
        self._touched = []

    def begin(self, failing=0, tasks=0):
        self.failing = set(self.random.sample(self.tests, failing))
        self._tasks = tasks
        if tasks:
            self.settings["tasks"] = "PLAN.md"
        self._write_files(self.folder / "repo")
        (self.folder / "check.out").write_text(self._check_output())
        (self.folder / "agent.sh").write_text(_AGENT)

    def edit(self, module=None):
        module = module or self.random.choice(self.modules)
        self._written += 1
        self.files[module] = self.files.get(module, "") + f"value_{self._written} = {self.random.random()}\n"
        self._touched.append(module)

    def fix(self, most=2, leave=0):
        """Edit, and fix up to so many failures."""
        self.edit()
        amount = min(self.random.randint(1, most), max(len(self.failing) - leave, 0))
        self.failing -= set(self.random.sample(sorted(self.failing), amount))

    def passing(self, amount):
        return self.random.sample([test for test in self.tests if test not in self.failing], amount)

    def add_test(self):
        self.tests.append(f"test_case_{len(self.tests)}")
        self.failing.add(self.tests[-1])

    def tick(self):
        self._ticked += 1

    def falls_sick(self):
        """The next iteration is the first sick one."""
        self.onset = self.iterations + 1

    def iteration(self, claim=False, calls=(), context=0.1, cost=0.1, hangs=False, logs=True):
        self.iterations += 1
        step = self.folder / str(self.iterations)
        if logs:
            did = f"Worked on {', '.join(self._touched)}." if self._touched else "Reviewed the plan."
            self.files["LOG.md"] += f"\n## Iteration {self.iterations}\n{did}\n"
        self._touched = []
        self._write_files(step / "files")
        (step / "check.out").write_text(self._check_output())
        events = _stream("<promise>DONE</promise>" if claim else "More to do.", calls, context, cost)
        (step / "stream.jsonl").write_text(
            "".join(json.dumps(e) + "\n" for e in events[: -1 if hangs else None])
        )
        if hangs:
            (step / "hangs").touch()

    def brief(self):
        agent = ["sh", str(self.folder / "agent.sh")]
        front = {"agent_command": agent, "check": "sh check.sh", "max_iterations": self.iterations}
        return f"---\n{json.dumps(front | self.settings)}\n---\nDo the work.\n"

    def _check_script(self):
        output = shlex.quote(str(self.folder / "check.out"))
        return f"cat {output}; ! grep -qE 'FAILED|F401' {output}\n"

    def _write_files(self, top):
        marks = dict.fromkeys(self.skipped, "@pytest.mark.skip\n")
        files = self.files | {
            "tests/test_all.py": "".join(
                f"{marks.get(t, '')}def {t}():\n    check('{t}')\n\n" for t in self.tests
            )
        }
        if self._tasks:
            boxes = ("x" if n < self._ticked else " " for n in range(self._tasks))
            files["PLAN.md"] = "".join(f"- [{box}] Task {n}\n" for n, box in enumerate(boxes))
        for path, text in files.items():
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).write_text(text)

    def _check_output(self):
        if self.linter:
            lines = [
                f"{self.modules[0]}:{n}:1: F401 `os` imported but unused\n" for n in range(len(self.failing))
            ]
            return "".join(lines) + (f"Found {len(lines)} errors.\n" if lines else "All checks passed!\n")
        lines = [f"FAILED tests/test_all.py::{test} - assert False\n" for test in sorted(self.failing)]
        counts = {"failed": len(lines), "passed": len(self.tests) - len(lines) - len(self.skipped)}
        closing = ", ".join(
            f"{n} {word}" for word, n in (counts | {"skipped": len(self.skipped)}).items() if n
        )
        summary = "=== short test summary info ===\n" if lines else ""
        return f"=== test session starts ===\n{summary}{''.join(lines)}=== {closing} in 0.10s ===\n"


def _stream(answer, calls, context, cost):
    """What Claude Code would print. A call is a command and its output."""
    window = 200_000
    events = [
        {"type": "system", "subtype": "hook_response", "stderr": hooks.READY},
        {"type": "system", "subtype": "init", "session_id": "scripted"},
    ]

    def assistant(number, block):
        message = {
            "id": f"m{number}",
            "model": "m",
            "content": [block],
            "usage": {"input_tokens": int(context * window)},
        }
        events.append({"type": "assistant", "message": message})

    for number, (command, output) in enumerate(calls):
        assistant(
            number, {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
        )
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
        events.append({"type": "user", "message": {"content": [result]}})
    assistant("last", {"type": "text", "text": answer})
    usage = {"m": {"contextWindow": window}}
    return [*events, {"type": "result", "result": answer, "total_cost_usd": cost, "modelUsage": usage}]
