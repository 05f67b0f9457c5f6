"""Marking one task as done in its list."""

import pytest
from support.task_lists import BEADS, SAMPLES, SAVED, read

from ralph_tui.brief.tasks import marking, order, reading
from ralph_tui.brief.tasks.task import UnreadableError


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("file", list(filter(marking.is_writable, SAMPLES)))
def test_marking_finishes_one_task_at_a_time(file, saved):
    data = SAVED[saved](SAMPLES[file][0])
    while left := order.in_order(reading.read(file, data).tasks):
        data = marking.mark_done(file, data, left[0])
        assert [t.name for t in order.in_order(reading.read(file, data).tasks)] == [t.name for t in left[1:]]


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("p.md", b"caf\xe9\r\n\r\n*\t[ ] A [ ]  \r\n* [ ] B", b"caf\xe9\r\n\r\n*\t[x] A [ ]  \r\n* [ ] B"),
        ("p.md", b"## US-1 A\n- [X] a\n- [-] b\n- [~] c\n", b"## US-1 A\n- [X] a\n- [-] b\n- [x] c\n"),
        ("p.md", b"- [ x] A\n-[ ] B\n", b"- [ x] A\n-[x] B\n"),
        ("p.md", b"1. [x ] A\n2.[  ] B\n", b"1. [x ] A\n2.[x] B\n"),
        ("p.md", "- [x] A\n• [ ] B\n".encode(), "- [x] A\n• [x] B\n".encode()),
        ("p.md", b"- [x] A\n\t\t- [ ] B\n", b"- [x] A\n\t\t- [x] B\n"),
        ("p.json", b'[ {"a":{"passes":1.0},"passes" :false} ]', b'[ {"a":{"passes":1.0},"passes" :true} ]'),
        ("p.json", b'[{\n\t"id": 1}]', b'[{\n\t"passes": true,\n\t"id": 1}]'),
        ("p.yml", b"- id: 1.10 # a\n  status: 'todo'\n", b"- id: 1.10 # a\n  status: 'done'\n"),
        ("p.yml", b"- id: 1\n  done:\n", b"- id: 1\n  done: true\n"),
    ],
)
def test_marking_leaves_every_other_byte(file, before, after):
    assert marking.mark_done(file, before, order.in_order(reading.read(file, before).tasks)[0]) == after


def test_beads_are_only_read():
    with pytest.raises(UnreadableError, match="Close td-epic with the tool"):
        marking.mark_done("i.jsonl", BEADS.encode(), read(BEADS, "i.jsonl").tasks[0])
