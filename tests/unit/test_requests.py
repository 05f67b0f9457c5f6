"""Every request and every result can cross to another machine."""

import pkgutil
from importlib import import_module
from subprocess import check_output
from sys import executable
from typing import get_type_hints

import msgspec
import pytest

import ralph_tui
from ralph_tui.fleet.remote import server

for module in pkgutil.walk_packages(ralph_tui.__path__, "ralph_tui."):
    if module.name.split(".")[1] == "fleet" and not module.name.endswith("__main__"):
        import_module(module.name)
REQUESTS = {kind.__name__: kind for kind in server.known_requests()}


def test_a_server_knows_every_request_by_a_name_of_its_own():
    script = (
        "from ralph_tui.fleet.remote.server import *; print(*(kind.__name__ for kind in known_requests()))"
    )
    assert sorted(check_output([executable, "-c", script], text=True).split()) == sorted(REQUESTS)


@pytest.mark.parametrize("kind", REQUESTS.values(), ids=REQUESTS)
def test_its_fields_and_its_result_have_a_form_in_json(kind):
    for shape in (kind, get_type_hints(kind.perform)["return"]):
        assert isinstance(msgspec.json.schema(shape), dict)  # It raises for a type that JSON cannot hold.
