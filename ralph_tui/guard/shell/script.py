"""Walking a script: each simple command, once for every place that it may run in."""

import itertools
import os
import re

from tree_sitter import Node

from ralph_tui.agents.hooks import uncheckable
from ralph_tui.guard.shell import documents, outputs, simple, statements
from ralph_tui.guard.shell.grammar import PARSER
from ralph_tui.guard.shell.places import Place, Places, bounded, common_values, merged
from ralph_tui.guard.shell.reading import ARITHMETIC_ON_NAMES, WordReader
from ralph_tui.guard.shell.simple import Command
from ralph_tui.guard.shell.statements import BLOCKS, COMMANDS, LOOPS, REDIRECTS, Row, Statement
from ralph_tui.guard.shell.words import Pattern, Unknown, expanded, source, unknown

_LONGEST = 1_000_000
# Past this many commands, a loop is no longer followed word by word.
_MOST_UNROLLED = 1000
_TESTS = ("test_command", "unary_expression", "binary_expression", "parenthesized_expression")
_BRANCHES = ("elif_clause", "else_clause", "do_group", "case_item")


def commands_in(script: str, start: Place, strict: bool) -> list[Command]:
    """Return the commands of a script.

    Raises Refusal unless every one is accounted for. Empty commands at the end give the places in which the
    script may finish.
    """
    commands: list[Command] = []
    ends = _Walker(script, strict, commands).walk_all(start)
    return commands + [Command([], {}, [], None, place) for place in ends]


