"""Strings that are written without quotation marks, such as Ruby's `%q(text)`."""

import re

from sidecar.workspace.passwords.dialects import Dialect, dialect_of

# Brackets may hold a pair of their own kind. Any other mark closes the string where it comes again.
_IN_BRACKETS = "|".join(
    rf"\{left} (?: \\. | \{left}[^\{left}\{right}\n]{{0,100}}+\{right} | [^\{right}\\\n] ){{1,300}}+ \{right}"
    for left, right in ("()", "[]", "{}", "<>")
)
_BETWEEN_MARKS = r"""(?P<mark>[|!/^~"']) (?: \\. | (?!(?P=mark))[^\\\n] ){1,300}+ (?P=mark)"""
_DELIMITED = f"(?:{_IN_BRACKETS} | {_BETWEEN_MARKS})"

# Ruby's strings are also looked for outside code, since a diff or a command's output may hold them.
_RUBY = rf"(?P<opening>% (?<![\w)\]]%) [qQwW]?) {_DELIMITED} (?!\w)"
_BY_FILE_NAME = {
    (".rb", ".rake", ".gemspec", ".ru"): _RUBY,
    (".pl", ".pm"): rf"(?P<opening>(?<![\w$@%&>])q[qw]?) {_DELIMITED}",
    (".ex", ".exs"): rf"(?P<opening>~[sScC]) {_DELIMITED}",
    (".lua",): r"(?P<opening>\[=*) \[ [^\n]{1,300}? \] (?P<closing>=*\])",
}


def with_plain_quotes(text: str, path: str) -> str:
    """The text with each such string put in double quotes. Every character inside a string keeps its offset."""
    otherwise = None if dialect_of(path) is Dialect.CODE else _RUBY
    pattern = next((pattern for endings, pattern in _BY_FILE_NAME.items() if path.endswith(endings)), otherwise)
    return re.sub(pattern, _in_quotes, text, flags=re.VERBOSE) if pattern else text


def _in_quotes(string: re.Match[str]) -> str:
    opening, closing = string["opening"], string.groupdict().get("closing", "")
    content = string[0].removeprefix(opening).removesuffix(closing)[1:-1].replace('"', "'")
    return " " * len(opening) + f'"{content}"' + " " * len(closing)
