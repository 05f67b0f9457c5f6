"""Every action of the cockpit. The key bindings, the footer and the help all come from this table."""

from collections.abc import Callable
from typing import NamedTuple

from ralph_tui.journal.summary import Summary

Obstacle = Callable[[Summary | None], str | None]


def _never(_: Summary | None) -> str | None:
    return None


def _no_run(run: Summary | None) -> str | None:
    return None if run else "There is no run yet."


def _not_steerable(run: Summary | None) -> str | None:
    return f"{run.name} is a replay. It can only be looked at." if run and run.replay else _no_run(run)


def _not_live(run: Summary | None) -> str | None:
    return (
        f"{run.name} has ended. p resumes it."
        if run and not run.is_live and not run.replay
        else _not_steerable(run)
    )


def _nothing_to_undo(run: Summary | None) -> str | None:
    return "No restore to undo." if run and not run.can_undo else _not_steerable(run)


def _no_flag(run: Summary | None) -> str | None:
    return "No flag to dismiss." if run and not run.active_flags else _not_steerable(run)


def _nothing_refused(run: Summary | None) -> str | None:
    return "No refused command to allow." if run and not run.allowable else _not_steerable(run)


def _no_plan(run: Summary | None) -> str | None:
    return "Only a dry run that has ended has a plan." if run and run.outcome != "planned" else _no_run(run)


class Action(NamedTuple):
    id: str
    keys: str
    """As Textual names them."""
    shown: str
    label: str
    """For the footer; empty to stay out of it."""
    help: str
    obstacle: Obstacle = _never
    """Why it cannot act on the selected run now."""


# The footer drops from the end of this order what does not fit, but always keeps the last two.
ACTIONS = (
    Action("go", "g", "g", "run the plan", "Start the real run that a dry run planned", _no_plan),
    Action("allow", "A", "A", "allow", "Allow the refused command from now on", _nothing_refused),
    Action("pause", "p", "p", "pause", "Pause after this iteration, or resume", _not_steerable),
    Action("message", "m", "m", "message", "Send the agent a message", _not_steerable),
    Action("edit", "e", "e", "edit brief", "Edit the brief in your editor", _not_steerable),
    Action("restore", "R", "R", "restore", "Kill the run and restore a checkpoint", _not_steerable),
    Action("undo", "z", "z", "undo", "Undo the last restore", _nothing_to_undo),
    Action("lower_retry", "minus", "-", "retry", "Lower the retry limit", _not_steerable),
    Action("raise_retry", "plus,equals_sign", "+", "", "Raise the retry limit", _not_steerable),
    Action("stop", "s", "s", "stop", "Stop: after this iteration, or now", _not_live),
    Action("freeze", "P", "P", "", "Freeze the agent and all it started, now", _not_live),
    Action("dismiss", "f", "f", "", "Dismiss the flag", _no_flag),
    Action("attach", "a", "a", "attach", "Attach to the run's pane; Ctrl-q returns", _not_steerable),
    Action("next_run", "j,down", "j ↓", "", "Select the next run"),
    Action("previous_run", "k,up", "k ↑", "", "Select the previous run"),
    Action("open", "enter", "Enter", "", "Enlarge the run; Esc goes back", _no_run),
    Action("back", "escape", "Esc", "", "Back to the list"),
    Action("next_tab", "right_square_bracket,right,tab", "]", "", "Next tab"),
    Action("previous_tab", "left_square_bracket,left,shift+tab", "[", "", "Previous tab"),
    Action("page_up", "pageup", "PgUp", "", "Scroll the tab back"),
    Action("page_down", "pagedown", "PgDn", "", "Scroll the tab on"),
    Action("demo", "D", "D", "", "Start the demo"),
    Action("quit", "q,ctrl+c", "q", "quit", "Quit; the loops go on"),
    Action("panic", "X,f12", "X", "stop all", "Emergency stop of every run; F12 while typing"),
    Action("help", "question_mark", "?", "help", "This help"),
)

BY_ID = {action.id: action for action in ACTIONS}
