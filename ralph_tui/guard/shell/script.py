"""Walking a script: each simple command, with the folders that it may run in."""

import os
import re
from typing import NamedTuple

from tree_sitter import Node

from ralph_tui.agents.hooks import uncheckable
from ralph_tui.guard.shell import statements
from ralph_tui.guard.shell.grammar import PARSER
from ralph_tui.guard.shell.statements import REDIRECTS, Row, Statement
from ralph_tui.guard.shell.words import Pattern, Unknown, WordReader, source, unknown

Folders = frozenset[str | None]
"""None stands for a folder that is only known when it runs."""

_LONGEST = 1_000_000
_BLOCKS = ("if_statement", "elif_clause", "else_clause", "compound_statement", "do_group")
_LOOPS = ("for_statement", "while_statement")
_TESTS = ("test_command", "unary_expression", "binary_expression", "parenthesized_expression")
_COMMANDS = ("command", "declaration_command", "unset_command", "variable_assignments")
_DEVICES = re.compile(r"/dev/(?:null|stdout|stderr|fd/[12])")


class Command(NamedTuple):
    words: list[str]
    """Empty for a statement that only assigns or redirects."""
    variables: list[str]
    """The names that it sets."""
    writes: list[str]
    """Where its redirections write."""
    given: str | None
    """Its here-document or here-string."""
    folders: Folders


def commands_in(script: str, folders: Folders, strict: bool) -> list[Command]:
    """Raises Refusal unless every command is accounted for."""
    data = script.encode(errors="replace")
    if len(data) > _LONGEST or re.search(r"[\0\r\f\v]", script):
        raise uncheckable("A command over 1 MB, or with control characters,")
    root = PARSER.parse(data).root_node
    if root.has_error or data[: root.start_byte].strip():
        raise uncheckable("Shell syntax that does not parse")
    walker = _Walker(data, strict)
    walker.check_layout(root)
    walker.walk(statements.row_of(root.children), folders)
    return walker.commands


