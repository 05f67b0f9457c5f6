"""Telling a user who is not looking."""

import json
import os
import signal
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.cockpit import cockpit
from support.world import CHECK, CLAIM, FOR_EVER, Run, git, is_alive, until, waits_for, write


@pytest.fixture
def phone():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.url = [], f"json://127.0.0.1:{server.server_port}/hook"
        server.titles = lambda: [notice["title"] for notice in server.received]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_warning_a_pause_and_the_end_arrive_once_each(world, phone):
    run = world.start("true", check=CHECK, notify=phone.url, retry=5, respond={"stuck": "pause"})
    until(lambda: len(phone.received) == 2)
    run.do("resume")
    until(lambda: len(phone.received) == 3)
    assert phone.titles() == ["job: stuck", "job: paused, needs you", "job: gave-up"]
    assert phone.received[0]["message"].splitlines()[0] == "Nothing changed in iterations 1 to 3."
    assert "Iteration 3 · errors 2" in phone.received[0]["message"]


@pytest.mark.parametrize("keys", [{}, {"tasks": "PLAN.md"}, {"tasks": "PLAN.md", "parallel": 2}], ids=str)
def test_a_question_arrives_whole_and_at_once(world, phone, keys):
    question = "This is long. " * 50 + "Which currency?"
    write(world.repo, {"PLAN.md": "- [ ] T1 One\n- [ ] T2 Two\n"})
    agent = f"""[ "$RALPH_TASK" = T2 -o $N = 2 ] && {FOR_EVER}; echo '<blocked>{question}</blocked>' """
    world.start(agent, notify=phone.url, **keys)
    assert until(phone.titles) == ["job: asks you"]
    assert question in phone.received[0]["message"]


def test_the_keeper_tells_of_a_runner_that_died(world, phone):
    run = world.start(FOR_EVER, notify=phone.url)
    run.prompt(1)
    os.kill(run.status["runner_pid"], signal.SIGKILL)
    assert until(phone.titles) == ["job: interrupted"]


def test_a_dead_endpoint_holds_up_neither_the_loop_nor_the_other_addresses(world, phone):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        never_answers = f"json://127.0.0.1:{deaf.getsockname()[1]}/?rto=600"
        run = world.start_without_pane("true", notify=[never_answers, phone.url])
        assert run.ended()["outcome"] == "gave-up"
        until(lambda: phone.titles() == ["job: stuck", "job: gave-up"])


def test_a_failed_notification_is_noted_without_its_address(world):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        url = f"json://127.0.0.1:{closed.getsockname()[1]}/private-topic"
    run = world.start_without_pane(f"[ $N = 4 ] && {FOR_EVER}; true", notify=url)
    until(lambda: "“job: stuck” could not be sent by json" in run.do("logs").stdout)
    assert "private-topic" not in (run.folder / "journal.jsonl").read_text()


def test_secrets_are_masked_in_what_is_sent_and_an_address_may_come_from_the_environment(world, phone):
    variables = {"HOOK": phone.url, "DEPLOY_TOKEN": "tok-0123456789"}
    agent = 'echo "<blocked>$DEPLOY_TOKEN is refused</blocked>"'
    world.start(agent, notify="${HOOK}", env=variables)
    (notice,) = until(lambda: phone.received)
    assert "[masked DEPLOY_TOKEN] is refused" in notice["message"]


@pytest.mark.parametrize(
    ("url", "cause"), [("nosuch://secret", "the nosuch URL"), ("json://${UNSET}", "is not set")]
)
def test_a_bad_address_is_refused_at_the_start(world, url, cause):
    assert cause in world.cli("start", world.brief(CLAIM, notify=url), exits=2).stderr


async def test_the_cockpit_rings_once_for_news(world):
    world.finish(CLAIM, name="old")
    world.start_without_pane(f"echo hello; {waits_for('go')}; [ $N = 6 ] && {FOR_EVER}; true", retry=9)
    async with cockpit() as ui:
        rings = []
        ui.app.bell = lambda: rings.append(ui.screen())
        # The list is drawn earlier, but news counts from the first full reading, which brings the activity.
        await ui.sees("1 running", "hello")
        world.signal("go")
        await ui.sees("▲ Stuck", "6/50")
        assert len(rings) == 1


def test_the_tmux_status_line_shows_what_needs_the_user(world, terminal):
    calm = world.start(FOR_EVER, name="calm")
    sick = world.start(f"[ $N = 4 ] && {FOR_EVER}; true", name="sick")
    terminal.open(f"ralph-cockpit attach {calm.id}")
    terminal.shows(f"▲ {sick.id} stuck")
    sick.do("dismiss", "stuck")
    until(lambda: sick.id not in terminal.screen())


async def test_the_nightly_sample_has_a_fail_line_plotted_and_notified(world, phone):
    write(world.repo, {"site/index.html": '<a href="gone.html">', "app.txt": "mine\n"})
    git(world.repo, "add", "site")
    git(world.repo, "commit", "-qm", "Add the site")
    agent = "mkdir -p reports; cd site; for page in $(cut -d'\"' -f2 index.html); do"
    agent += " test -e $page || echo FAIL: $page is missing; done > ../reports/site.md"
    settings = [
        f"--set=agent_command={json.dumps(world.script('agent', agent))}",
        f"--set=notify={phone.url}",
    ]
    run = Run(world, world.cli("start", "nightly-site-check", "--agent=custom", *settings).stdout.strip())
    assert time.localtime(run.reaches(state="waiting")["waiting_until"]).tm_hour == 3
    run.do("resume")

    (notice,) = until(lambda: phone.received)
    assert (
        notice["title"] == "nightly-site-check: 1 FAIL line" and "gone.html is missing" in notice["message"]
    )
    assert git(world.repo, "status", "--porcelain").split() == ["M", "app.txt", "??", "reports/"]
    async with cockpit() as ui:
        await ui.sees("▲ Reports FAIL", "Errors 1 → 1", "The report has 1 FAIL line: gone.html")


def test_a_run_that_is_resumed_while_its_last_notice_is_still_going_out_lives_on(world):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        run = world.start(
            f"[ $N = 1 ] && {CLAIM} || {FOR_EVER}", notify=f"json://127.0.0.1:{deaf.getsockname()[1]}"
        )
        run.ended()
        keeper = int(run.tmux("display", "-p", "#{pane_pid}"))
        run.do("resume")
        run.prompt(2)
    until(lambda: not is_alive(keeper))
    assert run.status["state"] == "running"


def test_a_usage_limit_of_days_is_told_with_its_date(world, phone):
    resets = int(time.time()) + 5 * 86400
    run = world.start_without_pane(f"echo 'Claude AI usage limit reached|{resets}'; exit 1", notify=phone.url)
    date = time.strftime("%-d %b", time.localtime(resets + 1))
    (title,) = until(phone.titles)
    assert title.startswith("job: usage limit until") and date in title
    assert date in run.reaches(state="waiting")["reason"] and f"till {date}" in world.cli("status").stdout
