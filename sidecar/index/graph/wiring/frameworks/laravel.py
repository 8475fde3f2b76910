"""Laravel: its configuration, the columns of its migrations, and its views in Blade."""

import posixpath
import re
from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import chain_start, chains, class_around, loops_in, members
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, matching, sighted
from sidecar.index.graph.wiring.text import Span, Text, camel_case, capitalised, type_name

_PHP = (".php",)
_BLADE = (".blade.php",)
_MIGRATIONS = r"database/migrations/"
# The framework merges these files with its own.
_WITH_DEFAULTS = (
    "app auth broadcasting cache cors database filesystems hashing logging mail queue services session view"
)
_READS = r"""(?:\bconfig(?:\(\)->get)?|\bConfig::get)\(\s*["'](?P<name>[\w.-]+)["'](?P<default>\s*,|\)\s*\?[?:])?"""
_WRITES = r"""(?:\bconfig\(\)->set\(|\bConfig::set\(|\bconfig\(\[)\s*\[?["'](?P<name>[\w.-]+)["']"""
_NOT_COLUMNS = r"drop|rename|index|unique|primary|foreign\(|fullText|comment|morphs"
_QUERIES = r"(?:orW|w|firstW)here(?:Not)?(?:In|Null|Date|Between)?|orderBy(?:Desc)?|groupBy|pluck|value|sum|latest"
_VIEW = (
    r"(?:(?<![\w>:$])view(?:\(\)->make)?\(|View::make\(|->(?:view|markdown)\(|\b(?:view|markdown): *|assertViewIs\("
    r"""|Route::view\([^,\n]*,|@(?:extends|include|component|each) ?\(|@include(?:When|Unless)\([^\n]*?,)\s*"""
    r"""["'](?P<name>[\w./-]+)["'](?!\s*\.)"""
)


def _settings(text: Text) -> Iterator[Sighting]:
    file = posixpath.basename(text.path).removesuffix(".php")
    doubt = "Laravel may have a default" if file in _WITH_DEFAULTS.split() else ""
    returned = text.first(r"^return \[")
    pending = [(file, returned.end() - 1)] if returned else []
    for prefix, opening in pending:
        for item in text.items(opening):
            if found := text.at(r"""["'](?P<name>[\w-]+)["']\s*=>\s*(\[)?""", *item):
                name = f"{prefix}.{found['name']}"
                yield sighted(found, DEFINE)._replace(name=name, doubt=doubt)
                pending += [(name, found.end() - 1)] if found[2] else []


def _columns(text: Text) -> Iterator[Sighting]:
    """What the migration's `up` adds, drops and renames."""
    up = text.first(r"function up\([^{]*\{")
    for table in text.all(r"""Schema::(?:create|table)(\()["'](\w+)""", text.inside(up.end() - 1)) if up else ():
        for call in text.all(r"\$\w+->(\w+)\(", text.inside(table.start(1))):
            quoted = text.all(r"""["'](?P<name>\w+)["']""", text.inside(call.end() - 1))
            names = [sighted(found, DEFINE)._replace(owner=type_name(table[2])) for found in quoted]
            if call[1] == "renameColumn":
                yield from (*(old._replace(dropped=True) for old in names[:1]), *names[1:])
            elif call[1] == "dropColumn":
                yield from (name._replace(dropped=True) for name in names)
            elif not re.match(_NOT_COLUMNS, call[1] + "("):
                yield from names[:1]


def _code(text: Text) -> list[Span]:
    if not text.path.endswith(_BLADE):
        return [Span(0, len(text.code))]
    echoes = r"""(?s)(?<!@)\{[{!](.{1,2000}?)[!}]\}|@php\s(.*?)@endphp|\s:[\w-]+="([^"]*)\""""
    directives = r"(?<!\w)@\w+ ?\(((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+)\)"
    return [Span(*found.span(found.lastindex or 0)) for found in (*text.all(echoes), *text.all(directives))]


def _members(text: Text) -> Iterator[Sighting]:
    """A property may be an accessor, and a method a scope."""
    loops = loops_in(text, r"\bfor(?:each|else) ?\((?P<list>[\w$>-]+)(?:\(\))? as (?:\$\w+ => )?(?P<item>\$\w+)")
    if model := class_around(text, len(text.code)):
        loops["$this"] = (model["name"],)
    for member in members(chains(text, _code(text)), loops):
        camel = camel_case(member.name)
        aliases = [f"scope{capitalised(camel)}"] if member.access == "call" else [f"get{capitalised(camel)}Attribute"]
        if text.code[member.start - 1] != ".":  # In PHP a dot joins strings.
            yield member._replace(aliases=(*aliases, camel))


def _functions(text: Text) -> Iterator[Sighting]:
    return (name for name in chains(text, _code(text)) if name.access == "call" and not name.steps)


def _attributes(text: Text) -> Iterator[Sighting]:
    return (member for member in _members(text) if member.access == "read" and not text.path.endswith(_BLADE))


def _queries(text: Text) -> Iterator[Sighting]:
    for call in text.all(rf"""(?:->|::)(?:{_QUERIES})\(\s*["'](?:(\w+)\.)?(?P<name>\w+)["']"""):
        steps = chain_start(text, call.start())
        is_of_model = steps[0][0].isupper() and all(re.fullmatch(rf"{_QUERIES}|query", step) for step in steps[1:])
        model = (type_name(call[1]),) if call[1] else steps[:1] if is_of_model else ()
        yield sighted(call)._replace(steps=model, hints=steps)
    for listed in text.all(r"\$(?:fillable|hidden|casts|dates) = \["):
        holder = class_around(text, listed.start())
        for item in text.items(listed.end() - 1):
            if holder and (found := text.at(r"""["'](?P<name>\w+)["']""", *item)):
                yield sighted(found)._replace(hints=(holder["name"],))


def _view_file(text: Text) -> Iterator[Sighting]:
    name = text.path.rpartition("resources/views/")[2].removesuffix(".blade.php")
    yield Sighting(name.replace("/", "."), 0, 0, DEFINE)


def _views(text: Text) -> Iterator[Sighting]:
    for found in text.all(_VIEW):
        yield sighted(found)._replace(name=found["name"].replace("/", "."))
    for found in text.all(r"<x-(?P<name>[\w.-]+)"):
        name = f"components.{found['name']}"
        yield sighted(found)._replace(name=name, aliases=(f"{name}.index",), doubt="a class or a package may give it")


RULES = (
    Rule(Kind.SETTING, "php", _PHP, _settings, where=r"(?:^|/)[cC]onfig/[\w-]+\.php$", defines=True),
    Rule(Kind.SETTING, "php", _PHP, matching(_READS)),
    Rule(Kind.SETTING, "php", _PHP, matching(_WRITES, access="write")),
    Rule(Kind.COLUMN, "php", _PHP, _columns, where=_MIGRATIONS, defines=True),
    Rule(Kind.QUERY, "php", _PHP, _queries, where=rf"^(?!.*{_MIGRATIONS})"),
    Rule(Kind.ATTRIBUTE, "php", _PHP, _attributes, where=rf"^(?!.*{_MIGRATIONS})"),
    Rule(Kind.MEMBER, "php", _BLADE, _members),
    Rule(Kind.FUNCTION, "php", _BLADE, _functions),
    Rule(Kind.TEMPLATE, "php", _BLADE, _view_file, where="resources/views/", defines=True),
    Rule(Kind.TEMPLATE, "php", _PHP, _views),
)
