"""Reads JSON with comments and trailing commas, as settings files and `tsconfig.json` have them."""

import re
from json import JSONDecodeError
from typing import Any

_PARSE_ERROR = re.compile(r"Parse error at offset (?P<byte>\d+): (?P<reason>.*?)\.?")


def parse_jsonc(text: str) -> Any:
    """Returns the value that the text holds. Raises `JSONDecodeError`, which has the line and the column."""
    import rapidjson  # Most commands read no such file, and need not wait for this import.

    data = text.encode(errors="replace")
    try:
        return rapidjson.loads(data, parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)
    except (ValueError, RecursionError) as error:
        if not (told := _PARSE_ERROR.fullmatch(str(error))):
            raise JSONDecodeError(str(error), text, 0) from error
        position = len(data[: int(told["byte"])].decode(errors="ignore"))
        raise JSONDecodeError(told["reason"], text, position) from error
