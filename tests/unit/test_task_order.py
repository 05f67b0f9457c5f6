"""Which tasks may run together, and which can never be taken."""

import pytest
from support.task_lists import OPENSPEC, SAMPLES, labels, read

from ralph_tui.brief.tasks import order


@pytest.mark.parametrize(
    ("file", "rounds"),
    [
        ("specs/001-tides/tasks.md", ["T002 T003", "T004", "T005 T006", "T007", "T008"]),
        ("openspec/changes/tides/tasks.md", ["1.1", "1.2", "2.1"]),
        ("PRD.md", ["US-3", "US-2", "US-1"]),
        ("tasks.yaml", ["潮汐 chart Moon", "Print"]),
        ("tasks.json", ["3 1", "2"]),
    ],
)
def test_the_tasks_that_may_run_together(file, rounds):
    tasks, seen = read(SAMPLES[file][0], file).tasks, []
    while together := order.ready(tasks):
        seen.append(labels(together))
        tasks = [task._replace(state="done") if task in together else task for task in tasks]
    assert seen == rounds


@pytest.mark.parametrize(
    ("running", "parked", "ready"),
    [(["1.1 Heights"], [], "1.2"), (["1.1 Heights"], ["1.2 Times"], ""), (["2.1 Manual"], [], "")],
)
def test_a_section_waits_for_what_runs_or_is_parked(running, parked, ready):
    assert labels(order.ready(read(OPENSPEC).tasks, running, parked)) == ready


def test_a_need_in_a_later_section_goes_first():
    assert labels(order.ready(read("# A\n- [ ] T1 a (after T2)\n# B\n- [ ] T2 b").tasks)) == "T2"


def test_a_need_finds_its_title_however_the_accents_are_composed():
    text = "tasks:\n- {title: Menu, depends_on: [Cafe\u0301]}\n- {title: Caf\u00e9}\n"
    assert labels(order.ready(read(text, "tasks.yaml").tasks)) == "Caf\u00e9"


def test_what_needs_a_parked_or_deferred_task_is_stranded():
    text = "- [ ] T1 a\n- [ ] T2 b (after T1)\n- [ ] T3 c (after T2)\n"
    text += "- [ ] T4 d (deferred)\n- [ ] T5 e (after T4)"
    assert order.stranded(read(text).tasks, ["T1 a"]) == {
        "T2 b": "It needs “T1 a”, which is parked.",
        "T3 c": "It needs “T2 b”, which cannot be taken.",
        "T5 e": "It needs “T4 d (deferred)”, which is deferred.",
    }
