"""C functions whose body and prototype agreed in the old version of the code and do not in the new."""

from collections.abc import Iterator

from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Ref
from sidecar.review.checks.broken import Breakage, is_prototype
from sidecar.review.checks.versions import Versions
from sidecar.workspace.text import counted


def conflicts_with_prototype(versions: Versions, ref: Ref) -> Iterator[Breakage]:
    """Not in C++, where it would be an overload."""
    symbol = versions.new.files.symbol(ref)
    if not ref.path.endswith(".c") or symbol.kind != "function" or is_prototype(versions.new, ref):
        return
    prototype, before = _conflicting(versions.new, ref), versions.before(ref)
    if prototype and before and not any(_conflicting(versions.old, was) for was in before):
        declared = versions.new.files.symbol(prototype)
        yield Breakage(
            symbol.line,
            symbol.column,
            len(symbol.name.encode()),
            f"`{symbol.name}` no longer matches its prototype",
            f"{prototype.path} declares it with {counted(len(declared.parameters or ()), 'parameter')}.",
            (prototype.path, declared.line, "The prototype"),
        )


def _conflicting(graph: Parts, body: Ref) -> Ref | None:
    """A prototype that the file sees, if none of those has as many parameters."""
    file, symbol = graph.files[body.path], graph.files.symbol(body)
    namesakes = [ref for ref in graph.naming.named(symbol.name) if graph.files.symbol(ref).name == symbol.name]
    prototypes = [ref for ref in graph.rules(file).nearest(file, namesakes) if is_prototype(graph, ref)]
    symbols = [symbol, *map(graph.files.symbol, prototypes)]
    if any("opaque" in one.marks or one.parameters is None for one in symbols):
        return None
    own, *declared = (len(one.parameters or ()) for one in symbols)
    return prototypes[0] if declared and own not in declared else None
