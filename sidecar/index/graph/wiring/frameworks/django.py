"""Django's settings, and its models with their queries. Its templates are in `jinja`."""

import re
from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import attributes_read, chain_start, class_around
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, matching, sighted
from sidecar.index.graph.wiring.text import Span, Text

_SETTINGS_MODULES = r"(?:^|/)(?:\w*settings\w*|config\w*|conf)(?:/\w+)?\.py$"

_PYTHON = (".py",)
_NOT_MIGRATIONS = r"^(?!.*\bmigrations/)"
_NAME = r"(?P<name>[A-Z][A-Z0-9_]+)\b"
# The settings for which Django has a default, by how their names begin.
_BUILT_IN = (
    r"(?:ABSOLUTE_URL|ADMINS|ALLOWED_HOSTS|APPEND_SLASH|AUTH(?:ENTICATION)?_|CACHES?\b|CACHE_MIDDLEWARE|CSRF_|DATABASE"
    r"|DATA_UPLOAD|DATE(?:TIME)?_|DEBUG\b|DEBUG_PROPAGATE|DECIMAL_SEP|DISALLOWED_USER|EMAIL_|FILE_UPLOAD|FIRST_DAY"
    r"|DEFAULT_(?:AUTO_FIELD|CHARSET|EXCEPTION|FILE_STORAGE|FROM_EMAIL|\w*TABLESPACE)|FIXTURE_DIRS|FORCE_SCRIPT"
    r"|FORM(?:AT|S)?_|IGNORABLE_404|INSTALLED_APPS|INTERNAL_IPS|LANGUAGE|LOCALE_PATHS|LOGGING|LOG(?:IN|OUT)_\w*URL"
    r"|MANAGERS|MEDIA_(?:ROOT|URL)|MESSAGE_STORAGE|MIDDLEWARE|MIGRATION_MODULES|MONTH_DAY|NUMBER_GROUPING|PASSWORD_"
    r"|PREPEND_WWW|SECRET_KEY|SECURE_|SERVER_EMAIL|SESSION_|SHORT_DATE|SIGN(?:ED|ING)_|SILENCED_|STATIC|STORAGES"
    r"|TEMPLATES|TEST_(?:RUNNER|NON_)|THOUSAND_SEP|TIME_|USE_(?:I18N|L10N|THOUSAND|TZ|X_)|WSGI_APP|X_FRAME|YEAR_MONTH)"
)
_BY_KEYWORD = "filter exclude get create get_or_create update_or_create update Q When get_object_or_404 get_list_or_404"
_BY_STRING = (
    "order_by values values_list only defer select_related prefetch_related distinct latest earliest dates"
    " F Count Sum Avg Min Max Lower Upper"
)
_MANAGERS = ("objects", "_default_manager")
_OPTIONS = (
    "fields exclude read_only_fields readonly_fields ordering list_display list_filter search_fields unique_together"
    " filterset_fields ordering_fields raw_id_fields update_fields"
)
_LOOKUP = r"""["'][-^=@]?(?P<name>\w+)["']"""


def _defined(text: Text) -> Iterator[Sighting]:
    is_computed = text.first(r"\b(?:globals|locals|vars|exec|setattr|include)\(|import \*")
    for found in text.all(rf"^[ \t]*{_NAME}(?::[^=\n]+)? *=(?!=)"):
        # A keyword of a call ends in a comma.
        if not text.at(r".*,[ \t]*\n", found.end()) or not found[0][0].isspace():
            doubt = "the settings module also takes names from elsewhere" if is_computed else ""
            yield sighted(found, DEFINE)._replace(doubt=doubt)


def _settings(text: Text) -> Iterator[Sighting]:
    imported = text.first(r"^\s*from django\.conf import .*?\bsettings(?: as (\w+))?")
    settings = imported[1] or "settings" if imported else "settings"
    doubt = "" if imported else "`settings` may be another object here"
    by_member = rf"\b{settings}\.{_NAME}(?P<write>\s*=(?!=))?"
    by_string = rf"""\b(?:get|has)attr\(\s*{settings},\s*["']{_NAME}["'](?P<rest>\s*,)?"""
    for found in (*text.all(by_member), *text.all(by_string)):
        groups = found.groupdict()
        has_default = bool(groups.get("rest") or found[0].startswith("hasattr") or re.match(_BUILT_IN, found["name"]))
        yield sighted(found, "write" if groups.get("write") else "read")._replace(is_optional=has_default, doubt=doubt)
    for call in text.all(r"(?:\boverride_settings|\bself\.settings)\("):
        keywords = (text.at(rf"{_NAME}\s*=", *item) for item in text.items(call.end() - 1))
        yield from (sighted(found, "write") for found in keywords if found)


