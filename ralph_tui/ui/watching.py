"""Watching a session from the cockpit, and taking a watched loop over."""

from collections.abc import Callable
from typing import Any

from ralph_tui.fleet.authoring.without_a_brief import ProposeCheck
from ralph_tui.fleet.control.take_over import TakeOver
from ralph_tui.fleet.control.watch import NO_SESSION, Watch
from ralph_tui.fleet.remote import machines
from ralph_tui.journal.summary import Summary
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.questions import Card, Question

_PATIENCE = 1


def offer_to_watch(app: BaseApp, row: Summary, select: Callable[[str], object]) -> None:
    """Propose the project's check. Nothing is run until the user has chosen."""
    assert row.session
    session = row.session
    followed = NO_SESSION if session.is_one_call and not session.goal else session.address.id

    def start(keys: dict[str, Any]) -> None:
        def watch() -> str:
            machine = machines.locate(row.id)[0]
            return machine.address(machine.do(Watch(session.folder, keys, session=followed)))

        app.tell("Watching…")
        app.fetch(watch, select)

    def offer(proposed: dict[str, list[str]]) -> None:
        def typed(check: str | None) -> None:
            if check is not None:
                start(proposed | {"check": [check]} if check else {})

        def chosen(way: str | None) -> None:
            if way == "other":
                app.push_screen(
                    Question("The check", "A command that fails until the goal is reached"), typed
                )
            elif way:
                start(proposed if way == "proposed" else {})

        ways = {"proposed": f"Watch it, and check with {proposed['check'][0]}"} if "check" in proposed else {}
        ways |= {"other": "Watch it with a check of your own…", "none": "Watch only its changes"}
        about = ["Each round gets a checkpoint. The check runs in a clean checkout, and not in its folder."]
        about += [f"{key}: {'; '.join(proposed[key])}" for key in ("setup", "copy") if key in proposed]
        app.push_screen(Card(f"Watch {row.name}", "\n".join(about), ways), chosen)

    app.fetch_for_dialog(lambda: machines.locate(row.id)[0].do(ProposeCheck(session.folder)), offer)


def offer_to_take_over(app: BaseApp, run: Summary, select: Callable[[str], object]) -> None:
    def take_over(when: str) -> str | None:
        request, new = TakeOver(run.id, when == "now", patience=_PATIENCE), None
        while new is None and app.is_running:
            new = machines.do(request)
        return f"{run.host}:{new}" if run.host else new

    def started(new: str | None) -> None:
        app.tell(f"It goes on as {new}.")
        select(str(new))

    def chosen(when: str | None) -> None:
        if when:
            app.tell("Taking it over…" if when == "now" else "It is taken over when its round ends.")
            app.fetch(lambda: take_over(when), started)

    about = "It is ended. A run of ours goes on in its folder, with its goal, its check and the usual limits."
    ways = {"after": "After this round", "now": "Now"} if run.is_live else {"now": "Take it over"}
    app.push_screen(Card(f"Take over {run.name}?", about, ways), chosen)
