"""Fits a model's replacement to the code that it quotes, and drops one that cannot be applied safely."""

from typing import NamedTuple

from sidecar.grounding.claims import FindingClaim
from sidecar.grounding.quotes import squeeze
from sidecar.index import Index, language_of
from sidecar.tools.tool import ToolContext
from sidecar.workspace.secrets import is_masked, mask
from sidecar.workspace.text import Span, whole_lines


class FittedFix(NamedTuple):
    """The `text` that is to stand in place of `span`."""

    span: Span
    text: str


def fit_fix(claim: FindingClaim, path: str, text: str, span: Span, context: ToolContext) -> FittedFix | None:
    """The claim's fix for its quote, which was found at `span` of a file's text. None means that it offers no fix."""
    if claim.replacement is None or context.snapshot.in_library(path):
        return None
    quoted_a_gutter = squeeze(claim.quote) != squeeze(text[span.start : span.end])
    if quoted_a_gutter:
        return None
    fix = _without_outer_space(claim.quote, claim.replacement, text, span)
    patched = text[: fix.span.start] + fix.text + text[fix.span.end :]
    # A forge applies a fix by writing whole lines, so none of them may hold a mask.
    lines = whole_lines(patched, Span(fix.span.start, fix.span.start + len(fix.text) + 1))
    if patched == text or is_masked(mask(patched[lines.start : lines.end], path)):
        return None
    return None if _parses_worse(path, text, patched, context.index) else fix


def _without_outer_space(quote: str, replacement: str, text: str, span: Span) -> FittedFix:
    """The span leaves out the white space around the quote, so the replacement must lose it too."""
    leading, trailing = quote[: len(quote) - len(quote.lstrip())], quote[len(quote.rstrip()) :]
    indent = text[whole_lines(text, span).start : span.start]
    replacement = replacement.replace("\r\n", "\n").removesuffix(trailing)
    quoted_the_indent = bool(leading) and leading == indent
    is_dedent = quoted_the_indent and replacement[:1].isspace() and not replacement.startswith(leading)
    if is_dedent:
        return FittedFix(Span(span.start - len(indent), span.end), replacement)
    if not leading and indent.isspace():
        return FittedFix(span, replacement.removeprefix(indent))
    return FittedFix(span, replacement.removeprefix(leading))


def _parses_worse(path: str, text: str, patched: str, index: Index) -> bool:
    if not language_of(path):
        return _unbalanced_brackets(patched) > _unbalanced_brackets(text)
    before, after = index.syntax_errors(path, text), index.syntax_errors(path, patched)
    return before is None or after is None or after > before


def _unbalanced_brackets(text: str) -> int:
    return sum(abs(text.count(opening) - text.count(closing)) for opening, closing in ("()", "[]", "{}"))
