"""Django's settings, the names of its routes, and its models with their queries. Its templates are in `jinja`."""

import re
from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import attributes_read, chain_start, class_around
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, matching, route_named, sighted
from sidecar.index.graph.wiring.text import Extent, SourceText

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
    "exclude read_only_fields ordering list_filter search_fields unique_together"
    " filterset_fields ordering_fields raw_id_fields update_fields list_editable autocomplete_fields filter_horizontal"
    " filter_vertical"
)
# In an admin these options may name a method or a property as well as a field.
_SHOWN_BY_ADMIN = "fields fieldsets add_fieldsets list_display list_display_links readonly_fields"
_ADMIN_MODULES = r"(?:^|/)\w*admin\w*(?:/\w+)?\.py$"
_LOOKUP = r"""["'][-^=@]?(?P<name>\w+)["']"""
ROUTE_NAME = r"""["'](?:(?:[\w.-]+:)*(?P<namespace>[\w.-]+):)?(?P<name>[\w.-]+)["']"""
_BEFORE_ROUTE_NAME = (
    r"(?:(?<![\w.])|\b(?:urls|shortcuts)\.)(?:reverse|reverse_lazy|redirect|resolve_url)\(\s*(?:(?:viewname|to)=)?"
    r"|\b(?:pattern_name|view_name|login_url|next_page|LOG(?:IN|OUT)_(?:REDIRECT_)?URL) ?= ?"
)
# A project overrides these libraries' routes by giving its own the same names.
_ROUTES_OF_LIBRARIES = ("login", "logout", "password_", "account_", "socialaccount_", "set_language")


def _defined(text: SourceText) -> Iterator[Sighting]:
    is_computed = text.first(r"\b(?:globals|locals|vars|exec|setattr|include)\(|import \*")
    for match in text.all(rf"^[ \t]*{_NAME}(?::[^=\n]+)? *=(?!=)"):
        is_keyword_of_call = match[0][0].isspace() and text.at(r".*,[ \t]*\n", match.end())
        if not is_keyword_of_call:
            doubt = "the settings module also takes names from elsewhere" if is_computed else ""
            yield sighted(match, DEFINE)._replace(doubt=doubt)


def _settings(text: SourceText) -> Iterator[Sighting]:
    imported = text.first(r"^\s*from django\.conf import .*?\bsettings(?: as (?P<alias>\w+))?")
    settings = imported["alias"] or "settings" if imported else "settings"
    doubt = "" if imported else "`settings` may be another object here"
    by_member = rf"\b{settings}\.{_NAME}(?P<write>\s*=(?!=))?"
    by_string = rf"""\b(?:get|has)attr\(\s*{settings},\s*["']{_NAME}["'](?P<rest>\s*,)?"""
    for match in (*text.all(by_member), *text.all(by_string)):
        groups = match.groupdict()
        has_default = bool(groups.get("rest") or match[0].startswith("hasattr") or re.match(_BUILT_IN, match["name"]))
        yield sighted(match, "write" if groups.get("write") else "read")._replace(is_optional=has_default, doubt=doubt)
    for call in text.all(r"(?:\boverride_settings|\bself\.settings)\("):
        keywords = (text.at(rf"{_NAME}\s*=", *item) for item in text.items(call.end() - 1))
        yield from (sighted(match, "write") for match in keywords if match)


def _routes(text: SourceText) -> Iterator[Sighting]:
    for call in text.all(r"\b(?:path|re_path|url)\("):
        for item in text.items(call.end() - 1):
            if match := text.at(r"""name\s*=\s*["'](?P<name>[\w.-]+)["']\s*\Z""", *item):
                is_of_router = match["name"].endswith(("-list", "-detail")) and text.first(r"Router\(")
                may_remain = is_of_router or match["name"].startswith(_ROUTES_OF_LIBRARIES)
                doubt = "a router or a library may give that name" if may_remain else ""
                yield sighted(match, DEFINE)._replace(owner=_namespace_at(text, call.start()), doubt=doubt)


def _namespace_at(text: SourceText, offset: int) -> str:
    """The namespace with which this file includes the list of routes around the offset, or else its `app_name`."""
    for included in text.all(r"""\binclude\(\s*\(\s*(?P<list>\w+),\s*["'](?P<name>[\w.-]+)["']"""):
        lists = (text.inside(match.end() - 1) for match in text.all(rf"^{included['list']} \+?= \["))
        if any(start <= offset < end for start, end in lists):
            return included["name"]
    declared = text.first(r"""^app_name\s*=\s*["'](?P<name>[\w.-]+)["']""")
    return declared["name"] if declared else ""


def _route_uses(text: SourceText) -> Iterator[Sighting]:
    for match in text.all(rf"(?:{_BEFORE_ROUTE_NAME}){ROUTE_NAME}(?=\s*[,)]|[ \t]*$)"):
        doubt = ""
        if "NoReverseMatch" in text.code:
            doubt = "this file expects some name to be missing"
        elif "(" not in match[0]:
            doubt = "the string may name something else"
        yield route_named(match, doubt)


