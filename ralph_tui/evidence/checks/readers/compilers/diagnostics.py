"""The tools whose every error one regular expression can find: linters, formatters and compilers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ralph_tui.evidence.checks.readers.compilers import javac
from ralph_tui.evidence.checks.reading import Format, Reading, in_file, of_names

_PYTHON = r"(?P<file>[^\s:][^:\n]*\.(?:pyi?|ipynb))(?::cell \d+)?"
_SCRIPT = r"(?P<file>[^\s:][^:\n]*\.(?:[cm]?[jt]sx?|vue|svelte|astro))"
_PLACE = r":(?P<place>\d+:\d+)"
_ABOVE_ARROW = r"error\[(?P<rule>[a-z-]+)\]: .*\n *--> "
_OXLINT_RULE = r"(?P<rule>[\w-]+\([\w/-]+\))"
_PYLINT_CODE = r"(?P<rule>[CRWEF]\d{4})"
_FIELDS = r'(?: +"\w+": .*\n){1,9}?'
# After a syntax error tsc checks no types. Most other TS1xxx codes are reported along with type errors.
_TSC_SYNTAX = (
    r"TS(?:100[2-5]|101[01]|1068|1109|1110|112[6-9]|113\d|114[46]|116[01]|1180|1185|138[12]|143[45]|1472"
    r"|170\d\d)"
)


class _Tool(NamedTuple):
    command: str
    errors: tuple[str, ...]
    """Regular expressions for an error, whose groups `file` and `rule` name it.

    Each begins at the start of a line, and may span several lines.
    """
    stopping: str | None = None
    """A regular expression for the name of an error that hides others."""
    complaints: str | None = None
    rule: str = "unformatted"
    """The rule to use when an expression gives no group `rule`."""
    vague: bool = False
    repeats: bool = True
    """The tool may print an error twice, so two errors of one name must differ in the group `place`."""

    def read(self, lines: list[str]) -> Iterator[Reading]:
        # A newline is found much faster than `^`.
        text = "\n".join(["", *lines])
        found = (match for error in self.errors for match in re.finditer(f"\n{error}", text, re.MULTILINE))
        errors = [self._error(match.groupdict("")) for match in found]
        if self.repeats:
            errors = list(dict.fromkeys(errors))
        names = [name for name, _ in errors]
        stopped = any(self.stopping and re.search(self.stopping, name) for name in names)
        return of_names(names, partial=stopped)

    def _error(self, groups: dict[str, str]) -> tuple[str, str]:
        """Return an error's name, and its place in the file."""
        name = in_file(groups.get("file", ""), groups.get("rule") or self.rule).strip()
        return name, groups.get("place", "")


