"""Spring's properties, and the fields of entities with the queries of Spring Data."""

import re
from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import class_around, yaml_keys
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, matching, sighted
from sidecar.index.graph.wiring.text import Text, words_of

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


def _bound(text: Text) -> Iterator[Sighting]:
    """A class with `@ConfigurationProperties` takes each of its fields from a property."""
    if prefix := text.first(r'@ConfigurationProperties\((?:\w+ ?= ?)?"([\w.-]+)"'):
        for found in text.all(_FIELD):
            dashed, name = f"{prefix[1]}.{'-'.join(words_of(found['name']))}", f"{prefix[1]}.{found['name']}"
            yield sighted(found)._replace(name=dashed, aliases=(name,), is_optional=True)


def _fields(text: Text) -> Iterator[Sighting]:
    for found in text.all(_FIELD) if text.first(r"@(?:Entity|MappedSuperclass|Document)\b") else ():
        if model := class_around(text, found.start()):
            yield sighted(found, DEFINE)._replace(owner=model["name"])


def _queries(text: Text) -> Iterator[Sighting]:
    """The fields in the name of a repository's method, or in the query above it."""
    if not (repository := text.first(r"\binterface \w+[^{]*Repository<(\w+),")):
        return
    for query in text.all(r"@Query\("):
        body = text.inside(query.end() - 1)
        entities = {found[2]: found[1] for found in text.all(r"\b(?i:from|join|update) ([A-Z]\w*) (\w+)", body)}
        for found in text.all(r"\b(\w+)\.(?P<name>\w+)", body):
            if found[1] in entities and not text.first("nativeQuery", body):
                yield sighted(found)._replace(steps=(entities[found[1]],))
    for method in text.all(r"\b(?:find|read|get|count|exists|delete)\w*?By(\w+)\("):
        if text.before(r"(?:@Query|\bdefault )[^;]*|\.", method.start()):
            continue
        for found in re.finditer(rf"(?:OrderBy)?([A-Z][^\W_]*?)(?:_\w+?)?{_CONDITION}(?![a-z])", method[1]):
            name, start = found[1][0].lower() + found[1][1:], method.start(1) + found.start(1)
            yield Sighting(name, start, start + len(name), steps=(repository[1],))


RULES = (
    Rule(Kind.SETTING, "java", (".properties",), matching(rf"^{_KEY} *[=:]", access=DEFINE), _CONFIGURATION, True),
    Rule(Kind.SETTING, "java", _YAML, yaml_keys, where=_CONFIGURATION, defines=True),
    Rule(Kind.SETTING, "java", (*_YAML, ".properties"), matching(_PLACEHOLDER, doubt=_DOUBT), where=_CONFIGURATION),
    Rule(Kind.SETTING, "java", _CODE, matching(_PLACEHOLDER, _ASKED_FOR, doubt=_DOUBT)),
    Rule(Kind.SETTING, "java", _CODE, _bound),
    Rule(Kind.FIELD, "java", _CODE, _fields, defines=True),
    Rule(Kind.QUERY, "java", _CODE, _queries),
)
