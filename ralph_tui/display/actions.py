"""Every action of the cockpit. The bindings, footer, help, palette and manual all come from here."""

from collections.abc import Callable
from typing import NamedTuple

from ralph_tui.display import abilities, more_room
from ralph_tui.display.abilities import Operation
from ralph_tui.display.remedies import remedy
from ralph_tui.journal.records import Remedy
from ralph_tui.journal.summary import Summary

Obstacle = Callable[[Summary | None], Remedy]


def _no_run(run: Summary | None) -> Remedy:
    return () if run else remedy("There is no run to act on.")


def _reachable(run: Summary | None) -> Remedy:
    return abilities.obstacle(run, "change") if run and (run.unreachable or run.session) else _no_run(run)


def _needs(
    holds: Callable[[Summary], object], otherwise: str = "", operation: Operation = "change"
) -> Obstacle:
    """Build the obstacle of an action that changes a run. It says `otherwise` unless `holds(run)`."""

    def obstacle(run: Summary | None) -> Remedy:
        if run is None:
            return _no_run(run)
        return abilities.obstacle(run, operation) or (() if holds(run) else remedy(otherwise, name=run.name))

    return obstacle


def _able(operation: Operation = "change") -> Obstacle:
    return _needs(lambda _: True, operation=operation)


def _live(operation: Operation = "change") -> Obstacle:
    return _needs(lambda run: run.is_live, "{name} has ended. Resume it first {pause}.", operation)


def _pausable(run: Summary | None) -> Remedy:
    return _able("change" if run and run.can_resume else "pause")(run)


_STILL_LIVE = "{name} is still live. Stop it first."
_ended = _needs(lambda run: not run.is_live, _STILL_LIVE)
_can_land = _needs(lambda run: not run.is_live, _STILL_LIVE, "land")
_restored = _needs(lambda run: run.can_undo, "No restore to undo.")
_flagged = _needs(lambda run: run.active_flags, "No flag to dismiss.")
_refused = _needs(lambda run: run.allowable, "Nothing has been refused that could be allowed.")
_limited = _needs(more_room.is_needed, "{name} did not stop at one of its limits.")
_accepted = _needs(lambda run: run.review != "accepted" or run.partly_accepted, "{name} is accepted already.")


def _acceptable(run: Summary | None) -> Remedy:
    return _can_land(run) or _accepted(run)


def _can_try_again(run: Summary | None) -> Remedy:
    obstacles = [_able(operation)(run) for operation in ("escalate", "fork", "rerun")]
    return obstacles[0] if all(obstacles) else ()


_planned = _needs(
    lambda run: run.outcome == "planned", "Only a planner or a dry run that has ended has a plan."
)


class Action(NamedTuple):
    id: str
    """The action's name in config.yaml, and the name of the method that does it."""
    keys: str
    """The default keys, with spaces between. The first is the one that is shown."""
    label: str
    """The action's words in the footer."""
    help: str
    obstacle: Obstacle = lambda _: ()
    """Returns why the action cannot act on the selected run now."""
    yields: bool = False
    """Whether the action gives up a key that the user's config assigns to another action.

    This is set for the actions that came after the first release.
    """


