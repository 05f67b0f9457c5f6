"""The cockpit under Textual's pilot, read as a user reads it."""

import asyncio
import time
from contextlib import asynccontextmanager

from rich.cells import cell_len

from ralph_tui.ui.app import Cockpit


class Seat:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        await self.pilot.press(*keys)

    def screen(self):
        # Textual has no public way to read the screen as text.
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, f"Waited in vain. The screen:\n{self.screen()}"
            await asyncio.sleep(0.05)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen() for text in texts))

    async def click_on(self, text):
        await self.sees(text)
        row, line = next((row, line) for row, line in enumerate(self.screen().split("\n")) if text in line)
        await self.pilot.click(offset=(cell_len(line.partition(text)[0]), row))

    async def sees_no(self, text):
        await self.until(lambda: text not in self.screen())


@asynccontextmanager
async def cockpit(size=(120, 36)):
    async with Cockpit().run_test(size=size, notifications=True) as pilot:
        yield Seat(pilot)
