"""Laravel: its configuration, the names of its routes, the columns of its migrations, and its views in Blade."""

import posixpath
import re
from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import calls_of, chain_start, chains, class_around, loops_in, members
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, matching, sighted
from sidecar.index.graph.wiring.text import Extent, SourceText, camel_case, capitalised, type_name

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
_ROUTE_USE = (
    r"(?:(?<![\w>:$])(?:to_)?route|(?:redirect\(\)->|Redirect::|URL::)(?:route|signedRoute)|assertRedirectToRoute)"
    r"""\(\s*["'](?P<name>[\w.-]+)["'](?=\s*[,)])"""
)
_ROUTE_NAMING = r"""(?:(?:->|::)(?:name|as)\(|["']as["']\s*=>)\s*["'](?P<name>[\w.-]+)["'](?!\s*\.)"""
_RESOURCE_ACTIONS = (".index", ".create", ".store", ".show", ".edit", ".update", ".destroy")


def _settings(text: SourceText) -> Iterator[Sighting]:
    file = posixpath.basename(text.path).removesuffix(".php")
    doubt = "Laravel may have a default" if file in _WITH_DEFAULTS.split() else ""
    returned = text.first(r"^return \[")
    pending = [(file, returned.end() - 1)] if returned else []
    for prefix, opening in pending:
        for item in text.items(opening):
            if match := text.at(r"""["'](?P<name>[\w-]+)["']\s*=>\s*(?P<nested>\[)?""", *item):
                name = f"{prefix}.{match['name']}"
                yield sighted(match, DEFINE)._replace(name=name, doubt=doubt)
                if match["nested"]:
                    pending.append((name, match.end() - 1))


def _routes(text: SourceText) -> Iterator[Sighting]:
    """The names of routes, each after those of the groups around it, and perhaps after its file's."""
    groups: list[tuple[str, Extent]] = []
    # A provider may put a prefix before the names of any other file, and leave the plain name to a resource.
    may_meet_resource = not text.path.endswith("routes/web.php") or text.first(r"[rR]esources?\(")
    usual_prefix = posixpath.basename(text.path).removesuffix("php")
    for match in text.all(_ROUTE_NAMING):
        if chained := text.at(r"[^;{]*?->group\(", match.end()):
            groups.append((match["name"], text.inside(chained.end() - 1)))
        elif opened := text.before(r"group(?P<open>\()\s*\[[^;{]*", match.start()):
            groups.append((match["name"], text.inside(opened.start("open"))))
        else:
            name = "".join(prefix for prefix, body in groups if body.start <= match.start() < body.end) + match["name"]
            doubt = "a resource may give that name" if may_meet_resource and name.endswith(_RESOURCE_ACTIONS) else ""
            yield sighted(match, DEFINE)._replace(name=name, aliases=(usual_prefix + name,), doubt=doubt)


def _route_uses(text: SourceText) -> Iterator[Sighting]:
    for match in text.all(_ROUTE_USE):
        is_guarded = text.first(rf"""Route::has\(\s*["']{re.escape(match["name"])}["']""")
        yield sighted(match)._replace(doubt="this file asks whether it exists" if is_guarded else "")


def _columns(text: SourceText) -> Iterator[Sighting]:
    """What the migration's `up` adds, drops and renames."""
    if not (up := text.first(r"function up\([^{]*\{")):
        return
    body = text.inside(up.end() - 1)
    for table in text.all(r"""Schema::(?:create|table)(?P<open>\()["'](?P<name>\w+)""", body):
        for call in text.all(r"\$\w+->(?P<method>\w+)\(", text.inside(table.start("open"))):
            quoted = text.all(r"""["'](?P<name>\w+)["']""", text.inside(call.end() - 1))
            names = [sighted(match, DEFINE)._replace(owner=type_name(table["name"])) for match in quoted]
            if call["method"] == "renameColumn":
                yield from (*(old._replace(dropped=True) for old in names[:1]), *names[1:])
            elif call["method"] == "dropColumn":
                yield from (name._replace(dropped=True) for name in names)
            elif not re.match(_NOT_COLUMNS, call["method"] + "("):
                yield from names[:1]


