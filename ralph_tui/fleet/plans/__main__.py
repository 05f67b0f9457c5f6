"""`python -m ralph_tui.fleet.plans RUN_FOLDER pane|foreground DESCRIPTOR`."""

from ralph_tui.fleet.plans.coordinator import coordinate
from ralph_tui.runner import main

main.run_to_its_end(coordinate)
