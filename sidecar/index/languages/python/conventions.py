"""What the checks need to know of Python."""

import builtins
import enum
import re
from collections.abc import Sequence
from functools import cache, cached_property

from sidecar.index.changes.conventions import Conventions
from sidecar.index.facts.unit import FUNCTIONS, Parameter, Symbol, Use
from sidecar.index.graph.calls import Call, accepts, refusal
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Gap, Ref
from sidecar.index.languages.python import FIXTURES
from sidecar.workspace.text import text_of_lines

_KNOWN_TYPES = {**vars(builtins), **{f"enum.{name}": value for name, value in vars(enum).items()}}
_MADE_BY_DJANGO = re.compile(r"get_\w+_display|get_(?:next|previous)_by_\w+|[gs]et_\w+_order")
# Each tool runs these files with names of its own in scope.
_RUN_BY_A_TOOL = re.compile(r"(?:^|/)(?:conf|\w*config|\w*settings)\.py$|(?:^|/)settings/|\.pyi$")
_SHARES_NAMES = re.compile(r"\b(?:builtins|__builtins__|globals\(\)|locals\(\)|exec\()|\bF821\b|undefined-variable")


class PythonConventions(Conventions):
    MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "*requirements*.txt", "*requirements*.in")
    IMPORT_ALIAS = "{new} as {old}"
    CATCH_ALLS = ("__getattr__",)
    IMPLICITLY_ABSTRACT = True
    LOOSE_OVERRIDES = True
    OVERRIDES_BY_NAME = True

    def __init__(self, graph: Parts) -> None:
        super().__init__(graph)
        self._shares_names = cache(lambda path: bool(_SHARES_NAMES.search(self._text(path))))
        self._is_given_elsewhere = cache(self._find_fixture)

    def refusal(self, parameters: Sequence[Parameter], call: Call) -> str:
        return f"TypeError: {refusal(parameters, call)}"

    def is_unreadable_property(self, symbol: Symbol) -> bool:
        is_getter = "@property" in symbol.marks or "@cached_property" in symbol.marks
        return is_getter and not accepts(symbol.parameters or (), Call(0))

    def enforces_abstract_members(self, lineage: Sequence[Symbol]) -> bool:
        return any("enforced" in symbol.marks for symbol in lineage)

    def builtin_has(self, base: str, name: str) -> bool | None:
        if not isinstance(known := _KNOWN_TYPES.get(base), type):
            return None
        return any(name in vars(ancestor) for ancestor in known.__mro__)

    def may_be_generated(self, member: Symbol) -> bool:
        """Metaclasses add fields and classes. Methods are rare, and Django's are known by their names."""
        return member.kind not in (*FUNCTIONS, "property") or bool(_MADE_BY_DJANGO.fullmatch(member.name))

    def is_fixture_request(self, file: File, use: Use) -> bool:
        match file.unit.terms[use.term]:
            case ("member", int(module), *_):
                return file.unit.terms[module] == ("module", FIXTURES)
        return False

    def is_fixture(self, symbol: Symbol) -> bool:
        return "@fixture" in symbol.marks

    def may_be_plugged_in(self, fixture: str, manifests: Sequence[tuple[str, str]]) -> bool:
        return any(_plugins(new) - _plugins(old) for old, new in manifests) or self._is_given_elsewhere(fixture)

    def _find_fixture(self, fixture: str) -> bool:
        """Whether any Python file seems to define, import or parametrize a name, so that a test may receive it."""
        files, word = self.graph.files, re.escape(fixture)
        defined_or_quoted = rf"""\bdef {word}\b|["'](?:\w+, *)*{word}["',]|\b(?:import|as) .*\b{word}\b|^{word} ="""
        paths = {*files.mentioning(fixture, "python"), *files.mentioning("pytest", "python")}
        texts = map(self._text, paths)
        return any(fixture in text and re.search(defined_or_quoted, text, re.MULTILINE) for text in texts)

    def sees_all_names(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        if use.kind == "import" or _RUN_BY_A_TOOL.search(file.path) or self._shares_names(file.path):
            return False
        return not any(name in text for text in self._texts_that_use_builtins)

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """A stub may leave names out."""
        return not holder.path.endswith(".pyi")

    def knows_own_object(self, file: File, use: Use) -> bool:
        """A function in a class whose first parameter has another name is often a helper, such as a decorator."""
        line = text_of_lines(self._text(file.path), use.line, use.line)
        return line.encode(errors="replace")[: use.column].endswith((b"self.", b"cls."))

    def sees_all_modules(self, file: File, spelling: str) -> bool:
        """A package without `__init__.py` may have other parts in libraries, or be hidden by one of its name."""
        top_package = spelling.partition(".")[0]
        is_written_by_build = spelling.rpartition(".")[2].endswith(("version", "_pb2", "_pb2_grpc"))
        if is_written_by_build:
            return False
        if not top_package:  # The import is relative.
            return True
        package = self.graph.rules(file).locate(file.path, top_package)
        return any(self.graph.files[ref.path].readable for ref in getattr(package, "refs", ()))

    def _text(self, path: str) -> str:
        return self.graph.files.snapshot.text_or_none(path) or ""

    @cached_property
    def _texts_that_use_builtins(self) -> list[str]:
        return [self._text(path) for path in self.graph.files.importing("builtins", "python")]


def _plugins(manifest: str) -> set[str]:
    return set(re.findall(r"pytest[-_]\w+", manifest))


CONVENTIONS = PythonConventions
