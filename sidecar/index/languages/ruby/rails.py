"""The methods that Rails calls or writes for a class, though its source does not show them."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sidecar.index.facts.reader import words

SCHEMA = "db/schema.rb"

# These are given the names of methods to call on an instance, as are their options `if:` and `unless:`.
CALLBACKS = re.compile(r"(?:(?:skip|prepend|append)_)?(?:before|after|around)_\w+|validate|helper_method")
CALLBACK_OPTIONS = words("if unless")

# Called on a model's class or on a query, these give a record, or a query. The graph takes a query for the class.
FINDERS = words("find find_by find_by! find_or_create_by find_or_create_by! first last create create! build take")
QUERIES = words("where all order includes joins limit not preload distinct unscoped")
ITERATORS = words("each find_each map flat_map select reject each_with_index sum sort_by group_by")

_TO_ONE = words("belongs_to has_one")
_TO_MANY = words("has_many has_and_belongs_to_many")
_ATTRIBUTES = words("attribute alias_attribute has_one_attached has_many_attached has_rich_text")
_CLASS_ATTRIBUTES = words("class_attribute cattr_accessor mattr_accessor cattr_reader mattr_reader")


class Generated(NamedTuple):
    """A method that a macro writes. It gives a record of `model`, if there is one, or with `many` a query."""

    name: str
    marks: tuple[str, ...] = ("writer",)
    model: str = ""
    many: bool = False


def generated(macro: str, position: int, name: str, options: Mapping[str, str]) -> Iterator[Generated]:
    """Yields the method that a macro writes for the symbol at one position among its arguments."""
    if macro == "delegate" and "prefix" not in options:
        yield Generated(name, ())
    elif macro in _CLASS_ATTRIBUTES:
        yield Generated(name, ("writer", "mixed"))
    elif macro == "store_accessor" and position:
        yield Generated(name)
    elif position:
        return
    elif macro == "scope":
        yield Generated(name, ("static",), "self", many=True)
    elif macro in _ATTRIBUTES:
        yield Generated(name)
    elif macro in _TO_ONE | _TO_MANY:
        singular = re.sub(r"ies$", "y", name).removesuffix("s") if macro in _TO_MANY else name
        model = options.get("class_name", singular.title().replace("_", ""))
        is_known = options.keys().isdisjoint(("polymorphic", "source")) or "class_name" in options
        yield Generated(name, model=model if is_known else "", many=macro in _TO_MANY)


def is_column(name: str, schema: str) -> bool:
    """Whether a model may have the method for a column of that name."""
    return f'"{name.removesuffix("?")}"' in schema
