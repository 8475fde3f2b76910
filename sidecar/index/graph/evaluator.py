"""What the resolver's parts need of the whole: a scope holds a type, whose base is a name in a scope, and so on."""

from typing import Protocol

from sidecar.index.graph.files import File
from sidecar.index.graph.values import Outcome, Value


class Evaluator(Protocol):
    def outcome(self, file: File, term: int) -> Outcome:
        """What a name, a member or a module refers to."""

    def value(self, file: File, term: int) -> Value:
        """What a term is as a value. For a variable that is an instance of its type, and not its definition."""

    def value_of(self, outcome: Outcome) -> Value:
        """The value of what a name refers to."""

    def member(self, file: File, owner: Value, name: str, want: str) -> Outcome:
        """What `owner.name` refers to in a file."""

    def is_pending(self, file: File, term: int) -> bool:
        """Whether the term is being worked out further up."""
