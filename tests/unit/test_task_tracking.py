"""Following a task list from one iteration to the next, and storing it."""

import json

import pytest

from ralph_tui.brief.tasks import tracking
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.records import Point
from ralph_tui.journal.task_changes import Codec

LONG = "".join(
    f"- [ ] Migrate module number {n} of the billing service to the new API\n" for n in range(2000)
)


def followed(*versions, file="p.md"):
    tasks = None
    for text in versions:
        tasks = tracking.follow(file, text.encode(), tasks)
    return tasks


def boxes(items):
    return "".join(f"- {item}\n" for item in items.split("|"))


@pytest.mark.parametrize(
    ("after", "completed", "vanished"),
    [
        ("[x] T1 Plot it with SVG|[ ] T2 Print", ("T1 Draw",), ()),
        ("[ ] T1 Read|[x] T2 Draw|[ ] T3 Print", ("T1 Draw",), ()),
        ("[x] Draw|[ ] Print", ("T1 Draw",), ()),
        ("[x] T1a Axes|[ ] T1b Curve|[ ] T2 Print", (), ()),
        ("[ ] T2 Print|[ ] T3 Axes|[ ] T4 Curve", (), ()),
        ("[ ] T1 Print", (), ("T1 Draw",)),
        ("[x] T9 Drew|[ ] T2 Print", (), ("T1 Draw",)),
        ("[ ] T9 Rest|[ ] T2 Print", (), ("T1 Draw",)),
    ],
)
def test_a_task_is_known_by_its_id_unless_it_was_renumbered(after, completed, vanished):
    now = followed(boxes("[ ] T1 Draw|[ ] T2 Print"), boxes(after))
    assert (now.completed, now.vanished) == (completed, vanished)


def test_a_story_with_another_id_is_no_replacement():
    before = [{"id": "US-2", "title": "Add the DELETE /users endpoint", "passes": False}]
    after = [{"id": "US-9", "title": "Add the GET /users endpoint", "passes": True}]
    now = followed(json.dumps(before), json.dumps(after), file="prd.json")
    assert (now.completed, now.vanished) == ((), ("US-2 Add the DELETE /users endpoint",))


@pytest.mark.parametrize("second", ["", "- [-] b\n", "- [ ] b (optional)\n"])
def test_a_story_cannot_be_finished_by_dropping_a_box(second):
    story = "## S-1 Export\n- [x] a\n"
    versions = [f"{story}- [ ] b\n", story + second, f"{story}{second}\n"]
    assert followed(*versions).vanished == ("A box of S-1 Export",)
    assert followed(*versions, f"{story}- [x] b\n").vanished == ()


def test_boxes_that_come_to_belong_to_a_story_have_not_vanished():
    assert followed(boxes("[ ] a|[ ] b|[ ] a"), "## S-1 Export\n" + boxes("[ ] a|[ ] b|[ ] a")).vanished == ()


def test_an_open_task_stays_open_when_it_is_set_aside():
    now = followed(boxes("[ ] Draw|[ ] Fax (optional)"), boxes("[ ] Draw (deferred)|[ ] Fax (optional)"))
    assert (now.open, now.aside, now.all_done) == (("Draw",), ("Fax (optional)",), False)


def test_a_finished_task_that_others_need_may_be_removed():
    now = followed(boxes("[x] T1 Read|[ ] T2 Draw (depends on T1)"), boxes("[ ] T2 Draw (depends on T1)"))
    assert (now.open, now.problem) == (("T2 Draw",), None)


def test_one_word_changed_in_each_of_2000_tasks():
    before = followed(LONG)
    now = tracking.follow("p.md", LONG.replace("Migrate", "Move").replace("[ ]", "[x]", 1).encode(), before)
    assert (now.completed, now.open, now.vanished) == (before.open[:1], before.open[1:], ())


def test_a_list_that_was_filed_away_is_told_from_other_new_files():
    before = followed(boxes("[ ] Draw|[ ] Print"), file="plans/tides.md")
    files = {"tides.md": b"# Notes", "plans/next.md": b"- [ ] Fax", "old/0105.md": b"- [x] Draw\n- [x] Print"}
    assert tracking.moved_to(before, files, files.get) == "old/0105.md"
    assert tracking.moved_to(before, list(files)[:2], files.get) is None


def stored(versions):
    """The events for these versions of a list, and their lines in a journal."""
    events, tasks, codec = [], None, Codec()
    for number, text in enumerate(versions):
        tasks = tracking.follow("p.md", text.encode(), tasks)
        events.append(ev.Judged(Point(iteration=number, checkpoint="c", tasks=tasks)))
    return events, [store.encode(codec.pack(event)) for event in events]


def restored(lines):
    return list(map(Codec().unpack, map(store.decode, lines)))


def test_the_journal_stores_changes_and_gives_back_whole_lists():
    stories = "".join(f"## US-{n} Port the module number {n} of billing\n- [ ] Tests\n" for n in range(200))
    versions = [stories.replace("[ ]", "[x]", n) + "- [ ] More\n" * (n // 4) for n in range(12)]
    events, lines = stored([*versions, versions[-1].replace("## US-150 ", "## Optional\n## US-150x "), "{"])
    assert restored(lines) == events
    assert max(map(len, lines[1:])) < len(lines[0]) / 20


def test_a_damaged_line_costs_no_later_list_unless_it_held_the_whole_one():
    events, lines = stored([LONG[:20_000].replace("[ ]", "[x]", n) for n in range(3)])
    assert restored(lines[::2]) == events[::2]
    assert "is damaged" in restored(lines[1:])[-1].point.tasks.problem
