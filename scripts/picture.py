"""Draw the README's picture from the real cockpit, running the demo: picture.py FILE.svg"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from ralph_tui.demo import launch
from ralph_tui.fleet import panic, runs
from ralph_tui.system import folders, tmux
from ralph_tui.system.waiting import wait_until
from ralph_tui.ui.app import Cockpit


async def screenshot():
    app = Cockpit()
    async with app.run_test(size=(120, 36)) as pilot:
        await pilot.pause(1.5)
        # A picture should fetch nothing, so the links to web fonts go.
        return re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)


with tempfile.TemporaryDirectory() as home:
    os.environ[folders.HOME_VARIABLE] = home
    try:
        oscillating = launch.start()[-1]
        wait_until(lambda: runs.summary(runs.find(oscillating)).iteration > 9, timeout=120)
        Path(sys.argv[1]).write_text(asyncio.run(screenshot()))
    finally:
        panic.panic()
        subprocess.run(["tmux", "-S", tmux.socket_path(), "kill-server"])
