"""The runner's entry point: `python -m ralph_tui.runner RUN_FOLDER pane|foreground DESCRIPTOR`."""

import gc

# Imports make many objects and no garbage.
gc.disable()
from ralph_tui.runner import loop, main  # noqa: E402

main.run_to_its_end(loop.loop)
