"""The runner of a loop that something else runs. It takes the same arguments as any runner."""

from ralph_tui.engine.ending import Ending
from ralph_tui.runner import main
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.observe.commits import CommitObserver
from ralph_tui.runner.observe.observer import WatchControls
from ralph_tui.runner.observe.plugin import PluginObserver
from ralph_tui.runner.observe.session import SessionObserver


def _observe(controls: Controls) -> Ending:
    loop = controls.run.state.origin.watched
    assert loop
    kind = PluginObserver if loop.plugin else SessionObserver if loop.session else CommitObserver
    return kind(controls, loop).follow()


main.run_to_its_end(_observe, WatchControls)
