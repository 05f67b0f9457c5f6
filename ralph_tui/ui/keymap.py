"""Which keys do which action, with the user's own from config.yaml."""

import difflib
import re
from collections.abc import Mapping

from textual.keys import Keys

from ralph_tui.display.actions import BY_ID, ON_MAIN, ON_REVIEW, SHARING_A_KEY
from ralph_tui.display.remedies import remedy, spelled
from ralph_tui.journal.records import Remedy
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.ui import internals

_SHOWN = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "Esc"}
_SHOWN |= {"pageup": "PgUp", "pagedown": "PgDn"}
_NAMED = {key.value for key in Keys} | {"space"}


class Keymap:
    def __init__(self, rebound: Mapping[str, tuple[str, ...]]) -> None:
        for action_id in rebound.keys() - BY_ID.keys():
            nearest = difflib.get_close_matches(action_id, BY_ID, n=1, cutoff=0)[0]
            raise _mistake(f"there is no action {action_id}. The nearest is {nearest}.")
        given = {action.id: rebound.get(action.id) or action.keys.split() for action in BY_ID.values()}
        self._keys = {action_id: list(map(_normal, keys)) for action_id, keys in given.items()}
        # The status line of every pane promises this key.
        self._keys["panic"] = list(dict.fromkeys([*self._keys["panic"], "f12"]))
        for screen in (ON_MAIN, ON_REVIEW):
            users_own = {key for action in screen if action.id in rebound for key in self._keys[action.id]}
            for action_id in (action.id for action in screen if action.yields and action.id not in rebound):
                self._keys[action_id] = [key for key in self._keys[action_id] if key not in users_own]
        self._require_distinct()

    def keys(self, action_id: str) -> list[str]:
        """Return an action's keys, by Textual's names for them."""
        return list(map(internals.key_name, self._keys[action_id]))

    def shown(self, action_id: str) -> str:
        """Return an action's key as it is shown. An action without a key gets the palette's."""
        key = (self._keys[action_id] or self._keys["palette"])[0]
        return _SHOWN.get(key) or (key if len(key) == 1 else key.capitalize().replace("+", "-"))

    def spelled(self, steps: Remedy | str) -> str:
        """Return a remedy, or the template of one, as a sentence with the user's own keys."""
        return spelled(remedy(steps) if isinstance(steps, str) else steps, self.shown)

    def _require_distinct(self) -> None:
        for screen in (ON_MAIN, ON_REVIEW):
            taken: dict[str, str] = {}
            for action_id, key in ((action.id, key) for action in screen for key in self._keys[action.id]):
                if {taken.setdefault(key, action_id), action_id} not in ({action_id}, SHARING_A_KEY):
                    raise _mistake(f"{key} would be both {taken[key]} and {action_id}. Change one of them.")


def _normal(key: str) -> str:
    name = key if len(key) == 1 else re.sub(r"^(ctrl|shift)-", r"\1+", key.lower())
    name = "escape" if name == "esc" else name
    if len(name) > 1 and name not in _NAMED:
        raise _mistake(f"{key!r} is no key. Write one character, or a name such as ctrl+p, f5 or space.")
    return name


def _mistake(words: str) -> InputError:
    return InputError(f"{folders.config_file()}: keys: {words}")