def _code(text: SourceText) -> list[Extent]:
    """The PHP in a file, which in Blade stands in echoes, bound attributes and directives."""
    if not text.path.endswith(_BLADE):
        return [Extent(0, len(text.code))]
    echoes = r"""(?s)(?<!@)\{[{!](.{1,2000}?)[!}]\}|@php\s(.*?)@endphp|\s:[\w-]+="([^"]*)\""""
    directives = r"(?<!\w)@\w+ ?\(((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+)\)"
    return [Extent(*match.span(match.lastindex or 0)) for match in (*text.all(echoes), *text.all(directives))]


def _members(text: SourceText) -> Iterator[Sighting]:
    """The members that a file uses. A property may mean an accessor, and a method a scope."""
    loops = loops_in(text, r"\bfor(?:each|else) ?\((?P<list>[\w$>-]+)(?:\(\))? as (?:\$\w+ => )?(?P<item>\$\w+)")
    if model := class_around(text, len(text.code)):
        loops["$this"] = (model["name"],)
    for member in members(chains(text, _code(text)), loops):
        camel = camel_case(member.name)
        aliases = [f"scope{capitalised(camel)}"] if member.access == "call" else [f"get{capitalised(camel)}Attribute"]
        if text.code[member.start - 1] != ".":  # In PHP a dot joins strings.
            yield member._replace(aliases=(*aliases, camel))


def _functions(text: SourceText) -> Iterator[Sighting]:
    called = (name for name in chains(text, _code(text)) if name.access == "call" and not name.steps)
    return calls_of(called, ("helper",))


def _attributes(text: SourceText) -> Iterator[Sighting]:
    return (member for member in _members(text) if member.access == "read" and not text.path.endswith(_BLADE))


def _queries(text: SourceText) -> Iterator[Sighting]:
    for call in text.all(rf"""(?:->|::)(?:{_QUERIES})\(\s*["'](?:(?P<table>\w+)\.)?(?P<name>\w+)["']"""):
        steps = chain_start(text, call.start())
        is_of_model = steps[0][0].isupper() and all(re.fullmatch(rf"{_QUERIES}|query", step) for step in steps[1:])
        model = steps[:1] if is_of_model else ()
        model = (type_name(call["table"]),) if call["table"] else model
        yield sighted(call)._replace(steps=model, hints=steps)
    for listed in text.all(r"\$(?:fillable|hidden|casts|dates) = \["):
        holder = class_around(text, listed.start())
        for item in text.items(listed.end() - 1):
            if holder and (match := text.at(r"""["'](?P<name>\w+)["']""", *item)):
                yield sighted(match)._replace(hints=(holder["name"],))


def _view_file(text: SourceText) -> Iterator[Sighting]:
    name = text.path.rpartition("resources/views/")[2].removesuffix(".blade.php")
    yield Sighting(name.replace("/", "."), 0, 0, DEFINE)


def _views(text: SourceText) -> Iterator[Sighting]:
    for match in text.all(_VIEW):
        yield sighted(match)._replace(name=match["name"].replace("/", "."))
    for match in text.all(r"<x-(?P<name>[\w.-]+)"):
        name = f"components.{match['name']}"
        yield sighted(match)._replace(name=name, aliases=(f"{name}.index",), doubt="a class or a package may give it")


RULES = (
    Rule(Kind.SETTING, "php", _PHP, _settings, where=r"(?:^|/)[cC]onfig/[\w-]+\.php$", defines=True),
    Rule(Kind.SETTING, "php", _PHP, matching(_READS)),
    Rule(Kind.SETTING, "php", _PHP, matching(_WRITES, access="write")),
    Rule(Kind.ROUTE, "php", _PHP, _routes, where=r"(?:^|/)[rR]outes/", defines=True),
    Rule(Kind.ROUTE, "php", _PHP, _route_uses),
    Rule(Kind.COLUMN, "php", _PHP, _columns, where=_MIGRATIONS, defines=True),
    Rule(Kind.QUERY, "php", _PHP, _queries, where=rf"^(?!.*{_MIGRATIONS})"),
    Rule(Kind.ATTRIBUTE, "php", _PHP, _attributes, where=rf"^(?!.*{_MIGRATIONS})"),
    Rule(Kind.MEMBER, "php", _BLADE, _members),
    Rule(Kind.FUNCTION, "php", _BLADE, _functions),
    Rule(Kind.TEMPLATE, "php", _BLADE, _view_file, where="resources/views/", defines=True),
    Rule(Kind.TEMPLATE, "php", _PHP, _views),
)
