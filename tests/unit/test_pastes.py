"""Telling pasted text from keys."""

import pytest

from ralph_tui.ui.pastes import BEGIN, END, Pastes

F12 = "\x1b[24~"


@pytest.mark.parametrize(
    ("reads", "marked"),
    [
        ([(0, "Look:\rParser\r")], f"{BEGIN}Look:\rParser\r{END}"),
        ([(0, "ab\rcd"), (0.01, "X"), (2, "X")], f"{BEGIN}ab\rcd{END}{BEGIN}X{END}X"),
        ([(0, "mfix it\r\r")], "mfix it\r\r"),
        ([(0, "va\rj")], "va\rj"),
        ([(0, f"{BEGIN}ab"), (0.5, "cd\ref"), (0.6, END), (5, "X")], f"{BEGIN}abcd\ref{END}X"),
        ([(0, f"{BEGIN}ab{END[:3]}"), (0.1, END[3:]), (5, "X")], f"{BEGIN}ab{END}X"),
        ([(0, f"{BEGIN}half"), (3, "X")], f"{BEGIN}half{END}X"),
        ([(0, f"{BEGIN}half"), (0.1, F12)], f"{BEGIN}half{END}{F12}"),
        ([(0, f"{BEGIN}half"), (3, f"ab\rcd{END}")], f"{BEGIN}half{END}{BEGIN}ab\rcd{END}"),
    ],
)
def test_a_paste_gets_the_marks_that_it_lacks(reads, marked):
    pastes = Pastes()
    assert "".join(pastes.marked(data, 100 + when) for when, data in reads) == marked


@pytest.mark.parametrize(("data", "expected"), [("Parser", True), ("jjjjjd", False), ("\x1b[Aabcd", False)])
def test_a_word_that_comes_at_once_may_be_a_paste(data, expected):
    assert Pastes().may_be_pasted(data) == expected
