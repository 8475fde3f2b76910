"""Literals that are given to a name which means a password or a key, in any language or settings format.

No grammar is used, since every file is masked before it is parsed. Each name with a telling word is found by a plain
search, and the few ways of giving it a value are tried on the text that follows.
"""

import re
import string
from bisect import bisect
from collections.abc import Iterator
from enum import Enum

from sidecar.workspace.secret_names import STEMS, Meaning, meaning_of, reads_as_words, words_of
from sidecar.workspace.text import Span


class Dialect(Enum):
    """A word without quotes is a variable in `CODE`, may be one in `PROSE`, and is a literal in the others.

    `SETTINGS` may hold commands, so that a space ends the value in `name=value`. In `PROPERTIES` only the line does.
    """

    CODE = 1
    PROSE = 2
    SETTINGS = 3
    PROPERTIES = 4

    @property
    def has_bare_literals(self) -> bool:
        return self in (Dialect.SETTINGS, Dialect.PROPERTIES)


_CODE_FILE = re.compile(
    r"\.(?:py[iwx]?|ipynb|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|sc|sbt|groovy|gradle|csx?|fs|vb|swift"
    r"|[ch](?:pp|xx|\+\+)?|cc|hh|[it]pp|inl|mm?|rb|rake|gemspec|ru|php|phtml|lua|dart|exs?|erl|hs|ml|clj|p[lm]|r|jl"
    r"|zig|nim|sol|tf|hcl|nix|proto|graphql|sql|s?css|json[c5]?)$"
)
_PROPERTIES_FILE = re.compile(r"\.(?:ini|cfg|cnf|properties|env)(?:\.[^/]+)?$")
_SETTINGS_FILE = re.compile(
    r"\.(?:ya?ml|conf|toml|(?:ba|z)?sh|bat|cmd|service|mk)(?:\.\w+)?$"
    r"|(?:^|/)(?:\.?[\w-]+|(?:docker|container)file[^/]*)$|\.dockerfile$"
)
# In a catalogue of messages, the value of `password` is that word in some language.
_TRANSLATIONS = re.compile(
    r"(?i)(?:^|/)(?:locales?|i18n|intl|l10n|langs?|translations?)/.*\.(?:json|ya?ml|properties|php|arb|ftl|pot?)$"
)
_STEMS = [re.compile(stem.encode() + rb"[\w-]{0,60}+") for stem in STEMS]
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_LONGEST_NAME = 80
_FILLED_LINE = re.compile(r"\S(?:.*\S)?")
_LOOK_BACK = 200
# Names such as `key` are everywhere, and their values count only with a digit. This rules most of them out at once.
_DIGIT_NEARBY = re.compile(r"[^\n\d]{0,80}+\d")

# The parts of the patterns below. A quote may be escaped, as JSON inside a string has it.
_CLOSE = r"""(?:\\?["'`])?\]?"""
_TYPE = r"""(?:[?!]?:[ ]?[\w&'.<>\[\]|? ]{1,40}?|[ ]+string|\[\w*\]|[ ]*\{[ a-z;]{1,30}\})?"""
_OPERATOR = r"""(?:(?:[:?+]|\|\||\?\?|[=!]=?)?=>?|<-|:(?!:))"""
_CONVERSION = r"""(?:new[ ])?(?:[\w.:]*(?:Str|String|Secret|Bytes|Field|from|new|Some|Ptr|of)|\[\]byte|str|bytes)"""
_WRAPPER = (
    rf"""(?:(?:{_CONVERSION})?\(\s*(?:default=)?|\{{(?=["'][^"'\n]{{1,200}}["']\}})|ConvertTo-SecureString[ ])?"""
)
_QUOTED = r"""(?P<prefix>r\#|[bBrRuUfFLN@$]{0,2})(?P<quote>\\?["'`])(?P<value>(?:\\.|[^\\\n]){1,2000}?)(?P=quote)"""
_FENCE = r"""["]{3}|[']{3}"""
_VALUE_WORD = r"""\\?["']?(?i:value|default)\\?["']?[ ]*[:=][ ]*"""
_REST_OF_LINE = r"""(?P<value>[^\s"'`]\S{0,2000}+(?:[ \t]++[^\s\#]\S{0,200}+){0,12}+)(?=[ \t]++\#|[ \t]*+(?:\n|\Z))"""
_ONE_WORD = r"""(?P<value>[^\s"'`=\\][^\s"'`;\\]{0,2000}?)(?=&[\w.-]+[=;]|[,)]?(?:[\s"'`;\\]|</|\Z))"""


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE)


