"""The syntax error that a change brings into a file."""

from sidecar.index.catalog import language_of
from sidecar.index.syntax.fault import SyntaxFault
from sidecar.index.syntax.parsers import fault_by_parser, has_parser

__all__ = ["SyntaxFault", "is_parsed", "new_syntax_fault"]

_LFS_POINTER = "version https://git-lfs."


def is_parsed(path: str) -> bool:
    language = language_of(path)
    return has_parser(path) or bool(language and language.code)


def new_syntax_fault(path: str, old_text: str | None, text: str) -> SyntaxFault | None:
    """The first error of a text, unless the old one was broken too. `old_text` is None for a new file.

    A parser can crash the process, so only a worker calls this.
    """
    from sidecar.index.syntax.grammars import fault_by_grammar

    if text.startswith(_LFS_POINTER):
        return None
    if has_parser(path):
        return fault_by_parser(path, old_text, text)
    language = language_of(path)
    # Qt keeps translations as XML in `.ts` files.
    if not language or not language.code or text.startswith("<?xml"):
        return None
    return fault_by_grammar(language.name, old_text, text)
