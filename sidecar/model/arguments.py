"""Reads the JSON that a model writes, which a weak one wraps in markup, encodes twice or puts in its prose."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic_core import from_json

from sidecar.model.messages import Json
from sidecar.workspace.text import whole_characters

_WRAPPING = re.compile(r"</?tool_call>|```(?:json)?|\[TOOL_CALLS\]|<\|python_tag\|>")
_START_OF_OBJECT = re.compile(rf"(?:^|{_WRAPPING.pattern})[ \t\[]*\{{", re.MULTILINE)
# Each try parses the rest of the text, so only the first few objects are tried.
_MAX_TRIES = 20


def arguments_in(given: object) -> Json | None:
    """Reads a call's arguments from an object, from JSON, or from JSON in a JSON string. Anything else gives None."""
    value = given or {}
    try:
        for _ in range(2):
            value = json.loads(value, strict=False) if isinstance(value, str) else value
        return json.loads(whole_characters(json.dumps(value, ensure_ascii=False))) if isinstance(value, dict) else None
    except (ValueError, RecursionError):
        return None


def call_in(text: str, tools: Collection[str]) -> tuple[str, Json] | None:
    """The tool and the arguments of a call that was written as text. The tool is "" if only arguments are there.

    The JSON must end the reply and begin a line or a wrapping, so that JSON which is only quoted is not taken.
    """
    for start in islice(_START_OF_OBJECT.finditer(text), _MAX_TRIES):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start.end() - 1)
            if _WRAPPING.sub("", text[end:]).strip(" \n\t]"):
                continue
            name = value.get("name")
            if not isinstance(name, str) or name not in tools:
                return ("", arguments_in(value) or {}) if "name" not in value else None
            if (arguments := arguments_in(value.get("arguments", value.get("parameters")))) is not None:
                return name, arguments
    return None


def field_so_far(partial_json: str, name: str) -> str:
    """Reads as much of one text field as has been written, from JSON that has not ended yet."""
    try:
        value: Any = from_json(partial_json[max(0, partial_json.find("{")) :], allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return ""
    if isinstance(value, dict) and isinstance(value.get("arguments"), dict):
        value = value["arguments"]
    return value[name] if isinstance(value, dict) and isinstance(value.get(name), str) else ""
