"""Small slips inside one function, such as an inverted condition or a forgotten `await`, found in syntax trees."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass

from bench.oracles.outline import SIDE

OPPOSITES = {
    "comparison": {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "<=": ">", ">=": "<"},
    "operator": {"and": "or", "or": "and", "&&": "||", "||": "&&", "+": "-", "-": "+"},
}
TRUTHS = {"True": "False", "False": "True", "true": "false", "false": "true"}
BINARY = {"binary_expression", "binary_operator", "boolean_operator", "comparison_operator"}
NUMBERS = {"integer", "number", "int_literal", "integer_literal"}
ARGUMENTS = {"argument_list", "arguments"}
WRONG_RESULTS = {"python": "bytes", "typescript": ": symbol", "go": "complex64", "rust": "f32"}


@dataclass(frozen=True)
class Mutation:
    """The bytes from `start` to `end` give way to `text`."""

    kind: str
    path: str
    line: int
    start: int
    end: int
    text: str

    def applied(self, source):
        return source[: self.start] + self.text.encode() + source[self.end :]

    def __str__(self):
        return f"{self.kind} at {self.path}:{self.line}"


def functions_of(outline):
    """Those outside tests, examples and migrations. Rust's tests stand at the end of the file that they test."""
    for definition in outline.definitions:
        path = definition.place.path
        is_test = b"#[cfg(test)]\nmod " in outline.sources[path][: definition.node.start_byte]
        is_side = is_test or SIDE.search(path) or "/migrations/" in path
        if definition.kind in ("function", "method") and definition.node.child_by_field_name("body") and not is_side:
            yield definition


def sample(outline, seed):
    """An endless seeded series, in which the kinds take turns."""
    by_kind = defaultdict(list)
    for function in functions_of(outline):
        for kind, node, text in _slips(function.node, outline.language):
            place = function.place.path, node.start_point.row + 1, node.start_byte, node.end_byte
            by_kind[kind].append(Mutation(kind, *place, text))
    for kind, mutations in by_kind.items():
        random.Random(f"{seed} {kind}").shuffle(mutations)
    while any(by_kind.values()):
        yield from (mutations.pop() for _, mutations in sorted(by_kind.items()) if mutations)


def comment_in(function, language):
    """An edit of a function that breaks nothing: a comment at the end of its last line."""
    node = function.node
    if language == "python":
        line, end = node.end_point.row + 1, node.end_byte
        return Mutation("comment", function.place.path, line, end, end, "  # Edited.")
    brace = node.child_by_field_name("body").children[0]
    return Mutation(
        "comment", function.place.path, brace.end_point.row + 1, brace.end_byte, brace.end_byte, " /* Edited. */"
    )


def _slips(function, language):
    if result := function.child_by_field_name("return_type") or function.child_by_field_name("result"):
        yield "result type", result, WRONG_RESULTS[language]
    nodes = [function.child_by_field_name("body")]
    while nodes:
        node = nodes.pop()
        nodes += node.children
        text = node.text.decode()
        for kind, opposites in OPPOSITES.items():
            if node.parent.type in BINARY and not node.is_named and text in opposites:
                yield kind, node, opposites[text]
        if text in TRUTHS and not node.children:
            yield "constant", node, TRUTHS[text]
        elif node.type in NUMBERS and text.isdecimal():
            yield "constant", node, str(int(text) + 1)
        elif node.type in ARGUMENTS and node.named_children:
            yield "argument", node, f"({', '.join(child.text.decode() for child in node.named_children[:-1])})"
        elif node.is_named and text.startswith("await ") and node.type.startswith("await"):
            yield "await", node, text.removeprefix("await ")
        elif node.type == "expression_statement" and re.fullmatch(r"[\w.]+\(.*\);?", text):
            yield "statement", node, "pass" if language == "python" else ""
