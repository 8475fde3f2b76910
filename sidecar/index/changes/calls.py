"""Calls that do not fit the parameters of the project's own functions."""

from functools import cache

from sidecar.index.changes.doubts import Doubts, Weight
from sidecar.index.changes.faults import Displaced, Fault, Misfit, UnreadableProperty
from sidecar.index.changes.hidden_names import HiddenNames
from sidecar.index.changes.queries import (
    ancestry,
    declaration_of,
    has_mark,
    is_type,
    parts_of,
    position_of,
    receiver_of,
    receivers,
)
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import CONSTRUCTOR, FILE, FUNCTIONS, TYPES, Use
from sidecar.index.graph.calls import Call, accepts, parameters_of
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Found, Gap, Object, Ref, Value, Variable


class Calls:
    def __init__(self, versions: Versions, hidden: HiddenNames, doubts: Doubts) -> None:
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self._hidden = hidden
        self._doubts = doubts
        self._has_same_calls = cache(self._compare_calls)

    def at_call(self, file: File, name: str, use: Use, is_new: bool) -> Fault | None:
        """Judges a call. One that is not new is at fault only if it fitted before."""
        if not (now := self._callee(self._new, file, use)):
            return None
        call = self._versions.conventions(file).call(file, use)
        if self._new.overloads.takes(file, now, call):
            return self._displaced(file, name, use, now, call)
        old_file, old_use = self._versions.formerly(file, use)
        was = self._callee(self._old, old_file, old_use)
        fitted_before = was is not None and self._old.overloads.takes(old_file, was, _written_call(old_file, old_use))
        if not fitted_before and not is_new:
            return None
        if self._may_run_another(file, name, use, was if fitted_before else None, now):
            return None
        is_certain = fitted_before or self._sees_all(file, use, now, call)
        return self._misfit(file, name, use, now, fitted_before) if is_certain else None

    def at_read(self, file: File, name: str, use: Use, now: Found) -> Fault | None:
        """Judges a read, which breaks if it is of a property that now takes an argument."""
        if use.kind == "write" or now.on_class or not (getter := self._unreadable_property(self._new, file, now)):
            return None
        was = self._versions.former_outcome(file, use)
        if not isinstance(was, Found) or self._unreadable_property(self._old, file, was):
            return None
        return UnreadableProperty(position_of(use), name, declaration_of(self._new, getter))

    def _misfit(self, file: File, name: str, use: Use, now: Found, fitted_before: bool) -> Misfit:
        conventions, symbol = self._versions.conventions(file), self._new.files.symbol(now.refs[0])
        parameters, call = parameters_of(symbol, now.on_class), conventions.call(file, use)
        parameter_names = tuple(parameter.name for parameter in parameters)
        is_overloaded = len(now.refs) > 1
        return Misfit(
            position=position_of(use),
            name=symbol.name if name == CONSTRUCTOR else name,
            function=declaration_of(self._new, now.refs[0]),
            fitted_before=fitted_before,
            refusal=conventions.refusal(parameters, call),
            parameters=None if is_overloaded else parameter_names,
            arguments=len(call.arguments),
        )

    def _displaced(self, file: File, name: str, use: Use, now: Found, call: Call) -> Fault | None:
        """The fault of an unchanged call that still fits, though a new parameter now takes one of its arguments."""
        if len(now.refs) > 1 or not call.positional or now.refs[0].path not in self._versions.changed:
            return None
        was = self._callee(self._old, *self._versions.formerly(file, use))
        if not was or len(was.refs) > 1:
            return None
        symbol = self._new.files.symbol(now.refs[0])
        before = [parameter.name for parameter in parameters_of(self._old.files.symbol(was.refs[0]), was.on_class)]
        after = parameters_of(symbol, now.on_class)
        has_only_gained = set(before) < {parameter.name for parameter in after}
        if not has_only_gained or not self._has_same_calls(file.path, name):
            return None
        for old_name, parameter in zip(before[: call.positional], after, strict=False):
            if parameter.name not in before and not parameter.optional:
                function = declaration_of(self._new, now.refs[0])
                return Displaced(position_of(use), symbol.name, function, old_name, parameter.name)
        return None

    def _may_run_another(self, file: File, name: str, use: Use, was: Found | None, now: Found) -> bool:
        """Whether a call may run a function that the graph does not see."""
        if any(self._versions.has_new_syntax_errors(ref.path) for ref in now.refs):
            return True
        owner = self._new.lineages.owner(now.refs[0])
        if self._versions.conventions(file).is_implicit_constructor(now, _written_call(file, use)):
            return True
        if not self._new.rules(file).OVERLOADS:
            return self._hidden.assignment(file, name, use, owner or Ref(now.refs[0].path, FILE)) is not None
        extensions = self._new.files.each(self._new.rules(file).extensions(file, name))
        namesakes = [Ref(home.path, number) for home in extensions for number in home.unit.by_name.get(name, ())]
        if has_mark(self._new, [ref for ref in namesakes if ref not in now.refs], "extends"):
            return True
        if self._versions.conventions(file).may_mean_another(file, name, now):
            return True
        if self._hidden.is_obscured(name, file.family):
            return True
        gap = Gap(owner, doubtful=bool(owner and self._has_hidden_members(owner)))
        doubt = self._doubts.about_outside_code(file, name, was, gap) if was else None
        return doubt is not None and doubt.weight is not Weight.SLIGHT

    def _sees_all(self, file: File, use: Use, now: Found, call: Call) -> bool:
        """Whether the functions that were found are all that a new call may mean."""
        rules, conventions = self._new.rules(file), self._versions.conventions(file)
        has_syntax_errors = any(self._new.files[ref.path].unit.errors for ref in now.refs)
        if has_syntax_errors or not conventions.sees_all_overloads(file, use):
            return False
        if not (owner := self._new.lineages.owner(now.refs[0])):
            return True
        possible_receivers = receivers(self._new, file, use)
        values = [self._new.resolver.value(file, use.term), *possible_receivers]
        if None in values or len(possible_receivers) > 1:
            return False
        function = self._new.files.symbol(now.refs[0])
        if rules.OVERLOADS:
            if rules.is_inherent(function.name):
                return False
            around = [Ref(file.path, number) for number in file.unit.around(use.within)]
            types = [value.ref for value in values if isinstance(value, Object)] or around
            return not any(self._has_hidden_members(ref) for ref in [owner, *types] if is_type(self._new, ref))
        if rules.declares_members(file.path):
            return True
        if function.kind in FUNCTIONS and function.kind != "constructor" and receiver_of(file, use) is None:
            return False  # In the body of its class, a method is still a plain function.
        return not self._may_be_overridden(values, owner, now, call)

    def _may_be_overridden(self, values: list[Value], owner: Ref, now: Found, call: Call) -> bool:
        """Whether a subclass, or a library's base that comes first, may have a method that takes the call."""
        for value in values:
            receiver = value.bound if isinstance(value, Variable) else value
            if not isinstance(receiver, Object) or not is_type(self._new, receiver.ref):
                continue
            has_foreign_base = receiver.ref != owner and bool(self._new.lineages.of(receiver.ref).outside)
            is_cooperative = receiver.side == "super" and bool(self._new.hierarchy.subtypes(receiver.ref))
            if has_foreign_base or is_cooperative:
                return True
        overriders = (
            self._new.files.symbol(ref) for found in now.refs for ref in self._new.hierarchy.overriders(found)
        )
        return any(accepts(parameters_of(symbol, now.on_class), call) for symbol in overriders)

    def _has_hidden_members(self, ref: Ref) -> bool:
        return bool(self._new.lineages.of(ref).outside) or has_mark(self._new, parts_of(self._new, ref), "open")

    def _callee(self, graph: Parts, file: File, use: Use) -> Found | None:
        """The functions that a call may run, if all their parameters are known."""
        named = graph.resolver.outcome(file, use.term)
        if not isinstance(named, Found) or not named.sure:
            return None
        value = graph.resolver.value(file, use.term)
        if not (found := graph.inference.functions(file, value)) or not found.sure:
            return None
        classes = ancestry(graph, value.ref) if isinstance(value, Object) else []
        default_export = self._versions.conventions(file).DEFAULT_EXPORT
        for symbol in map(graph.files.symbol, [*named.refs, *found.refs, *classes]):
            is_definition = symbol.kind in FUNCTIONS | TYPES or (default_export and symbol.name == default_export)
            if "opaque" in symbol.marks or not is_definition:
                return None
        are_known = all(graph.files.symbol(ref).parameters is not None for ref in found.refs)
        paths = {file.path, *(ref.path for ref in found.refs)}
        return found if are_known and all(map(graph.rules(file).checks_calls, paths)) else None

    def _unreadable_property(self, graph: Parts, file: File, found: Found) -> Ref | None:
        is_unreadable = self._versions.conventions(file).is_unreadable_property
        return next((ref for ref in found.refs if found.sure and is_unreadable(graph.files.symbol(ref))), None)

    def _compare_calls(self, path: str, name: str) -> bool:
        """Whether no call of that name in the file has gained or lost an argument, or is new."""

        def counts(file: File) -> list[int]:
            return [len(_written_call(file, use).arguments) for use in file.unit.uses(name) if use.call]

        return counts(self._versions.old_file(path)) == counts(self._new.files[path])


def _written_call(file: File, use: Use) -> Call:
    return Call(*file.unit.terms[use.call][1:])
