"""What the screens are made from: the layout, short names, diffs, and a run's course in words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from rich.cells import cell_len
from support.history import History

from ralph_tui.brief.flags import FLAGS
from ralph_tui.display import course, glossary, more_room
from ralph_tui.display.remedies import spelled, what_next
from ralph_tui.journal import events as ev
from ralph_tui.journal.summary import Summary, summarize
from ralph_tui.ui import interventions, layout
from ralph_tui.ui.pages import diff, names
from ralph_tui.ui.widgets import run_rows

PATCH = """\
diff --git a/t.py b/t.py
--- a/t.py
+++ b/t.py
@@ -7,2 +7,3 @@ def total():
 rate = 2
-total = float(amount) * rate
+total = Decimal(amount) * rate
+return total
"""


@pytest.mark.parametrize("rows", [1, 16, 100])
@pytest.mark.parametrize(
    ("width", "height"), [(200, 50), (120, 36), (110, 24), (100, 50), (80, 24), (48, 24)]
)
def test_the_list_takes_what_it_needs_up_to_two_fifths_and_the_plots_stay_in_view(width, height, rows):
    first, zoomed = (layout.of(width, height, is_zoomed, rows) for is_zoomed in (False, True))
    assert (first.list_height, zoomed.list_height) == (min(rows + 1, height * 2 // 5), 0)
    assert all(each.plots_width >= 26 or each.plots_height >= 3 for each in (first, zoomed))
    assert height - 4 - first.list_height - first.header - first.plots_height >= 3


@pytest.mark.parametrize(
    "expected",
    [
        {"tests/test_a.py::test_sum": "test_sum", "tests/test_a.py::test_div[1/2]": "test_div[1/2]"},
        {
            "tests/test_a.py::test_sum": "test_a.py test_sum",
            "tests/test_b.py::test_sum": "test_b.py test_sum",
        },
        {"pkg.mod.Case.test_one": "test_one"},
    ],
)
def test_a_short_name_keeps_what_tells_it_apart(expected):
    assert names.of_failures(expected, 30) == expected


@given(st.sets(st.integers(0, 999), min_size=2, max_size=20), st.integers(16, 60))
def test_long_names_that_differ_only_at_the_end_still_differ(numbers, width):
    short = names.of_failures({f"tests/t.py::test_{'very_' * 20}long[{n}]" for n in numbers}, width)
    assert len(set(short.values())) == len(numbers)
    assert max(map(cell_len, short.values())) <= width


def table(runs, width):
    cells = run_rows.cells(runs, [""] * len(runs))
    widths = run_rows.widths(cells, width)
    rows = (run_rows.row(each, widths) for each in run_rows.with_short_names(cells, widths.run))
    return [line.plain for line in (run_rows.heading(widths), *rows)]


def test_a_narrow_row_shortens_the_host_before_the_repository():
    run = Summary(id="a", name="a rather long name", state="running", repo="/work/shop", host="buildbox")
    assert " buildbox:shop " in table([run], 80)[1]
    assert " buil…:shop " in table([run], 40)[1]


@pytest.mark.parametrize(
    ("width", "columns"),
    [
        (200, "RUN REPO TREND ERRORS ITER COST NOW"),
        (77, "RUN REPO TREND ERRORS ITER COST NOW"),
        (52, "RUN TREND ERRORS COST NOW"),
        (45, "RUN TREND ERRORS NOW"),
        (36, "RUN ERRORS NOW"),
    ],
)
def test_the_table_fills_its_width_drops_columns_and_cuts_what_names_share(width, columns):
    run = replace(summarize(History(40).steps(30, 20).state), repo="/shop", cost_usd=1.5)
    ends = ["users", "orders", "refunds"]
    runs = [replace(run, id=end, name=f"Add the endpoint that lists {end}") for end in ends]
    heading, *rows = table(runs, width)
    assert heading.split() == columns.split()
    assert {cell_len(row) for row in rows} == {width}
    assert all(end[:4] in row for end, row in zip(ends, rows, strict=True))


def test_a_diff_has_line_numbers_and_marks_the_words_that_changed():
    lines = [line for entry in diff.of_patch(PATCH, "t.py") for line in entry.lines(70)]
    assert [line.plain.rstrip() for line in lines] == [
        "  ⋯ def total():",
        "  7   7  rate = 2",
        "  8     -total = float(amount) * rate",
        "      8 +total = Decimal(amount) * rate",
        "      9 +return total",
    ]
    marked = [line.plain[s.start : s.end] for line in lines for s in line.spans if "-word" in str(s.style)]
    assert marked == ["float", "Decimal"]
    assert any(lines[-1].plain[s.start : s.end] == "return" for s in lines[-1].spans)


@pytest.mark.parametrize(
    ("errors", "last", "outcome", "sentence", "advice"),
    [
        ([40, 30], {}, "max-iterations", "50 → 12 errors and falling", "It was still gaining"),
        ([12, 12], {}, "max-iterations", "50 → 12 errors", "Raise max_iterations to 5 and go on"),
        ([12, 12], {"write": {}}, "max-iterations", "50 → 12 errors", "More of the same may not help"),
        ([12, 12], {"claimed": True}, "gave-up", "false claim, 50 → 12 errors", "Do not trust its summary"),
        (
            [12, 12],
            {"error": "It exited 1."},
            "gave-up",
            "agent crashed, 50 → 12 errors",
            "made the agent fail",
        ),
    ],
)
def test_an_ended_run_says_what_happened_with_advice_that_fits(errors, last, outcome, sentence, advice):
    history = History(50, max_iterations=3).steps(*errors).step(12, **last)
    run = summarize(history.then(ev.Ended(outcome, "", worked=1)).state)
    assert course.sentence(run) == sentence
    assert advice in spelled(what_next(run).remedy)
    assert more_room.settings(run) == {"max_iterations": "5"}


@pytest.mark.parametrize(
    ("marked", "sent"),
    [
        ("working waiting held ended", ["Pause working", "Pause waiting"]),
        ("waiting held ended", ["SendBack held"]),
        ("waiting ended", ["SendBack waiting", "SendBack ended"]),
    ],
)
def test_the_pause_key_undoes_itself_on_runs_in_different_states(monkeypatch, marked, sent):
    states, requests = {"working": "running", "held": "paused"}, []
    monkeypatch.setattr(interventions, "send", lambda app, meanwhile, each: requests.extend(each))
    runs = [
        Summary(id=name, name=name, state=states.get(name, name), asked="pause" if name == "held" else None)
        for name in marked.split()
    ]
    interventions.Interventions(None, runs, None, print).pause()
    assert [f"{type(request).__name__} {request.run}" for request in requests] == sent


def test_the_help_explains_every_flag():
    assert FLAGS.keys() <= glossary.WORDS.keys()
