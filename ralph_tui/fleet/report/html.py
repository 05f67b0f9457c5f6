"""The report as one HTML page, which runs no script and fetches nothing."""

import base64
import hashlib
from importlib import resources

from ralph_tui.display import plans, proofs
from ralph_tui.display.health import health
from ralph_tui.fleet.report import svg, words
from ralph_tui.fleet.report.entries import Entry, Group, grouped
from ralph_tui.fleet.report.markup import Markup, join, tag
from ralph_tui.journal.records import Flag


def render(entries: list[Entry]) -> str:
    body = tag(
        "body",
        tag("h1", words.TITLE),
        tag("p", words.tally(entries), class_="tally"),
        tag(
            "nav",
            _decisions(entries),
            *(_overview(group, members) for group, members in grouped(entries).items()),
        ),
        tag("main", *map(_section, entries)),
    )
    page = "<!doctype html>\n" + tag("html", _head(), body, lang="en")
    # ASCII reads the same whatever the locale of stdout.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _head() -> Markup:
    style = resources.files("ralph_tui.fleet.report").joinpath("page.css").read_text("ascii")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return tag(
        "head",
        Markup('<meta charset="utf-8">'),
        Markup(f'<meta http-equiv="Content-Security-Policy" content="{policy}">'),
        Markup('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", words.TITLE),
        tag("style", Markup(style)),
    )


def _decisions(entries: list[Entry]) -> Markup | None:
    items = [
        join(tag("a", run_id, href=f"#{run_id}"), tag("span", _text(decision)))
        for run_id, decision in words.decisions(entries)
    ]
    return join(tag("h2", plans.DECISIONS), _list(items)) if items else None


def _text(outside: str) -> Markup:
    return join(*(tag("code", part) if is_code else part for part, is_code in words.stretches(outside)))


def _overview(group: Group, members: list[Entry]) -> Markup:
    lines = []
    for entry in members:
        link = tag("a", words.title(entry.run), href=f"#{entry.run.id}")
        lines.append(tag("li", _badge(entry), link, tag("span", words.gist(entry), class_="gist")))
    return join(tag("h2", group.title, " ", tag("small", group.meaning)), tag("ul", *lines))


def _badge(entry: Entry) -> Markup:
    condition = health(entry.run)
    return tag("span", str(condition), class_=f"badge {condition.tone}")


def _section(entry: Entry) -> Markup:
    run = entry.run
    (of_answer, answer), commands = words.answer(entry), words.commands(entry)
    facts = (join(tag("dt", label), tag("dd", _text(value))) for label, value in words.facts(entry).items())
    of_tasks, tasks = words.tasks(run)
    parts = {
        "Proof": _list([tag("p", proofs.line(proof)) for proof in proofs.of(run)]),
        "Look at": _list([tag("code", pointer.path) for pointer in proofs.to_look_at(run)]),
        "Failing": _failing(entry),
        "Flags": _list([_flag(flag) for flag in run.flags]),
        of_tasks: _list([join(tag("b", _text(task)), tag("p", _text(why))) for task, why in tasks.items()]),
        "Open question": run.question and tag("blockquote", run.question),
        of_answer: answer and tag("pre", answer),
        "Files changed": _files(entry),
        "Next": commands and tag("pre", *(tag("code", command) for command in commands)),
    }
    return tag(
        "section",
        tag("header", tag("h2", run.name, " ", tag("small", run.id)), _badge(entry)),
        tag("dl", *facts),
        svg.draw(entry.record) if entry.record else None,
        *(join(tag("h3", title), body) for title, body in parts.items() if body),
        id=run.id,
    )


def _list(items: list[Markup]) -> Markup | None:
    return tag("ul", *(tag("li", item) for item in items)) if items else None


def _flag(flag: Flag) -> Markup:
    kind = tag("b", f"▲ {flag.kind}", class_=flag.severity if flag.active else "quiet")
    return join(kind, " ", tag("small", words.flag_title(flag)), tag("p", _text(flag.evidence)))


def _failing(entry: Entry) -> Markup:
    shown, note = words.failing(entry)
    items = [
        join(tag("code", name), tag("pre", "\n".join(message)) if message else None)
        for name, message in shown
    ]
    return join(_list(items), note and tag("p", note, class_="quiet"))


def _files(entry: Entry) -> Markup:
    shown = entry.files[: words.FILES_SHOWN]
    rows = [tag("tr", tag("td", file.path), tag("td", words.line_counts(entry, file))) for file in shown]
    note = words.files_note(entry)
    return join(tag("table", *rows) if rows else None, note and tag("p", note, class_="quiet"))
