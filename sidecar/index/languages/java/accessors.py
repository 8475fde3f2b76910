"""Kotlin takes Java's getters and setters for properties, and Java takes Kotlin's properties for such methods."""

import re

_ACCESSOR = re.compile(r"(get|set)([A-Z]\w*)")


def is_kotlin(path: str) -> bool:
    return path.endswith((".kt", ".kts"))


def getter_of(name: str) -> str:
    return name if re.match(r"is[A-Z]", name) else f"get{name[:1].upper()}{name[1:]}"


def setter_of(name: str) -> str:
    return f"set{name[2:]}" if re.match(r"is[A-Z]", name) else f"set{name[:1].upper()}{name[1:]}"


def properties_of(method: str) -> list[str]:
    """Lists the properties that a method may be the accessor of."""
    if not (found := _ACCESSOR.fullmatch(method)):
        return [method] if re.match(r"is[A-Z]", method) else []
    verb, stem = found.groups()
    name = stem[0].lower() + stem[1:]
    return [name, f"is{stem}"] if verb == "set" else [name]
