"""What a repository's paths say about its files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from sidecar.index.catalog import language_of
from sidecar.index.terms import count_terms

# In these languages, the files of one folder see one another with no import.
FOLDER_SCOPED = (".go", ".java", ".kt", ".scala", ".cs", ".swift")

_FOLDER_MODULES = ("__init__", "index", "mod", "init")
_TEST_MARK = re.compile(r"^(?:unit)?tests?(?:[_-]|$)|^conftest$|[_.-](?:tests?|spec)$|(?<=\w)(?:Tests?|Spec)$")
# Elsewhere a "spec" is the description of something, such as an API.
_TESTED_BY_SPECS = re.compile(r"(?:[_.-]spec\.(?:rb|lua|[cm]?[jt]sx?)|Spec\.(?:scala|groovy|kt|swift))$")
_SIDE_FOLDERS = {
    "test": r"tests?|specs?|e2e|fixtures?|testdata|mocks?",
    "doc": r"docs?(?:[_-]\w+)?|documentation",
    "example": r"examples?|samples?|demos?|tutorials?",
    "benchmark": r"bench(?:es|marks?)?",
    "vendor": r"vendor(?:ed)?|third[_-]?party|deprecated|legacy",
}
_SIDE_FOLDER = re.compile(
    rf"(?:^|[/.])_*(?:{'|'.join(f'(?P<{role}>{names})' for role, names in _SIDE_FOLDERS.items())})_*/", re.IGNORECASE
)
# Below this, folders spell a package's name, which is often `com/example/demo`.
_PACKAGE_ROOT = re.compile(r"(?<!\w)main/(?:java|kotlin|scala)/")
_OTHER_SOURCE = re.compile(
    r"\.(?:astro|clj[sc]?|cu|dart|elm?|erl|exs?|f90|fs|groovy|hs|ipynb|jl|mm?"
    r"|ml|nim|p[lm]|ps1|pyx|r|sol|tf|vb|vim|zig)$"
)
_AKIN_SHARE = 0.7  # A name that only resembles a term counts for this much of one that has it.
_SHORTEST_PART = 4
_SHORTEST_ABBREVIATION = 3


@lru_cache(maxsize=50_000)
def role_of(path: str) -> str:
    """A file's role: "test", "doc", "example", "benchmark", "vendor", "data" if it is not code, or "" for source."""
    above, *package = _PACKAGE_ROOT.split(path)
    if folder := _SIDE_FOLDER.search(above):
        return folder.lastgroup or ""
    if not is_source_code(path):
        return "doc" if path.lower().endswith((".md", ".mdx", ".rst", ".txt", ".adoc")) else "data"
    mark = not package and _TEST_MARK.search(_stem(path))
    if mark and mark[0].lower().endswith("spec"):
        return "test" if _TESTED_BY_SPECS.search(path) else ""
    return "test" if mark else ""


def is_source_code(path: str) -> bool:
    """Whether a file is code in any language, also one that is not parsed."""
    language = language_of(path)
    return bool((language and language.code) or _OTHER_SOURCE.search(path.lower()))


def module_of(path: str) -> str:
    """The word by which a file is known: its name or, if it stands for its folder, the folder's."""
    folder, stem = path.rpartition("/")[0], _stem(path).removesuffix(".d")
    return posixpath.basename(folder) if folder and stem in _FOLDER_MODULES else stem


class Layout:
    """Finds files by their paths, at a cost that does not grow with their number."""

    def __init__(self, paths: tuple[str, ...]) -> None:
        self.roles = {path: role_of(path) for path in paths}
        self.side = frozenset(path for path, role in self.roles.items() if role)
        self._modules: dict[str, list[str]] = defaultdict(list)
        self.folders: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._modules[module_of(path)].append(path)
            self.folders[path.rpartition("/")[0]].append(path)
        self._module_terms = {module: count_terms(module) for module in self._modules}
        self._modules_with: dict[str, list[str]] = defaultdict(list)
        for module, terms in self._module_terms.items():
            for term in terms:
                self._modules_with[term].append(module)
        self._folders_with: dict[str, list[str]] = defaultdict(list)
        for folder in self.folders:
            for term in count_terms(folder):
                self._folders_with[term].append(folder)
        self._vocabulary = "".join(f" {term} " for term in self._modules_with)

    def named(self, term: str) -> dict[str, float]:
        """How much of each file's name a term is. `auth` is akin to "authentication", and `threadpool` to "pool"."""
        shares = {module: _AKIN_SHARE for akin in self._akin(term) for module in self._modules_with.get(akin, ())}
        shares |= dict.fromkeys(self._modules_with.get(term, ()), 1.0)
        return {
            path: share / len(self._module_terms[module]) ** 0.5
            for module, share in shares.items()
            for path in self._modules[module]
        }

    def under(self, term: str) -> list[str]:
        """The files with the term in the name of a folder above them."""
        return [path for folder in self._folders_with.get(term, ()) for path in self.folders[folder]]

    def resolve(self, spelling: str) -> list[str]:
        """The files whose paths end most like one that was written elsewhere, perhaps on another machine."""
        steps = [step for step in re.split(r"[/\\]", spelling) if step.strip(".")]
        alike = defaultdict(list)
        for module in {module_of("/".join(steps)), _stem(steps[-1])}:
            for path in self._modules.get(module, ()):
                own = path.split("/")
                same = [ours == theirs for ours, theirs in zip(own[::-1], steps[::-1], strict=False)]
                # The same name in another folder is another project's file.
                if all(same[:2]):
                    alike[[*same, False].index(False)].append(path)
        return alike[max(alike, default=0)]

    def subjects(self, test: str) -> list[str]:
        """The source files that a test is named after."""
        return [path for path in self._modules.get(_TEST_MARK.sub("", module_of(test)), ()) if not self.roles[path]]

    def _akin(self, term: str) -> Iterator[str]:
        """Yields a term's abbreviations, and the terms of file names that it is a part of."""
        yield from (term[:end] for end in range(_SHORTEST_ABBREVIATION, len(term)))
        words, end = self._vocabulary, 0
        while len(term) >= _SHORTEST_PART and (start := words.find(term, end)) >= 0:
            end = words.index(" ", start)
            yield words[words.rindex(" ", 0, start) + 1 : end]


# Most snapshots have the paths of the one before.
layout_of = lru_cache(maxsize=4)(Layout)


def _stem(path: str) -> str:
    name = posixpath.basename(path)
    return name.rpartition(".")[0] or name
