"""What the resolver's parts need of the whole: a scope holds a type, whose base is a name in a scope, and so on."""

from typing import Protocol

from sidecar.index.graph.files import File
from sidecar.index.graph.values import Outcome, Value


class Evaluator(Protocol):
    def outcome(self, file: File, term: int) -> Outcome:
        """What a name, a member or a module refers to."""

    def value(self, file: File, term: int) -> Value: ...

    def value_of(self, outcome: Outcome) -> Value: ...

    def member(self, file: File, owner: Value, name: str, want: str) -> Outcome: ...

    def is_pending(self, file: File, term: int) -> bool:
        """Whether the term is being worked out further up."""
