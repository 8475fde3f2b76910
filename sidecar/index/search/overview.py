"""A short map of a repository, for a model's first turn."""

import heapq
from collections import Counter

from sidecar.index.store.corpus import Corpus
from sidecar.workspace.text import clip

_FILES_WEIGHED = 150
_NAMES_WEIGHED = 6
_NAMES_SHOWN = 4


def repo_map(corpus: Corpus, max_chars: int) -> str:
    """The largest folders, then the source files that the rest use most, each with its most used definitions."""
    folders = Counter("/".join(path.split("/")[:-1][:2]) for path in corpus.files)
    sizes = [f"{folder or '.'}/ ({count:,})" for folder, count in folders.most_common()]
    lines = _fitting([", ".join(sorted(_fitting(sizes, max_chars // 4)))], max_chars)
    sources = corpus.sources_with_definitions()
    largest = heapq.nlargest(_FILES_WEIGHED, sources, key=lambda path: corpus.files[path].length)
    corpus.require(largest)
    users = {path: _users(corpus, path) for path in largest}
    described = [
        f"{path}: {', '.join(clip(name, 60) for name, _ in users[path].most_common(_NAMES_SHOWN))}"
        for path in sorted(users, key=lambda path: -users[path].total())
    ]
    return "\n".join(filter(None, lines + sorted(_fitting(described, max_chars - sum(map(len, lines))))))


def _users(corpus: Corpus, path: str) -> Counter[str]:
    """For a file's largest outer definitions, how many source files use the name and also depend on the file."""
    outline = corpus.outline(path)
    definitions = outline.passages()[: outline.definitions]
    shown = [one for one in definitions if one.kind != "module" and not one.name.startswith("_")] or definitions
    depth = min(one.qualified_name.count(".") for one in shown)
    outer = [one for one in shown if one.qualified_name.count(".") == depth]
    naming = corpus.dependents(path) - corpus.layout.side
    return Counter(
        {
            one.name: len(naming.intersection(corpus.probably_with_symbol("u", one.name)))
            for one in heapq.nlargest(_NAMES_WEIGHED, outer, key=lambda one: one.end_line - one.start_line)
        }
    )


def _fitting(items: list[str], room: int) -> list[str]:
    return [item for item in items if (room := room - len(item) - 2) >= 0]