class _Walker:
    def __init__(self, script: bytes, strict: bool) -> None:
        self._script, self._strict = script, strict
        self.commands: list[Command] = []

    def check_layout(self, node: Node) -> None:
        if node.type == "comment" and self._script[: node.start_byte][-1:] not in b" \t\n;":
            raise uncheckable("A # inside a word")
        if node.type in (
            "program",
            "list",
            "pipeline",
            "redirected_statement",
            *_BLOCKS,
            *_LOOPS,
            *_COMMANDS,
        ):
            statements.require_plain_gaps(node, self._script, within_line=node.type in _COMMANDS)
        for child in node.children if node.type != "heredoc_body" else ():
            self.check_layout(child)

    def walk(self, row: Row, folders: Folders) -> Folders:
        """Returns every folder that the shell may be in afterwards."""
        anywhere = on_success = start = folders
        before = ";"
        for index, item in enumerate(row):
            if isinstance(item, str):
                start = {"&&": on_success, ";": anywhere, "||": anywhere, "&": anywhere}.get(item, start)
                before = item
                continue
            is_first = not any(command.words[:1] != ["cd"] for command in self.commands)
            moved = self._statement(item, start)
            rest = row[index + 1 :]
            # In a pipe, the background or a negation, the statement's success says nothing of where we are.
            decides = before in (";", "&", "&&") and rest[:1] not in (["|"], ["|&"]) and "&" not in rest
            on_success = moved if decides else on_success | start | moved
            sure = decides and is_first and start == anywhere and all(f and os.path.isdir(f) for f in moved)
            anywhere = moved if sure else anywhere | moved
        return anywhere

    def _statement(self, statement: Statement, folders: Folders) -> Folders:
        """Returns the folders after its success."""
        node = statement.node
        reader = WordReader(
            lambda inner: self.walk(statements.row_of(inner.children[1:-1]), folders), self._strict
        )
        simple = node is None or node.type in (*_COMMANDS, "variable_assignment")
        parts = [] if node is None or not simple else node.children if node.type in _COMMANDS else [node]
        command = self._command([*parts, *statement.redirects], reader, folders)
        self.commands.append(command)
        if node is None or simple:
            return _after(command.words, folders)
        return self._compound(node, reader, folders)

    def _command(self, parts: list[Node], reader: WordReader, folders: Folders) -> Command:
        command = Command([], [], [], None, folders)
        for part in parts:
            if part.type == "variable_assignment":
                command.variables.append(_assigned(part, reader))
            elif part.type == "file_redirect":
                command.writes.extend(self._written(part, reader))
            elif part.type == "heredoc_redirect":
                text = statements.heredoc_text(part, self._script)
                command = command._replace(given=unknown(text) if re.search(r"[$\\]", text) else text)
            elif part.type in REDIRECTS:
                command = command._replace(given=reader.read(part.children[-1]))
            else:
                command.words.append(reader.read(part) if part.is_named or command.words else source(part))
        return command

    def _written(self, redirect: Node, reader: WordReader) -> list[str]:
        operator = next(child.type for child in redirect.children if not child.is_named)
        targets = [reader.read(child) for child in redirect.children_by_field_name("destination")]
        if len(targets) > 1 or b"\n" in self._script[redirect.start_byte : redirect.children[-1].start_byte]:
            raise uncheckable("A redirection in the middle of a command")
        if operator in ("<", "<&") or (operator == ">&" and re.fullmatch(r"\d+|-", targets[0])):
            return []
        return [path for path in targets if not _DEVICES.fullmatch(path) and not path.startswith(">(")]

    def _compound(self, node: Node, reader: WordReader, folders: Folders) -> Folders:
        if node.type == "subshell":
            self.walk(statements.row_of(node.children[1:-1]), folders)
            return folders
        if node.type in _TESTS:
            self._test(node, reader)
            return folders
        after = self._block(node, reader, folders)
        # A loop that changes folder starts its next round somewhere else.
        moves = node.type in _LOOPS and after != folders
        return self._block(node, reader, after | {None}) if moves else after

    def _block(self, node: Node, reader: WordReader, folders: Folders) -> Folders:
        is_known = node.type in (*_BLOCKS, *_LOOPS, "case_statement", "case_item")
        if not is_known or source(node).startswith("(("):
            raise uncheckable(f"A {node.type.replace('_', ' ')}")
        for index, child in enumerate(node.children):
            field = node.field_name_for_child(index)
            if field == "value":
                reader.read(child)
            elif field == "variable":
                self.commands.append(Command([], [source(child)], [], None, folders))
            elif child.is_named and child.type != "comment":
                folders |= self.walk(statements.row_of([child]), folders)
        return folders

    def _test(self, node: Node, reader: WordReader) -> None:
        # These evaluate a variable's value, which can hold a command.
        if self._strict and re.search(r"^\[\[.*\s-(?:eq|ne|[lg][te])\s|\s-v\s", source(node), re.DOTALL):
            raise uncheckable("A test with -v, or a comparison of numbers in [[ ]],")
        # In [ ] these are not comparisons, and the command ends at them.
        outer = re.sub(r"\$\(.*?\)", "", source(node))
        if re.match(r"\[\s", source(node)) and re.search(r"[<>&|;\n]", outer):
            raise uncheckable(f"`{source(node)[:80]}`")
        for child in node.named_children:
            if child.type in _TESTS:
                self._test(child, reader)
            else:
                reader.read(child)


def _assigned(assignment: Node, reader: WordReader) -> str:
    name, _, *values = assignment.children
    if name.type != "variable_name":
        raise uncheckable(f"`{source(assignment)[:80]}`")
    for value in values:
        for part in value.named_children if value.type == "array" else [value]:
            reader.read(part)
    return source(name)


def _after(words: list[str], folders: Folders) -> Folders:
    if words[:1] not in (["cd"], ["pushd"]):
        indirect = words[:1] in (["builtin"], ["command"], ["time"], ["eval"], ["popd"], ["trap"])
        may_move = indirect and re.search(r"\b(?:cd|pushd|popd)\b", " ".join(words))
        return folders | {None} if may_move else folders
    if len(words) != 2 or isinstance(words[1], Unknown | Pattern) or words[1].startswith(("-", "+")):
        return frozenset([None])
    return frozenset(folder_at(folder, words[1]) for folder in folders)


def folder_at(folder: str | None, path: str) -> str | None:
    if isinstance(path, Unknown) or (folder is None and not path.startswith("/")):
        return None
    return os.path.normpath(os.path.join(folder or "/", path))