# What may follow the name, or in one case precede it. Each pattern has the group `value`.
_ASSIGNED = _form(rf"{_CLOSE} {_TYPE} [ \t]* {_OPERATOR} (?:(?<==)(?:[ ]\\\n)?\s*|[ \t]*) {_WRAPPER} {_QUOTED}")
_ON_THE_NEXT_LINE = _form(rf"{_CLOSE} :\n\s* {_QUOTED} (?=,|\s*\}})")
_IN_BRACES = _form(rf"\{{ {_QUOTED} \}}")
_IN_ODBC_BRACES = _form(r"=\{ (?P<value>[^{}\s]*[@\#%^~;][^{}\s]*) \}")
_LISTED = _form(rf"{_CLOSE} [ ]*[=:][ ]*\[\s* {_QUOTED}")
_UNPACKED = _form(rf"(?:,[ ]\w+){{0,4}} [ ]:?=[ ] {_QUOTED} (?=,[ ][\"'])")
_NEXT_ITEM = _form(rf",\s* {_QUOTED}")
_NEXT_PART = _form(rf"(?:[ ]|\s*\+\s*|\n[ ]+) (?!{_FENCE}) {_QUOTED} (?!:)")
_UNCLOSED = _form(rf"""{_CLOSE} {_TYPE} [ ]*{_OPERATOR}[ ]* ["'] (?P<value>\w[^\n"']{{0,200}}+) (?:\n|\Z)""")
_OTHERWISE = r"(?:\|\||\?\?|\?:|or\b|,\s*default[ ]?[=:]|\.unwrap_or\(|\.orElse\()"
_FALLBACK = _form(rf"{_CLOSE} \)? \s* {_OTHERWISE} \s* {_QUOTED}")
_CONDITIONAL = _form(rf"{_CLOSE} {_TYPE} [ ]*(?::?=|:)[ ] [^\n,;]{{1,200}}? (?=[ ](?:else|\?)[ ])")
_BRANCH = _form(rf"[^\n,;]{{0,200}}? [ ](?:else|\?|:)[ ] {_QUOTED}")
_SECOND_ARGUMENT = _form(rf"""\\?["'] ,\s* (?!["']-) {_QUOTED} \s*[,)\]]""")
_ARGUMENT = _form(rf"(?:\(\s*|[ \t]+) {_QUOTED}")
_NUMBER = _form(rf"""{_CLOSE} {_TYPE} [ ]*{_OPERATOR}[ ]* (?P<value>\d{{4,}}) (?![\w.])""")
_BLOCK = _form(rf"{_CLOSE} {_TYPE} [ ]*[=:][ ]*[br]? (?P<fence>{_FENCE}) (?P<value>[\s\S]{{1,5000}}?) (?P=fence)")
_YAML_BLOCK = _form(r"""["']?:[ ]*[|>][+-]?\n (?P<value>(?P<indent>[ ]+)\S.* (?:\n(?P=indent).*){0,200})""")
_YAML_NEXT_LINE = _form(r""":\n[ ]+ (?P<quote>["']?)(?P<value>[^\s"':\#&*!{\[-][^\s"':]{0,200})(?P=quote) (?:\n|\Z)""")
_ELEMENT = _form(
    r"""(?:["']?(?:[ ][^<>\n]{0,100})?> | </(?:key|name)>\s*<(?:string|value)>) \s*(?:<value>)?(?:<!\[CDATA\[)?
        (?P<value>[^<>\s][^<>\n]{0,500}?) (?:\]\]>)?\s*</"""
)
_PAIRED = _form(rf"""\\?["']? (?:[ ]\#.*)? (?:,?\s+|,|[ ]\{{[^{{}}]{{0,300}}?\s) {_VALUE_WORD} {_QUOTED}""")
_PAIRED_BARE = _form(rf"""["']? (?:[ ]\#.*)? \s+ {_VALUE_WORD} {_REST_OF_LINE}""")
_PAIRED_INLINE = _form(rf""",[ ]? {_VALUE_WORD} (?P<value>[^\s"',{{}}]{{1,200}}) [ ]?\}}""")
_VALUE_FIRST = _form(
    rf"""(?:-[ ]|\{{\s*|<\w+[ ]) {_VALUE_WORD} ["']?(?P<value>[^\s"'][^\n"']*?)["']?,?\s+ ["']?(?:name|key)\W+\Z"""
)
_IN_MARKDOWN = _form(
    r"""(?::\*\*|\*\*:|`:|[*`]*[ ]+\|) [ ]+ `?(?P<value>[^\s|`]{1,200}) `? [ ]*(?:\|[ ]*)?(?:\n(?![| ]*:?--)|\Z)"""
)
_INITIAL_STATE = _form(rf"(?:,[ ]?\w+)?\] [ ]?=[ ]? (?:React\.)?useState(?:<\w+>)?\( {_QUOTED}")
_EXPANSION = _form(r""":?[-=:](?P<value>[^\s{}"'$?+][^\s{}]{0,200})\}""")
_JOINED = _form(rf"= {_ONE_WORD}")
_SPACED = _form(rf"[ \t]+ (?!-) {_ONE_WORD}")
_SPACED_WORDS = _form(rf"[ ]+ {_REST_OF_LINE}")
_SETTING = _form(rf"""["']?[ \t]* (?:[:?]?=|:(?!:)) [ \t]* (?:&\w+[ ])? {_REST_OF_LINE}""")
_INLINE_SETTING = _form(r""":[ ]+ (?P<value>[^\s"'`,{}\[\]]{1,200}) [ ]*[,}]""")
_DIRECTIVE = _form(r"""[ \t]+ (?P<value>[^\s"'`=:;]\S{0,200}?) ;?[ \t]*(?:\n|\Z)""")

