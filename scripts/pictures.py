"""Draw the manual's pictures from the real cockpit, running the demo: pictures.py FOLDER"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from ralph_tui.fleet import listing
from ralph_tui.fleet.control import panic
from ralph_tui.fleet.demo import launch
from ralph_tui.system import folders, tmux
from ralph_tui.system.polling import wait_until
from ralph_tui.ui.app import Cockpit

# Each picture, with its run and the keys that lead to it.
_PICTURES = {
    "cockpit": ("date-utils", ["tab", "k", "k", "k", "enter", "tab"]),
    "check": ("migrate-money", ["tab", "2"]),
    "review": ("decimal-everywhere", ["v", "right", "right", "right"]),
}


async def draw(run, keys):
    app = Cockpit(listing.find(run).id)
    async with app.run_test(size=(130, 36)) as pilot:
        for key in keys:
            await pilot.pause(0.5)
            await pilot.press(key)
        await pilot.pause(1.5)
        # A picture should fetch nothing, so the links to web fonts go.
        return re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)


def is_ready():
    long_run, slow_run = (listing.summary(listing.find(_PICTURES[name][0])) for name in ("check", "cockpit"))
    return not long_run.is_live and slow_run.iteration >= 10 and slow_run.state == "running"


with tempfile.TemporaryDirectory() as home:
    os.environ |= {folders.HOME_VARIABLE: home, "COLORTERM": "truecolor"}
    try:
        launch.start()
        wait_until(is_ready, timeout=400)
        for name, (run, keys) in _PICTURES.items():
            Path(sys.argv[1], f"{name}.svg").write_text(asyncio.run(draw(run, keys)))
    finally:
        panic.panic()
        subprocess.run(["tmux", "-S", tmux.socket_path(), "kill-server"])
