"""Answers as `tools.Compiler` asks, for the C and C++ files that are its arguments. CFLAGS says how they compile."""

import os
import sys
from pathlib import Path

from clang.cindex import Cursor, Diagnostic, Index, TokenKind

INDEX, FLAGS = Index.create(), os.environ["CFLAGS"].split()


def units(paths):
    return (INDEX.parse(path, FLAGS) for path in paths if not path.endswith((".h", ".hpp")))


def place(location):
    return (os.path.relpath(location.file.name), location.line, location.column - 1) if location.file else ("", 0, 0)


def mentions(unit, path):
    for token in unit.get_tokens(extent=unit.get_extent(path, (0, Path(path).stat().st_size))):
        if token.kind == TokenKind.IDENTIFIER:
            target = Cursor.from_location(unit, token.location).referenced
            # A call through a pointer, or a name that a template leaves open, leads to some other thing or to none.
            if target is not None and target.spelling == token.spelling and target.kind.name != "OVERLOADED_DECL_REF":
                yield place(token.location), target.get_definition() or target.canonical


def names(paths):
    """A header is read in the first unit that includes it. A prototype means the definition in any other unit."""
    unread, found, bodies = set(paths), [], {}
    for unit in units(paths):
        for name in (unit.spelling, *(one.include.name for one in unit.get_includes())):
            if os.path.relpath(name) in unread:
                unread.remove(os.path.relpath(name))
                for use, target in mentions(unit, name):
                    home, symbol = place(target.location), target.get_usr()
                    found.append((use, home, None if target.is_definition() else symbol))
                    if target.is_definition():
                        bodies[symbol] = home
    return [(*use, *bodies.get(symbol, home)) for use, home, symbol in found]


def errors(paths):
    found = (one for unit in units(paths) for one in unit.diagnostics if one.severity >= Diagnostic.Error)
    return [(*place(one.location)[:2], one.location.line, one.spelling) for one in found]


if __name__ == "__main__":
    for line in sys.stdin:
        question, *paths = line.rstrip("\n").split("\t")
        for row in names(sys.argv[1:]) if question == "names" else errors(paths):
            print(*row, sep="\t")
        print(flush=True)
