"""The demo's idea, with the agent that plans it and then does its tasks. It is a script, not a model.

`python -m ralph_tui.fleet.demo.idea`
"""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from ralph_tui.fleet.demo.scripts import CLAIM

PROJECT, NAME = "till", "print-receipts"
IDEA = "The till should print a receipt: a line for each item, and the total."
FILES = {
    ".gitignore": "__pycache__/\n",
    "prices.py": 'CENTS = {"tea": 250, "cake": 375}\n',
    "test_prices.py": (
        "import unittest\n\nfrom prices import CENTS\n\n\nclass Prices(unittest.TestCase):\n"
        "    def test_nothing_is_free(self):\n        self.assertTrue(all(CENTS.values()))\n"
    ),
}
_QUESTIONS = """\
<blocked>
1. How should an amount be written?
   a) $2.50 (recommended)
   b) 2.50 USD
2. What should the last line begin with?
   a) Total (recommended)
   b) To pay
</blocked>"""
_TEST = """\
import unittest

from {module} import {module}


class Test(unittest.TestCase):
    def test_{module}(self):
        self.assertEqual({call}, {expected!r})
"""


class Task(NamedTuple):
    line: str
    module: str
    call: str
    expected: object
    code: str


def _tasks(decisions: str) -> dict[str, Task]:
    form = "{:.2f} USD" if "→ 2.50 USD" in decisions else "${:.2f}"
    last = "To pay" if "→ To pay" in decisions else "Total"
    amount = f'def amount(cents):\n    return "{form}".format(cents / 100)\n'
    total = "from prices import CENTS\n\n\ndef total(items):\n    return sum(CENTS[item] for item in items)\n"
    receipt = (
        "from amount import amount\nfrom total import total\n\n\ndef receipt(items):\n"
        '    lines = [f"{item} {amount(total([item]))}" for item in items]\n'
        f'    return [*lines, "{last} " + amount(total(items))]\n'
    )
    printed = [f"tea {form.format(2.5)}", f"{last} {form.format(2.5)}"]
    return {
        "T1": Task("Write cents as an amount", "amount", "amount(250)", form.format(2.5), amount),
        "T2": Task("Add up the items", "total", 'total(["tea", "cake"])', 625, total),
        "T3": Task("Print a receipt (depends on T1, T2)", "receipt", 'receipt(["tea"])', printed, receipt),
    }


def _plan(answers: list[str]) -> None:
    decisions = "".join(f"- {answer}\n" for answer in answers) or "- The recommended answers hold.\n"
    text = f"## Decisions\n\n{decisions}\n## Assumptions\n\n- Prices include tax.\n\n## Tasks\n\n"
    for id, task in _tasks(decisions).items():
        Path(f"test_{task.module}.py").write_text(_TEST.format(**task._asdict()))
        check = f"python3 -m unittest test_{task.module}"
        text += f"- [ ] {id} {task.line}\n  Tests: `test_{task.module}.py`\n  Check: `{check}`\n"
    Path("PLAN.md").write_text(text)


def main(prompt: str) -> None:
    print("[scripted demo agent, no model]")
    if id := os.environ.get("RALPH_TASK"):
        task = _tasks(Path("PLAN.md").read_text())[id]
        Path(f"{task.module}.py").write_text(task.code)
        print(f"Wrote {task.module}.py.\n{CLAIM}")
    elif os.environ["RALPH_ITERATION"] == "1":
        print(_QUESTIONS)
    else:
        if not Path("PLAN.md").exists():
            _plan(re.findall(r"\d\. ([^?\n]*\? → .*)", prompt))
        print(f"Planned three tasks, each with a test.\n{CLAIM}")


if __name__ == "__main__":
    main(sys.stdin.read())
