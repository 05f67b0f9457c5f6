"""Telling pasted text from keys, in what the terminal sends. A paste must never act as keys."""

import re

BEGIN, END = "\x1b[200~", "\x1b[201~"
_F12 = "\x1b[24~"
# After this long without input, a paste whose end has not come is over.
_SILENCE = 1.0
# A long paste comes in pieces, each this soon after the last.
_SAME_BURST = 0.05
_ONLY_TEXT = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]+")
_SEVERAL_LINES = re.compile(r"\S{2}[^\r\n]*[\r\n]\s*\S{2}")
_FEWEST_LETTERS = 4


class Pastes:
    """Puts the marks of a bracketed paste around text that lacks them, and ends a paste that never does."""

    def __init__(self) -> None:
        self._is_open = False
        self._is_in_burst = False
        self._last_input = 0.0
        self._tail = ""

    def marked(self, data: str, now: float) -> str:
        """Return what has just been read, with any marks that it lacks."""
        waited, self._last_input = now - self._last_input, now
        closing = END if self._is_open and (waited > _SILENCE or data == _F12) else ""
        if closing:
            self._is_open, self._tail, data = False, "", data.replace(END, "")
        goes_on = self._is_in_burst and waited < _SAME_BURST
        self._is_in_burst = not self._is_open and _is_text(data) and (goes_on or _has_several_lines(data))
        if self._is_in_burst:
            return f"{closing}{BEGIN}{data}{END}"
        # A mark may be split between two reads.
        seen = self._tail + data
        self._tail = seen[1 - len(BEGIN) :]
        if BEGIN in seen or END in seen:
            self._is_open = seen.rfind(BEGIN) > seen.rfind(END)
        return closing + data

    def may_be_pasted(self, data: str) -> bool:
        """Tell whether this input is a line of text, which is no paste if it was typed over a slow link."""
        return not self._is_open and _is_text(data) and len(set(data.strip())) >= _FEWEST_LETTERS


def _is_text(data: str) -> bool:
    return _ONLY_TEXT.fullmatch(data) is not None


def _has_several_lines(data: str) -> bool:
    return _SEVERAL_LINES.search(data) is not None
