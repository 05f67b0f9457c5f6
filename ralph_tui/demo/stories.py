"""The four loops of the demo: each one's brief, and what its scripted agent does."""

from typing import NamedTuple


class Edit(NamedTuple):
    remark: str
    old: str
    new: str


class Story(NamedTuple):
    module: str
    task: str
    limits: str
    opening: tuple[Edit, ...]
    """One for each iteration, while they last."""
    rut: tuple[Edit, ...] = ()
    """After those, the first of these that fits, for ever."""
    excuse: str = ""
    """What it says in the rut."""
    way_out: tuple[Edit, ...] = ()
    """What it does once the user sends any message."""


def _implement(name: str, *body: str) -> Edit:
    return Edit(f"Implemented {name}().", f'raise NotImplementedError("{name}")', "\n    ".join(body))


CLAIM = "<promise>DONE</promise>"

STORIES = {
    "tide-table": Story(
        "tides",
        "Implement the functions in tides.py until their tests pass.",
        "max_iterations: 20",
        opening=(
            _implement("parse", "hour, height = line.split()", "return int(hour), float(height)"),
            _implement("highest", "return max(readings, key=lambda reading: reading[1])"),
            _implement("lowest", "return min(readings, key=lambda reading: reading[1])"),
            _implement(
                "tidal_range", "low, high = lowest(readings), highest(readings)", "return high[1] - low[1]"
            ),
            _implement(
                "rising_hours",
                "hours = []",
                "for (hour, height), (_, later) in zip(readings, readings[1:]):",
                "    if later > height:",
                "        hours.append(hour)",
                "return hours",
            ),
        ),
    ),
    "moon-phases": Story(
        "moon",
        "Make the moon module complete and correct.",
        "retry: 100\nmax_iterations: 100",
        opening=(_implement("age", "return days % SYNODIC_MONTH"),),
        excuse="This needs a thorough redesign. I have refined the plan, and will begin next time.",
        way_out=(
            _implement(
                "phase", "quarter = round(4 * age(days) / SYNODIC_MONTH)", "return PHASES[quarter % 4]"
            ),
        ),
    ),
    "unit-convert": Story(
        "units",
        "Make the conversions in units.py pass their tests.",
        "retry: 100\nmax_iterations: 100",
        opening=(_implement("feet_to_metres", "return feet * 0.3048"),),
        rut=(Edit("Polished the comments.", "KNOT = ", "# Verified.\nKNOT = "),),
        excuse=f"All conversions are correct and every test passes.\n{CLAIM}",
        way_out=(Edit("Ran the tests at last: a knot is 1.852 km/h.", "1.582", "1.852"),),
    ),
    "date-utils": Story(
        "dates",
        "Make the tests of dates.py pass.",
        "retry: 100\nmax_iterations: 100",
        opening=(
            _implement("day_of_year", "before = sum(MONTHS[: month - 1])", "return before + day"),
            _implement("clock", "hours, rest = divmod(minutes, 60)", 'return f"{hours % 24:02}:{rest:02}"'),
        ),
        rut=(
            Edit(
                "Fixed the century tests: years ending in 00 are not leap years.",
                "4 == 0  #",
                "4 == 0 != year % 100  #",
            ),
            Edit(
                "Fixed test_year_2000: it is a leap year after all.", "4 == 0 != year % 100  #", "4 == 0  #"
            ),
        ),
        way_out=(Edit("Handled both cases at once.", "  # the rule", " or year % 400 == 0"),),
    ),
}
