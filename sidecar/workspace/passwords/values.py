"""Whether what a form has matched is a secret that is written out, and not a variable, a template or a message."""

import re

from sidecar.workspace.passwords import forms
from sidecar.workspace.passwords.dialects import Dialect
from sidecar.workspace.passwords.forms import open_quote
from sidecar.workspace.secret_names import Secrecy, reads_as_words, secrecy_of, words_of

# Variables, templates, parameters of a query, punctuation, paths, versions and keywords.
_STAND_IN = re.compile(
    r"""\$\(.* | \$(?:\d|[A-Z_][A-Z\d_]*|env:\w+) | %\w+% | %(?:\(\w+\))?[a-z] | <.*> | \[.*\] | \{.*\} | @\w+@
      | [$@:](?i:[a-z_]*(?:pass|pw|secret|key|token|hash|val)[a-z_]*) | (?=.*[$\#]\{).*\}.* | [$\#]\{.*
      | .*(?:\{\{|\{%|<%|\\\(\w+\)).* | \W{1,5} | (\W)\1* | \W*[\s,]\W*
      | (?:https?://|file:|~/|\.\.?/|/(?:etc|run|var|home|tmp|usr|opt)/).*
      | [~^>=v]*\d+\.\d+(?:\.[\dx*]+)*(?:[-+][\w.]+)? | (?:workspace|catalog|npm):.*
      | (?i:true|false|null|nil|none|undefined|yes|no|on|off|str|string|bytes|required|optional)""",
    re.VERBOSE,
)
# In YAML these open an alias, a tag or a comment. A variable may also open a longer value.
_NO_BARE_LITERAL = re.compile(r"[*&][\w-]+$|![!A-Za-z]+(?: |$)|#|[{\[<|>=]|\$(?:[A-Z_]+\b|\w+[/.])")
_EXPRESSION = re.compile(r"await .*|new .*|[\w.:]+[(\[].*|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+[,;]?|\w+[,;})]+")
_VARIABLE_NAME = re.compile(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+")
SCRIPT_VARIABLE = re.compile(r"\$[A-Za-z_]+")
_ON_A_SECRET = re.compile(r"(?![a-z])(?i:.*\b(?:pass(?:word|phrase)|secret|key|token)s?\b.*)|[A-Z].*[?:]\s*|\s.*")
_SENTENCE = re.compile(r"[A-Z].*\.\s*")


def is_literal(found: re.Match[str]) -> bool:
    """Whether a value is written out, and is no variable, template or sentence about a password."""
    value, groups = found["value"], found.groupdict()
    is_template = "{" in value and groups.get("prefix", "").lower().strip("rb@") in ("f", "$")
    if is_template or _STAND_IN.fullmatch(value):
        return False
    if found.re in (forms.BLOCK, forms.HEREDOC, forms.YAML_BLOCK):
        return "-----BEGIN" not in value
    if "quote" not in groups and _NO_BARE_LITERAL.match(value):
        return False
    # A passphrase may be a sentence. Only after a colon, as in a table of messages, is one taken for a message.
    is_assigned = "=" in found.string[found.start() : found.start("value")]
    is_message = _ON_A_SECRET.fullmatch(value) or (_SENTENCE.fullmatch(value) and not is_assigned)
    return " " not in value or not is_message


def is_code_or_prose(found: re.Match[str], dialect: Dialect) -> bool:
    """Whether what follows `name:` or `name=`, with no quotes, is something other than a value."""
    value = found["value"]
    if not dialect.has_bare_literals:
        return " " in value or '"' in value or bool(_EXPRESSION.fullmatch(value))
    return dialect is Dialect.SETTINGS and " " in value and found[0].startswith("=")


def fits_name(value: str, name: str, secrecy: Secrecy, dialect: Dialect) -> bool:
    """Whether a literal can be what its name suggests."""
    if secrecy is Secrecy.MAYBE:
        is_mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value) and re.fullmatch(r"[^\s:/.]{8,}", value)
        return bool(is_mixed) and not reads_as_words(value)
    if dialect is not Dialect.CODE and SCRIPT_VARIABLE.fullmatch(value):
        return False
    if _VARIABLE_NAME.fullmatch(value) and secrecy_of(value) is not Secrecy.NONE:
        return False
    # A constant such as `ACCESS_TOKEN = "access_token"` spells a name.
    _, _, last_name = name.rpartition(".")
    spells_its_name = words_of(value) == words_of(last_name) and not re.search(r"\d", value)
    return not (dialect is Dialect.CODE and secrecy is Secrecy.KEY and spells_its_name)


def closes_a_string(found: re.Match[str], before: str) -> bool:
    """Whether the quote that seems to open the value ends a string, as in `"password=" + word + "&"`."""
    quote = found.groupdict().get("quote")
    if not quote or found["value"][0].isalnum():
        return False
    return open_quote(before + found.string[found.start() : found.start("quote")]) == quote
