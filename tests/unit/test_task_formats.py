"""Reading a task list: its tasks, what each needs, and why a list cannot be read."""

import json

import pytest
from support.task_lists import (
    KIRO,
    PRD,
    SAMPLES,
    SAVED,
    SPEC_KIT,
    TASKMASTER,
    labels,
    read,
)

from ralph_tui.brief.tasks import order, reading
from ralph_tui.brief.tasks.task import UnreadableError


def of_json(*items):
    return read(json.dumps(items), "p.json")


def by_id(text, id_, file="p.md"):
    return next(task for task in read(text, file).tasks if task.id == id_)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("file", SAMPLES)
def test_each_format_gives_its_order(file, saved):
    text, taken, done = SAMPLES[file]
    listed = reading.read(file, SAVED[saved](text))
    assert (labels(order.in_order(listed.tasks)), listed.fault) == (taken, None)
    assert sum(task.state == "done" for task in listed.tasks) == done


def test_a_story_is_one_task_with_its_prose_and_its_boxes():
    story = by_id(PRD, "US-1")
    assert (story.name, story.title) == ("US-1: Export the tide table", "Export the tide table")
    assert "in metres" in story.text and "Moon" not in story.text
    assert story.boxes == ("The linter is quiet", "There is a header row")


@pytest.mark.parametrize(
    ("text", "id_", "context"),
    [
        (
            SPEC_KIT,
            "T002",
            ("# Tasks: Tide table", "## Phase 1: Setup\n\n**Purpose**: A project that builds"),
        ),
        (KIRO, "2.2", ("# Implementation Plan", "- [-] 2. Harbour pages")),
        (KIRO, "3.1", ("# Implementation Plan", "- [ ] 3. Charts")),
        ("- Charts\n  - [ ] T1 Tests\n", "T1", ("- Charts",)),
        ("- [ ] T1 Read\n\nFor the printer:\n\n- [ ] T2 Tests\n", "T2", ("For the printer:",)),
        ("## Task 1: Charts\n- [ ] 1.1 Tests\n", "1.1", ("## Task 1: Charts",)),
    ],
)
def test_a_task_comes_with_what_it_stands_under(text, id_, context):
    assert by_id(text, id_).context == context


def test_a_box_comes_with_the_section_that_has_its_id():
    first, second = read(
        "- [ ] W-1 Gauge\n# W-1: Gauge\nIn metres.\n- [ ] W-2 Moon\n# W-2: Moon\nFull."
    ).tasks
    assert first.text == "- [ ] W-1 Gauge\n\n# W-1: Gauge\nIn metres."
    assert (second.text, second.context) == ("- [ ] W-2 Moon\n\n# W-2: Moon\nFull.", ())


@pytest.mark.parametrize("label", ["**Depends on:**", "### Dependencies"])
def test_a_story_may_list_its_dependencies(label):
    story = f"## US-2 B\nSoon.\n\n{label}\n- US-3\n\nSee:\n- US-1\n- [ ] b"
    text = f"## US-1 A\n- [ ] a\n{story}\n## US-3 C\n- [ ] c"
    assert by_id(text, "US-2").needs == ("US-3 C",)


def test_the_title_of_a_document_is_no_story():
    assert labels(read("# TIDE-3: Charts\n- [ ] Axes\n- [ ] Curve").tasks) == "Axes Curve"


def test_the_finished_steps_of_a_long_task_lose_their_notes():
    steps = [
        {"id": n, "title": f"Part {n}", "details": "Went well. " * 500, "status": "done"} for n in range(7)
    ]
    (task,) = of_json({"title": "Clock", "status": "pending", "subtasks": [*steps, {"title": "Leap"}]}).tasks
    assert "Leap" in task.text and "Part 6" in task.text and len(task.text) < 1000


