"""What a name that a rule found refers to, in one snapshot."""

import posixpath
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from sidecar.index.facts.unit import FILE, FUNCTIONS, TYPES
from sidecar.index.graph.files import File
from sidecar.index.graph.naming import Naming
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.values import Found, Gap, Outcome, Ref
from sidecar.index.graph.wiring.finder import Finder, rules_for
from sidecar.index.graph.wiring.rules import ANY_NAME, DEFINE, EACH, WHOLE_FILE, Kind, Sighting
from sidecar.index.graph.wiring.text import capitalised, type_name
from sidecar.index.layout import role_of


class Fit(IntEnum):
    """How well a use fits a definition of its name."""

    NAME = 0  # Nothing else speaks for it.
    AKIN = 1  # The receiver is named somewhat like the owner, as `profile` is like `UserProfile`.
    LIKELY = 2  # The receiver is named after the owner.
    CERTAIN = 3


class Referent(NamedTuple):
    """What a use may mean: a symbol, or what a rule found. One that `is_hidden` is used only through its getter.

    One that `is_stand_in` only assigns to a member or documents it, and so does not keep a column alive.
    """

    label: str
    path: str
    line: int
    ref: Ref | None = None
    sighting: Sighting | None = None
    is_hidden: bool = False
    is_stand_in: bool = False


class Meaning(NamedTuple):
    """The definitions that fit best. Where the owner `is_open`, it may take a name that it does not define."""

    definitions: Sequence[Referent] = ()
    fit: Fit = Fit.NAME
    is_open: bool = False