# What must stand before the name, on its line, for some of those forms.
_IN_A_LOOKUP = re.compile(
    r"""(?i)(?:get|env|put|set|define|fetch|add|append|config|property|header|flag\.)\w*\(\s*\\?["']$"""
)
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
_PHRASES = {
    b"identified ": _form(rf"(?i:identified[ ](?:with[ ]\w+[ ])?by[ ]) {_QUOTED}"),
    b"authorization": _form(r"(?i:authorization\W{1,8}(?:bearer|basic|token))[ ](?P<value>[\w.~+/=-]{6,})"),
    b"auth": _form(rf"""(?i:auth)(?:[ ]?=[ ]?)?[(\[] [^,()\n]{{1,60}},[ ]? {_QUOTED} [)\]]"""),
    b"sshpass": _form(rf"""sshpass[ ]-p[ ]?["']? {_ONE_WORD}"""),
    b"login ": _form(rf"""login[ ][^\n]{{0,200}}?(?<=[ ])-p[ ]["']? {_ONE_WORD}"""),
    b"mysql": _form(r"""mysql\w*[ ][^\n]{0,200}?(?<=[ ])-p["']?(?P<value>[^\s"']+)"""),
}

_MULTILINE_STRING = re.compile(rf"({_FENCE})[\s\S]*?(?:\1|\Z)")
# Each value in the data of a Kubernetes Secret is one, whatever its name.
_SECRET_KIND = re.compile(r"(?m)^kind: Secret$")
_SECRET_DATA = re.compile(r"(?m)^(?:data|stringData):\n((?: .*\n?|\n)+)")
_DATA_VALUE = re.compile(r"""(?m)^ +[\w.-]+: +["']?(?P<value>[^\s"'][^\n"']*)""")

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
_SCRIPT_VARIABLE = re.compile(r"\$[A-Za-z_]+")
_ON_A_SECRET = re.compile(r"(?![a-z])(?i:.*\b(?:pass(?:word|phrase)|secret|key|token)s?\b.*)|[A-Z].*[?:]\s*|\s.*")
_SENTENCE = re.compile(r"[A-Z].*\.\s*")


def named_literals(text: str, path: str) -> Iterator[Span]:
    """Each lies within one line. They come in no order, and may overlap."""
    dialect, is_catalogue = dialect_of(path), is_translation(path)
    # Unlike `str.lower`, this keeps every offset.
    lowered = text.encode("ascii", errors="replace").lower()
    has_strings = dialect is Dialect.CODE and ('"""' in text or "'''" in text)
    fences = [offset for found in _MULTILINE_STRING.finditer(text) for offset in found.span()] if has_strings else []
    covered = 0
    for end in sorted({found.end() for stem in _STEMS for found in stem.finditer(lowered)}):
        if end < covered:
            continue
        stretch = text[max(0, end - _LONGEST_NAME) : end]
        name = stretch[len(stretch.rstrip(_NAME_CHARACTERS)) :]
        meaning = meaning_of(name)
        if is_catalogue and meaning is not Meaning.NONE:
            meaning = Meaning.MAYBE
        if meaning is Meaning.MAYBE and not _DIGIT_NEARBY.match(text, end):
            continue
        if meaning is Meaning.NONE:
            continue
        is_in_string = bisect(fences, end) % 2 == 1
        for span in _literal_of(text, name, end, meaning, Dialect.PROSE if is_in_string else dialect):
            covered = span.end
            yield span
        if dialect is Dialect.CODE and meaning is not Meaning.MAYBE and not is_in_string:
            yield from _branches(text, name, end, meaning)
    yield from _kubernetes_data(text) if dialect is Dialect.SETTINGS and "kind: Secret" in text else ()
    for phrase, form in _PHRASES.items():
        for place in re.finditer(phrase, lowered):
            found = form.match(text, place.start())
            if found and _is_literal(found) and not _SCRIPT_VARIABLE.fullmatch(found["value"]):
                yield Span(*found.span("value"))


