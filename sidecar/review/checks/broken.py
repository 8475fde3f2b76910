"""Uses that worked in the old version of the code and do not in the new."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sidecar.index.facts.unit import CONSTRUCTOR, CONVERSIONS, FILE, FUNCTIONS, MODULES, TYPES, Use
from sidecar.index.graph.calls import Call, accepts, parameters_of, refusal
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Found, Gap, Library, Object, Outcome, Ref
from sidecar.review.checks.doubts import Doubts, is_fixture
from sidecar.review.checks.versions import Versions
from sidecar.workspace.text import counted

_PARAMETERS = "The parameters as they are now"


class Breakage(NamedTuple):
    """`column` and `length` count bytes. `definition` is a path, a line and a note on what is there."""

    line: int
    column: int
    length: int
    title: str
    message: str
    definition: tuple[str, int, str] | None = None


class BrokenUses:
    def __init__(self, versions: Versions, doubts: Doubts) -> None:
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self._doubts = doubts

    def among(self, file: File, uses: Iterable[tuple[str, Use]]) -> Iterator[Breakage]:
        for name, use in uses:
            if use.guarded or name == CONVERSIONS:
                continue
            now = self._new.resolver.resolve(file, use)
            if isinstance(now, Gap):
                yield from self._missing(file, name, use, now)
            elif isinstance(now, Found) and use.call:
                yield from self._misfit(file, name, use)
                yield from self._bodiless(file, name, use, now)
            if isinstance(now, Found) and use.kind != "write" and file.family == "python":
                yield from self._unreadable(file, name, use, now)

    def _missing(self, file: File, name: str, use: Use, gap: Gap) -> Iterator[Breakage]:
        was = self._old.resolver.resolve(*self._versions.formerly(file.path, use))
        if was is not None and not isinstance(was, Gap) and not self._doubts.may_exist(file, name, use, was, gap):
            yield Breakage(*use[:3], *self._loss(file, name, use, was, gap))

    def _misfit(self, file: File, name: str, use: Use) -> Iterator[Breakage]:
        call = _call(self._new, file, use)
        now = _callee(self._new, file, use)
        if not now:
            return
        if self._new.overloads.takes(file, now, call):
            yield from self._displaced(file, name, use, now)
            return
        old_file, old_use = self._versions.formerly(file.path, use)
        was = _callee(self._old, old_file, old_use)
        if not was or not self._old.overloads.takes(old_file, was, Call(*old_file.unit.terms[old_use.call][1:])):
            return
        if self._doubts.may_fit(file, name, use, was, now):
            return
        ref, symbol = now.refs[0], self._new.files.symbol(now.refs[0])
        parameters = parameters_of(symbol, now.on_class)
        if file.family == "python":
            problem = f"so this call raises TypeError: {refusal(parameters, call)}"
        elif len(now.refs) > 1 or accepts(parameters, call):
            problem = "and no longer take these arguments"
        else:
            problem = f"to ({', '.join(one.name or '_' for one in parameters)}), and this call gives"
            problem += f" {counted(len(call.arguments), 'argument')}"
        title = f"The call no longer fits the parameters of `{symbol.name if name == CONSTRUCTOR else name}`"
        message = f"The parameters changed in {ref.path}, {problem}."
        yield Breakage(*use[:3], title, message, (ref.path, symbol.line, _PARAMETERS))

    def _displaced(self, file: File, name: str, use: Use, now: Found) -> Iterator[Breakage]:
        """A call that was left as it is, though a new parameter now takes the place of one that it gave."""
        was = _callee(self._old, *self._versions.formerly(file.path, use))
        if not was or len(was.refs) > 1 or len(now.refs) > 1:
            return
        ref, symbol = now.refs[0], self._new.files.symbol(now.refs[0])
        before = [one.name for one in parameters_of(self._old.files.symbol(was.refs[0]), was.on_class)]
        after = parameters_of(symbol, now.on_class)
        given = Call(*file.unit.terms[use.call][1:]).positional
        for old, new in zip(before[:given], after, strict=False):
            inserted = new.name not in before and not new.optional and {*before} < {one.name for one in after}
            if inserted and self._versions.has_same_calls(file.path, name):
                title = f"The call no longer fits the parameters of `{symbol.name}`"
                message = (
                    f"The parameters changed in {ref.path}: what this call gives for `{old}` goes to `{new.name}`."
                )
                yield Breakage(*use[:3], title, message, (ref.path, symbol.line, _PARAMETERS))
                return

    def _unreadable(self, file: File, name: str, use: Use, now: Found) -> Iterator[Breakage]:
        """Nothing can give a property an argument."""
        if not now.on_class and (ref := _needy_property(self._new, now)):
            was = self._old.resolver.resolve(*self._versions.formerly(file.path, use))
            if isinstance(was, Found) and not _needy_property(self._old, was):
                message = f"`{name}` is a property that now takes an argument, so reading it raises TypeError."
                definition = ref.path, self._new.files.symbol(ref).line, _PARAMETERS
                yield Breakage(*use[:3], f"`{name}` can no longer be read", message, definition)

    def _bodiless(self, file: File, name: str, use: Use, now: Found) -> Iterator[Breakage]:
        """In C a function's prototype may outlive it."""
        if file.family != "c" or not all(is_prototype(self._new, ref) for ref in now.refs):
            return
        was = self._old.resolver.resolve(*self._versions.formerly(file.path, use))
        bodies = [ref for ref in was.refs if not is_prototype(self._old, ref)] if isinstance(was, Found) else []
        namesakes = [*self._new.naming.named(name), *(ref for body in bodies for ref in self._versions.after(body))]
        lost = bodies and all(is_prototype(self._new, ref) for ref in namesakes)
        if lost and not self._doubts.may_exist(file, name, use, Found(tuple(bodies)), Gap()):
            spelled = self._old.files.symbol(bodies[0]).name
            message = f"`{spelled}` is still declared, but its body was removed from {bodies[0].path}."
            yield Breakage(*use[:3], f"`{spelled}` no longer exists", message)

    def _loss(self, file: File, name: str, use: Use, was: Outcome, gap: Gap) -> tuple[str, str]:
        """A title and a message."""
        ref = was.refs[0] if isinstance(was, Found) else None
        if ref and is_fixture(file, use):
            message = f"The fixture `{name}` was removed from {ref.path}, and this code still asks for it."
            return f"The fixture `{name}` no longer exists", message
        if name == MODULES or (ref and ref.number == FILE and not self._new.files.snapshot.exists(ref.path)):
            module = file.unit.last_name(use.term).rpartition(" ")[2]
            return f"The module `{module}` is no longer there", f"{self._fate(ref.path) if ref else 'It was deleted'}."
        subject = "The default export" if name == "default" and file.family == "script" else f"`{name}`"
        if ref and gap.holder and not self._versions.old_file(gap.holder.path).readable:
            message = f"{subject} came from {ref.path}, but is now sought in {gap.holder.path}."
            return f"{subject} is no longer there", message
        removed = ref and not self._versions.after(ref)
        home = ref.path if ref and removed else gap.holder.path if gap.holder else file.path
        message = (
            f"{subject} was removed from {'this file' if home == file.path else home}, and this code still uses it."
        )
        if ref and removed and (successor := self._versions.successor(ref)):
            message += f" It may have been renamed to `{successor}`."
        return f"{subject} no longer exists", message

    def _fate(self, path: str) -> str:
        if self._new.files.snapshot.exists(path):
            return f"{path} is no longer where this import leads"
        moved = self._versions.new_path(path)
        return f"{path} was deleted" if moved == path else f"{path} was moved to {moved}"