class Meanings:
    def __init__(self, resolver: Resolver, naming: Naming, finder: Finder) -> None:
        self._resolver = resolver
        self._files = resolver.files
        self._naming = naming
        self._finder = finder
        self._classes = cache(self._find_classes)
        self._namesakes = cache(self._find_namesakes)

    def of(self, use: Sighting) -> Meaning:
        """What a use refers to. A place that sets a variable means those that read it."""
        match use.kind:
            case Kind.VARIABLE if use.access == DEFINE:
                readers = self._finder.named(use.kind, use.family, {use.name})
                return Meaning([*map(defined_by, readers)], Fit.CERTAIN)
            case Kind.VARIABLE | Kind.SETTING | Kind.TEMPLATE:
                found = [found for name in use.names for found in self._finder.definitions(use.kind, use.family, name)]
                return Meaning([*map(defined_by, found)], Fit.CERTAIN)
            case Kind.ROUTE:
                return self._route(use)
            case Kind.PROP:
                return self._prop(use)
            case Kind.LOCAL:
                return self._local(use)
            case Kind.FUNCTION:
                return self._function(use)
        return self._in_model(use) or self._member(use)

    def is_settled(self, use: Sighting) -> bool:
        """Whether the graph knows that an attribute is something other than a column or a model's lost field."""
        if use.kind is not Kind.ATTRIBUTE:
            return False
        file, column = self._files[use.path], self._finder.text(use.path).column_at(use.start)
        same = (other for other in file.unit.uses(use.name) if (other.line, other.column) == (use.line, column))
        outcomes = (self._resolver.resolve(file, other) for other in same)
        refs = [ref for found in outcomes if isinstance(found, Found) for ref in found.refs]
        return any(not self._symbol(ref).is_stand_in for ref in refs)

    def _route(self, use: Sighting) -> Meaning:
        """The routes of that name in the use's namespace, or else in any, since another file may give them one."""
        namesakes = self._finder.definitions(Kind.ROUTE, use.family, use.name)
        in_namespace = [route for route in namesakes if use.steps in ((), (route.owner,))]
        return Meaning([*map(defined_by, in_namespace or namesakes)], Fit.CERTAIN if in_namespace else Fit.NAME)

    # Members

    def _in_model(self, use: Sighting) -> Meaning | None:
        """The field that a query means if it names its model, through the relations that it follows."""
        models = list(use.steps[:1])
        for step in use.steps[1:]:
            fields = [field for model in models for field in self._of_type(use, model, [step])]
            models = [field.sighting.leads_to for field in fields if field.sighting]
        found = [field for model in models for field in self._of_type(use, model, use.names)]
        return Meaning(found, Fit.CERTAIN) if found else None

    def _member(self, use: Sighting) -> Meaning:
        """Chooses a member by the receiver's name. A query on a model that lacks the field means an annotation."""
        hints = [hint for hint in reversed(use.hints) if hint != EACH] if use.kind is Kind.QUERY else use.hints
        for hint in hints:
            for owner in (capitalised(hint), type_name(hint)):
                if members := self._of_type(use, owner, use.names):
                    return Meaning(members, Fit.LIKELY)
        namesakes = [found for name in use.names for found in self._namesakes(use.kind, use.family, name)]
        is_direct = use.kind is Kind.QUERY and len(use.steps) == 1
        if is_direct and (models := self._classes(use.steps[0], use.family)):
            annotations = [found for found in namesakes if found.sighting and not found.sighting.owner]
            return Meaning(annotations, is_open=any(self._may_have(ref, use) for ref in models))
        akin = [found for found in namesakes if any(_is_akin(hint, found.label) for hint in hints)]
        return Meaning(akin, Fit.AKIN) if akin else Meaning(namesakes)

    def _may_have(self, model: Ref, use: Sighting) -> bool:
        """Whether a model may have a field that no rule saw: one of an unusual class, or from a library's base."""
        member = self._resolver.members.inherited(model, use.name)
        symbols = map(self._files.symbol, member.refs if isinstance(member, Found) else ())
        if any(symbol.kind == "field" and "assigned" not in symbol.marks for symbol in symbols):
            return True
        name = self._files.symbol(model).name
        return any(field.doubt for field in self._finder.defined_in(model.path, Kind.FIELD) if field.owner == name)

    def _of_type(self, use: Sighting, owner: str, names: Iterable[str]) -> list[Referent]:
        """The members and columns with these names, of the types that are named `owner`."""
        found: list[Referent] = []
        for name in names:
            outcomes = (self._resolver.members.inherited(ref, name) for ref in self._classes(owner, use.family))
            refs = [ref for outcome in outcomes if isinstance(outcome, Found) for ref in outcome.refs]
            found += self._usable(use.kind, refs)
            columns = self._finder.definitions(Kind.COLUMN, use.family, name)
            found += [defined_by(column) for column in columns if column.owner == owner]
        return found

    def _find_namesakes(self, kind: Kind, family: str, name: str) -> list[Referent]:
        """Every member, column and annotation of a name, whatever its owner."""
        files = self._files.each(self._files.declaring(name, self._files.mentioning(name, family)))
        refs = [Ref(file.path, number) for file in files for number in file.unit.by_name.get(name, ())]
        members = [ref for ref in refs if (owner := self._resolver.lineages.owner(ref)) and self._is_model(owner)]
        unowned = self._finder.definitions(Kind.FIELD, family, name) if kind is Kind.QUERY else []
        others = [
            *self._finder.definitions(Kind.COLUMN, family, name),
            *(field for field in unowned if not field.owner),
        ]
        return [*self._usable(kind, members), *map(defined_by, others)]

    def _usable(self, kind: Kind, refs: Iterable[Ref]) -> list[Referent]:
        """The symbols that a use of this kind can mean. A query names only fields, in a language that has any."""
        definitions = [self._symbol(ref) for ref in refs]
        if kind is not Kind.QUERY:
            return definitions
        usable = (found for found in definitions if found.sighting or not rules_for(found.path, Kind.FIELD))
        return [found._replace(is_hidden=False) for found in usable]

    def _find_classes(self, name: str, family: str) -> list[Ref]:
        files = self._files.each(self._files.defining(name, family)) if name else ()
        refs = (Ref(file.path, number) for file in files for number in file.unit.by_name.get(name, ()))
        return [ref for ref in refs if self._files.symbol(ref).kind in TYPES and self._is_model(ref)]

    def _is_model(self, ref: Ref) -> bool:
        """Whether a template or a query may be given a value of the type."""
        return bool(self._files.symbol(ref).name) and role_of(ref.path) not in ("test", "vendor")

    def _function(self, use: Sighting) -> Meaning:
        """Any function of that name. One in a file of helpers, at which the use hints, is likely the one."""
        files = self._files.each(self._files.defining(use.name, use.family))
        refs = [Ref(file.path, number) for file in files for number in file.unit.by_name.get(use.name, ())]
        refs = [ref for ref in refs if self._files.symbol(ref).kind in FUNCTIONS and not role_of(ref.path)]
        helpers = [ref for ref in refs if any(word in ref.path.lower() for word in use.hints)]
        return Meaning([*map(self._symbol, helpers or refs)], Fit.LIKELY if helpers else Fit.NAME)

    # Components

    def _local(self, use: Sighting) -> Meaning:
        """A name of the component's own script, or a member that is reached from one."""
        file = self._files[use.path]
        outcome = self._follow(file, (*use.steps, use.name))
        if use.steps:
            if isinstance(outcome, Found):
                return Meaning([*map(self._symbol, outcome.refs)], Fit.CERTAIN)
            if isinstance(outcome, Gap):
                return Meaning((), Fit.CERTAIN, outcome.doubtful)
            return self._member(use) if outcome is None else Meaning()
        # The options of a component, such as its methods, are the members of objects.
        numbers = file.unit.members(FILE, use.name) or [
            number
            for number in file.unit.by_name.get(use.name, ())
            if file.unit.symbols[file.unit.symbols[number].parent].kind == "object"
        ]
        refs = [*(Ref(file.path, number) for number in numbers), *(outcome.refs if isinstance(outcome, Found) else ())]
        props = [defined_by(prop) for prop in self._finder.defined_in(use.path, Kind.PROP) if prop.name == use.name]
        if refs or props:
            return Meaning([*map(self._symbol, dict.fromkeys(refs)), *props], Fit.CERTAIN)
        functions = self._function(use).definitions if use.needs_no_import else ()
        exported = [found for found in functions if not rules_for(found.path, Kind.LOCAL) and "." not in found.label]
        is_open = any(prop.name == ANY_NAME for prop in self._finder.defined_in(use.path, Kind.PROP))
        return Meaning(exported, is_open=is_open)

    def _prop(self, use: Sighting) -> Meaning:
        """A prop of the tag's component. The fit is `NAME` if the component is not the project's, or is not found."""
        components, fit = self._components(use)
        meanings = [self._prop_of(component, use.name) for component in components]
        definitions = [definition for meaning in meanings for definition in meaning.definitions]
        return Meaning(definitions, fit if components else Fit.NAME, any(meaning.is_open for meaning in meanings))

    def _prop_of(self, component: Ref, name: str) -> Meaning:
        """A prop as the type of the component's first parameter declares it, and then as the rules found it."""
        symbol, declared = self._files.symbol(component), self._finder.defined_in(component.path, Kind.PROP)
        props = [prop for prop in declared if prop.owner in (symbol.name, WHOLE_FILE)]
        definitions = [defined_by(prop) for prop in props if prop.name == name]
        is_open = any(prop.name == ANY_NAME for prop in props)
        file, parameter = self._files[component.path], next(iter(symbol.parameters or ()), None)
        typed = parameter and self._resolver.member(file, self._resolver.value(file, parameter.type), name, "")
        if isinstance(typed, Found):
            definitions = [*map(self._symbol, typed.refs), *definitions]
        elif isinstance(typed, Gap):
            is_open |= typed.doubtful
        elif parameter and parameter.type:
            is_open = True  # Its type is a library's, or was not understood.
        elif not props:
            is_open |= component.number != FILE and symbol.parameters != ()
        return Meaning(definitions, is_open=is_open)

    def _components(self, use: Sighting) -> tuple[list[Ref], Fit]:
        """The components that a tag may mean, and how well they fit."""
        file, name = self._files[use.path], use.steps[-1]
        outcome = self._follow(file, use.steps)
        if isinstance(outcome, Found):
            return list(outcome.refs), Fit.CERTAIN
        # A component that is a file, or is wrapped where it is exported, leads no further than to its module.
        if module := self._module_imported_as(name, file):
            return [Ref(module.path, number) for number in module.unit.members(FILE, name) or [FILE]], Fit.CERTAIN
        if not rules_for(use.path, Kind.LOCAL) or file.unit.members(FILE, name):
            return [], Fit.NAME
        # A component that is registered for the whole application is mostly named after its file.
        wanted = name + posixpath.splitext(use.path)[1]
        paths = [path for path in self._files.snapshot.paths if posixpath.basename(path) == wanted]
        return [Ref(path, FILE) for path in paths], Fit.LIKELY

    def _module_imported_as(self, name: str, file: File) -> File | None:
        """The module whose default export a file imports under this name."""
        for number in file.unit.members(FILE, name):
            match file.unit.terms[file.unit.symbols[number].type]:
                case ("member", int(module), "default", _):
                    if isinstance(imported := self._resolver.outcome(file, module), Found):
                        return self._files[imported.refs[0].path]
        return None

    def _follow(self, file: File, steps: Sequence[str]) -> Outcome:
        """Resolves a chain that starts at a name at the top of a file, and goes through members and calls."""
        outcome = self._resolver.scopes.name(file, steps[0], FILE, "") if file.family else None
        for step in steps[1:]:
            value = None if isinstance(outcome, Gap) else self._resolver.value_of(outcome)
            if step == EACH:
                outcome = self._resolver.inference.item(file, value, "each")
            else:
                outcome = self._resolver.member(file, value, step, "")
        return outcome

    def _symbol(self, ref: Ref) -> Referent:
        """A symbol as a definition, with the model's field that the rules saw on its line."""
        symbol = self._files.symbol(ref)
        fields = self._finder.defined_in(ref.path, Kind.FIELD)
        field = next((field for field in fields if (field.line, field.name) == (symbol.line, symbol.name)), None)
        is_hidden = symbol.kind == "field" and ref.path.endswith(".java")
        line = self._files.source.excerpts(ref.path, [symbol.line])[symbol.line]
        is_stand_in = not field and ("assigned" in symbol.marks or line.lstrip().startswith(("*", "/*")))
        return Referent(self._naming.label(ref), ref.path, symbol.line, ref, field, is_hidden, is_stand_in)


def defined_by(sighting: Sighting) -> Referent:
    """The definition that a rule found, labelled with its owner."""
    owner = posixpath.basename(sighting.path).partition(".")[0] if sighting.owner == WHOLE_FILE else sighting.owner
    return Referent(".".join(filter(None, [owner, sighting.name])), sighting.path, sighting.line, None, sighting)


def _is_akin(hint: str, label: str) -> bool:
    """Whether a receiver's name holds that of a member's owner, or the other way round."""
    *owners, _ = label.split(".")
    receiver, owner = type_name(hint), "".join(owners[-1:])
    return len(receiver) > 2 and bool(owner) and (receiver in owner or owner in receiver)
