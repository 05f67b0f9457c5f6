"""Why the check fails: each failure with its message and its history, the raw output, and the prompt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ralph_tui.display.phrases import Tone, check_sentence
from ralph_tui.fleet.views.outputs import CheckOutput
from ralph_tui.journal.records import Point
from ralph_tui.system.text import count, one_line
from ralph_tui.ui.pages import names
from ralph_tui.ui.pages.entries import Entry, Part, Prose, View, row, verbatim

_INDENT = 2
# For a name that fails once, two or three times, up to seven times, and more often.
_SHADES = "✖▒▓█"
_TREND_NEEDS, _TREND_WIDTH = 64, 15


def entries(view: View) -> list[Entry]:
    detail, check, point = view.detail, view.detail.check, view.detail.point
    if check is None:
        return []
    if is_streaming(view):
        return [row(("The check is running.", "heading")), *verbatim(check.output)]
    if point is None or point.check is None:
        is_unset = point and view.run.kind.can_land and not any(each.check for each in detail.points)
        no_check = (
            "No check is set. Add one in the brief {edit}." if is_unset else "No check has seen these files."
        )
        return [Entry(view.keymap.spelled(no_check), "quiet"), *_prompt(view, check)]
    earlier = [
        p for p in detail.points if p.check and p.iteration < point.iteration and p.phase == point.phase
    ]
    history = [*earlier[-max(min(view.width // 6, 24), 4) + 1 :], point]
    return [
        Entry(_verdict(history), "good" if point.check.passed else "bad"),
        *_output(view, check, is_wanted=point.check_fails and not point.failing),
        *_prompt(view, check),
        *_failures(view, history, check.messages),
    ]


def is_streaming(view: View) -> bool:
    """Tell whether the running check has the whole tab, as it does while there are no failures to read."""
    check, point = view.detail.check, view.detail.point
    return bool(check and check.is_running and not view.search and not (point and point.failing))


def _verdict(history: Sequence[Point]) -> str:
    point = history[-1]
    assert point.check
    words = f"{f'Iteration {point.iteration}' if point.iteration else 'At the start'}: "
    words += check_sentence(point.check, "the")
    if len(history) > 1 and None not in (point.counted, history[-2].counted):
        before, now = Counter(history[-2].failing), Counter(point.failing)
        words += f"; {(before - now).total()} fixed, {(now - before).total()} new" * bool(before or now)
    return f"{words}."


def _output(view: View, check: CheckOutput, is_wanted: bool) -> list[Entry]:
    if not (check.output or check.is_running):
        return []
    lines = check.output.count("\n")
    is_open = bool(view.search) or view.is_open("output", is_wanted)
    title: Part = ("The check is running", "heading") if check.is_running else ("Raw output", "plain")
    heading = row(title, (f"  {count(lines, 'line')}", "quiet"), key="output", is_open=is_open)
    if not is_open:
        return [heading, *(verbatim(check.output[-400:], _INDENT, "quiet")[-3:] if check.is_running else ())]
    return [heading, *verbatim(check.output, _INDENT)]


def _prompt(view: View, check: CheckOutput) -> list[Entry]:
    if not check.prompt:
        return []
    is_open = view.is_open("prompt", bool(view.search))
    heading = row((f"The prompt of iteration {check.prompted_in}", "plain"), key="prompt", is_open=is_open)
    return [heading, *([Prose(check.prompt, indent=_INDENT)] if is_open else [])]


def _failures(view: View, history: Sequence[Point], messages: dict[str, str]) -> Iterator[Entry]:
    failing = [Counter(point.failing) for point in history]
    flips = Counter(name for before, after in pairwise(failing) for name in before.keys() ^ after.keys())
    everyone = {name for counts in failing for name in counts}
    # Those that come and go are the most telling, then the new ones. The fixed ones come last.
    order = sorted(everyone, key=lambda name: (flips[name] < 2, name not in failing[-1], -flips[name], name))
    has_trend = view.width >= _TREND_NEEDS
    short = names.of_failures(everyone, max(view.width - len(history) - 4 - _TREND_WIDTH * has_trend, 8))
    for name in order:
        fails_now, key = name in failing[-1], f"failure:{name}"
        cells = [_cell(point, counts[name]) for point, counts in zip(history, failing, strict=True)]
        words, tone = _trend(flips[name], fails_now, [name in counts for counts in failing])
        right: list[Part] = [*cells, (f" {words:<{_TREND_WIDTH - 1}}" * has_trend, tone)]
        is_open = view.is_open(key, bool(view.search))
        yield row((short[name], "plain" if fails_now else "quiet"), right=right, key=key, is_open=is_open)
        message = messages.get(name, "") if fails_now else ""
        if is_open:
            yield Entry(name, "quiet", indent=2 * _INDENT)
            yield from verbatim(message, 2 * _INDENT, "bad")
        elif message:
            yield row((one_line(message.partition("\n")[0], 300), "bad"), indent=2 * _INDENT)


def _trend(flips: int, fails_now: bool, failed: Sequence[bool]) -> tuple[str, Tone]:
    if flips >= 2:
        return "comes and goes", "warn"
    if not fails_now:
        return "fixed", "good"
    return ("always", "quiet") if all(failed) else ("new", "warn")


def _cell(point: Point, times: int) -> Part:
    if times:
        return _SHADES[min(times.bit_length(), len(_SHADES)) - 1], "bad"
    # A check that was cut short says nothing of the failures that it does not name.
    return ("?", "warn") if point.counted is None else ("·", "quiet")
