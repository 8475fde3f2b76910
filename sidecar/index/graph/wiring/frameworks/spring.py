"""Spring's properties, and the fields of entities with the queries of Spring Data."""

import re
from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import class_around, yaml_keys
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, matching, sighted
from sidecar.index.graph.wiring.text import SourceText, words_of

_CODE = (".java", ".kt")
_YAML = (".yml", ".yaml")
_CONFIGURATION = r"(?:^|/)(?:application|bootstrap)[^/]*$"
_KEY = r"(?P<name>[a-z][\w.-]*)"
_DOUBT = "the environment may set it"
_PLACEHOLDER = rf"\$\{{{_KEY}(?P<default>:)?"
_ASKED_FOR = rf'\bget(?:Required)?Property\(\s*"{_KEY}"(?P<default>\s*,)?'
_FIELD = r"^\s*(?:@\w+ )*(?:(?:private|protected) [\w<>, ]+ |va[lr] )(?P<name>\w+)\s*[;=:]"
_CONDITION = (
    r"(?:Is)?(?:Not)?(?:Containing|Contains|Start(?:ing|s)With|End(?:ing|s)With|Like|Between|Before|After|In|Null|True"
    r"|False|(?:Less|Greater)Than(?:Equal)?|Equals)?(?:(?:All)?IgnoreCase)?(?:Asc|Desc)?(?:And|OrderBy|Or|\Z)"
)
_FIELD_IN_NAME = rf"(?:OrderBy)?(?P<field>[A-Z][^\W_]*?)(?:_\w+?)?{_CONDITION}(?![a-z])"


def _bound_properties(text: SourceText) -> Iterator[Sighting]:
    """A class with `@ConfigurationProperties` takes each of its fields from a property."""
    if prefix := text.first(r'@ConfigurationProperties\((?:\w+ ?= ?)?"(?P<text>[\w.-]+)"'):
        for match in text.all(_FIELD):
            name = f"{prefix['text']}.{match['name']}"
            dashed = f"{prefix['text']}.{'-'.join(words_of(match['name']))}"
            yield sighted(match)._replace(name=dashed, aliases=(name,), is_optional=True)


def _fields(text: SourceText) -> Iterator[Sighting]:
    for match in text.all(_FIELD) if text.first(r"@(?:Entity|MappedSuperclass|Document)\b") else ():
        if model := class_around(text, match.start()):
            yield sighted(match, DEFINE)._replace(owner=model["name"])


def _queries(text: SourceText) -> Iterator[Sighting]:
    """The fields in the name of a repository's method, or in the query above it."""
    if not (repository := text.first(r"\binterface \w+[^{]*Repository<(?P<entity>\w+),")):
        return
    for query in text.all(r"@Query\("):
        body = text.inside(query.end() - 1)
        sources = text.all(r"\b(?i:from|join|update) (?P<entity>[A-Z]\w*) (?P<alias>\w+)", body)
        entities = {source["alias"]: source["entity"] for source in sources}
        for match in text.all(r"\b(?P<alias>\w+)\.(?P<name>\w+)", body):
            if match["alias"] in entities and not text.first("nativeQuery", body):
                yield sighted(match)._replace(steps=(entities[match["alias"]],))
    for method in text.all(r"\b(?:find|read|get|count|exists|delete)\w*?By(?P<conditions>\w+)\("):
        if text.before(r"(?:@Query|\bdefault )[^;]*|\.", method.start()):
            continue
        for match in re.finditer(_FIELD_IN_NAME, method["conditions"]):
            name = match["field"][0].lower() + match["field"][1:]
            start = method.start("conditions") + match.start("field")
            yield Sighting(name, start, start + len(name), steps=(repository["entity"],))


RULES = (
    Rule(
        Kind.SETTING, "java", (".properties",), matching(rf"^{_KEY} *[=:]", access=DEFINE), _CONFIGURATION, defines=True
    ),
    Rule(Kind.SETTING, "java", _YAML, yaml_keys, where=_CONFIGURATION, defines=True),
    Rule(Kind.SETTING, "java", (*_YAML, ".properties"), matching(_PLACEHOLDER, doubt=_DOUBT), where=_CONFIGURATION),
    Rule(Kind.SETTING, "java", _CODE, matching(_PLACEHOLDER, _ASKED_FOR, doubt=_DOUBT)),
    Rule(Kind.SETTING, "java", _CODE, _bound_properties),
    Rule(Kind.FIELD, "java", _CODE, _fields, defines=True),
    Rule(Kind.QUERY, "java", _CODE, _queries),
)
