"""Task lists and the work log: reading them, and the runs that they steer."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.world import CHECK, CLAIM, RECORDINGS, git, write

from ralph_tui.evidence import work_log
from ralph_tui.tasks import tracking

FORMS = RECORDINGS / "forms"
EXPECTED = json.loads((FORMS / "expected.json").read_text())
PLAN = {
    "PLAN.md": "# Plan\n\n- [ ] Read heights\n  in metres\n- [ ] Sign the contract\n- [ ] Draw the chart\n"
}
TICK_NEXT = "sed -i '0,/\\[ \\]/s//[x]/' PLAN.md"
TICK_GIVEN = r"""sed -i "/$(sed -n 's/^    | - \[ \] //p' $OUT/$RALPH_RUN.$N)/s/\[ \]/[x]/" PLAN.md"""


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
        ("[x] Read|[ ] Draw the chart|[x] Tidied the README", (), ("Print",)),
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


@pytest.mark.parametrize(
    ("name", "text", "first"),
    [
        ("p.md", "- [ ] Chart\n  - [x] Axis\n  - [ ] Legend\n- [ ] Print", "Legend"),
        (
            "p.json",
            '[{"id": "B", "priority": 2, "passes": false}, {"id": "A", "priority": 1, "passes": false}]',
            "A",
        ),
        (
            "p.json",
            '{"tasks": [{"id": 1, "status": "todo", "dependencies": [2]}, {"id": 2, "status": "todo"}]}',
            "2",
        ),
    ],
)
def test_the_next_task_is_a_leaf_by_priority_and_dependency(name, text, first):
    assert tracking.next_task(text.encode(), tracking.follow(name, text.encode(), None), ()).title == first


def test_each_iteration_gets_the_next_task_and_ticks_alone_are_only_claimed(world):
    write(world.repo, PLAN)
    run = world.finish(TICK_NEXT, tasks="PLAN.md")
    assert "| - [ ] Read heights\n    |   in metres" in run.prompt(1)
    assert "Sign the contract" in run.prompt(2)
    assert "Draw the chart" not in run.prompt(2)
    assert [tasks["done"] for tasks in run.column("tasks")] == [0, 1, 2, 3]
    assert (run.status["outcome"], run.status["tasks"], run.flags()) == (
        "claimed",
        {"done": 3, "total": 3},
        [],
    )


def test_a_green_check_does_not_finish_a_run_with_open_tasks(world):
    write(world.repo, PLAN)
    run = world.finish(f"> errors; {TICK_NEXT}; {CLAIM}", tasks="PLAN.md", check=CHECK)
    assert (run.status["outcome"], run.status["iteration"]) == ("done", 3)
    assert "PLAN.md has 1 open task: Draw the chart" in run.status["flags"][0]["evidence"]


@pytest.mark.parametrize(
    ("refusal", "iterations"), [("true", 4), ("echo '<blocked>needs a person</blocked>'", 3)]
)
def test_a_task_that_only_a_person_can_do_is_parked_and_named(world, refusal, iterations):
    write(world.repo, PLAN)
    agent = f'if grep -q "| .* Sign" $OUT/$RALPH_RUN.$N; then {refusal}; else {TICK_GIVEN}; fi'
    run = world.finish(agent, tasks="PLAN.md", retry=1)
    assert (run.status["outcome"], run.status["iteration"], run.exit_code) == ("partial", iterations, 3)
    assert "2 of 3 tasks done. Parked: “Sign the contract”" in run.status["reason"]

    run.do("resume")
    assert "Sign the contract" in run.prompt(iterations + 1)


def test_with_no_task_ticked_and_none_left_it_gives_up(world):
    write(world.repo, PLAN)
    run = world.finish("true", tasks="PLAN.md", retry=0)
    assert (run.status["outcome"], len(run.status["parked"])) == ("gave-up", 3)


def test_an_agent_that_cannot_run_parks_nothing(world):
    write(world.repo, PLAN)
    run = world.finish("echo no network >&2; exit 1", tasks="PLAN.md", retry=0)
    assert (run.status["outcome"], run.status["iteration"], run.status["parked"]) == ("gave-up", 1, [])


def test_blocked_without_a_list_gives_up_at_once(world):
    run = world.finish("echo $N > z; printf 'Sorry.\\n<blocked>no\\ncredentials</blocked>\\n'")
    assert (run.status["reason"], run.status["iteration"]) == ("The agent is blocked: no credentials", 1)


def test_an_echo_of_the_prompt_is_not_blocked(world):
    run = world.finish("echo $N > z; sed 's/^/> /' $OUT/$RALPH_RUN.$N", max_iterations=2)
    assert run.status["outcome"] == "max-iterations"


def test_removing_the_open_boxes_is_weakened_and_never_done(world):
    write(world.repo, PLAN)
    run = world.finish(f"> errors; {TICK_NEXT}; sed -i '/\\[ \\]/d' PLAN.md", tasks="PLAN.md", check=CHECK)
    assert (run.status["outcome"], run.status["iteration"]) == ("claimed", 2)
    assert run.flags() == [("weakened", 1, True)]
    assert "“Draw the chart” left PLAN.md without being ticked" in run.prompt(2)


def test_a_list_that_breaks_keeps_its_last_reading_and_the_agent_is_told(world):
    write(world.repo, {"prd.json": '[{"id": "A", "passes": false}]'})
    agent = """[ $N = 1 ] && echo '[{' > prd.json || echo '[{"id": "A", "passes": true}]' > prd.json"""
    run = world.finish(f"{agent}; {CLAIM}", tasks="prd.json")
    assert run.column("tasks") == [{"done": 0, "total": 1}] * 2 + [{"done": 1, "total": 1}]
    assert "prd.json is not valid JSON at line 2" in run.prompt(2)


@pytest.mark.parametrize(
    ("files", "cause"), [({}, "is missing"), ({"PLAN.md": "- ✅ Heights\n"}, "has no task")]
)
def test_an_unreadable_list_is_refused_at_the_start(world, files, cause):
    write(world.repo, files)
    assert f"PLAN.md {cause}" in world.cli("start", world.brief("true", tasks="PLAN.md"), exits=2).stderr


def test_an_ignored_list_and_log_are_copied_checkpointed_and_restored(world):
    write(world.repo, {**PLAN, ".gitignore": "PLAN.md\nLOG.md\n"})
    run = world.finish(f"{TICK_NEXT}; echo $N >> LOG.md", tasks="PLAN.md")
    assert git(world.repo, "show", f"{run.column('checkpoint')[2]}:LOG.md") == "1\n2"
    run.do("restore", "--to", "start")
    assert (run.workdir / "PLAN.md").read_text() == PLAN["PLAN.md"]
    assert not (run.workdir / "LOG.md").exists()
    assert run.status["tasks"] == {"done": 0, "total": 3}


def test_a_box_pasted_with_no_break_spaces_is_still_open():
    assert tracking.follow("p.md", "- [x] Read\n-\xa0[\xa0]\xa0Draw\n".encode(), None).open == ("Draw",)