def is_translation(path: str) -> bool:
    return bool(_TRANSLATIONS.search(path))


def dialect_of(path: str) -> Dialect:
    if _CODE_FILE.search(path.lower()):
        return Dialect.CODE
    if _PROPERTIES_FILE.search(path.lower()):
        return Dialect.PROPERTIES
    return Dialect.SETTINGS if _SETTINGS_FILE.search(path.lower()) else Dialect.PROSE


def _kubernetes_data(text: str) -> Iterator[Span]:
    start = 0
    for document in text.split("\n---"):
        end = start + len(document)
        for data in _SECRET_DATA.finditer(text, start, end) if _SECRET_KIND.search(document) else ():
            values = filter(_is_literal, _DATA_VALUE.finditer(text, *data.span(1)))
            yield from (Span(*found.span("value")) for found in values)
        start = end + len("\n---")


def _literal_of(text: str, name: str, end: int, meaning: Meaning, dialect: Dialect) -> Iterator[Span]:
    """The value that the name which ends at `end` is given, line by line."""
    start = end - len(name)
    before = text[max(0, start - _LOOK_BACK) : start].rpartition("\n")[2]
    for form in _forms(name, before, meaning, dialect):
        found = form.search(text, max(0, start - _LOOK_BACK), start) if form is _VALUE_FIRST else form.match(text, end)
        if not found or _closes_a_string(found, before):
            continue
        if form in (_SETTING, _JOINED) and _is_code_or_prose(found, dialect):
            continue
        if _is_literal(found) and _fits(found["value"], name, meaning, dialect):
            yield from (Span(*line.span()) for line in _FILLED_LINE.finditer(text, *found.span("value")))
            yield from _further_values(found) if dialect is Dialect.CODE else ()
            return


def _further_values(first: re.Match[str]) -> Iterator[Span]:
    """The other items of a list, or the other parts of a string that is written in several."""
    form = {_LISTED: _NEXT_ITEM, _UNPACKED: _NEXT_ITEM, _ASSIGNED: _NEXT_PART}.get(first.re)
    found: re.Match[str] | None = first
    while form and found and (found := form.match(first.string, found.end())):
        if _is_literal(found):
            yield Span(*found.span("value"))


def _branches(text: str, name: str, end: int, meaning: Meaning) -> Iterator[Span]:
    """The literals among which a conditional expression chooses, as in `password = is_live ? "a" : "b"`."""
    found = _CONDITIONAL.match(text, end)
    while found and (found := _BRANCH.match(text, found.end())):
        if _is_literal(found) and _fits(found["value"], name, meaning, Dialect.CODE):
            yield Span(*found.span("value"))


