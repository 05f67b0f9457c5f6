"""Making a script of several lines stop at the first statement that fails.

`bash -e` is not enough: it ignores a failure before `&&` or after `!`, and the bash 3.2 of macOS also that
of `( … )` and `[[ … ]]`. So a test of the exit status is inserted after each statement.
"""

import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

# `case` leaves PIPESTATUS as it is. After `set +e` the script goes on, and still has the status in `$?`.
# Without its opening bracket, bash 3.2 takes a pattern for the end of a `$( … )` around it.
_TEST_STATUS = b"\ncase $?$- in (0*) ;; (*e*) %s ;; (*) (exit $?) ;; esac"
_BLOCKS = ("program", "compound_statement", "subshell", "do_group")
_BRANCHES = ("if_statement", "elif_clause", "else_clause", "case_item")
_CONTROL_FLOW = ("for_statement", "c_style_for_statement", "while_statement", "case_statement", *_BRANCHES)
_JUMP = re.compile(rb"(?:exit|return|break|continue)\b")


def strict(script: str) -> str:
    source = script.encode(errors="surrogateescape")
    root = Parser(Language(tree_sitter_bash.language())).parse(source).root_node
    for offset, stop in sorted(_insertions(root, b"exit"), reverse=True):
        source = source[:offset] + _TEST_STATUS % stop + source[offset:]
    return source.decode(errors="surrogateescape")


def _insertions(node: Node, stop: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the offset at which each statement ends, with the command that stops the script or function."""
    if node.type in _BLOCKS or node.type in _BRANCHES:
        children = _statements(node)
        yield from ((child.end_byte, stop) for child in children if _must_succeed(child))
    else:
        # A condition, or the left side of a list, is there to be able to fail.
        children = node.named_children[-1 if node.type in ("list", "while_statement") else 0 :]
    for child in children if node.type not in ("command", "negated_command", "variable_assignment") else ():
        yield from _insertions(child, b"return" if node.type == "function_definition" else stop)


def _statements(block: Node) -> list[Node]:
    opening = next((child for child in block.children if child.type in ("then", ")")), None)
    after = opening.end_byte if opening and block.type in _BRANCHES else 0
    if block.children and block.children[0].type == "((":
        return []
    return [child for child in block.named_children if child.start_byte >= after and child.type != "comment"]


def _must_succeed(statement: Node) -> bool:
    if statement.has_error or (statement.next_sibling and statement.next_sibling.type == "&"):
        return False
    # The statements within control flow get their own tests.
    if (statement.child_by_field_name("body") or statement).type in ("do_group", *_CONTROL_FLOW):
        return False
    last = statement
    while last.type in ("list", "compound_statement") and last.named_children:
        last = last.named_children[-1]
    # `grep -q TODO app.py && exit 1` is an `if`, whose condition may well fail.
    return not _JUMP.match(last.text or b"")
