"""Functions whose body and prototype agreed in the old version of the code, and do not in the new."""

from sidecar.index.changes.faults import PrototypeConflict
from sidecar.index.changes.queries import declaration_of, is_prototype, name_position
from sidecar.index.changes.versions import Versions
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Ref


def conflict_with_prototype(versions: Versions, ref: Ref) -> PrototypeConflict | None:
    file, symbol = versions.new.files[ref.path], versions.new.files.symbol(ref)
    if symbol.kind != "function" or is_prototype(symbol):
        return None
    if not versions.conventions(file).must_match_prototype(ref.path):
        return None
    prototype, before = _conflicting(versions.new, ref), versions.before(ref)
    if not prototype or not before or any(_conflicting(versions.old, was) for was in before):
        return None
    declared = len(versions.new.files.symbol(prototype).parameters or ())
    return PrototypeConflict(name_position(symbol), symbol.name, declaration_of(versions.new, prototype), declared)


def _conflicting(graph: Parts, body: Ref) -> Ref | None:
    """A prototype that the file sees, if none of those has as many parameters."""
    file, function = graph.files[body.path], graph.files.symbol(body)
    namesakes = [ref for ref in graph.naming.named(function.name) if graph.files.symbol(ref).name == function.name]
    prototypes = [ref for ref in graph.rules(file).nearest(file, namesakes) if is_prototype(graph.files.symbol(ref))]
    symbols = [function, *map(graph.files.symbol, prototypes)]
    if any("opaque" in symbol.marks or symbol.parameters is None for symbol in symbols):
        return None
    own, *declared = (len(symbol.parameters or ()) for symbol in symbols)
    return prototypes[0] if declared and own not in declared else None
