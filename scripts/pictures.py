"""Draw the manual's pictures from the real cockpit, running the demo: pictures.py FOLDER"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from ralph_tui.demo import launch
from ralph_tui.fleet import listing, panic
from ralph_tui.system import folders, tmux
from ralph_tui.system.polling import wait_until
from ralph_tui.ui.app import Cockpit

# Each picture, with the keys that lead to it from the one before.
_PICTURES = {
    "cockpit": [],
    "timeline": ["enter", "right_square_bracket", "right_square_bracket", "left", "left"],
    "review": ["v"],
}


async def draw(folder):
    app = Cockpit()
    async with app.run_test(size=(120, 36)) as pilot:
        for name, keys in _PICTURES.items():
            await pilot.press(*keys)
            await pilot.pause(1.5)
            # A picture should fetch nothing, so the links to web fonts go.
            picture = re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)
            (folder / f"{name}.svg").write_text(picture)


with tempfile.TemporaryDirectory() as home:
    os.environ[folders.HOME_VARIABLE] = home
    try:
        oscillating = launch.start()[-1]
        wait_until(lambda: listing.summary(listing.find(oscillating)).iteration > 9, timeout=120)
        asyncio.run(draw(Path(sys.argv[1])))
    finally:
        panic.panic()
        subprocess.run(["tmux", "-S", tmux.socket_path(), "kill-server"])
