"""Edits of one definition that leave its file well formed, and may break the code that relies on it."""

import re
from typing import NamedTuple

KINDS = (
    *(f"{verb} {kind}" for kind in ("function", "method", "field", "type") for verb in ("rename", "remove")),
    "add parameter",
    "add to interface",
)
ADDED = "Seeded"

PARAMETER = {"python": "seeded: int", "typescript": "seeded: symbol", "go": "seeded int", "rust": "seeded: u8"}
PARAMETER |= dict.fromkeys(("java", "c", "cpp", "csharp"), "int seeded")
MEMBER = {"typescript": f"{ADDED}(): void;", "go": f"{ADDED}()", "rust": f"fn {ADDED}(&self);"}
MEMBER |= {"java": f"abstract void {ADDED}();", "csharp": f"public abstract void {ADDED}();"}

# What holds a definition, and goes with it.
WRAPPERS = {"decorated_definition", "export_statement", "lexical_declaration", "variable_declaration"}
WRAPPERS |= {"type_declaration", "expression_statement", "ambient_declaration"}
PREFIXES = {"attribute_item", "decorator", "line_comment", "block_comment"}
# No required parameter may follow one of these.
OPTIONAL = re.compile(r"default_parameter|optional_parameter|splat|separator|variadic|spread")


class Edit(NamedTuple):
    """`start` and `end` count bytes."""

    path: str
    start: int
    end: int
    text: str

    def applied(self, source):
        return source[: self.start] + self.text.encode() + source[self.end :]

    def moved(self, source, line):
        """Where a line of the source stands after the edit."""
        growth = self.text.count("\n") - source.count(b"\n", self.start, self.end)
        return line + growth if line > source.count(b"\n", 0, self.start) + 1 else line


def edits_of(outline, kind):
    """Each definition that the kind fits, with its edit. One whose name nothing mentions can break nothing."""
    verb, _, target = kind.partition(" ")
    make, targets = {
        "add parameter": (_add_parameter, ("function", "method")),
        "add to interface": (_add_member, ("type",)),
    }.get(kind, (_rename if verb == "rename" else _remove, (target,)))
    for definition in outline.candidates(*targets):
        mentioned = any(place != definition.place for place in outline.words[definition.name])
        if mentioned and len(outline.variants(definition)) == 1 and (change := make(definition, outline.language)):
            yield definition, Edit(definition.place.path, *change)


def _rename(definition, language):
    return definition.word.end_byte, definition.word.end_byte, "Renamed"


def _remove(definition, language):
    first = definition.node
    while first.parent.type in WRAPPERS:
        first = first.parent
    last, alone = first, all(one == first or one.type == "comment" for one in first.parent.named_children)
    while first.prev_named_sibling and first.prev_named_sibling.type in PREFIXES:
        first = first.prev_named_sibling
    if last.next_sibling and last.next_sibling.type in (",", ";"):
        last = last.next_sibling
    return first.start_byte, last.end_byte, "pass" if alone and language == "python" else ""


def _add_parameter(definition, language):
    """It goes after the last required one."""
    holders = (definition.node.child_by_field_name("value") or definition.node, definition.word.parent)
    parameters = holders[0].child_by_field_name("parameters") or holders[1].child_by_field_name("parameters")
    if not parameters or parameters.text == b"(void)":
        return None
    at, text = parameters.start_byte + 1, PARAMETER[language]
    required, listed = [], [one for one in parameters.named_children if "comment" not in one.type]
    for one in listed:
        if OPTIONAL.search(one.type) or one.text.startswith((b"*", b"...")) or b"=" in one.text.replace(b"=>", b""):
            break
        required.append(one)
    if language == "go" and listed and not listed[0].child_by_field_name("name"):
        text = text.split()[-1]
    if required:
        return required[-1].end_byte, required[-1].end_byte, f", {text}"
    return at, at, f"{text}, " if listed else text


def _add_member(definition, language):
    """For an interface, a trait, a protocol or an abstract class."""
    node = definition.node
    body = node.child_by_field_name("body") or node.child_by_field_name("type")
    head = node.text[: body.start_byte - node.start_byte].decode() if body else ""
    if language == "python" and re.search(r"\b(ABC|ABCMeta|Protocol)\b", head):
        decorator = re.search(r"@(abc\.)?abstractmethod", body.text.decode())
        lines = ("", *([decorator[0]] if decorator else []), f"def {ADDED}(self) -> None: ...")
        return (
            body.end_byte,
            body.end_byte,
            "".join(f"\n{' ' * body.start_point[1]}{line}".rstrip(" ") for line in lines),
        )
    if language not in MEMBER or not body:
        return None
    if node.type in ("interface_declaration", "trait_item") or body.type == "interface_type":
        member = MEMBER[language]
    elif node.type == "abstract_class_declaration" or re.search(r"\babstract class\b", head):
        member = MEMBER[language] if "abstract" in MEMBER[language] else f"abstract {MEMBER[language]}"
    else:
        return None
    return body.end_byte - 1, body.end_byte - 1, f"\n{member}\n"
