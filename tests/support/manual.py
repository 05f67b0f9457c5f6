"""The manual's pages, read as Markdown: code blocks, tables, links and headings."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from support.world import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


class Block(NamedTuple):
    language: str
    file: str | None
    """The name under which the reader is to save it: ```yaml title="NAME"."""
    text: str


@cache
def _tokens(page: Path):
    return MarkdownIt().enable("table").parse(page.read_text())


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    for token in _tokens(page):
        if token.type == "fence":
            language, file = re.fullmatch(r'(\w*)(?: title="(.+)")?', token.info).groups()
            yield Block(language, file, token.content)


def _inline(page):
    return (child for token in _tokens(page) for child in token.children or ())


def code_spans(page):
    return [each.content for each in _inline(page) if each.type == "code_inline"]


def links(page):
    return [target for each in _inline(page) if (target := each.attrs.get("href") or each.attrs.get("src"))]


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = _tokens(page)
    headings = (tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def section(page, heading):
    """The text under a heading of a page in docs/, up to the next heading."""
    text = (DOCS / page).read_text()
    return re.search(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", text)[1]


def table(page, heading):
    """The first table under the heading, as a row of cells for each line but the header."""
    lines = re.search(r"(?m)(^\|.*\n)+", section(page, heading))[0].splitlines()
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines[2:]]


def code_in(text):
    return re.findall(r"`([^`]+)`", text)


def first_column(page, *headings):
    """All that is set as code in the first column of those tables."""
    return [name for heading in headings for row in table(page, heading) for name in code_in(row[0])]