class _Walker:
    def __init__(self, script: str, strict: bool, commands: list[Command]) -> None:
        self._script, self._strict, self._commands = script.encode(errors="replace"), strict, commands
        if len(self._script) > _LONGEST or re.search(r"[\0\r\f\v]", script):
            raise uncheckable("A command over 1 MB, or with control characters,", "Use a file tool.")

    def walk_all(self, start: Place) -> Places:
        root = PARSER.parse(self._script).root_node
        if root.has_error:
            self._script = documents.without_error_redirects(self._script)
            root = PARSER.parse(self._script).root_node
        if root.has_error or self._script[: root.start_byte].strip():
            raise uncheckable("Shell syntax that does not parse")
        statements.require_plain_layout(root, self._script)
        return self._walk(statements.row_of(root.children), frozenset([start]))

    def _walk(self, row: Row, places: Places) -> Places:
        """Collect the commands of a row. Returns every place that the shell may be in afterwards."""
        anywhere = on_success = start = places
        before, chain = ";", object()
        for index, item in enumerate(row):
            if isinstance(item, str):
                start = {"&&": on_success, ";": anywhere, "||": anywhere, "&": anywhere}.get(item, start)
                before, chain = item, object() if item in (";", "||", "&") else chain
                continue
            is_first = all(command.words[:1] == ["cd"] for command in self._commands)
            rest = row[index + 1 :]
            ending = next((sign for sign in rest if sign in (";", "&")), ";")
            # In a pipe, the background or a negation, the statement's success says nothing of where we are.
            decides = before in (";", "&", "&&") and rest[:1] not in (["|"], ["|&"]) and ending == ";"
            is_condition = decides and len(start) == 1
            moved = frozenset(
                end for place in start for end in self._statement(item, place, chain, is_condition)
            )
            on_success = bounded(moved if decides else on_success | start | moved)
            enters = is_first and start == anywhere and all(os.path.isdir(p.folder or "") for p in moved)
            assigns = before != "&&" and not item.redirects and _is_assignment(item, self._commands[-1])
            is_sure = decides and (assigns or (enters and self._commands[-1].changes_folder))
            anywhere = bounded(moved if is_sure else anywhere | moved)
        return anywhere

    def _statement(self, statement: Statement, place: Place, chain: object, is_condition: bool) -> Places:
        """Collect a statement's commands. Returns the places that the shell may be in if it succeeds."""
        node, reader = statement.node, WordReader(self._substitution, place, self._strict)
        is_simple = node is None or node.type in (*COMMANDS, "variable_assignment")
        parts = [] if node is None or not is_simple else node.children if node.type in COMMANDS else [node]
        command = self._command([*parts, *statement.redirects], reader)
        self._commands.append(command._replace(chain=chain, is_condition=is_condition))
        if node is None or is_simple:
            return command.leaves().after(command.words)
        return self._compound(node, reader)

    def _command(self, parts: list[Node], reader: WordReader) -> Command:
        command = Command([], {}, [], None, reader.place)
        for part in parts:
            if part.type == "variable_assignment":
                simple.assign(command, part, reader)
            elif part.type == "file_redirect":
                simple.redirect(command, part, reader, self._script)
            elif part.type == "heredoc_redirect":
                command = command._replace(given=self._document(part, reader.place))
            elif part.type in REDIRECTS:
                command = command._replace(given=reader.read(part.children[-1]))
            else:
                command.words.extend(
                    reader.read_all(part) if part.is_named or command.words else [source(part)]
                )
        return command

    def _document(self, redirect: Node, place: Place) -> str:
        text, is_expanded = documents.text_of(redirect, self._script)
        for expansion in documents.expansions_in(text) if is_expanded else ():
            _Walker(expansion, self._strict, self._commands).walk_all(place)
        return unknown(text) if is_expanded and re.search(r"[$\\]", text) else text

    def _substitution(self, node: Node, place: Place) -> str | None:
        inner = node.children[1:-1]
        self._walk(statements.row_of(inner), frozenset([place]))
        is_one_command = [child.type for child in inner] == ["command"]
        if is_one_command and inner[0].children[0].type == "command_name":
            return outputs.of(self._commands[-1].words, place)
        return None

    def _compound(self, node: Node, reader: WordReader) -> Places:
        here = frozenset([reader.place])
        if node.type == "subshell":
            self._walk(statements.row_of(node.children[1:-1]), here)
        elif node.type in _TESTS:
            self._test(node, reader)
        elif node.type in LOOPS:
            return self._loop(node, reader)
        elif node.type == "function_definition" and not self._strict:
            return self._function(node, reader.place)
        elif source(node).startswith("((") and self._is_plain_arithmetic(source(node)):
            return frozenset([reader.place._replace(values=None)])
        elif node.type in (*BLOCKS, "case_statement", "case_item") and not source(node).startswith("(("):
            for value in node.children_by_field_name("value"):
                reader.read(value)
            return self._block(node, here)
        else:
            raise uncheckable(f"A {node.type.replace('_', ' ')}", "Write its commands out.")
        return here

    def _block(self, node: Node, places: Places) -> Places:
        """Walk a block, in which each sequence of statements may or may not be carried out."""

        def run_of(pair: tuple[int, Node]) -> int | None:
            index, child = pair
            if node.field_name_for_child(index) in ("value", "variable"):
                return None
            is_statement = child.is_named or child.type in statements.OPERATORS[:2]
            return index if child.type in _BRANCHES else -1 if is_statement else None

        for key, run in itertools.groupby(enumerate(node.children), run_of):
            if key is not None:
                places |= self._walk(statements.row_of([child for _, child in run]), places)
        return bounded(places)

    def _loop(self, node: Node, reader: WordReader) -> Places:
        place, variable = reader.place, node.child_by_field_name("variable")
        if node.type == "c_style_for_statement":
            body = node.children[-1]
            if not self._is_plain_arithmetic(self._script[node.start_byte + 3 : body.start_byte].decode()):
                raise uncheckable("This kind of loop", "Loop over words, as in `for n in 1 2 3`.")
            return self._repeated(body, place._replace(values=None))
        if variable is None:
            return self._repeated(node, place)
        name = source(variable)
        self._commands.append(Command([], {name: None}, [], None, place))
        words = [word for value in node.children_by_field_name("value") for word in reader.read_all(value)]
        # In strict mode a pattern stays unknown, since the line may create files that match it.
        words = words if self._strict else expanded(words, place.folder)
        are_known = not any(isinstance(word, Unknown | Pattern) for word in words)
        is_literal = words and source(node).startswith("for") and are_known
        places = frozenset([place.setting(name, None)])
        for word in words if is_literal else ():
            if len(self._commands) > _MOST_UNROLLED:
                break
            places = merged(places | self._round(node, frozenset(p.setting(name, word) for p in places)))
        else:
            if is_literal:
                return places
        return frozenset(after for each in places for after in self._repeated(node, each, name))

    def _repeated(self, node: Node, start: Place, variable: str = "_") -> Places:
        """Walk a loop of any number of rounds, until a round finds no new place."""
        places = frozenset([start])
        while True:
            after = places | self._round(node, frozenset(place.setting(variable, None) for place in places))
            folders = {place.folder for place in places}
            if len(folders) == 1 and any(place.folder not in folders for place in after):
                # A loop that changes folder starts its next round somewhere else.
                folders = {None, *(place.folder for place in after)}
            wider = frozenset(Place(folder, common_values(after)) for folder in folders)
            if wider == places:
                return merged(after)
            places = wider

    def _round(self, node: Node, places: Places) -> Places:
        first = len(self._commands)
        ends = self._block(node, places)
        return ends | {c.place for c in self._commands[first:] if c.words[:1] in (["break"], ["continue"])}

    def _function(self, node: Node, place: Place) -> Places:
        """Walk a function's definition. The function may be called in any folder, and change any variable."""
        name, body = node.child_by_field_name("name"), node.children[-1]
        has_plain_body = body.type in ("compound_statement", "subshell")
        if name is None or source(name) in ("cd", "pushd") or not has_plain_body:
            raise uncheckable("This function definition", "Write its commands out.")
        first = len(self._commands)
        self._walk(statements.row_of([body]), frozenset([Place(None, None)]))
        moves = any(command.changes_folder for command in self._commands[first:])
        return frozenset(Place(folder, None) for folder in (place.folder, None if moves else place.folder))

    def _is_plain_arithmetic(self, text: str) -> bool:
        return not self._strict and bool(re.fullmatch(rf"\s*{ARITHMETIC_ON_NAMES}[\s;]*", text))

    def _test(self, node: Node, reader: WordReader) -> None:
        # These evaluate a variable's value, which can hold a command.
        if self._strict and re.search(r"^\[\[.*\s-(?:eq|ne|[lg][te])\s|\s-v\s", source(node), re.DOTALL):
            raise uncheckable(
                "A test with -v, or a comparison of numbers in [[ ]],", "Use [ ], with -n or -eq."
            )
        # In [ ] these are not comparisons, and the command ends at them.
        outer = re.sub(r"\$\(.*?\)", "", source(node))
        if re.match(r"\[\s", source(node)) and re.search(r"[<>&|;\n]", outer):
            raise uncheckable(f"`{source(node)[:80]}`", "Use [[ ]].")
        for child in node.named_children:
            if child.type in _TESTS:
                self._test(child, reader)
            else:
                reader.read(child)


def _is_assignment(statement: Statement, last: Command) -> bool:
    kinds = ("variable_assignment", "variable_assignments", "declaration_command")
    return statement.node is not None and statement.node.type in kinds and last.only_assigns
