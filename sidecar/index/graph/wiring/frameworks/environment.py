"""Environment variables: the code that reads them, and the files that set them."""

import re
from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import SCRIPTS, keys_in
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, matching, sighted
from sidecar.index.graph.wiring.text import Extent, SourceText

_CODE = (".py", ".rb", ".rake", ".erb", ".php", ".go", ".rs", ".java", ".kt", ".kts", ".cs", ".c", ".cpp", ".prisma")
_COMPONENTS = (".vue", ".svelte")
_YAML = (".yml", ".yaml")
_SHELL = (".sh", ".bash", "Makefile", "Procfile")
_EXAMPLES = (".example", ".sample", ".template", ".dist")

_NAME = r"(?P<name>[A-Z][A-Z0-9_]+)\b"
_DEFAULT = r"(?P<default>\s*,|[)\]]?\s*(?:\|\||\?\?|\?:|or\b))?"
# Any function or table with "env" in its name, such as `os.getenv`, `ENV.fetch`, `env::var` or a project's own helper.
_BY_STRING = (
    r"(?i:\b\w{0,30}env(?:iron(?:ment)?|var)?\w{0,12}(?:(?:\.|::)\w+)?!?)(?<![sS]etenv)(?<!set_var)[(\[]\s*"
    rf"""["']{_NAME}["'](?!\]\s*=[^=]){_DEFAULT}"""
)
_BY_MEMBER = rf"\b(?:\w*[eE]nv|envVars)\??\.{_NAME}(?!\s*=[^=]){_DEFAULT}"
_TESTED = rf"""["']{_NAME}["'](?P<default> (?:not )?in (?:os\.)?environ)"""
_TAGGED = rf"""\benv(?:config)?:"{_NAME}"""
_EXPANDED = rf"\$(?:\{{\{{ *env\.|\{{)?{_NAME}(?P<default>:(?!\?)|-)?"
_WRITTEN = (
    rf"""(?i:\benv(?:iron)?)(?:\[["']|\.){_NAME}(?:["']\])?\s*=[^=]""",
    rf"""\b(?:[sS]etenv|putenv|set_var|SetEnvironmentVariable)\(\s*["']{_NAME}""",
)
_SET_IN_YAML = (
    rf"""^[ \t]*(?:- +)?["']?{_NAME}["']?(?::(?=\s)|=)""",
    rf"""^[ \t]*- +(?:(?:name|key): +)?["']?{_NAME}["']?[ \t]*$""",
)
_SET_IN_SHELL = rf"(?:\bexport|\s-e|--env) +{_NAME}="


def _in_example(text: SourceText) -> Iterator[Sighting]:
    """An example file shows an optional variable in a comment."""
    for match in re.finditer(rf"^[ \t]*(?:# ?)?(?:export )?{_NAME} *=", text.whole, re.MULTILINE):
        yield sighted(match, DEFINE)


def _in_dockerfile(text: SourceText) -> Iterator[Sighting]:
    for instruction in text.all(r"^(?:ENV|ARG)(?= )(?:\\\n|.)*"):
        for match in text.all(rf"(?:^(?:ENV|ARG) +|\s(?=\w+=)){_NAME}", Extent(*instruction.span())):
            yield sighted(match, DEFINE)


def _destructured(text: SourceText) -> Iterator[Sighting]:
    """The names in `const { PORT } = process.env`, and in SvelteKit's imports."""
    for match in text.all(r"""\}\s*(?:=\s*(?:process|import\.meta)\.env\b(?!\.)|from ["']\$env/static)"""):
        if (opening := text.opening(match.start())) is not None:
            yield from keys_in(text, opening)


def _settings_class(text: SourceText) -> Iterator[Sighting]:
    """pydantic fills each field of a settings class from the variable of its name."""
    for settings in text.all(r"^class \w+\([^)]*\bBase\w*Settings\b.*\n(?:[ \t].*\n|\n)*"):
        body = Extent(*settings.span())
        prefix = text.first(r"""env_prefix\s*=\s*["'](?P<text>\w+)""", body)
        for match in text.all(r"^    (?P<name>[A-Za-z]\w*): (?:[^=\n]*(?P<default>=))?", body):
            yield sighted(match)._replace(name=f"{prefix['text'] if prefix else ''}{match['name']}".upper())


RULES = (
    Rule(Kind.VARIABLE, "", _CODE + SCRIPTS + _COMPONENTS + _YAML, matching(_BY_STRING, _TESTED, _TAGGED)),
    Rule(Kind.VARIABLE, "", _CODE + SCRIPTS, matching(*_WRITTEN, access="write")),
    Rule(Kind.VARIABLE, "", SCRIPTS + _COMPONENTS, matching(_BY_MEMBER)),
    Rule(Kind.VARIABLE, "", SCRIPTS + _COMPONENTS, _destructured),
    Rule(Kind.VARIABLE, "", (".py",), _settings_class),
    Rule(Kind.VARIABLE, "", (*_YAML, *_SHELL, ".properties", "Dockerfile"), matching(_EXPANDED)),
    Rule(Kind.VARIABLE, "", (".java", ".kt"), matching(rf"\$\{{{_NAME}(?P<default>:)?")),
    Rule(Kind.VARIABLE, "", _EXAMPLES, _in_example, where=r"(?:^|[/.])env\b[^/]*$", defines=True),
    Rule(Kind.VARIABLE, "", _YAML, matching(*_SET_IN_YAML, access=DEFINE), where=r"^(?!.*lock\.yaml$)", defines=True),
    Rule(Kind.VARIABLE, "", _SHELL + _YAML, matching(_SET_IN_SHELL, access=DEFINE), defines=True),
    Rule(Kind.VARIABLE, "", ("",), _in_dockerfile, where=r"(?:Docker|Container)file[^/]*$", defines=True),
    Rule(Kind.VARIABLE, "", ("fly.toml", "netlify.toml"), matching(rf"^ *{_NAME} *=", access=DEFINE), defines=True),
    Rule(Kind.VARIABLE, "", ("phpunit.xml",), matching(rf'<(?:env|server) name="{_NAME}', access="write")),
)
