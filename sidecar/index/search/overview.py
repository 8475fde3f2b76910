"""A short map of a repository, for a model's first turn."""

import heapq
from collections import Counter

from sidecar.index.store.corpus import Corpus
from sidecar.workspace.text import clip

_FILES_WEIGHED = 150
_FILES_PARSED = 20  # While the index is being built, only about as many files are weighed as a map shows.
_NAMES_WEIGHED = 6
_NAMES_SHOWN = 4
_LONGEST_NAME = 60


def repo_map(corpus: Corpus, max_chars: int) -> str:
    """Lists the largest folders, then the source files that the rest use most, with their most used definitions."""
    folders = Counter("/".join(path.split("/")[:-1][:2]) for path in corpus.files)
    sizes = [f"{folder or '.'}/ ({count:,})" for folder, count in folders.most_common()]
    folder_line = ", ".join(sorted(_those_that_fit(sizes, max_chars // 4)))
    lines = _those_that_fit([folder_line], max_chars)
    sources = corpus.sources_with_definitions()
    largest = heapq.nlargest(_FILES_WEIGHED, sources, key=lambda path: corpus.files[path].length)
    if corpus.unparsed():
        largest = heapq.nlargest(_FILES_PARSED, largest, key=lambda path: len(corpus.dependents(path)))
        corpus.require(largest)
    users = {path: _users(corpus, path) for path in largest}
    described = [
        f"{path}: {', '.join(clip(name, _LONGEST_NAME) for name, _ in users[path].most_common(_NAMES_SHOWN))}"
        for path in sorted(users, key=lambda path: -users[path].total())
    ]
    lines += sorted(_those_that_fit(described, max_chars - sum(map(len, lines))))
    return "\n".join(filter(None, lines))


def _users(corpus: Corpus, path: str) -> Counter[str]:
    """Counts, for a file's largest outer definitions, the source files that use the name and depend on the file."""
    outline = corpus.outline(path)
    definitions = outline.passages()[: outline.definitions]
    shown = [found for found in definitions if found.kind != "module" and not found.name.startswith("_")] or definitions
    depth = min(found.qualified_name.count(".") for found in shown)
    outer = [found for found in shown if found.qualified_name.count(".") == depth]
    largest = heapq.nlargest(_NAMES_WEIGHED, outer, key=lambda found: found.end_line - found.start_line)
    dependents = corpus.dependents(path) - corpus.layout.side
    names = (found.name for found in largest)
    return Counter({name: len(dependents.intersection(corpus.probably_with_symbol("u", name))) for name in names})


def _those_that_fit(items: list[str], room: int) -> list[str]:
    """Keeps the first items that fit into `room` characters, with two for a separator after each."""
    return [item for item in items if (room := room - len(item) - 2) >= 0]