def _call(graph: Parts, file: File, use: Use) -> Call:
    """In Go a lone argument that is itself a call may give several values, unless it is known to give one."""
    call = Call(*file.unit.terms[use.call][1:])
    if file.family == "go" and call.spread and len(call.arguments) == 1:
        given = graph.resolver.value(file, call.arguments[0])
        if isinstance(given, Object) or (isinstance(given, Library) and given.name != "tuple"):
            return call._replace(spread=False)
    return call


def _callee(graph: Parts, file: File, use: Use) -> Found | None:
    """The functions that a call may run, if all their parameters are known."""
    named = graph.resolver.outcome(file, use.term)
    if not isinstance(named, Found) or not named.sure:
        return None
    value = graph.resolver.value(file, use.term)
    if not (found := graph.inference.functions(file, value)) or not found.sure:
        return None
    lineage = graph.lineages.of(value.ref).tiers if isinstance(value, Object) else ()
    for ref in (*named.refs, *found.refs, *(tier[0].ref for tier in lineage)):
        symbol = graph.files.symbol(ref)
        if "opaque" in symbol.marks or (symbol.kind not in FUNCTIONS | TYPES and symbol.name != "default"):
            return None
    known = all(graph.files.symbol(ref).parameters is not None for ref in found.refs)
    paths = {file.path, *(ref.path for ref in found.refs)}
    return found if known and all(map(graph.rules(file).checks_calls, paths)) else None


def _needy_property(graph: Parts, found: Found) -> Ref | None:
    getters = (
        ref for ref in found.refs if found.sure and {"@property", "@cached_property"} & {*graph.files.symbol(ref).marks}
    )
    return next((ref for ref in getters if not accepts(graph.files.symbol(ref).parameters or (), Call(0))), None)


def is_prototype(graph: Parts, ref: Ref) -> bool:
    symbol = graph.files.symbol(ref)
    return symbol.kind in FUNCTIONS and "declared" in symbol.marks and "abstract" not in symbol.marks
