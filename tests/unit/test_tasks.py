"""Reading task lists and the work log."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.world import RECORDINGS

from ralph_tui.brief.tasks import tracking
from ralph_tui.evidence import work_log

FORMS = RECORDINGS / "forms"
EXPECTED = json.loads((FORMS / "expected.json").read_text())


def forms(*kinds):
    return [name for name, want in EXPECTED.items() if want["kind"] in kinds]


@pytest.mark.parametrize("name", forms("tasks", "prd"))
def test_task_forms(name):
    want, got = EXPECTED[name], tracking.follow(name, (FORMS / name).read_bytes(), None)
    right = [(reading["done"] or 0, reading["total"] or 0) for reading in (want, want.get("alt", want))]
    assert (got.done, got.total) in right
    assert got.total or (got.problem and not got.all_done)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tasks/all-tasks-in-long-fence.md", "only in code"),
        ("tasks/emoji-table.md", "has no task"),
        ("tasks/merge-conflict.md", "merge conflict"),
        ("prd/half-written.json", "not valid JSON at line 9"),
        ("prd/phases-no-status.json", "marks no task as done"),
    ],
)
def test_a_troubled_list_names_the_cause(name, cause):
    assert cause in tracking.follow(name, (FORMS / name).read_bytes(), None).problem


@pytest.mark.parametrize("name", forms("log"))
def test_log_forms(name):
    want, log = EXPECTED[name], work_log.read((FORMS / name).read_bytes())
    assert len(log.entries) == want["entries"]
    if log.entries:
        assert want["latest"] in log.entries[-1].title
        assert log.entries[-1].iteration == want.get("iteration")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "body", ["", "Edited a.py.\n```sh\n# 2 tests\n\nmake\n```\n", "潮汐表。" * 30, "word " * 300]
)
@pytest.mark.parametrize("entries", [3, 6, 40, 301, 3000])
def test_the_latest_entries_are_those_of_the_whole_log(entries, body, order, encoding):
    parts = [f"## Iteration {number}\n{body}\n" for number in range(1, entries + 1)]
    latest = work_log.latest(("# Log\n" + "".join(parts[::order])).encode(encoding), 5)
    assert [entry.text.strip() for entry in latest] == [part.strip() for part in parts[-5:]]


def test_utf16_appended_to_a_log_is_shown():
    assert "- Read times" in work_log.read((FORMS / "log/progress-utf16-tail.txt").read_bytes()).text


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n---\n"])
def test_a_log_without_headings(gap):
    log = work_log.read(("# Log\n" + gap.join(f"Iteration {n}: edited a.py" for n in (3, 2, 1))).encode())
    assert ([entry.iteration for entry in log.entries], log.newest_first) == ([1, 2, 3], True)


@given(st.lists(st.sampled_from([*'\n\0#-`[]{}",: x1', "- [ ] ", "## ", '"tasks"', '"phases"', "```"])))
def test_any_text_gives_a_reading_or_a_cause(pieces):
    data = "".join(pieces).encode()
    for name in ("a.md", "a.json"):
        tasks = tracking.follow(name, data, None)
        assert tasks.total or tasks.problem
    assert all(entry.title for entry in work_log.read(data).entries)


@pytest.mark.parametrize(
    ("after", "ticked", "vanished"),
    [
        ("[x] Read|[x] Draw the chart|[ ] Print", ("Draw the chart",), ()),
        ("[x] Read|[x] Draw the chart (iteration 4, see chart.py)|[ ] Print", ("Draw the chart",), ()),
        ("[x] Read|[x] Added an SVG plot|[ ] Print", ("Added an SVG plot",), ()),
        ("[ ] Draw the chart|[ ] Print", (), ()),
        ("[x] Read|[ ] Axes|[ ] Legend|[ ] Print", (), ()),
        ("[x] Read|[ ] Draw the chart|[ ] Print|[x] Thought hard", (), ()),
        ("[x] Read|[ ] Draw the chart|[x] Added a page for the printer", (), ()),
        ("[x] Read|[ ] Print", (), ("Draw the chart",)),
        ("[x] Read|[-] Draw the chart|[ ] Print", (), ("Draw the chart",)),
    ],
)
def test_tasks_may_be_reworded_split_and_pruned_but_not_dropped(after, ticked, vanished):
    def listed(items):
        return "".join(f"- {item}\n" for item in items.split("|")).encode()

    before = tracking.follow("p.md", listed("[x] Read|[ ] Draw the chart|[ ] Print"), None)
    now = tracking.follow("p.md", listed(after), before)
    assert (now.completed, now.vanished) == (ticked, vanished)


def test_a_box_pasted_with_no_break_spaces_is_still_open():
    assert tracking.follow("p.md", "- [x] Read\n-\xa0[\xa0]\xa0Draw\n".encode(), None).open == ("Draw",)
