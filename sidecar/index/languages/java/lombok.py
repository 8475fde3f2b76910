"""The methods that Lombok writes for a field."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of

# Lombok's annotations and their like, which write members and constructors.
GENERATING = re.compile(r"@[\w.]*\b(?:Data|Value|[GS]etter|\w*Builder|With|\w+ArgsConstructor|Slf4j|Log\w*|Delegate)\b")


class GeneratedAccessor(NamedTuple):
    """An accessor that `takes_value` returns its receiver or a copy of it, if anything. Others return the field."""

    name: str
    takes_value: bool


def accessors(declaration: Node, name: str) -> Iterator[GeneratedAccessor]:
    """Yields the accessors that a field's annotations, and those of its class, ask for."""
    own, modifiers = _annotations(declaration), first(declaration, "modifiers")
    shared = {} if has(modifiers, "static") else _annotations(declaration.parent and declaration.parent.parent)

    def is_asked(annotation: str, *implying: str) -> bool:
        arguments = own.get(annotation, shared.get(annotation))
        return not shared.keys().isdisjoint(implying) if arguments is None else "NONE" not in arguments

    options = shared.get("Accessors", "") + own.get("Accessors", "")
    is_fluent = bool(re.search(r"\bfluent\s*=\s*true", options))
    is_boolean = text_of(field(declaration, "type")) == "boolean"
    name = _without_prefix(name, re.findall(r'"(\w+)"', options))
    stem = name[2:] if is_boolean and re.match(r"is[A-Z]", name) else name[:1].upper() + name[1:]
    if is_asked("Getter", "Data", "Value"):
        yield GeneratedAccessor(name if is_fluent else f"{'is' if is_boolean else 'get'}{stem}", False)
    if is_asked("Setter", "Data") and not has(modifiers, "final"):
        yield GeneratedAccessor(name if is_fluent else f"set{stem}", True)
    if is_asked("With"):
        yield GeneratedAccessor(f"with{stem}", True)


def has_builder(declaration: Node) -> bool:
    """Whether a class has a builder under the usual names, with a method for each field."""
    annotations = _annotations(declaration)
    arguments = annotations.get("Builder", annotations.get("SuperBuilder"))
    return arguments is not None and "Name" not in arguments and "setterPrefix" not in arguments


def _annotations(declaration: Node | None) -> dict[str, str]:
    """Gives the text of each annotation's arguments, by the annotation's simple name."""
    found = parts(first(declaration, "modifiers"), "annotation", "marker_annotation")
    return {text_of(field(node, "name")).rpartition(".")[2]: text_of(field(node, "arguments")) for node in found}


def _without_prefix(name: str, prefixes: list[str]) -> str:
    """`total` for `mTotal`, where `m` is a prefix. The `m` of `money` is none."""
    for prefix in prefixes:
        rest = name.removeprefix(prefix)
        if rest and rest != name and not (prefix[-1].isalpha() and rest[0].islower()):
            return rest[0].lower() + rest[1:]
    return name
