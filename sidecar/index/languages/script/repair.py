"""Valid TypeScript that its grammar cannot read, put in a form that it can. Every byte keeps its place."""

import re

# The `type` of `export type *`, and what may be the variance of a type parameter.
_UNREADABLE = re.compile(rb"(?<=\bexport )type(?= \*)|(?<=[<,\s])(?:in out|out|in)(?= [A-Z]\w*(?: extends| =|[,>]))")
_ENDS_A_TYPE = re.compile(rb"""(?:[\w\])}'"]|[^=]>|^>)$""")


def repair(data: bytes) -> bytes:
    """Blanks unreadable words, and puts a semicolon before a generic call signature.

    Without it, the grammar takes the signature's type parameters for arguments of the type on the line above.
    """
    lines, above = _UNREADABLE.sub(_blanked, data).split(b"\n"), b""
    for row, line in enumerate(lines):
        code = line.strip()
        if code.startswith(b"<") and line[:1].isspace() and _ENDS_A_TYPE.search(above[-2:]):
            lines[row] = b";" + line[1:]
        if code and not code.startswith((b"//", b"/*", b"*")):
            above = code.partition(b" // ")[0].rstrip()
    return b"\n".join(lines)


def _blanked(found: re.Match[bytes]) -> bytes:
    """Blanks `type`, and a variance. That follows a bracket or a comma, unlike the `in` of `key in Type`."""
    before = found.string[max(found.start() - 40, 0) : found.start()].rstrip()
    return b" " * len(found[0]) if found[0] == b"type" or before.endswith((b"<", b",")) else found[0]