def _forms(name: str, before: str, meaning: Meaning, dialect: Dialect) -> Iterator[re.Pattern[str]]:
    """The ways in which a name can be given a value at its place, the likeliest first."""
    certain = meaning is not Meaning.MAYBE
    if before.endswith("/") and _open_quote(before) and dialect is Dialect.CODE:
        yield _JOINED  # The name ends a path, as in the route `"/reset_password" => "users#reset"`.
        return
    if before.endswith("${"):
        yield _EXPANSION
        return
    if certain and name.lower().endswith("words"):
        yield _LISTED
    if certain and before.endswith("["):
        yield _INITIAL_STATE
    if meaning is Meaning.PASSWORD and dialect is Dialect.PROSE:
        yield _IN_MARKDOWN
    if certain and _AMONG_TARGETS.fullmatch(before):
        yield _UNPACKED
    yield from (_BLOCK, _ASSIGNED, _FALLBACK, _ON_THE_NEXT_LINE, _IN_BRACES, _IN_ODBC_BRACES)
    if certain and not _open_quote(before.rstrip("\"'")):
        yield _UNCLOSED
    if before.endswith(("'", '"')) and (name.startswith("--") or _IN_A_LOOKUP.search(before)):
        yield _SECOND_ARGUMENT
    if "<" in before and _IN_A_TAG.search(before):
        yield _ELEMENT
    if certain and _AS_A_NAME.search(before):
        yield _VALUE_FIRST
        yield from (_PAIRED,) if dialect is Dialect.CODE else (_PAIRED, _PAIRED_BARE, _PAIRED_INLINE)
    # The word `pass` alone is mostly a verb, and `proxy_pass` takes an address.
    is_verb = words_of(name)[-1] == "pass" and not name.isupper()
    if certain and not is_verb and not _READS.search(name):
        yield _ARGUMENT
    # A longer name, such as `UserChangedPassword`, is mostly that of an event or an error with its number.
    if meaning is Meaning.PASSWORD and len(words_of(name)) <= 2:
        yield _NUMBER
    if dialect is Dialect.CODE and not _COMMENT.match(before):
        if _open_quote(before):
            yield _JOINED
        return
    if certain and before == "ENV ":
        yield _SPACED_WORDS
    if certain and (name.startswith("--") or _DECLARED.search(before)):
        yield _SPACED
    opens_line = not before.strip(" \t-#/*\"'")
    if dialect.has_bare_literals or opens_line:
        yield _YAML_BLOCK
        yield from (_YAML_NEXT_LINE,) if certain and dialect is Dialect.SETTINGS else ()
        yield from (_INLINE_SETTING,) if "{" in before else ()
    yield from (_SETTING, _JOINED) if opens_line and not _open_quote(before) else (_JOINED, _SETTING)
    if dialect.has_bare_literals and meaning is Meaning.PASSWORD and not is_verb and "#" not in before:
        yield _DIRECTIVE


def _is_literal(found: re.Match[str]) -> bool:
    """Whether a value is written out, and is no variable, template or sentence about a password."""
    value, groups = found["value"], found.groupdict()
    is_template = "{" in value and groups.get("prefix", "").lower().strip("rb@") in ("f", "$")
    if is_template or _STAND_IN.fullmatch(value):
        return False
    if found.re in (_BLOCK, _YAML_BLOCK):
        return "-----BEGIN" not in value
    if "quote" not in groups and _NO_BARE_LITERAL.match(value):
        return False
    # A passphrase may be a sentence. Only after a colon, as in a table of messages, is one taken for a message.
    is_assigned = "=" in found.string[found.start() : found.start("value")]
    is_message = _ON_A_SECRET.fullmatch(value) or (_SENTENCE.fullmatch(value) and not is_assigned)
    return " " not in value or not is_message


def _is_code_or_prose(found: re.Match[str], dialect: Dialect) -> bool:
    """Whether what follows `name:` or `name=`, with no quotes, is something other than a value."""
    value = found["value"]
    if not dialect.has_bare_literals:
        return " " in value or '"' in value or bool(_EXPRESSION.fullmatch(value))
    return dialect is Dialect.SETTINGS and " " in value and found[0].startswith("=")


def _fits(value: str, name: str, meaning: Meaning, dialect: Dialect) -> bool:
    """Whether a literal can be what its name suggests."""
    if meaning is Meaning.MAYBE:
        is_mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value) and re.fullmatch(r"[^\s:/.]{8,}", value)
        return bool(is_mixed) and not reads_as_words(value)
    if dialect is not Dialect.CODE and _SCRIPT_VARIABLE.fullmatch(value):
        return False
    if _VARIABLE_NAME.fullmatch(value) and meaning_of(value) is not Meaning.NONE:
        return False
    # A constant such as `ACCESS_TOKEN = "access_token"` spells a name.
    spells_its_name = words_of(value) == words_of(name.rpartition(".")[2]) and not re.search(r"\d", value)
    return not (dialect is Dialect.CODE and meaning is Meaning.KEY and spells_its_name)


def _closes_a_string(found: re.Match[str], before: str) -> bool:
    """In `"password=" + word + "&"` the quote after the name ends a string, and what follows it is code."""
    quote = found.groupdict().get("quote")
    if not quote or found["value"][0].isalnum():
        return False
    return _open_quote(before + found.string[found.start() : found.start("quote")]) == quote


def _open_quote(line: str) -> str:
    """The quote of the string in which the start of a line ends, if it does."""
    strings = list(_STRING.finditer(line))
    return strings[-1][0].lstrip("bfru")[0] if strings and not any(strings[-1].groups()) else ""
