"""The ways in which a name can be given a value, each as a pattern, and which of them are possible at a place."""

import re
from collections.abc import Iterator

from sidecar.workspace.passwords.dialects import Dialect
from sidecar.workspace.secret_names import Secrecy, words_of

_LONGEST_FUNCTION_NAME = 40

# The parts of the patterns below. A quote may be escaped, as JSON inside a string has it.
_CLOSE = r"""(?:\\?["'`])?\]?"""
_TYPE = r"""(?:[?!]?:[ ]?[\w&'.<>\[\]|? ]{1,40}?|[ ]+string|\[\w*\]|[ ]*\{[ a-z;]{1,30}\})?"""
_OPERATOR = r"""(?:(?:[:?+]|\|\||\?\?|[=!]=?)?=>?|<-|:(?!:))"""
_CONVERSION = r"""(?:new[ ])?(?:[\w.:]*(?:Str|String|Secret|Bytes|Field|from|new|Some|Ptr|of)|\[\]byte|str|bytes)"""
_WRAPPER = (
    rf"""(?:(?:{_CONVERSION})?\(\s*(?:default=)?|\{{(?=["'][^"'\n]{{1,200}}["']\}})|ConvertTo-SecureString[ ])?"""
)
_QUOTED = r"""(?P<prefix>r\#|[bBrRuUfFLN@$]{0,2})(?P<quote>\\?["'`])(?P<value>(?:\\.|[^\\\n]){1,2000}?)(?P=quote)"""
_COMPARES = r"""(?i:\w*(?:equals?|eql|cmp|compare)\w*\??|eq)"""
# What an expression may hold ahead of the name that ends it, such as `$_POST["` or `request.form.get("`.
_OPERAND_START = r"""(?:"?\$\{?|[@&*])? (?:[\w.$?]|->|::|\(\))*+ (?:[(\[](?:["':]|\$)?)?"""
FENCE = r"""["]{3}|[']{3}"""
_VALUE_WORD = r"""\\?["']?(?i:value|default)\\?["']?[ ]*[:=][ ]*"""
_REST_OF_LINE = r"""(?P<value>[^\s"'`]\S{0,2000}+(?:[ \t]++[^\s\#]\S{0,200}+){0,12}+)(?=[ \t]++\#|[ \t]*+(?:\n|\Z))"""
_ONE_WORD = r"""(?P<value>[^\s"'`=\\][^\s"'`;\\]{0,2000}?)(?=&[\w.-]+[=;]|[,)]?(?:[\s"'`;\\]|</|\Z))"""


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE)


