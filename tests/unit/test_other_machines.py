"""What is said of other machines without reaching them."""

import json

import pytest

from ralph_tui.brief.source import from_prompt
from ralph_tui.fleet.control.start import Start
from ralph_tui.fleet.landing.accept import Accept
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.remote.client import OutOfReachError
from ralph_tui.fleet.remote.protocol import GREETING, VERSION
from ralph_tui.fleet.remote.reconnecting import Reconnecting
from ralph_tui.fleet.views.queries import GetSummary
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError

TWO_HOSTS = json.dumps({"hosts": {"north": ["false"], "south": ["false"]}})


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("RALPH_COCKPIT_HOME", str(tmp_path))
    return tmp_path / "config.yaml"


@pytest.mark.parametrize(
    ("text", "wanted", "ending"),
    [
        (TWO_HOSTS, "fix-p", "For the one on south, write south:fix-p."),
        (TWO_HOSTS, "fix prices", "For the one on south, write 'south:fix prices'."),
        (TWO_HOSTS, "other", "write HOST:RUN, such as north:other."),
        (TWO_HOSTS, "south", "south is a host. For one of its runs, write south:RUN."),
        (TWO_HOSTS, "soth:fix", "config.yaml names north and south."),
        ("", "fix-p", "lists them."),
        ("hosts: [", "fix-p", "lists them."),
    ],
)
def test_a_run_that_is_not_here_is_suggested_on_a_host(config, text, wanted, ending):
    config.write_text(text)
    machines.remember("south", [Summary(id="fix-prices-0a1b", name="fix prices", state="ended")])
    with pytest.raises(CockpitError, match="No run is called") as raised:
        machines.do(GetSummary(wanted))
    assert str(raised.value).endswith(ending)


@pytest.mark.parametrize(
    ("state", "last_seen", "worked"), [("running", 160, 65), ("paused", 160, 5), ("running", 0, 5)]
)
def test_an_offline_run_keeps_the_working_time_that_it_had_when_last_seen(state, last_seen, worked):
    known = machines.as_of(last_seen, [Summary(id="a", name="a", state=state, worked=5, worked_at=100)])
    assert machines.as_seen_here("south", known, "It is offline.")[0].working_time() == worked


def test_reconnecting_ends_at_the_timeout(config):
    config.write_text(TWO_HOSTS)
    with pytest.raises(OutOfReachError):
        Reconnecting("south", print, timeout=0.05).do(GetSummary("job"))


@pytest.mark.parametrize(
    ("greets", "request_", "ending"),
    [
        (True, Start(from_prompt("Go."), "."), "Before you repeat it, see `ralph-cockpit status`."),
        (True, Accept("fix prices"), "`ralph-cockpit status` and `ralph-cockpit logs 'south:fix prices'`."),
        (True, GetSummary("job"), "the connection was lost."),
        (False, Accept("job"), "the connection was lost."),
    ],
)
def test_a_change_whose_answer_is_lost_may_have_gone_through(config, greets, request_, ending):
    greeting = f"{GREETING.decode()}{VERSION}" if greets else ""
    config.write_text(json.dumps({"hosts": {"south": ["sh", "-c", f"echo '{greeting}'; read request"]}}))
    with pytest.raises(OutOfReachError) as raised:
        machines.link_to("south").do(request_)
    assert str(raised.value).endswith(ending)
