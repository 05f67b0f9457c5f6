"""`python -m ralph_tui.observe RUN_FOLDER pane DESCRIPTOR`: the runner of a loop that something else runs."""

from ralph_tui.observe.commits import CommitObserver
from ralph_tui.observe.observer import WatchControls
from ralph_tui.observe.plugin import PluginObserver
from ralph_tui.run.ending import Ending
from ralph_tui.runner import main
from ralph_tui.runner.controls import Controls


def _observe(controls: Controls) -> Ending:
    loop = controls.run.state.origin.watched
    assert loop
    return (PluginObserver if loop.plugin else CommitObserver)(controls, loop).follow()


main.run_to_its_end(_observe, WatchControls)