# These forms follow the name, but for `VALUE_FIRST`, which precedes it. Each pattern has the group `value`.
ASSIGNED = _form(rf"{_CLOSE} {_TYPE} [ \t]* {_OPERATOR} (?:(?<==)(?:[ ]\\\n)?\s*|[ \t]*) {_WRAPPER} {_QUOTED}")
ON_THE_NEXT_LINE = _form(rf"{_CLOSE} :\n\s* {_QUOTED} (?=,|\s*\}})")
IN_BRACES = _form(rf"\{{ {_QUOTED} \}}")
IN_ODBC_BRACES = _form(r"=\{ (?P<value>[^{}\s]*[@\#%^~;][^{}\s]*) \}")
LISTED = _form(rf"{_CLOSE} [ ]*[=:][ ]*\[\s* {_QUOTED}")
UNPACKED = _form(rf"(?:,[ ]\w+){{0,4}} [ ]:?=[ ] {_QUOTED} (?=,[ ][\"'])")
NEXT_ITEM = _form(rf",\s* {_QUOTED}")
NEXT_PART = _form(rf"(?:[ ]|\s*\+\s*|\n[ ]+) (?!{FENCE}) {_QUOTED} (?!:)")
UNCLOSED = _form(rf"""{_CLOSE} {_TYPE} [ ]*{_OPERATOR}[ ]* ["'] (?P<value>\w[^\n"']{{0,200}}+) (?:\n|\Z)""")
_OTHERWISE = r"(?:\|\||\?\?|\?:|or\b|,\s*default[ ]?[=:]|\.unwrap_or\(|\.orElse\()"
FALLBACK = _form(rf"{_CLOSE} \)? \s* {_OTHERWISE} \s* {_QUOTED}")
CONDITIONAL = _form(rf"{_CLOSE} {_TYPE} [ ]*(?::?=|:)[ ] [^\n,;]{{1,200}}? (?=[ ](?:else|\?)[ ])")
BRANCH = _form(rf"[^\n,;]{{0,200}}? [ ](?:else|\?|:)[ ] {_QUOTED}")
SECOND_ARGUMENT = _form(rf"""\\?["'] ,\s* (?!["']-) {_QUOTED} \s*[,)\]]""")
ARGUMENT = _form(rf"(?:\(\s*|[ \t]+) {_QUOTED}")
NUMBER = _form(rf"""{_CLOSE} {_TYPE} [ ]*{_OPERATOR}[ ]* (?P<value>\d{{4,}}) (?![\w.])""")
BLOCK = _form(rf"{_CLOSE} {_TYPE} [ ]*[=:][ ]*[br]? (?P<fence>{FENCE}) (?P<value>[\s\S]{{1,5000}}?) (?P=fence)")
YAML_BLOCK = _form(r"""["']?:[ ]*[|>][+-]?\n (?P<value>(?P<indent>[ ]+)\S.* (?:\n(?P=indent).*){0,200})""")
YAML_NEXT_LINE = _form(r""":\n[ ]+ (?P<quote>["']?)(?P<value>[^\s"':\#&*!{\[-][^\s"':]{0,200})(?P=quote) (?:\n|\Z)""")
ELEMENT = _form(
    r"""(?:["']?(?:[ ][^<>\n]{0,100})?> | </(?:key|name)>\s*<(?:string|value)>) \s*(?:<value>)?(?:<!\[CDATA\[)?
        (?P<value>[^<>\s][^<>\n]{0,500}?) (?:\]\]>)?\s*</"""
)
PAIRED = _form(rf"""\\?["']? (?:[ ]\#.*)? (?:,?\s+|,|[ ]\{{[^{{}}]{{0,300}}?\s) {_VALUE_WORD} {_QUOTED}""")
PAIRED_BARE = _form(rf"""["']? (?:[ ]\#.*)? \s+ {_VALUE_WORD} {_REST_OF_LINE}""")
PAIRED_INLINE = _form(rf""",[ ]? {_VALUE_WORD} (?P<value>[^\s"',{{}}]{{1,200}}) [ ]?\}}""")
VALUE_FIRST = _form(
    rf"""(?:-[ ]|\{{\s*|<\w+[ ]) {_VALUE_WORD} ["']?(?P<value>[^\s"'][^\n"']*?)["']?,?\s+ ["']?(?:name|key)\W+\Z"""
)
IN_MARKDOWN = _form(
    r"""(?::\*\*|\*\*:|`:|[*`]*[ ]+\|) [ ]+ `?(?P<value>[^\s|`]{1,200}) `? [ ]*(?:\|[ ]*)?(?:\n(?![| ]*:?--)|\Z)"""
)
INITIAL_STATE = _form(rf"(?:,[ ]?\w+)?\] [ ]?=[ ]? (?:React\.)?useState(?:<\w+>)?\( {_QUOTED}")
EXPANSION = _form(r""":?[-=:](?P<value>[^\s{}"'$?+][^\s{}]{0,200})\}""")
JOINED = _form(rf"= {_ONE_WORD}")
SPACED = _form(rf"[ \t]+ (?!-) {_ONE_WORD}")
SPACED_WORDS = _form(rf"[ ]+ {_REST_OF_LINE}")
SETTING = _form(rf"""["']?[ \t]* (?:[:?]?=|:(?!:)) [ \t]* (?:&\w+[ ])? {_REST_OF_LINE}""")
INLINE_SETTING = _form(r""":[ ]+ (?P<value>[^\s"'`,{}\[\]]{1,200}) [ ]*[,}]""")
DIRECTIVE = _form(r"""[ \t]+ (?P<value>[^\s"'`=:;]\S{0,200}?) ;?[ \t]*(?:\n|\Z)""")
HEREDOC = _form(
    rf"""{_CLOSE} {_TYPE} [ ]*{_OPERATOR}[ ]* <<[<~-]? ["']?(?P<tag>[A-Z_]+)["']? .*\n
        (?P<value>[\s\S]{{1,5000}}?) \n[ \t]*(?P=tag)\b"""
)
COMPARED_BY_METHOD = _form(rf"{_CLOSE} \)? (?:\(\))? (?:\.{_COMPARES}\(\s* | [ ](?:-[ci]?)?(?:eq|ne)[ ]) {_QUOTED}")
COMPARED_IN_CALL = _form(rf"{_CLOSE} \)? (?:\(\))? ,\s* {_QUOTED} \s*[,)]")
AMONG = _form(rf"{_CLOSE} [ ](?:not[ ])?in[ ][(\[{{]\s* {_QUOTED}")
# The form that finds each further value, once one of these has found the first.
CONTINUED_BY = {LISTED: NEXT_ITEM, UNPACKED: NEXT_ITEM, AMONG: NEXT_ITEM, ASSIGNED: NEXT_PART}

