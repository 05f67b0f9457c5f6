"""`python benchmarks/growth.py`: ten times the input must take about ten times as long. Exits 1 if not."""

import json
import sys
import time
from functools import partial

import yaml

from ralph_tui.brief.tasks import order, reading, tracking
from ralph_tui.evidence.checks.counting import judge
from ralph_tui.evidence.checks.reading import CommandResult

_MOST_GROWTH = 30
_TOO_SHORT_TO_TELL = 0.3


def chain(size):
    return [{"id": f"T{n}", "title": f"Port module {n}", "deps": [f"T{n - 1}"][:n]} for n in range(size)]


_OUTPUTS = [
    "1 failed in 0.1s\n",
    "  1 passing (1ms)\n\n",
    "not ok - x\n",
    "running 1 test\n",
    "  ✘ [fail]: a\n  ─\n",
    "ERROR a [b]\n  c\n",
    "Test session starts (platform: a\nResults (1s):\n",
    "--- FAIL: a/b (0.0s)\n",
    '<testsuite name="',
    "<testsuite><![CDATA[",
    "a:b: cache miss\na:b: a:b: cache miss\n",
    "[a] $ b\n[a] ERROR task failed\n",
    "make: *** [" + "a " * 900 + "\n",
    "a#" * 950 + "\n",
    "> " + "a@:" * 600 + " x y z\n",
    *(f"{text * (1900 // len(text))}\n" for text in ("_ ", "= ", "a.py:1", "a.c:1: ", "1", "! Exit", "a/")),
]
_LISTS = [
    ("p.md", lambda size: "".join(f"- [ ] T{n + 1} Port (after T{n or 'x'})\n" for n in range(size))),
    ("p.md", lambda size: "".join(f"## US-{n} Port\n- [ ] Tests\n" for n in range(size))),
    ("p.md", lambda size: "- [ ] All\n" + "  - [ ] Same\n" * size),
    ("p.md", lambda size: "- [ ] " + "(depends on [ *_" * size),
    ("p.json", lambda size: json.dumps(chain(size))),
    ("p.yaml", lambda size: yaml.safe_dump(chain(size))),
]


def _read_output(unit, size):
    output = unit * (size * 100 // len(unit))
    return lambda: judge([CommandResult("./check", 1, output)], "/project")


def _read_list(file, write, size):
    data = write(size).encode()
    return lambda: order.ready(reading.read(file, data, None).tasks)


def _reword_every_task(size):
    text = "".join(f"- [ ] Migrate module {n} of the billing service to the new API\n" for n in range(size))
    before = tracking.follow("p.md", text.encode(), None)
    return lambda: tracking.follow("p.md", text.replace("Migrate", "Move").encode(), before)


def _seconds(action):
    began = time.process_time()
    action()
    return time.process_time() - began


def main():
    cases = {f"Output like {unit[:20]!r}": partial(_read_output, unit) for unit in _OUTPUTS}
    cases |= {f"A list like {write(2)[:20]!r}": partial(_read_list, file, write) for file, write in _LISTS}
    cases["Every task reworded"] = _reword_every_task
    too_slow = 0
    for name, prepare in cases.items():
        prepare(1)()  # The first call compiles the regular expressions.
        small, large = _seconds(prepare(200)), _seconds(prepare(2000))
        is_slow = large > _MOST_GROWTH * small + _TOO_SHORT_TO_TELL
        too_slow += is_slow
        print(f"{name:50} {small * 1000:6.0f} ms {large * 1000:6.0f} ms{'  too slow' if is_slow else ''}")
    return 1 if too_slow else 0


sys.exit(main())