def _fields(text: Text) -> Iterator[Sighting]:
    """A relation's other end and an annotation are fields of a model that is not named."""
    field = r"^    (?P<name>\w+)(?::[^=\n]+)? = [\w.]*(?:Field|ForeignKey|Manager)\(\s*(?:to=)?[\"']?(?P<to>[\w.]*)"
    for found in text.all(field):
        if model := class_around(text, found.start()):
            bases = re.findall(r"[\w.]+", model["bases"] or "")
            is_plain = all(
                base.endswith("models.Model") or text.first(rf"^class {re.escape(base)}\b") for base in bases
            )
            related = found["to"].rpartition(".")[2]
            yield sighted(found, DEFINE)._replace(
                owner=model["name"],
                leads_to=model["name"] if related == "self" else related,
                doubt="" if is_plain else "a base of the model may have it",
            )
    yield from matching(r"""\brelated(?:_query)?_name=["'](?P<name>\w+)""", access=DEFINE)(text)
    for call in text.all(r"\.(?:annotate|alias|values|aggregate)\("):
        keywords = (text.at(r"(?P<name>\w+)\s*=", *item) for item in text.items(call.end() - 1))
        yield from (sighted(found, DEFINE) for found in keywords if found)


def _queries(text: Text) -> Iterator[Sighting]:
    for call in text.all(rf"(?P<dot>\.a?)?\b(?:{'|'.join(f'{_BY_KEYWORD} {_BY_STRING}'.split())})\("):
        method, opening = call[0].strip(".("), call.end() - 1
        steps = chain_start(text, call.start()) if call["dot"] else ()
        if shortcut := method.endswith("404") and text.at(r"\s*(?:\w+\.)?([A-Z]\w*)\s*,", call.end()):
            steps = shortcut[1], "objects"
        manager = next((at for at, step in enumerate(steps) if step in _MANAGERS and at), 0)
        if method in ("get", "update", "create") and not manager and "filter" not in steps:
            continue  # Too much else has these names.
        model = steps[manager - 1] if manager else ""
        pattern = r"(?P<name>\w+)\s*=(?!=)" if method in _BY_KEYWORD.split() else _LOOKUP
        for item in text.items(opening):
            if (found := text.at(pattern, *item)) and found["name"] != "defaults":
                yield from _lookup(found, model, steps, "write" if method in ("create", "update") else "read")
    yield from _options(text)


def _options(text: Text) -> Iterator[Sighting]:
    """The lists of names in a form, a serializer or an admin, which may also declare a name itself."""
    for option in text.all(rf"\b(?:{'|'.join(_OPTIONS.split())}) ?= ?[(\[]"):
        if not (holder := class_around(text, option.start())):
            continue
        following = text.first(r"^\S", Span(option.end(), len(text.code)))
        body = Span(holder.start(), following.start() if following else len(text.code))
        model = text.first(r"^ +model = (?:\w+\.)*(\w+)", body) or text.before(
            r"register\([\w.]*?(\w+)\)\n", body.start
        )
        hint = model[1] if model else re.sub(r"(?:Admin|Form|Serializer|Filter|ViewSet)$", "", holder["name"])
        for found in text.all(_LOOKUP, text.inside(option.end() - 1)):
            if hint == holder["name"] or not text.first(rf"^    (?:def )?{found['name']}(?: =|\()", body):
                yield from _lookup(found, "", (hint,), "read")


def _lookup(found: re.Match[str], model: str, hints: tuple[str, ...], access: str) -> Iterator[Sighting]:
    """Each field of `customer__address__city`."""
    steps: tuple[str, ...] = (model,) if model[:1].isupper() else ()
    start = found.start("name")
    for name in found["name"].split("__"):
        aliases = (name.removesuffix("_id"),) if name.endswith("_id") else ()
        if name not in ("id", "pk", ""):
            yield Sighting(name, start, start + len(name), access, steps, hints, aliases)
        steps, hints, start = (*steps, name) if steps else (), (name,), start + len(name) + 2


RULES = (
    Rule(Kind.SETTING, "python", _PYTHON, _defined, where=_SETTINGS_MODULES, defines=True),
    Rule(Kind.SETTING, "python", _PYTHON, _settings),
    Rule(Kind.FIELD, "python", _PYTHON, _fields, where=_NOT_MIGRATIONS, defines=True),
    Rule(Kind.ATTRIBUTE, "python", _PYTHON, attributes_read, where=_NOT_MIGRATIONS),
    Rule(Kind.QUERY, "python", _PYTHON, _queries, where=_NOT_MIGRATIONS),
)