@pytest.mark.parametrize(
    ("item", "name"),
    [
        ({"id": "T2", "title": "T2 add the chart"}, "T2 add the chart"),
        ({"id": "T2", "title": "[T2] - Add"}, "T2 Add"),
        ({"id": "T2", "title": "T20 is wrong"}, "T2 T20 is wrong"),
        ({"id": 3, "title": "3. Sort"}, "3 Sort"),
        ({"id": 3, "title": "3 ways to sort"}, "3 3 ways to sort"),
        ({"story": "Read the gauge"}, "Read the gauge"),
    ],
)
def test_a_name_has_its_id_once(item, name):
    assert of_json(item).tasks[0].name == name


@pytest.mark.parametrize(
    ("later", "sooner"),
    [(2, 1), ("10", "9"), ("P1", "p0"), ("low", "High"), ("high", "critical"), (None, 7), ("low", None)],
)
def test_priorities(later, sooner):
    listed = of_json({"id": "A", "priority": later}, {"id": "B", "priority": sooner})
    assert labels(order.in_order(listed.tasks)) == "B A"


@pytest.mark.parametrize(
    "needs",
    [
        *({key: ["B"]} for key in ("dependsOn", "depends_on", "dependencies", "deps", "blockedBy", "needs")),
        {"depends-on": "B"},
        {"dependencies": [{"id": "B"}]},
        {"after": ["Gauge"]},
        {"dependencies": ["B", "None", "An account with the weather service"], "requires": ["docker"]},
    ],
)
def test_dependencies_in_json(needs):
    listed = of_json({"id": "A", "priority": 1} | needs, {"id": "B", "title": "Gauge", "priority": 2})
    assert (listed.tasks[0].needs, listed.fault) == (("B Gauge",), None)


@pytest.mark.parametrize(
    ("words", "needs"),
    [
        (" (depends on T2, T3)", "T2 T3"),
        (" (Depends on: T002 and `T4`)", "T2 T4"),
        (" (depends on T2-T4)", "T2 T3 T4"),
        (" (slow; blocked by T3 for its schema)", "T3"),
        ("\n  - **Dependencies:** T4", "T4"),
        ("\n  _Depends on: T2_", "T2"),
        (" (depends on T2 T3)", "T2 T3"),
        (" (depends on T2 (the schema), T3)", "T2 T3"),
        (", depends on T3", "T3"),
        ("\n  - Depends on:\n    - T2\n    - T4: its tables\n  - T3 is alike", "T2 T4"),
        ("\n  **Dependencies:**\n  - T3", "T3"),
        (" (depends on the weather)", ""),
        (" (needs 3 more servers)", ""),
        ("\n  Dependencies: S3, numpy", ""),
        ("\n  ```\n  Depends on: T2\n  ```", ""),
    ],
)
def test_dependencies_in_markdown(words, needs):
    listed = read(f"- [ ] T1 Chart{words}\n- [ ] T2 a\n- [ ] T3 b\n- [ ] T4 c\n")
    assert (" ".join(name[:2] for name in listed.tasks[0].needs), listed.fault) == (needs, None)


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("## Optional\n- [ ] A", "optional"),
        ("## 5. Nice to have (if time allows)\n### Watches\n- [ ] A", "optional"),
        ("## Phase 9: Polish (optional)\n- [ ] A", "optional"),
        ("## Optional Enhancement Tasks\n- [ ] A", "optional"),
        ("## Second release (Future)\n- [ ] A", "deferred"),
        ("## Future work\n- [ ] A", "deferred"),
        ("- [ ] B (optional)\n  - [ ] A", "optional"),
        ("- [ ] T1 [BLOCKED] A", "blocked"),
        ("- [ ] A\n  Status: deferred", "deferred"),
        ("## Optional\n- [x] A", "done"),
        ("## Optional chaining\n- [ ] A", "open"),
        ("## Backlog\n- [ ] A", "open"),
        ("# Future work\n- [ ] A", "open"),
        ("- [ ] Add an (optional) phone field", "open"),
        ("- [ ] List blocked users", "open"),
    ],
)
def test_tasks_that_are_set_aside(text, state):
    assert read(text).tasks[-1].state == state


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({"status": "Blocked"}, "blocked"),
        ({"status": "Done."}, "done"),
        ({"status": "ｄｏｎｅ"}, "done"),
        ({"passes": False, "status": "on_hold"}, "deferred"),
        ({"passes": False, "optional": True}, "optional"),
        ({"passes": False, "status": "done", "blocked": False}, "open"),
        ({"passes": True, "status": "blocked"}, "done"),
    ],
)
def test_states_in_json(fields, state):
    assert of_json(fields).tasks[0].state == state