# This leads from the closing quote of a literal to a name that it is compared with, as in `"x" == form["password"]`.
COMPARISON_BEFORE = _form(
    rf"""["'`] [ ]* (?P<operator>[=!]==? | <> | -?\b(?:eq|ne)\b | \.{_COMPARES}\( | , | =(?=[ ]"\$))
        [ ]* {_OPERAND_START} \Z"""
)
# After `password.length` or `password[0]`, something else than the password is compared.
ENDS_AN_OPERAND = _form(rf"{_CLOSE} (?:\(\))? (?! \[ | \??\.(?!(?i:value|text|trim|strip|to_?s|c_str|encode)))")
_LITERAL = _form(_QUOTED)

# What must stand before the name, on its line, for some of those forms.
_IN_A_LOOKUP = re.compile(
    r"""(?i)(?:get|env|put|set|define|fetch|add|append|config|property|header|flag\.)\w*\(\s*\\?["']$"""
)
_IN_A_COMPARING_CALL = _form(rf"{_COMPARES}\(\s* {_OPERAND_START} \Z")
_IN_A_TAG = re.compile(r"""<(?:\w+:)?$|<(?:key|name)>$|(?<!/// )<(?!input)[\w:-]+ (?:name|key)=["']$""")
_AS_A_NAME = re.compile(r"""(?i)\b(?:name|key|variable)\\?["']?[ ]*[:= ][ ]*\\?["']?$""")
_DECLARED = re.compile(r"(?:^|\s)(?:ENV|setenv|set -\w+|setx|SetEnv)\s+$")
_AMONG_TARGETS = re.compile(r"\s*(?:\w+, )*")
_COMMENT = re.compile(r"\s*(?:#|//|\*|--) ?$")
# A string, whose group holds its closing quote if it has one. An apostrophe after a letter opens none.
_STRING = _form(r"""(?<![A-Za-z])[bfru]?'(?:\\.|[^'\\])*+('?) | "(?:\\.|[^"\\])*+("?) | `[^`]*+(`?)""")
# A function with such a name takes the name of a secret, or a prompt.
_READS = re.compile(r"(?:^|\.)(?:get|env|read|load|fetch|find|ask|prompt|require|has|delete|remove|input)[^.]*$", re.I)

# Secrets that a fixed phrase introduces.
PHRASES = {
    b"identified ": _form(rf"(?i:identified[ ](?:with[ ]\w+[ ])?by[ ]) {_QUOTED}"),
    b"authorization": _form(r"(?i:authorization\W{1,8}(?:bearer|basic|token))[ ](?P<value>[\w.~+/=-]{6,})"),
    b"auth": _form(rf"""(?i:auth)(?:[ ]?=[ ]?)?[(\[] [^,()\n]{{1,60}},[ ]? {_QUOTED} [)\]]"""),
    b"sshpass": _form(rf"""sshpass[ ]-p[ ]?["']? {_ONE_WORD}"""),
    b"login ": _form(rf"""login[ ][^\n]{{0,200}}?(?<=[ ])-p[ ]["']? {_ONE_WORD}"""),
    b"mysql": _form(r"""mysql\w*[ ][^\n]{0,200}?(?<=[ ])-p["']?(?P<value>[^\s"']+)"""),
}