def _fields(text: SourceText) -> Iterator[Sighting]:
    """The fields of models. A relation's other end and an annotation count as fields whose model is not known."""
    field = r"^    (?P<name>\w+)(?::[^=\n]+)? = [\w.]*(?:Field|ForeignKey|Manager)\(\s*(?:to=)?[\"']?(?P<to>[\w.]*)"
    for match in text.all(field):
        if model := class_around(text, match.start()):
            bases = re.findall(r"[\w.]+", model["bases"] or "")
            is_plain = all(
                base.endswith("models.Model") or text.first(rf"^class {re.escape(base)}\b") for base in bases
            )
            related = match["to"].rpartition(".")[2]
            yield sighted(match, DEFINE)._replace(
                owner=model["name"],
                leads_to=model["name"] if related == "self" else related,
                doubt="" if is_plain else "a base of the model may have it",
            )
    yield from matching(r"""\brelated(?:_query)?_name=["'](?P<name>\w+)""", access=DEFINE)(text)
    for call in text.all(r"\.(?:annotate|alias|values|aggregate)\("):
        keywords = (text.at(r"(?P<name>\w+)\s*=", *item) for item in text.items(call.end() - 1))
        yield from (sighted(match, DEFINE) for match in keywords if match)


def _queries(text: SourceText) -> Iterator[Sighting]:
    for call in text.all(rf"(?P<dot>\.a?)?\b(?:{'|'.join(f'{_BY_KEYWORD} {_BY_STRING}'.split())})\("):
        method, opening = call[0].strip(".("), call.end() - 1
        steps = chain_start(text, call.start()) if call["dot"] else ()
        if method.endswith("404") and (shortcut := text.at(r"\s*(?:\w+\.)?(?P<model>[A-Z]\w*)\s*,", call.end())):
            steps = shortcut["model"], "objects"
        manager = next((at for at, step in enumerate(steps) if step in _MANAGERS and at), 0)
        if method in ("get", "update", "create") and not manager and "filter" not in steps:
            continue  # Too much else has these names.
        model = steps[manager - 1] if manager else ""
        pattern = r"(?P<name>\w+)\s*=(?!=)" if method in _BY_KEYWORD.split() else _LOOKUP
        for item in text.items(opening):
            if (match := text.at(pattern, *item)) and match["name"] != "defaults":
                yield from _lookup(match, model, steps, "write" if method in ("create", "update") else "read")
    shown = set(_shown_by_admin(text)) if re.search(_ADMIN_MODULES, text.path) else set()
    yield from (use for use in _options(text, f"{_OPTIONS} {_SHOWN_BY_ADMIN}") if use not in shown)


def _shown_by_admin(text: SourceText) -> Iterator[Sighting]:
    return _options(text, _SHOWN_BY_ADMIN)


def _options(text: SourceText, options: str) -> Iterator[Sighting]:
    """The lists of names in a form, a serializer or an admin, which may also declare a name itself."""
    for option in text.all(rf"\b(?P<name>{'|'.join(options.split())}) ?= ?[(\[]"):
        if not (holder := class_around(text, option.start())):
            continue
        following = text.first(r"^\S", Extent(option.end(), len(text.code)))
        body = Extent(holder.start(), following.start() if following else len(text.code))
        declared = text.first(r"^ +model = (?:\w+\.)*(?P<name>\w+)", body)
        model = declared or text.before(r"register\([\w.]*?(?P<name>\w+)\)\n", body.start)
        hint = model["name"] if model else re.sub(r"(?:Admin|Form|Serializer|Filter|ViewSet)$", "", holder["name"])
        lists = [text.inside(option.end() - 1)]
        if option["name"].endswith("fieldsets"):  # Its other strings are titles and styles.
            lists = [text.inside(key.end() - 1) for key in text.all(r"""["']fields["']\s*:\s*[(\[]""", lists[0])]
        for match in (match for listed in lists for match in text.all(_LOOKUP, listed)):
            if hint == holder["name"] or not text.first(rf"^    (?:def )?{match['name']}(?: =|\()", body):
                yield from _lookup(match, "", (hint,), "read")


def _lookup(match: re.Match[str], model: str, hints: tuple[str, ...], access: str) -> Iterator[Sighting]:
    """Each field in a lookup such as `customer__address__city`."""
    steps: tuple[str, ...] = (model,) if model[:1].isupper() else ()
    start = match.start("name")
    for name in match["name"].split("__"):
        aliases = (name.removesuffix("_id"),) if name.endswith("_id") else ()
        if name not in ("id", "pk", ""):
            yield Sighting(name, start, start + len(name), access, steps, hints, aliases)
        steps = (*steps, name) if steps else ()
        hints = (name,)
        start += len(f"{name}__")


RULES = (
    Rule(Kind.SETTING, "python", _PYTHON, _defined, where=_SETTINGS_MODULES, defines=True),
    Rule(Kind.SETTING, "python", _PYTHON, _settings),
    Rule(Kind.ROUTE, "python", _PYTHON, _routes, defines=True),
    Rule(Kind.ROUTE, "python", _PYTHON, _route_uses),
    Rule(Kind.FIELD, "python", _PYTHON, _fields, where=_NOT_MIGRATIONS, defines=True),
    Rule(Kind.ATTRIBUTE, "python", _PYTHON, attributes_read, where=_NOT_MIGRATIONS),
    Rule(Kind.MEMBER, "python", _PYTHON, _shown_by_admin, where=_ADMIN_MODULES),
    Rule(Kind.QUERY, "python", _PYTHON, _queries, where=_NOT_MIGRATIONS),
)
