"""An answer from the index, in Markdown. A person with no key reads it, and so does a model."""

from collections.abc import Iterable
from typing import NamedTuple

from sidecar.markdown import code
from sidecar.report import FlowStep, GraphReference, GraphSymbol, Reference, Subject
from sidecar.workspace.text import clip

_EXCERPT_CHARS = 100


class IndexAnswer(NamedTuple):
    """One that `is_complete` answers the question, so that search hits would add nothing."""

    text: str = ""
    references: tuple[Reference, ...] = ()
    is_complete: bool = False
    subject: Subject | None = None
    flow: tuple[FlowStep, ...] | None = None


def location(place: Reference) -> str:
    """The file and first line of a reference, as an answer cites them."""
    return f"`{place.path}:{place.start_line}`"


def excerpt(place: Reference) -> str:
    return code(clip(place.excerpt.strip(), _EXCERPT_CHARS))


def paragraphs(*texts: str) -> str:
    """The texts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, texts))


def bullets(rows: Iterable[str]) -> str:
    return "\n".join(f"- {row}" for row in rows)


def called_step(symbol: GraphSymbol, call: GraphReference, caller: int) -> FlowStep:
    """The step of a flow at which a call reaches a symbol. `caller` is the position of the step that makes the call."""
    return FlowStep(**dict(symbol.plain()), name=symbol.name, caller=caller, call=call.plain())