STEERING = (
    Action("go", "g", "run the plan", "Start what a planner or a dry run planned", _planned),
    Action("takeover", "O", "take over", "Take over a watched loop", _able("takeover"), yields=True),
    Action("allow", "A", "allow", "Allow the refused command or path from now on", _refused),
    Action("extend", "L", "raise limit", "Raise the limit that ended it, and go on", _limited, yields=True),
    Action("pause", "p", "pause", "Pause after this iteration, or resume", _pausable),
    Action("message", "m", "message", "Send the agent a message", _able("message")),
    Action("edit", "e", "edit", "Edit the brief", _able()),
    Action("restore", "R", "restore", "Kill the run and restore a checkpoint", _able("restore")),
    Action("undo", "z", "undo", "Undo the last restore", _restored),
    Action("try_again", "t", "try again", "Try again: escalate, fork or rerun", _can_try_again, yields=True),
    Action(
        "escalate", "u", "escalate", "Take the next rung, or pick a model", _able("escalate"), yields=True
    ),
    Action("fork", "F", "fork", "Fork it from the cursor, or from its best", _able("fork"), yields=True),
    Action("rerun", "N", "rerun", "Start its brief afresh", _able("rerun"), yields=True),
    Action("lower_retry", "-", "retry", "Lower the retry limit", _able("retry")),
    Action("raise_retry", "+ =", "", "Raise the retry limit", _able("retry")),
    Action("stop", "s", "stop", "Stop: after this iteration, or now", _live()),
    Action("freeze", "P", "freeze", "Freeze the agent and all it started, now", _live("freeze")),
    Action("dismiss", "f", "", "Dismiss the flag", _flagged),
    Action("attach", "a", "", "Attach to the run's pane; Ctrl-q returns", _able()),
)
LOOKING = (
    Action("diff", "d", "diff", "The run's changes, file by file", _reachable),
    Action("review", "v", "review", "Review the ended runs"),
    Action("compare", "c", "compare", "Compare the marked runs, or a run's forks", _reachable, yields=True),
    Action("new", "n", "new", "Start a new loop"),
    Action("resume_all", "C", "resume all", "Resume all halted and interrupted runs", yields=True),
    Action("next_tab", "]", "tabs", "Next tab; 1 to 5 pick one"),
    Action("previous_tab", "[", "", "Previous tab"),
    Action("jump", "i", "iteration", "Jump to an iteration", _no_run),
    Action("sort", "o", "", "Sort the runs another way"),
    Action("cost", "$", "", "Change plot: lines or cost"),
    Action("plots", "9", "plots", "Give the plots the whole screen, or end that", _no_run, yields=True),
    Action("demo", "D", "demo", "Start the demo"),
    Action("quit", "q ctrl+c", "quit", "Quit; the loops go on"),
)
REVIEWING = (
    Action("accept", "a", "accept", "Accept: commit, stage, or onto a new branch", _acceptable),
    Action("approve", "g", "start it", "Start what a planner or a dry run planned", _planned, yields=True),
    Action("reject", "x", "reject", "Reject: discard its worktree", _ended),
    Action("comment", "c", "comment", "Comment on this line of the diff", _able("message"), yields=True),
    Action("send_back", "m", "send back", "Send it back, with your comments", _able("message")),
    Action("update", "U", "update", "Bring it up to date with its branch", _can_land, yields=True),
    Action("pull_request", "p", "pull request", "Open or update its pull request", _can_land, yields=True),
    Action("accept_file", "A", "accept file", "Accept only this file", _acceptable, yields=True),
    Action("undo_accept", "z", "", "Undo an accept", yields=True),
    Action("accept_up_to", "u", "accept up to", "Accept up to a checkpoint", _acceptable),
    Action("revert_file", "r", "revert file", "Revert this file to the start", _ended),
    Action("close", "q", "", "Close the review"),
)
MOVING = (
    Action("focus", "tab", "focus", "Next pane; with only one, next tab", yields=True),
    Action("focus_back", "shift+tab", "", "Previous pane; with only one, previous tab", yields=True),
    Action("zoom", "Z", "zoom", "Give the run the whole screen, or end that", _no_run, yields=True),
    Action("down", "j down", "", "Next run or line"),
    Action("up", "k up", "", "Previous run or line"),
    Action("open", "enter", "open", "Decide, or look into the run; open a plan or a fold", _no_run),
    Action("mark", "space", "mark", "Mark a run to act on several; a file as seen", _no_run, yields=True),
    Action("later", "right l", "", "Later on the timeline; next file", _no_run),
    Action("earlier", "left h", "", "Earlier on the timeline; previous file", _no_run),
    Action("page_down", "pagedown space", "", "A page on"),
    Action("page_up", "pageup", "", "A page back"),
    Action("top", "home", "", "To the top", yields=True),
    Action("follow", "G end", "follow", "To the end, and follow the run again"),
    Action("filter", "/", "find", "Filter the runs; elsewhere, search"),
    Action("search", "ctrl+f", "", "Search the content", _no_run),
    Action("next_match", "> ctrl+n", "next", "Next match", yields=True),
    Action("previous_match", "< ctrl+p", "previous", "Previous match", yields=True),
    Action("back", "escape", "back", "Back, or clear a search, cursor, mark or filter"),
)
EVERYWHERE = (
    Action("copy", "y", "copy", "Copy the selection, its path, its branch or an error", _no_run, yields=True),
    Action("shell", "!", "shell", "Open a shell in its worktree", _reachable, yields=True),
    Action("editor", "E", "editor", "Open your editor in its worktree", _reachable, yields=True),
    Action("theme", "T", "", "Pick a theme"),
    Action("palette", ":", "", "The same as help"),
    Action("panic", "X f12", "stop all", "Emergency stop of every run; F12 while typing"),
    Action("help", "?", "keys", "Find and run any action; explain a sign or a word"),
)

GROUPS = {
    "Everywhere": EVERYWHERE,
    "Steering": STEERING,
    "Looking": LOOKING,
    "In the review": REVIEWING,
    "Moving": MOVING,
}
ON_MAIN = (*STEERING, *LOOKING, *MOVING, *EVERYWHERE)
ON_REVIEW = (*REVIEWING, *MOVING, *EVERYWHERE)
FOR_SEVERAL = {"pause", "freeze", "message", "stop", "lower_retry", "raise_retry", "extend", "dismiss"}
"""The actions that act on all the marked runs."""
SHARING_A_KEY = {"mark", "page_down"}
"""Two actions that may have the same key: `mark` acts in a list, and `page_down` elsewhere."""
BY_ID = {action.id: action for group in GROUPS.values() for action in group}
