"""Whether a server's tool can be offered as it is. Each provider refuses some names and some of JSON Schema."""

import re
from typing import Any

_TYPES = ("object", "array", "string", "number", "integer", "boolean")
# The keywords that every provider takes, each with the type of its value.
_KEYWORDS: dict[str, Any] = {
    **dict.fromkeys(("type", "title", "description", "$schema"), str),
    **dict.fromkeys(("minimum", "maximum", "minItems", "maxItems"), int | float),
    **dict.fromkeys(("properties", "items"), dict),
    **dict.fromkeys(("required", "enum"), list),
    "additionalProperties": bool,
    "default": object,
}


def is_portable(name: str, schema: dict[str, Any]) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)) and schema.get("type") == "object" and _is_plain(schema)


def _is_plain(schema: object) -> bool:
    """Whether a schema, and each one inside it, uses only what every provider takes."""
    if not isinstance(schema, dict):
        return False
    if not all(isinstance(value, _KEYWORDS.get(keyword, ())) for keyword, value in schema.items()):
        return False
    properties = schema.get("properties", {})
    inner = list(properties.values())
    if schema.get("type") == "array" or "items" in schema:
        inner.append(schema.get("items"))
    return (
        schema.get("type") in _TYPES
        and all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", key) for key in properties)
        and all(isinstance(word, str) for word in schema.get("enum", ()))
        and all(isinstance(key, str) and key in properties for key in schema.get("required", ()))
        and all(map(_is_plain, inner))
    )
