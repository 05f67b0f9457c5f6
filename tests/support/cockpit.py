"""The cockpit under Textual's pilot, read as a user reads it."""

import asyncio
import inspect
import itertools
import re
import time
from contextlib import asynccontextmanager
from pathlib import Path

from rich.cells import cell_len
from textual import events

from ralph_tui.ui.app import Cockpit
from ralph_tui.ui.internals import key_name
from support.world import pauses


class RecordingCockpit(Cockpit):
    CSS_PATH = Path(inspect.getfile(Cockpit)).with_name(Cockpit.CSS_PATH)

    def __init__(self):
        super().__init__()
        self.notices = []

    def tell(self, text, severity="information"):
        self.notices.append(text)
        super().tell(text, severity)


class Typed(str):
    """Text among the keys of `press`. It comes in one burst, while each key waits for a repaint."""


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def is_told(self, *texts):
        """Wait for a notice. On the screen one lasts only seconds, so they are read from a record."""
        notices = self.app.notices
        await self.until(lambda: any(all(text in notice for text in texts) for notice in notices))
        notices.clear()

    async def press(self, *keys):
        for kind, group in itertools.groupby(keys, type):
            if kind is Typed:
                for character in "".join(group):
                    self.app.post_message(events.Key(key_name(character), character))
                await self.pilot.pause()
            else:
                await self.pilot.press(*group)

    def screen(self):
        # Textual has no public way to read the screen as text.
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline, pause = time.monotonic() + 30, pauses()
        while not condition():
            assert time.monotonic() < deadline, f"Waited in vain after {self.app.notices}:\n{self.screen()}"
            await asyncio.sleep(next(pause))

    async def sees(self, *texts):
        await self.until(lambda: self._shows(texts))

    def _shows(self, texts):
        screen = self.screen()
        return all(text in screen for text in texts)

    async def sees_match(self, pattern):
        await self.until(lambda: re.search(pattern, self.screen()))

    async def has_selected(self, name):
        await self.sees_match(f"▸[ *]. {re.escape(name)} ")

    async def click_on(self, text):
        await self.sees(text)
        row, line = next((row, line) for row, line in enumerate(self.screen().split("\n")) if text in line)
        await self.pilot.click(offset=(cell_len(line.partition(text)[0]), row))

    async def sees_no(self, text):
        await self.until(lambda: text not in self.screen())


@asynccontextmanager
async def cockpit(size=(120, 36), draws_notices=False):
    """Unless they are drawn, notices can neither hide what a test waits for nor be taken for it."""
    async with RecordingCockpit().run_test(size=size, notifications=draws_notices) as pilot:
        yield Driver(pilot)
