"""The notes that agents keep in one workspace. All of it blocks."""

from dataclasses import dataclass

from sidecar.report import Record
from sidecar.store import Table


class Note(Record):
    agent: str
    name: str
    text: str


@dataclass(frozen=True)
class AgentNotes:
    """One agent's notes in the store, as the memory tools read and write them."""

    table: Table[Note]
    agent: str

    def read(self) -> dict[str, str]:
        return {note.name: note.text for note in self.table.items().values() if note.agent == self.agent}

    def write(self, name: str, text: str) -> None:
        key = f"{self.agent}/{name}"
        if text:
            self.table.put(key, Note(agent=self.agent, name=name, text=text))
        else:
            self.table.delete(key)
