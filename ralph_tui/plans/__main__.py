"""`python -m ralph_tui.plans RUN_FOLDER pane|foreground DESCRIPTOR`."""

from ralph_tui.plans.coordinator import coordinate
from ralph_tui.runner import main

main.run_to_its_end(coordinate)
