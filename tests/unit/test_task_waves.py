"""The order that a list's owner meant, in the formats of other tools."""

import json

import pytest
from support.task_lists import labels, read

from ralph_tui.brief import source
from ralph_tui.brief.tasks import marking, order, reading, task_files
from ralph_tui.fleet.authoring import task_order

KIRO = ".kiro/specs/tides/tasks.md"
GAUGE = """\
- [ ] 1. Gauge
  - [ ] 1.1 Reader
  - [ ] 1.2 Rounding
- [ ] 2. Checkpoint - all tests pass
- [ ] 3. Chart
  - [ ] 3.1 Axes
  - [ ] 3.2 Curve
"""
WAVES = """
```json
{"waves": [{"id": 0, "tasks": ["1.1", "3.1"]}, {"id": 1, "tasks": ["1.2"]}, {"tasks": ["3.2"]}]}
```"""
HEADINGS = "# Tides\n\n### Task 1: Gauge\n\n**Step 1:** Test it.\n\n### Task 2: Chart\n\nIn metres.\n"
ONE_FILE = """\
---
id: TASK-7
title: 'Export: the week'
status: To Do
assignee: [@somebody]
dependencies:
  - task-3
---

## Description

In metres.

## Acceptance Criteria
- [ ] #1 It has a header row
"""


def stories(*fields):
    return json.dumps([{"id": f"S{n}", "passes": False} | each for n, each in enumerate(fields, 1)])


def subtasks(*needs):
    steps = ([{"id": 1, "status": "pending"}, {"id": 2, "dependencies": each}] for each in needs)
    return json.dumps([{"id": n, "status": "pending", "subtasks": each} for n, each in enumerate(steps, 1)])


def waves_of(listed):
    return " | ".join(map(labels, order.waves(listed.tasks)))


@pytest.mark.parametrize(
    ("file", "text", "waves"),
    [
        ("prd.json", stories({"priority": 2}, {"priority": 1}, {"priority": 3}), "S2 | S1 | S3"),
        ("prd.json", stories({"priority": 1}, {"priority": 2}, {"priority": 1}), "S1 S3 | S2"),
        (
            "prd.json",
            stories({"priority": 1}, {"priority": 2}, {"priority": 3, "deps": ["S1"]}),
            "S1 S2 | S3",
        ),
        ("prd.json", stories({}, {}), "S1 S2"),
        ("p.md", "- [ ] T1 a [P2]\n- [ ] T2 b [P1]", "T2 | T1"),
        (KIRO, GAUGE, "1.1 | 1.2 | 1 | 2 | 3.1 | 3.2 | 3"),
        (KIRO, GAUGE + WAVES, "1.1 3.1 | 1.2 | 1 | 2 | 3.2 | 3"),
        (KIRO, GAUGE + '\n```\n{"waves": [{"tasks": ["1", "3"]}]}\n```', "1.1 | 1.2 | 1 | 2 | 3.1 | 3.2 | 3"),
        (KIRO, GAUGE + '\n```\n{"waves": [{"tasks": \n```', "1.1 | 1.2 | 1 | 2 | 3.1 | 3.2 | 3"),
        (
            "p.md",
            "- [ ] 1.1 a\n- [ ] 1.2 (P) b\n- [ ] 1.3 (P) c\n- [ ] 1.4* d\n- [ ] 1.5 e",
            "1.1 | 1.2 1.3 | 1.5",
        ),
        ("p.md", "- [ ] 1. (P) a\n  - [ ] 1.1 b\n  - [ ] 1.2 c\n- [ ] 2. (P) d", "1.1 2 | 1.2 | 1"),
        ("tasks.json", subtasks(["2.1"], [1], [2.2]), "2 | 1 3"),
        ("tasks.json", subtasks(["2.1"], ["1.1"]), "2 | 1"),
        ("p.md", HEADINGS, "1 | 2"),
        (
            "p.md",
            HEADINGS + "\n## Success criteria\n- [ ] Nothing broke\n- [ ] It is fast",
            "1 | 2 | Success criteria",
        ),
        ("p.md", HEADINGS.replace("Gauge", "Gauge ✅"), "2"),
        ("p.md", "- [ ] Task 1: Gauge\n- [ ] Task 2: Chart\n\n" + HEADINGS, "1 2"),
        ("p.md", "## Этап 1: а\nТекст\n## Этап 2: б\nТекст", "Этап 1: а | Этап 2: б"),
        ("p.md", "### Задача 1: Датчик\n- [ ] код\n- [ ] тесты\n### 任务2：图\n- [ ] 画", "код | тесты | 画"),
        ("p.md", "### Kazi 1: Kipimo\n- [ ] Hatua 1: a\n- [ ] Hatua 2: b", "Kazi 1: Kipimo"),
        ("p.md", "### Kazi 1: Kipimo\n- [ ] a\n- [ ] b", "a | b"),
        ("p.md", "### Phase 1: Gauge\n- [ ] a\n- [ ] b", "a b"),
        ("openspec/changes/x/tasks.md", "- [-] 1.1 a\n- [ ] 1.2 b", "1.1 | 1.2"),
        ("p.md", "Marks: `[ ]` to do, `[-]` started\n\n- [-] a\n- [ ] b", "a b"),
        ("p.md", "Marks: `[-]` skipped, `[x]` done\n\n- [-] a\n- [ ] b", "b"),
        ("p.md", "## Key\n- [-] under way\n## Tasks\n- [-] a", "a"),
        ("p.md", "Legend:\n- [ ] to do\n- [-] begun\n\n- [ ] a\n- [-] b", "a b"),
        ("backlog/tasks/task-7 - Export.md", ONE_FILE, "TASK-7"),
    ],
)
def test_the_waves_of_a_list(file, text, waves):
    listed = read(text, file)
    assert (waves_of(listed), listed.fault) == (waves, None)
    tasks, rounds = listed.tasks, []
    while together := order.ready(tasks):
        rounds.append(labels(together))
        tasks = [task._replace(state="done") if task in together else task for task in tasks]
    assert " | ".join(rounds) == waves


