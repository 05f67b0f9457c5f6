"""The runner of a loop that something else runs. It takes the same arguments as any runner."""

from ralph_tui.engine.ending import Ending
from ralph_tui.runner import main
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.observe.commits import CommitObserver
from ralph_tui.runner.observe.observer import WatchControls
from ralph_tui.runner.observe.plugin import PluginObserver


def _observe(controls: Controls) -> Ending:
    loop = controls.run.state.origin.watched
    assert loop
    return (PluginObserver if loop.plugin else CommitObserver)(controls, loop).follow()


main.run_to_its_end(_observe, WatchControls)
