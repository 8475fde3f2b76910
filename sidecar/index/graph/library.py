"""What a language's own containers give, which is enough to follow a value through a list, a map or an option.

`Rules.METHODS` lists the methods of containers by what they give. The last four call a function with each item.

    same        the container                   keys        a list of its keys
    item        its item                        values      a list of its items
    maybe       an option of its item           pairs       a list of its keys with their items
    text        a string                        numbered    a list of its items with their positions
    takes       the container                   maps        a container of the function's results
    finds       its item                        flattens    the function's result

`Rules.FUNCTIONS` lists functions in the same way.

    first       the first argument              wraps       a container of the first argument
    lists       a list of its items             numbered    a list of its items with their positions
    next        its item                        zips        a list of tuples of all the arguments' items
    text        a string                        makes       a container of the type argument
    constructs  a value of the type before the function's name
"""

from collections.abc import Callable, Sequence

from sidecar.index.graph.rules import Rules
from sidecar.index.graph.values import Library, LibraryMember, Namespace, Value

VISITING = frozenset({"takes", "finds", "maps", "flattens"})

_FUTURES = frozenset({"Promise", "PromiseLike", "Task", "ValueTask", "Future", "Awaitable", "Coroutine"})
_NUMBER = Library("int")


def item_of(rules: Rules, container: Library, how: str | int) -> Value:
    """What a container gives. `how` is a position, or "each", "index", "key", "await" or "unwrap"."""
    arguments, is_map = container.arguments, container.name in rules.MAPS
    if how == "await" and container.name not in _FUTURES:
        return container
    if not arguments:
        return None
    if how == "await":
        return arguments[-1]
    if container.name == "tuple":
        return arguments[how] if isinstance(how, int) and how < len(arguments) else None
    if not is_map:
        return _NUMBER if how == "key" else arguments[0]
    key, *others = arguments
    if how == "key" or (how == "each" and rules.MAPS_GIVE_KEYS):
        return key
    if how == "each":
        return Library("tuple", arguments[:2])
    return others[0] if others else key


def method_result(rules: Rules, method: LibraryMember, result: Callable[[], Value]) -> Value:
    """What a container's method gives. `result` gives what the function among the arguments returns."""
    owner = method.owner
    item = item_of(rules, owner, "index")
    match rules.METHODS.get(method.name):
        case "same" | "takes":
            return owner
        case "item":
            return item
        case "finds":
            return item_of(rules, owner, "each")
        case "maybe":
            return Library("Option", (item,))
        case "values":
            return Library("list", (item,))
        case "keys":
            return Library("list", (item_of(rules, owner, "key"),))
        case "pairs":
            return Library("list", (Library("tuple", (item_of(rules, owner, "key"), item)),))
        case "numbered":
            return Library("list", (Library("tuple", (_NUMBER, item_of(rules, owner, "each"))),))
        case "maps":
            return Library("list" if owner.name in rules.MAPS else owner.name, (result(),))
        case "flattens":
            return result()
        case "text":
            return Library(rules.TEXT)
    return None


def function_result(
    rules: Rules,
    function: Namespace,
    arguments: Sequence[Value],
    types: Sequence[Value],
    item_in: Callable[[Value], Value],
) -> Value:
    """What a library's function gives. `item_in` gives what a loop over a value meets."""
    *steps, name = function.names[-1].split(".")
    owner = steps[-1] if steps else ""
    first = arguments[0] if arguments else None
    match rules.FUNCTIONS.get(f"{owner}.{name}") or rules.FUNCTIONS.get(name):
        case "first":
            return first
        case "wraps":
            return Library(owner if owner[:1].isupper() else name, (first,))
        case "lists":
            return Library("list", (item_in(first),))
        case "numbered":
            return Library("list", (Library("tuple", (_NUMBER, item_in(first))),))
        case "zips":
            return Library("list", (Library("tuple", tuple(map(item_in, arguments))),))
        case "next":
            return item_in(first)
        case "makes":
            return Library(name, tuple(types[:1]))
        case "text":
            return Library(rules.TEXT)
        case "constructs" if owner:
            return Library(owner, tuple(types))
    looks_like_a_class = rules.DYNAMIC and name[:1].isupper()
    return Library(name, tuple(types)) if looks_like_a_class else None
