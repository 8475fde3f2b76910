"""A short map of a repository, for a model's first turn."""

import posixpath
from collections import Counter

from sidecar.index.corpus import Corpus
from sidecar.index.languages import language_of
from sidecar.workspace.text import clip, counted

_NAMES_PER_FILE = 6


def repo_map(corpus: Corpus, max_chars: int) -> str:
    """The largest folders, then the source files that define the most, each with its largest definitions."""
    folders = Counter("/".join(path.split("/")[:-1][:2]) for path in corpus.files)
    sizes = [f"{folder or '.'}/ ({counted(count, 'file')})" for folder, count in folders.most_common()]
    lines = [", ".join(sorted(_fitting(sizes, max_chars // 4)))]
    room = max_chars - len(lines[0])
    code = [path for path, file in corpus.files.items() if file.definitions and _is_code(path)]
    # Taking turns among folders keeps one large package from filling the map.
    turns: Counter[str] = Counter()
    worth = {}
    for path in sorted(code, key=lambda path: -corpus.files[path].definitions):
        turns[posixpath.dirname(path)] += 1
        worth[path] = corpus.files[path].definitions / turns[posixpath.dirname(path)]
    described = []
    for path in sorted(code, key=lambda path: (bool(corpus.layout.roles[path]), -worth[path])):
        line = f"{path}: {', '.join(_main_names(corpus, path))}"
        if (room := room - len(line) - 1) < 0:
            break
        described.append(line)
    return "\n".join(filter(None, lines + sorted(described)))


def _main_names(corpus: Corpus, path: str) -> list[str]:
    definitions = corpus.facts(path).definitions
    main = sorted(
        definitions, key=lambda d: (d.name.startswith("_"), d.name != d.qualified_name, d.start_line - d.end_line)
    )
    return [clip(name, 60) for name in dict.fromkeys(d.qualified_name for d in main)][:_NAMES_PER_FILE]


def _is_code(path: str) -> bool:
    language = language_of(path)
    return bool(language and language.code)


def _fitting(items: list[str], room: int) -> list[str]:
    return [item for item in items if (room := room - len(item) - 2) >= 0]