_TOOLS = (
    _Tool(
        "(?:vue-)?tsc|tsgo|next build",
        (r"(?:(?P<file>\S.*?\.\w+)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (?P<rule>TS\d+): ",),
        # An error without a file, an error in a JSON file, or a syntax error.
        stopping=rf"^TS\d+$|\.json TS\d+$| {_TSC_SYNTAX}$",
        complaints=r".*error TS\d|Found \d+ errors?|Errors  Files",
        repeats=False,
    ),
    _Tool(
        "ty check",
        (
            rf"{_ABOVE_ARROW}{_PYTHON}{_PLACE}",
            rf"{_PYTHON}{_PLACE}: error\[(?P<rule>[a-z-]+)\] ",
            rf"::error title=ty \((?P<rule>[a-z-]+)\),file={_PYTHON},(?P<place>line=\d+,col=\d+)",
        ),
        complaints=r"(?:\S+: )?error\[[a-z-]+\]",
    ),
    _Tool(
        "pylint",
        (
            rf"{_PYTHON}[:(](?=(?P<place>.*))\d+(?::\d+: |\)?: \[){_PYLINT_CODE}[:(]",
            rf'(?P<place> +"line": .*\n{_FIELDS}) +"path": "(?P<file>.*)",\n'
            rf'(?:.*\n){{2}} +"message-id": "{_PYLINT_CODE}',
            rf' +"messageId": "{_PYLINT_CODE}",\n(?P<place>{_FIELDS}) +"path": "(?P<file>.*)",$',
        ),
        stopping=r" (?:E0001|F\d{4})$",
        complaints=r"\S+ \[?[CRWEFI]\d{4}|Your code has been rated",
    ),
    _Tool(
        "oxlint",
        (
            rf"  [x×] (?:{_OXLINT_RULE}: )?.*\n(?:  [|│] .*\n){{0,9}} +(?:,-|╭─)\[{_SCRIPT}{_PLACE}\]",
            rf"{_SCRIPT}{_PLACE}: error {_OXLINT_RULE}: ",
            rf"::error file={_SCRIPT},(?P<place>line=[\w,=]+),title={_OXLINT_RULE}::",
            rf'(?=.*"severity": "error")(?>.*?"code": "){_OXLINT_RULE}'
            rf'(?>.*?"filename": "){_SCRIPT}"(?P<place>.*)',
        ),
        stopping=" syntax$",
        complaints=r"  [x×] |\S+ error [\w-]+\(|Found \d+ warnings? and ",
        rule="syntax",
    ),
    _Tool(
        "deno (?:check|lint|fmt|test)",
        (
            rf"(?:error: )?(?P<rule>TS\d+) \[ERROR\]: .*\n(?:.*\n){{0,20}}?    at (?P<file>\S+?){_PLACE}$",
            rf"{_ABOVE_ARROW}{_SCRIPT}{_PLACE}",
            r"from (?P<file>\S+):\n *\d+ \| ",
        ),
        complaints=r"error\[[a-z-]+\]|error: (?:Type checking|Found|TS)|TS\d+ |Found \d+ (?:error|problem)",
    ),
    _Tool(
        "black",
        (
            r"would reformat (?P<file>.+)",
            r"error: (?P<rule>cannot (?:format|parse)):? (?P<file>[^:\n]+\.(?:pyi?|ipynb)):",
        ),
        complaints=r"error: cannot (?:format|parse)|ParseError: |\d+ files? would ",
    ),
    _Tool(
        "prettier",
        (
            r"\[warn\] (?P<file>(?!Code style|Ignored )[^\s:][^:\n]*\.\w+)$",
            r"\[error\] (?P<file>[^:\n]+): (?P<rule>\w*Error): ",
        ),
        complaints=r"\[(?:warn|error)\] |Error occurred when checking code style",
    ),
    _Tool(r"rustfmt|cargo (?:\+\S+ )?fmt", (r"Diff in (?P<file>.+?)(?::| at line )\d+:$",)),
    _Tool(
        r"(?:prettier|rustfmt|cargo fmt|gofmt)(?: \S+){0,9} (?:-l|--list-different)",
        # A name above indented lines is the heading of a linter's report.
        (r"(?P<file>[\w./@()\[\]-]+\.[a-z]\w*)$(?!\n )",),
        vague=True,
    ),
    _Tool(
        "next build",
        (
            rf"\./(?P<file>[^:\n]+\.\w+)(?:{_PLACE})?\n"
            r"(?P<rule>Type error: .*|Module not found: .*|Error: .*|Syntax error"
            r"|Parsing \w+ source|Export .*)",
            r'Error occurred (?P<rule>prerendering) page "(?P<file>[^"\n]*)"',
        ),
        # Next.js gives up at the first type error, page or stage that fails.
        stopping=".",
    ),
    _Tool(
        r"mvn[wd]?",
        (r"\[ERROR\] (?P<file>[^:\n]+\.java):\[(?P<place>\d+,\d+)\] (?:error: )?(?P<rule>[^:\n]+)",),
        stopping=javac.SYNTAX.pattern,
        complaints=r"\[ERROR\]|\[INFO\]",
    ),
    _Tool(
        "dotnet (?:build|test|publish|format)|msbuild",
        (
            r" *(?:\d+>)?(?P<file>[^\s:(][^:(\n]*?)(?:\((?P<place>[\d,]+)\))? ?: error "
            r"(?P<rule>(?!TS)[A-Za-z]{2,9}\d{3,5}|WHITESPACE|IMPORTS|FINALNEWLINE): ",
        ),
        # Syntax errors, and failures of the restore or of the build's own machinery.
        stopping=r" (?:CS10[0-4]\d|CS15(?:1[349]|25)|(?:NU|MSB|NETSDK)\d+)$",
        complaints=r".*: error \w+: |Build (?:FAILED|failed)| +\d+ Error\(s\)|.* failed with \d+ error",
    ),
    _Tool("mix", (r"== (?P<rule>Compilation error) in file (?P<file>.+) ==$",), stopping="."),
    _Tool(
        "phpunit|paratest",
        (r"(?:PHP )?(?P<rule>(?:Fatal|Parse) error): .* in (?P<file>\S+\.php)(?::| on line )\d+$",),
        stopping=".",
    ),
    _Tool("playwright test", (r"Error: (?P<rule>No tests found)\.?$",), stopping="."),
)
FORMATS = tuple(
    Format(tool.read, tool.command, complaints=tool.complaints, vague=tool.vague) for tool in _TOOLS
)
