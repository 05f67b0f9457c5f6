"""What a typed key costs in the form, beside the message box."""

import statistics

from rig import cpu_seconds, machine, percentile_95, row

# For each field, the keys that lead to it, each with the text that shows that it has acted.
_FIELDS = {
    "message box": [("m", "Message")],
    "form": [("n", "Save only")],
}
_ROUNDS, _KEYS, _WORD, _PHRASE = 3, 120, 6, 24


def _type(terminal):
    """The milliseconds of CPU for each key, with the work that follows a pause, and each key's delay."""
    delays, before = [], cpu_seconds(terminal.process)
    for number in range(1, _KEYS + 1):
        # No letter comes twice, so that its arrival on the screen is known.
        letter = chr(0x100 + number) if number % _WORD else " "
        terminal.press(letter)
        if letter != " ":
            delays.append(terminal.shows(letter))
        terminal.idle(0.1 if number % _PHRASE else 0.6)
    return (cpu_seconds(terminal.process) - before) * 1000 / _KEYS, delays


def _measure(here, way):
    with here.terminal() as terminal:
        terminal.shows("The start")
        for key, text in way:
            terminal.press(key)
            terminal.shows(text)
        terminal.idle(3)
        return _type(terminal)


def typing():
    with machine() as here:
        here.start("sleep 600")
        rounds = [{name: _measure(here, way) for name, way in _FIELDS.items()} for _ in range(_ROUNDS)]
    cost = {name: statistics.median(each[name][0] for each in rounds) for name in _FIELDS}
    delay = {name: percentile_95([ms for each in rounds for ms in each[name][1]]) for name in _FIELDS}
    baseline = f"message box {cost['message box']:.1f} ms; shown in {delay['message box']:.0f} ms"
    ratio = cost["form"] / cost["message box"]
    figure = f"{cost['form']:.1f} ms of CPU, {ratio:.2f}×; shown in {delay['form']:.0f} ms"
    row("A key typed in the form", figure, baseline, "2×", ratio <= 2)
