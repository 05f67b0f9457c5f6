"""The morning report, in its three forms."""

import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from support.world import CHECK, CLAIM, FOR_EVER, git, require, write

from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder

MEND_ONE = "sed -i 1d errors"
MARK = "document.documentElement.dataset.ran=1"
SCRIPT = f"<script>{MARK}</script>"
IMAGE = f"<img src=x onerror={MARK}>"
LINKS = "[a](page.html) ![b](c.png) https://example.invalid/x www.example.invalid me@example.invalid"
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def report(world, *arguments, **options):
    return world.cli("report", *arguments, **options).stdout


def files(run):
    (found,) = json.loads(report(run.world, run.id, "--json"))
    return {file["path"]: (file["added"], file["removed"]) for file in found["files"]}


def next_verbs(run):
    return re.findall(rf"^ralph-cockpit (\S+) {run.id}$", report(run.world, run.id), re.MULTILINE)


def record(run, *events):
    with store.writing(RunFolder(run.folder)) as journal:
        for event in events:
            journal.append(event)


def test_verified_work_leads_then_claims_then_the_rest(world):
    claimed = world.finish(f"echo two >> app.txt; {CLAIM}")
    done = world.finish(f"{MEND_ONE}; echo $N >> LOG.md", check=CHECK)
    stuck = world.finish("true", check=CHECK, retry=3)
    live = world.start_without_pane(FOR_EVER)
    live.reaches(state="running")

    overview, *sections = report(world).split("\n## ")
    assert re.findall(r"^\*\*(.*)\.\*\*|^- .*?`(.*?)`", overview, re.MULTILINE) == [
        ("For you to decide", ""), ("", stuck.id),
        ("Verified", ""), ("", done.id), ("Only claimed", ""), ("", claimed.id),
        ("Unfinished", ""), ("", stuck.id), ("Live", ""), ("", live.id),
    ]  # fmt: skip
    assert "errors 2 → 0 · +0 −2" in overview and "flagged stuck" in overview
    assert done.status["reason"] in sections[0] and "- `errors` +0 −2" in sections[0]
    assert "1 file, plus 1 file of notes" in sections[0] and "- `LOG.md` +2 −0 (notes)" in sections[0]
    assert stuck.status["flags"][0]["evidence"] in sections[2].replace("`", "")
    assert [next_verbs(run) for run in (done, claimed, stuck, live)] == [
        ["diff", "accept", "reject"], ["diff", "accept", "reject", "resume"], ["logs", "resume"], ["logs"],
    ]  # fmt: skip


def test_parked_tasks_the_question_and_the_cost_are_told(world):
    write(world.repo, {"PLAN.md": "- [ ] Draw\n- [ ] Sign\n"})
    asks = "printf '<blocked>needs a person</blocked>\\nWho signs?\\n'"
    run = world.finish(f"[ $N = 1 ] && sed -i '1s/ ]/x]/' PLAN.md || {asks}", tasks="PLAN.md")
    record(run, ev.Spent(tokens=12_345, cost_usd=1.5))

    text = report(world)
    assert "1 run: 1 unfinished. Cost: $1.50." in text and "? asks you" in text
    assert "- `Sign`: The agent is blocked: needs a person" in text
    assert "### Open question\n\n```text\nneeds a person\n```" in text
    assert "**Cost:** $1.50, 12,345 tokens" in text


@pytest.mark.parametrize(("verdict", "verbs"), [("accepted", ["diff"]), ("rejected", [])])
def test_a_reviewed_run_says_so_and_asks_for_no_review(world, verdict, verbs):
    run = world.finish("> errors", check=CHECK)
    record(run, ev.Reviewed(verdict))
    assert f"**Review:** {verdict}" in report(world)
    assert next_verbs(run) == verbs


def test_json_is_the_status_and_the_agents_files_even_without_the_worktree(world):
    check = f"date +%N > made; date +%N >> app.txt; {CHECK}"
    run = world.finish("> errors; seq 3 > new.txt; printf '\\0' > blob", check=check)
    shutil.rmtree(run.workdir)

    (found,) = json.loads(report(world, "--json"))
    assert found.pop("files") == [
        {"path": "blob", "added": 0, "removed": 0, "binary": True},
        {"path": "errors", "added": 0, "removed": 2, "binary": False},
        {"path": "new.txt", "added": 3, "removed": 0, "binary": False},
    ]
    assert found == json.loads(run.do("status", "--json").stdout) | {"files_problem": None}


def test_work_that_was_never_judged_is_listed_but_not_what_the_check_wrote(world):
    agent = f'[ $N = 1 ] && {MEND_ONE} && exit; seq 2 > late.txt; echo yes > "$OUT/wrote"; {FOR_EVER}'
    check = f"date +%N > made$(wc -l < errors); date +%N >> app.txt; {CHECK}"
    run = world.start_without_pane(agent, check=check)
    world.note("wrote")
    run.do("kill")
    run.ended()
    assert files(run) == {"errors": (0, 1), "late.txt": (2, 0)}


