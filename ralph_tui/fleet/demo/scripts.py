"""The two small loops of the demo: each one's brief, and what its scripted agent does."""

from typing import NamedTuple


class Edit(NamedTuple):
    remark: str
    old: str
    new: str


class Script(NamedTuple):
    module: str
    task: str
    limits: str
    opening: tuple[Edit, ...]
    """The first edits: one for each iteration, while they last."""
    repeated: tuple[Edit, ...] = ()
    """The later edits. Each iteration makes the first of them that fits the file, for ever."""
    when_stuck: str = ""
    """What the agent says once it repeats itself."""
    after_a_hint: tuple[Edit, ...] = ()
    """What the agent does once the user sends any message."""


def _implement(name: str, *body: str) -> Edit:
    return Edit(f"Implemented {name}().", f'raise NotImplementedError("{name}")', "\n    ".join(body))


CLAIM = "<promise>DONE</promise>"

SCRIPTS = {
    "date-utils": Script(
        "dates",
        "Make the tests of dates.py pass.",
        "retry: 100\nmax_iterations: 100",
        opening=(
            _implement("day_of_year", "before = sum(MONTHS[: month - 1])", "return before + day"),
            _implement("clock", "hours, rest = divmod(minutes, 60)", 'return f"{hours % 24:02}:{rest:02}"'),
        ),
        repeated=(
            Edit(
                "Fixed the century tests: years ending in 00 are not leap years.",
                "4 == 0  #",
                "4 == 0 != year % 100  #",
            ),
            Edit(
                "Fixed test_year_2000: it is a leap year after all.", "4 == 0 != year % 100  #", "4 == 0  #"
            ),
        ),
        after_a_hint=(Edit("Handled both cases at once.", "  # the rule", " or year % 400 == 0"),),
    ),
    "unit-convert": Script(
        "units",
        "Make the conversions in units.py pass their tests.",
        "retry: 100\nmax_iterations: 100",
        opening=(_implement("feet_to_metres", "return feet * 0.3048"),),
        repeated=(Edit("Polished the comments.", "KNOT = ", "# Verified.\nKNOT = "),),
        when_stuck=f"All conversions are correct and every test passes.\n{CLAIM}",
        after_a_hint=(Edit("Ran the tests at last: a knot is 1.852 km/h.", "1.582", "1.852"),),
    ),
}
