"""Reports and tasks as they go to the editor: their JSON, with an LSP Location on each reference and finding."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from lsprotocol import types

from sidecar.lsp.documents import Document, Documents
from sidecar.lsp.roots import Root
from sidecar.report import Record
from sidecar.threads import in_thread

Json = dict[str, Any]


async def located(records: Sequence[Record], root: Root, documents: Documents) -> list[Json]:
    @cache
    def document(path: str) -> Document:
        return documents.read(root.path / path, root.uri_of(path))

    def location(place: Json) -> types.Location:
        text, first = document(place["path"]), place["startLine"]
        if "quote" in place:
            return types.Location(uri=text.uri, range=text.range_of(first, place["before"], place["quote"]))
        return types.Location(uri=text.uri, range=text.range_of_lines(first, place["endLine"]))

    def visit(value: Any) -> Any:
        if isinstance(value, list):
            return [visit(each) for each in value]
        if not isinstance(value, dict):
            return value
        visited = {key: visit(each) for key, each in value.items()}
        return visited | {"location": location(value)} if "startLine" in value else visited

    return await in_thread(lambda: [visit(record.to_json()) for record in records])