@pytest.mark.parametrize(
    ("line", "name", "checks"),
    [
        ("T1 Gauge (Check: `make a (b)`)", "T1 Gauge", ("make a (b)",)),
        ("T1 Gauge — Check: `make a`", "T1 Gauge — Check: `make a`", ("make a",)),
        ("T1 Fix the type check: `mypy`", "T1 Fix the type check: `mypy`", ()),
    ],
)
def test_a_check_may_stand_in_the_tasks_own_line(line, name, checks):
    (task,) = read(f"- [ ] {line}").tasks
    assert (task.name, task.checks) == (name, checks)


@pytest.mark.parametrize(
    ("file", "text", "marked"),
    [
        ("p.md", HEADINGS, HEADINGS.replace("### Task 1", "### [x] Task 1")),
        ("backlog/7.md", ONE_FILE, ONE_FILE.replace("To Do", "Done").replace("[ ]", "[x]")),
    ],
)
def test_a_heading_or_a_file_is_marked_and_keeps_its_name(file, text, marked):
    before = read(text, file).tasks
    assert marking.mark_done(file, text.encode(), before[0]).decode() == marked
    assert [task.name for task in read(marked, file).tasks] == [task.name for task in before]


def test_a_folder_has_a_task_in_each_file():
    other = ONE_FILE.replace("TASK-7", "task-3").replace("task-3\n---", "task-1\n---")
    data = task_files.pack({"a.md": ONE_FILE.encode(), "b.md": other.encode(), "readme.md": b"- [ ] Read"})
    listed = reading.read("backlog/tasks", data)
    assert (waves_of(listed), listed.tasks[1].title) == ("task-3 | TASK-7", "Export: the week")
    assert "In metres." in listed.tasks[1].text
    files = task_files.unpack(marking.mark_done("backlog/tasks", data, listed.tasks[0]))
    assert (files["a.md"], b"status: Done" in files["b.md"]) == (ONE_FILE.encode(), True)


def linted(folder, text, front="parallel: 3"):
    (folder / "p.md").write_text(text)
    brief = source.BriefSource("job.md", f"---\ntasks: p.md\n{front}\n---\nWork.").resolve()
    (found,), advice = task_order.of_brief(brief, folder)
    return found.lines(), " ".join(f"{each.kind}: {each.message}" for each in advice)


def test_lint_shows_the_waves_and_what_it_left_out(tmp_path):
    text = "## Reader\n- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c (after T1)\n## Docs\n- [ ] T4 d\n- [-] T5 e"
    assert linted(tmp_path, text) == (
        [
            "p.md: 4 tasks to do in 3 waves, 0 done.",
            "  Wave 1, under “Reader”, 2 together:",
            "    T1 a",
            "    T2 b",
            "  Wave 2:",
            "    T3 c  (after T1)",
            "  Wave 3, under “Docs”, after all of wave 2:",
            "    T4 d",
            "  Not taken: T5 e. It is cancelled.",
        ],
        "",
    )


@pytest.mark.parametrize(
    ("text", "front", "advice"),
    [
        ("- [ ] a\n- [ ] b", "parallel: 2", "no-task-order: p.md gives no order"),
        ("- [ ] a\n- [ ] b", "parallel: 1", ""),
        ("- [ ] a [P]\n- [ ] b [P]", "parallel: 2", ""),
        (
            "## US-1: a\nText\n## US-2: b\nText\n## Last\n- [ ] c",
            "",
            "not read as tasks: “US-1: a” and “US-2: b”",
        ),
        (
            "- [ ] a (Check: make a)\n- [ ] b\n  Check: `make`",
            "task_checks: true",
            "no command in the check of “a",
        ),
    ],
)
def test_lint_advises_on_a_list(tmp_path, text, front, advice):
    said = linted(tmp_path, text, front)[1]
    assert advice in said if advice else not said