def test_a_replay_lists_its_files_and_offers_no_review(world):
    write(world.repo, {"app.txt": "one\ntwo\n"})
    git(world.repo, "commit", "-qam", "Two")
    world.cli("replay", "HEAD~1..HEAD")
    text = report(world)
    assert "- `app.txt` +1 −0" in text
    assert re.findall(r"^ralph-cockpit (\S+)", text, re.MULTILINE) == ["logs"]


def test_a_lost_repository_a_run_with_no_points_and_a_damaged_journal_are_all_reported(world):
    lost, damaged = (world.finish("> errors", check=CHECK) for _ in range(2))
    pointless = world.finish("true", setup="false")
    journal = damaged.folder / "journal.jsonl"
    journal.write_bytes(b"!" + journal.read_bytes()[1:])
    shutil.rmtree(world.repo)

    found = {run["id"]: run for run in json.loads(report(world, "--json", cwd=world.folder))}
    assert {id: (run["outcome"], len(run["points"]), run["files"]) for id, run in found.items()} == {
        lost.id: ("done", 2, None),
        damaged.id: ("failed", 0, None),
        pointless.id: ("failed", 0, []),
    }
    for form in ([], ["--html"]):
        text = report(world, *form, cwd=world.folder)
        assert "is gone." in text and "is damaged." in text and pointless.id in text


def test_no_runs_and_wrong_arguments(world):
    assert "No runs yet." in report(world) and "No runs yet." in report(world, "--html")
    assert json.loads(report(world, "--json")) == []
    assert "not both" in world.cli("report", "--json", "--html", exits=2).stderr
    assert "No run is called" in world.cli("report", "nothing", exits=1).stderr


@pytest.fixture
def hostile(world):
    """A run with markup in its name, answer, question, reason, a task, a path, an error and a flag."""
    answer = (
        f"```\n</pre>{SCRIPT}\n````\n# {LINKS}\n\x1b[2J\n<blocked>{IMAGE}</blocked>\n{CLAIM[6:-1]}\n{IMAGE}?"
    )
    write(world.outside, {"answer": answer})
    write(world.repo, {"PLAN.md": f"- [ ] {IMAGE} {LINKS}\n", "errors": f"{IMAGE}.ts\n"})
    agent = f"echo $N > '{IMAGE}'; echo > $'a\\e]0;title\\a\\n# `b\\r'; cat \"$OUT/answer\""
    run = world.finish(agent, name=f'">{IMAGE}', tasks="PLAN.md", check=CHECK, max_iterations=2)
    status = run.status
    assert all("<img" in str(status[key]) for key in ("name", "parked", "question", "flags", "reason"))
    return run


def test_agent_text_is_no_markup_in_markdown_and_no_control_in_any_form(world, hostile):
    tokens = PARSER.parse(report(world))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert [token.content for token in inline if token.type == "text" and "invalid" in token.content] == []
    assert [token.tag for token in tokens if token.type == "html_block" or token.tag == "h1"] == ["h1", "h1"]
    assert any(
        SCRIPT in token.content and LINKS in token.content for token in tokens if token.type == "fence"
    )
    for form in ([], ["--html"], ["--json"]):
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", report(world, *form))


class Page(HTMLParser):
    """A page as Chromium holds it once it has loaded."""

    def __init__(self, folder, source):
        super().__init__()
        self.elements, self.text = [], ""
        (folder / "page.html").write_text(source)
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
        flags += " --disable-component-update --disable-sync" + " --no-sandbox" * (os.geteuid() == 0)
        command = ["chromium", *flags.split(), f"--user-data-dir={folder / 'chromium'}", "--dump-dom"]
        command.append((folder / "page.html").as_uri())
        self.feed(subprocess.run(command, capture_output=True, text=True, check=True, timeout=90).stdout)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, wanted):
        return [attributes for tag, attributes in self.elements if tag == wanted]

    @property
    def ran_script(self):
        return "data-ran" in self.all("html")[0]


def test_a_browser_shows_the_plots_and_runs_nothing_that_the_agent_printed(world, hostile):
    require(shutil.which("chromium"), "Chromium is not installed")
    source = report(world, "--html")
    # The policy alone would stop a script, so the escaping is tried without it.
    unguarded = re.sub('<meta http-equiv="Content-Security-Policy"[^>]*>', "", source)

    page = Page(world.folder, unguarded)
    assert not page.ran_script
    assert page.all("script") + page.all("img") == []
    assert SCRIPT in page.text and IMAGE in page.text
    assert [svg["aria-label"] for svg in page.all("svg") if svg.get("class") == "plot"] == [
        "Errors, by iteration",
        "Lines added and removed, by iteration",
    ]
    assert len([path for path in page.all("path") if path.get("class") == "line" and path["d"]]) == 3

    assert Page(world.folder, unguarded.replace("</body>", f"{SCRIPT}</body>")).ran_script
    assert not Page(world.folder, source.replace("</body>", f"{SCRIPT}</body>")).ran_script