@pytest.mark.parametrize(
    ("text", "checks"),
    [
        ("- [ ] A\n  Check: `make a`\n- [ ] B", [("make a",), ()]),
        ("- [ ] A\n  - **Check:** ``echo `x` **y`` twice", [("echo `x` **y",)]),
        ("- [ ] A\n\nCheck: `make a`\n\n- [ ] B\nCheck: `make b`", [("make a",), ("make b",)]),
        ("- [ ] A\n\t- [ ] B\n\t  Check: `make b`", [(), ("make b",)]),
        ("- [ ] A\n  Check: that it looks right", [()]),
    ],
)
def test_a_check_belongs_to_the_task_above_it(text, checks):
    assert [task.checks for task in read(text).tasks] == checks


@pytest.mark.parametrize(
    ("listed", "fault"),
    [
        (lambda: read("- [ ] T1 a (depends on T2)\n- [ ] T2 b (depends on T1)"), "T1 needs T2 needs T1"),
        (lambda: read("- [ ] T1 a (depends on T1)"), "T1 needs T1"),
        (lambda: read("- [ ] T1 a\n  Needs: T7"), "no task: T1 needs T7"),
        (lambda: of_json({"id": "A", "dependsOn": ["ghost"]}), "no task: A needs ghost"),
        (lambda: read("- [x] T1 a (depends on T2, T9)\n- [ ] T2 b (depends on T1)"), None),
        (lambda: read("- [ ] 1. a (depends on 1.1)\n  - [ ] 1.1 b (depends on 1)\n  - [ ] 1.2 c"), None),
    ],
)
def test_a_cycle_or_a_dependency_on_nothing_is_named(listed, fault):
    assert fault in listed().fault if fault else listed().fault is None


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("p.yaml", "tasks:\n\t- title: A", "not valid YAML at line 2 .* not tabs"),
        ("p.yaml", "```yaml\ntasks: []\n```", "line 1 .* Remove the ``` lines"),
        ("p.json", "```json\n[]\n```", "line 1 .* Remove the ``` lines"),
        ("p.json", "[\n  // first\n  {}]", "line 2 .* Remove the comment"),
        ("p.json", '[{"id": 1},\n]', "Remove the comma"),
        ("p.json", "[{“id”: 1}]", "plain double quotes"),
        ("p.json", "\n", "is empty"),
        ("p.json", '[{"id": 1}', r"\)\. Fix it"),
        ("p.jsonl", "[\n{}\n]", "one JSON array"),
        ("p.yaml", "a: &a [x]\ntasks: *a", r"alias \*a"),
        ("p.yaml", "[" * 100_000, "nested too deeply|nesting depth"),
        ("p.md", "".join(f"{'  ' * n}- [ ] A\n" for n in range(60)), "nested too deeply"),
        ("p.jsonl", '{"id": "a"}\n\n{"id"', "not valid JSON at line 3"),
        ("p.md", "- [ ] A\n" * 300_000, "over 2 MB"),
        ("p.md", "".join(f"- [ ] T{n} a (after T1-T999)\n" for n in range(1, 1000)), "over 200,000 dep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_list_that_cannot_be_read_says_why(file, text, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(text, file)


def test_taskmaster_is_read_at_the_tag_in_use():
    files = {
        ".taskmaster/tasks/tasks.json": TASKMASTER.encode(),
        ".taskmaster/state.json": b'{"currentTag":"moon"}',
    }
    assert [task.name for task in reading.load(".taskmaster/tasks/tasks.json", files.get).tasks] == [
        "1 Phases"
    ]
