"""An agent's Markdown as lines in the theme's colours. Only text and colour come through: never a link."""

from typing import ClassVar

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.syntax import Syntax
from rich.table import Table
from rich.theme import Theme
from textual.content import Content

from ralph_tui.system.text import plain
from ralph_tui.ui.pages.syntax import in_theme

# With HTML on, <promise>DONE</promise> and List<int> would vanish.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_STYLES = {f"markdown.h{level}": "bold blue" for level in range(1, 7)} | {
    "markdown.code": "cyan",
    "markdown.block_quote": "dim",
    "markdown.table.border": "dim",
    "markdown.table.header": "bold",
}
_CONSOLE = Console(theme=Theme(_STYLES), emoji=False, markup=False, highlight=False)


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(
            str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2)
        )


class _Table(markdown.TableElement):
    """A table whose cells wrap when they are too wide. Rich's own would cut them."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Markdown(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for token in (child for block in self.parsed for child in block.children or ()):
            if token.type == "softbreak":
                token.type = "hardbreak"  # In a program's output, line ends mean something.
            elif token.markup in ("_", "__"):
                # Underscores are more often part of a name, as in __init__.py, than emphasis.
                token.type, token.tag, token.nesting, token.content = "text", "", 0, token.markup


def rendered(text: str, width: int) -> list[Content]:
    options = _CONSOLE.options.update_width(width)
    lines = [
        Content.assemble(*((plain(part.text), in_theme(part.style)) for part in line))
        for line in _CONSOLE.render_lines(_Markdown(plain(text).expandtabs(4)), options, pad=False)
    ]
    while lines and not lines[0].plain.strip():
        del lines[0]
    return lines or [Content("")]
