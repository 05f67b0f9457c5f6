"""Reading a metric's number, and comparing it with the first."""

import pytest

from ralph_tui.brief import source
from ralph_tui.brief.metric import read_metric
from ralph_tui.evidence.checks import numbers
from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.journal.records import Scale
from ralph_tui.system.errors import InputError


def measured(output, pattern=None, scale=None):
    return numbers.measured_by(CommandResult("bench", 0, output, False), pattern, scale)


@pytest.mark.parametrize(
    ("output", "pattern", "number", "unit"),
    [
        ("took 12ms.", None, 12, "ms"),
        ("loss: -1.5e-3\n", None, -0.0015, ""),
        ("run-3", None, 3, ""),
        ("1,234,567.5 bytes", None, 1234567.5, "bytes"),
        ("score .75", None, 0.75, ""),
        ("took 1,5 s", None, 1.5, "s"),
        ("0,500", None, 0.5, ""),
        ("1.234,5", None, 1234.5, ""),
        ("3,10,95", None, 95, ""),
        ("real\t1m2,500s", None, 62.5, "s"),
        ("4.0K\tdist", None, 4, "K"),
        ("2048 dist/app.js", None, 2048, ""),
        ("17 main.js", None, 17, ""),
        ("900 ops/s", None, 900, "ops/s"),
        ("12 info lines", None, 12, "info"),
        ("\x1b[1mTOTAL\x1b[0m 120 18 85%\r\n3 passed in 0.1s", r"TOTAL.* (\d+)%", 85, "%"),
        ("mean=1\nmean=2\nmax=9", r"^mean=\d+$", 2, ""),
        ("mean 1.9 s ± 20 ms", r"mean ([\d.]+)", 1.9, "s"),
    ],
)
def test_the_number_and_its_unit_are_read(output, pattern, number, unit):
    reading = measured(output, pattern)
    assert (reading.value, reading.scale.unit) == (number, unit)


@pytest.mark.parametrize(
    ("first", "later", "pattern", "result"),
    [
        ("mean: 950.0 ms", "mean: 1.90 s", None, 1900),
        ("mean: 950 ms", "mean: 0.95 s", None, 950),
        ("mean: 950 ms", "mean: 1.9 s", r"mean: ([\d.]+)", 1900),
        ("1.5 s", "800 µs", None, 0.0008),
        ("59 s", "1m1s", None, 61),
        ("2 MB", "900 kB", None, 0.9),
        ("1.0M\tdist", "512K\tdist", None, 0.5),
        ("3 errors", "1 error", None, 1),
        ("accuracy: 0.8", "accuracy: 0.9\nsaved 3 files", None, 0.9),
        ("step 9 loss 0.8", "step 300 loss 0.7", None, 0.7),
        ("size 5", "the new size: 4", None, 4),
        ("took 5 s", "now it is 4 s", None, 4),
        ("loss: 0.5", "could not load data, errors 0", None, "no number after “loss”"),
        ("elapsed 0:59.10", "elapsed 1:02.50", None, 62.5),
        ("0:59", "1:00:01", None, 3601),
        ("took 45 s", "took 2 min 3 s", None, 123),
        ("took 45 s", "took 1 hour, 2 minutes", None, 3720),
        ("took 45 s", "took 1h2m3.5s", None, 3723.5),
        ("size 5", "size 4\nsizes 9", None, 4),
        ("accuracy: 0.8", "step 300 done\naccuracy: nan", None, "printed no number: accuracy: nan"),
        ("0.8", "step 300\n-Infinity", None, "printed no number"),
        ("accuracy: 0.8", "step 300 done\naccuracy: None", None, "printed no number"),
        ("at 9 loss 0.8", "at 9 loss 0.1\nat 10 loss nan", r"loss ([\d.]+)", "printed no number that"),
        ("1", "1e999", None, "printed no number"),
        ("3 passed", "3 passed", r"(\d+) passed|TOTAL", 3),
        ("900 ops/s", "1.2 kops/s", None, "the unit kops/s, where the first had the unit ops/s"),
        ("950 ms", "0.5", None, "no unit, where the first had the unit ms"),
        ("950 ms", "3 MB", None, "the unit MB"),
        ("5", "10,95", None, "may be one number or two"),
    ],
)
def test_a_later_number_is_compared_in_the_first_ones_unit_or_refused(first, later, pattern, result):
    scale = measured(first, pattern).scale
    if isinstance(result, str):
        with pytest.raises(numbers.UnmeasuredError, match=result):
            measured(later, pattern, scale)
    else:
        assert measured(later, pattern, scale).value == result


@pytest.mark.parametrize(
    ("keys", "unit", "misfit", "target"),
    [
        ({}, "ms", "is a time, in ms, and has no goal", None),
        ({}, "kB", "is a size", None),
        ({"target": "90%"}, "%", None, 90),
        ({"goal": "max"}, "ms", None, None),
        ({"goal": "min", "target": "250 ms"}, "s", None, 0.25),
        ({"goal": "min", "target": "250"}, "ms", None, 250),
        ({"goal": "min", "target": "2MB"}, "s", "target is in MB, but the number is in s", None),
    ],
)
def test_a_metric_must_fit_the_unit(keys, unit, misfit, target):
    metric, scale = read_metric({"command": "bench"} | keys), Scale(unit)
    assert misfit in metric.misfit(scale) if misfit else metric.misfit(scale) is None
    assert metric.in_unit_of(scale).target == target


def with_settings(front, *each_time):
    brief = source.BriefSource("job.md", f"---\n{front}\n---\nWork.")
    for pairs in each_time:
        brief = brief.with_overrides(source.assignments(pairs.split(";")))
    return brief


def test_one_key_within_a_map_is_set():
    metric = (
        with_settings("metric: {command: du, goal: min}", "metric.target=90;metric.pattern=[0-9]+")
        .resolve()
        .metric
    )
    assert (metric.command, metric.goal, metric.target, metric.pattern) == ("du", "min", 90, "[0-9]+")
    assert with_settings("metric: du", "metric.goal=min").resolve().metric.meaning == ("du", None, "min")
    assert with_settings("metric: du", "metric.goal=min", "metric=wc").resolve().metric.goal == "max"
    verifier = with_settings("verifier: Read it", "verifier.model=opus").resolve().verifier
    assert (verifier.prompt, verifier.model) == ("Read it", "opus")
    respond = with_settings("respond: {stuck: pause}", "respond.false-claim=stop").resolve().respond
    assert respond == {"stuck": ("pause",), "false-claim": ("stop",)}


@pytest.mark.parametrize(
    ("pair", "complaint"),
    [
        ("metric.targit=1", "nearest is target"),
        ("check.x=1", "no keys within"),
        ("metrik.goal=min", "is metric"),
    ],
)
def test_a_wrong_key_within_a_map_is_named(pair, complaint):
    with pytest.raises(InputError, match=complaint):
        with_settings("metric: du", pair).resolve()