def forms_at(name: str, before: str, secrecy: Secrecy, dialect: Dialect) -> Iterator[re.Pattern[str]]:
    """The ways in which a name can be given a value at its place, the likeliest first. `before` is its line so far."""
    is_certain = secrecy is not Secrecy.MAYBE
    if before.endswith("/") and open_quote(before) and dialect is Dialect.CODE:
        yield JOINED  # The name ends a path, as in the route `"/reset_password" => "users#reset"`.
        return
    if before.endswith("${"):
        yield EXPANSION
        return
    if is_certain and name.lower().endswith("words"):
        yield LISTED
    if is_certain and before.endswith("["):
        yield INITIAL_STATE
    if secrecy is Secrecy.PASSWORD and dialect is Dialect.PROSE:
        yield IN_MARKDOWN
    if is_certain and _AMONG_TARGETS.fullmatch(before):
        yield UNPACKED
    yield from (BLOCK, HEREDOC, ASSIGNED, FALLBACK, ON_THE_NEXT_LINE, IN_BRACES, IN_ODBC_BRACES, COMPARED_BY_METHOD)
    if secrecy is Secrecy.PASSWORD and dialect is Dialect.CODE:
        yield AMONG
    # A name in quotes that is the whole argument, as in `assertEqual("password", "text")`, is no variable.
    if "(" in before and _IN_A_COMPARING_CALL.search(before) and not before.endswith(('("', "('")):
        yield COMPARED_IN_CALL
    if is_certain and not open_quote(before.rstrip("\"'")):
        yield UNCLOSED
    if before.endswith(("'", '"')) and (name.startswith("--") or _IN_A_LOOKUP.search(before)):
        yield SECOND_ARGUMENT
    if "<" in before and _IN_A_TAG.search(before):
        yield ELEMENT
    if is_certain and _AS_A_NAME.search(before):
        yield VALUE_FIRST
        yield from (PAIRED,) if dialect is Dialect.CODE else (PAIRED, PAIRED_BARE, PAIRED_INLINE)
    # The word `pass` alone is mostly a verb, and `proxy_pass` takes an address.
    is_verb = words_of(name)[-1] == "pass" and not name.isupper()
    if is_certain and not is_verb and not _READS.search(name):
        yield ARGUMENT
    # A longer name, such as `UserChangedPassword`, is mostly that of an event or an error with its number.
    if secrecy is Secrecy.PASSWORD and len(words_of(name)) <= 2:
        yield NUMBER
    if dialect is Dialect.CODE and not _COMMENT.match(before):
        if open_quote(before):
            yield JOINED
        return
    if is_certain and before == "ENV ":
        yield SPACED_WORDS
    if is_certain and (name.startswith("--") or _DECLARED.search(before)):
        yield SPACED
    opens_line = not before.strip(" \t-#/*\"'")
    if dialect.has_bare_literals or opens_line:
        yield YAML_BLOCK
        yield from (YAML_NEXT_LINE,) if is_certain and dialect is Dialect.SETTINGS else ()
        yield from (INLINE_SETTING,) if "{" in before else ()
    yield from (SETTING, JOINED) if opens_line and not open_quote(before) else (JOINED, SETTING)
    if dialect.has_bare_literals and secrecy is Secrecy.PASSWORD and not is_verb and "#" not in before:
        yield DIRECTIVE


def literal_ending(text: str, line_start: int, end: int) -> re.Match[str] | None:
    """The string of a line whose closing quote ends at `end`, if there is one."""
    return next((found for found in _LITERAL.finditer(text, line_start, end) if found.end() == end), None)


def is_in_comparing_call(text: str, offset: int) -> bool:
    """Whether the first argument of a call such as `strcmp` or `assertEquals` starts at this offset."""
    return bool(_IN_A_COMPARING_CALL.search(text, max(0, offset - _LONGEST_FUNCTION_NAME), offset))


def open_quote(line: str) -> str:
    """The quote of the string that is still open where this part of a line ends, or "" if none is."""
    strings = list(_STRING.finditer(line))
    return strings[-1][0].lstrip("bfru")[0] if strings and not any(strings[-1].groups()) else ""
