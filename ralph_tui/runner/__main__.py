"""`python -m ralph_tui.runner RUN_FOLDER pane|foreground`."""

import gc
import sys
from pathlib import Path

# Imports make many objects and no garbage.
gc.disable()
from ralph_tui.journal.folder import RunFolder  # noqa: E402
from ralph_tui.runner.process import main  # noqa: E402

gc.freeze()
gc.enable()
main(RunFolder(Path(sys.argv[1])), foreground=sys.argv[2] == "foreground")
