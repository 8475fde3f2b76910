"""The base of all data that crosses a boundary, and the places and omissions that every answer holds."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


def is_absent(value: object) -> bool:
    return value is None


class Record(BaseModel):
    """Immutable data that crosses a boundary as JSON with camelCase keys."""

    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Reference(Record):
    """Lines that exist. `excerpt` is the first few of them, as they stood."""

    path: str
    start_line: int
    end_line: int
    note: str = ""
    excerpt: str = ""

    def plain(self, note: str = "") -> "Reference":
        """Without what a subclass adds, as a Report holds it."""
        return Reference(**{name: getattr(self, name) for name in Reference.model_fields} | {"note": note or self.note})


class Omission(Record):
    """A claim that was rejected, a file that was not reviewed, checked or read, or a removal left unjudged."""

    path: str
    reason: str
