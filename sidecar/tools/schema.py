"""The JSON Schema that a model is shown for a tool's arguments, with nothing in it that only costs tokens."""

from functools import cache
from typing import Any

from pydantic import BaseModel

Json = dict[str, Any]

# Lengths are checked here anyway, and llama.cpp cannot make its grammar from a long one.
_LEFT_OUT = ("title", "default", "$ref", "minLength", "maxLength")


@cache
def input_schema(arguments: type[BaseModel], only: tuple[str, ...] | None = None) -> Json:
    """The schema of these arguments, or of `only` some, with references inlined and no null beside a type."""
    whole = arguments.model_json_schema()
    definitions = whole.pop("$defs", {})

    def simplified(schema: Json) -> Json:
        options = [option for option in schema.get("anyOf", []) if option != {"type": "null"}]
        if len(options) == 1:
            schema = {key: value for key, value in schema.items() if key != "anyOf"} | options[0]
        if "$ref" in schema:
            schema = definitions[schema["$ref"].removeprefix("#/$defs/")] | schema
        kept: dict[str, Any] = {key: value for key, value in schema.items() if key not in _LEFT_OUT}
        if "items" in kept:
            kept["items"] = simplified(kept["items"])
        if "properties" in kept:
            kept["properties"] = {name: simplified(value) for name, value in kept["properties"].items()}
        return kept

    whole["properties"] = {name: value for name, value in whole["properties"].items() if not only or name in only}
    return simplified(whole)
