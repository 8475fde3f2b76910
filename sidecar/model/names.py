"""Aliases for models, and what stands in for a retired one."""

import re

ALIASES = {
    "haiku": "claude-haiku-5-5",
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
    "fable": "claude-fable-5-2",
}

_RETIRED = re.compile(
    r"claude-3(?:[-.][57])?-(haiku|sonnet|opus)(?:-.*)?"
    r"|claude-(sonnet|opus)-4(?:-[01])?(?:-2025\d{4})?"
    r"|claude-(sonnet)-4-5(?:-2025\d{4})?"
)


def resolve(name: str) -> tuple[str, str | None]:
    """The id to call, and a warning if `name` is a retired model."""
    if retired := _RETIRED.fullmatch(name.lower()):
        current = ALIASES[next(filter(None, retired.groups()))]
        return current, f"{name} is retired, so {current} is used instead."
    return ALIASES.get(name.lower(), name), None
