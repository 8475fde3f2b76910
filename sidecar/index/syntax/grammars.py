"""Syntax errors in the languages for which there is only a tree-sitter grammar.

A grammar lags behind its language, so its word alone makes no error certain. That takes a second witness: brackets that
no longer pair up for an independent lexer, or a line that has only lost one punctuation mark.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sidecar.index.facts.parse import Node, syntax_tree
from sidecar.index.syntax.fault import SyntaxFault
from sidecar.workspace.diff import Hunk, hunks

# In these languages a line break can stand for a semicolon, in more places than the grammars know.
_SCRIPTS = ("javascript", "typescript", "tsx", "vue", "svelte")
# These grammars read nearly all real code. The others stumble over macros or recent syntax too often to warn by.
_STEADY = (*_SCRIPTS, "go", "rust", "java", "csharp", "php", "ruby", "lua")
# Pygments' lexer for each language, where the names differ. A shell script has lone brackets in every `case`.
_LEXERS = {"javascript": "jsx", "vue": "typescript", "svelte": "typescript", "c-header": "cpp", "bash": ""}
_PAIRS = (("(", ")"), ("[", "]"), ("{", "}"))
_SHELL_BLOCKS = {"if": "fi", "do": "done", "case": "esac"}
_PUNCTUATION = ";,:\"'`"
# An error shows at most this many lines from the edit that caused it.
_NEAR = 2


class _Error(NamedTuple):
    """`missing` is the token that the grammar made up to go on, if it did."""

    lines: range
    missing: str

    def is_near(self, hunk: Hunk) -> bool:
        return hunk.new.start - _NEAR < self.lines.stop and self.lines.start < hunk.new.stop + _NEAR


def fault_by_grammar(language: str, old_text: str | None, text: str) -> SyntaxFault | None:
    tree = syntax_tree(language, text)
    if not (errors := _errors(tree)):
        return None
    old_tree = syntax_tree(language, old_text or "")
    old_errors = _errors(old_tree) if old_text else []
    if old_errors and len(errors) <= len(old_errors):
        return None
    old_lines, lines = (old_text or "").split("\n"), text.split("\n")
    changes = hunks(old_lines, lines) if old_text else []
    if (pair := _unpaired(language, tree)) and not _unpaired(language, old_tree):
        tipping = [hunk for hunk in changes if _surplus(pair, lines, hunk.new) != _surplus(pair, old_lines, hunk.old)]
        # The lexer can be wrong too, so the edit itself has to upset the count.
        is_upset = bool(tipping) if old_text else _surplus(pair, lines, range(1, len(lines) + 1)) != 0
        has_branches = _has_branches(text)
        if is_upset and (old_text or not has_branches):
            is_certain = not has_branches and (bool(old_text) or language in _STEADY)
            opening, closing = pair
            return SyntaxFault(
                _line_of(errors, tipping, lines), f"`{opening}` and `{closing}` do not pair up", is_certain
            )
    was_sound_script = language == "bash" and not old_errors and not _open_block(old_text or "")
    if was_sound_script and (block := _open_block(text)):
        message = f"`{block}` and `{_SHELL_BLOCKS[block]}` do not pair up"
        return SyntaxFault(_line_of(errors, changes, lines), message, certain=bool(old_text))
    suspects = [hunk for hunk in changes if any(error.is_near(hunk) for error in errors)]
    for hunk in suspects:
        if mark := _lost_mark(hunk, old_lines, lines):
            is_optional = mark in (";", ",") and language in _SCRIPTS
            is_certain = language in _STEADY and not old_errors and not is_optional
            return SyntaxFault(hunk.new.start, f"the line has lost a `{mark}`", is_certain)
    if language not in _STEADY or old_errors or not suspects or "@flow" in text:
        return None
    missing = errors[0].missing
    message = f"`{missing}` is missing" if missing else "the code cannot be parsed"
    return SyntaxFault(_line_of(errors, suspects, lines), message, certain=False)


def _errors(root: Node) -> list[_Error]:
    """The innermost errors, in order."""
    errors = []
    faulty = [root] if root.has_error else []
    while faulty:
        node = faulty.pop()
        if within := [child for child in node.children if child.has_error]:
            faulty += reversed(within)
        else:
            lines = range(node.start_point[0] + 1, node.end_point[0] + 2)
            errors.append(_Error(lines, node.type if node.is_missing else ""))
    return errors


def _unpaired(language: str, tree: Node) -> tuple[str, str] | None:
    """The first kind of bracket that is opened more often or less often than it is closed."""
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, Literal, Other

    if not (name := _LEXERS.get(language, language)):
        return None
    # The tree's own text is without the markup of a component.
    tokens = get_lexer_by_name(name).get_tokens((tree.text or b"").decode(errors="replace"))
    code = "".join(text for kind, text in tokens if {Literal, Comment, Other}.isdisjoint(kind.split()))
    return next(((opening, closing) for opening, closing in _PAIRS if code.count(opening) != code.count(closing)), None)


def _open_block(script: str) -> str:
    """The first keyword of a shell that opens blocks more often or less often than they are closed."""
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Keyword

    tokens = get_lexer_by_name("bash").get_tokens(script)
    keywords = Counter(text for kind, text in tokens if Keyword in kind.split())
    return next((opening for opening, closing in _SHELL_BLOCKS.items() if keywords[opening] != keywords[closing]), "")


def _has_branches(text: str) -> bool:
    """Whether a preprocessor's condition has branches, each of which may open the same bracket."""
    return any(line.lstrip().startswith("#") and line.lstrip("# \t").startswith("el") for line in text.split("\n"))


def _surplus(pair: tuple[str, str], lines: Sequence[str], numbers: range) -> int:
    """How many more brackets of a kind these lines open than they close."""
    opening, closing = pair
    return sum(lines[number - 1].count(opening) - lines[number - 1].count(closing) for number in numbers)


def _lost_mark(hunk: Hunk, old_lines: Sequence[str], lines: Sequence[str]) -> str:
    """The punctuation mark whose removal is the whole of a change."""
    if len(hunk.old) != 1 or len(hunk.new) != 1:
        return ""
    was, now = old_lines[hunk.old.start - 1], lines[hunk.new.start - 1]
    column = next((at for at, (old, new) in enumerate(zip(was, now, strict=False)) if old != new), len(now))
    is_removal = len(was) == len(now) + 1 and was[column + 1 :] == now[column:]
    return was[column] if is_removal and was[column] in _PUNCTUATION else ""


def _line_of(errors: Sequence[_Error], suspects: Sequence[Hunk], lines: Sequence[str]) -> int:
    """A grammar may give up far from the cause, so a changed line is preferred: one with an error, if there is one."""
    for hunk in suspects:
        for error in errors:
            if max(hunk.new.start, error.lines.start) < min(hunk.new.stop, error.lines.stop):
                return max(hunk.new.start, error.lines.start)
    return min(suspects[0].new.start if suspects else errors[0].lines.start, len(lines))
