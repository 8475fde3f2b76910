"""The aliases of Anthropic's models, and the models that replace retired ones."""

import re
from typing import NamedTuple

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


class ResolvedModel(NamedTuple):
    """The id to call, with a warning if the name that was given is a retired model's."""

    id: str
    warning: str | None = None


def resolve(name: str) -> ResolvedModel:
    if retired := _RETIRED.fullmatch(name.lower()):
        family = next(filter(None, retired.groups()))
        return ResolvedModel(ALIASES[family], f"{name} is retired, so {ALIASES[family]} is used instead.")
    return ResolvedModel(ALIASES.get(name.lower(), name))
