"""The languages that Sidecar parses, and which of them a file is written in."""

import posixpath
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

QUERIES = Path(__file__).parent / "languages/queries"


class Language(NamedTuple):
    """`files` lists endings and whole names, in lower case. `grammar` is the `module:function` that gives it.

    `queries` names files in queries/, by default the language's own. A document format has no grammar.
    `letters` are the characters that a name may hold besides letters, digits and the underscore.
    `noise` is a regular expression for what the grammar cannot read, which it is shown as spaces.
    `defines` is a template for `pattern_for`. A text that lacks it has no such name in its outline, and needs no parse.
    """

    name: str
    files: str
    grammar: str = ""
    queries: tuple[str, ...] = ()
    letters: str = ""
    noise: str = ""
    defines: str = ""

    @property
    def code(self) -> bool:
        return bool(self.grammar)

    def query(self) -> str:
        return "\n".join((QUERIES / f"{name}.scm").read_text("utf-8") for name in self.queries or [self.name])


_GAP = r"(?:\s|/\*(?s:.*?)\*/|(?://|#).*)+"
_JAVASCRIPT = ("ecmascript", "javascript")
_TYPESCRIPT = ("ecmascript", "typescript")
_CPP = ("c", "cpp")
# Macros that stand for attributes: before a class's name or a function's type, alone on a line, and after a declarator.
_MACROS = (
    r"(?:(?<=\bclass )|(?<=\bstruct ))[A-Z][A-Z0-9_]+(?= (?!final\b)\w+(?: final)?\s*[:{])"
    r"|^[A-Z]+(?:_[A-Z0-9]+)+(?=$| (?:\w+[ *&]+){1,4}(?<!const )\w+\()|\bQ_OBJECT$"
    r"|(?<=\) )[A-Z]+(?:_[A-Z]+)+\([^()\n]*\)(?= ?[;{:])|(?<=\w )[A-Z_]*GUARDED_BY\([^()\n]*\)(?=;| =)"
)
# All of a component but its scripts.
_MARKUP = r"(?s)(?:\A|</script>).*?(?:^[ \t]*<script\b(?:\"[^\"]*\"|[^\">])*>|\Z)"
# A name follows its keyword, or stands before an annotation or among the targets of an assignment.
_PYTHON_DEFINES = r"\b(?:def|class|type)(?:\\| )+NAME|NAME[\s\\]*:|NAME(?:(?: )?,(?: )?[^\s,=]*)*(?:\\|\)| )*=[^=]"
_ROWS = (
    Language("python", ".py .pyi .pyw", "tree_sitter_python:language", defines=_PYTHON_DEFINES),
    Language("javascript", ".js .jsx .mjs .cjs", "tree_sitter_javascript:language", _JAVASCRIPT, "$"),
    Language("typescript", ".ts .mts .cts", "tree_sitter_typescript:language_typescript", _TYPESCRIPT, "$"),
    Language("tsx", ".tsx", "tree_sitter_typescript:language_tsx", (*_TYPESCRIPT, "tsx"), "$"),
    Language("vue", ".vue", "tree_sitter_typescript:language_typescript", _TYPESCRIPT, "$", _MARKUP),
    Language("svelte", ".svelte", "tree_sitter_typescript:language_typescript", _TYPESCRIPT, "$", _MARKUP),
    Language("go", ".go", "tree_sitter_go:language"),
    Language("rust", ".rs", "tree_sitter_rust:language"),
    Language("java", ".java", "tree_sitter_java:language"),
    Language("c", ".c", "tree_sitter_c:language"),
    # A .h file may hold either language, and the grammar of C++ reads both.
    Language("c-header", ".h", "tree_sitter_cpp:language", _CPP, noise=_MACROS),
    Language(
        "cpp", ".cpp .cc .cxx .c++ .hpp .hh .hxx .h++ .ipp .tpp .inl", "tree_sitter_cpp:language", _CPP, noise=_MACROS
    ),
    Language("csharp", ".cs .csx", "tree_sitter_c_sharp:language"),
    Language("ruby", ".rb .rake .gemspec .ru rakefile gemfile", "tree_sitter_ruby:language", letters="?!"),
    Language("php", ".php .phtml", "tree_sitter_php:language_php"),
    Language("kotlin", ".kt .kts", "tree_sitter_kotlin:language"),
    Language("swift", ".swift", "tree_sitter_swift:language"),
    Language("scala", ".scala .sc .sbt", "tree_sitter_scala:language"),
    Language("bash", ".sh .bash .bashrc .bash_profile", "tree_sitter_bash:language", letters="-"),
    Language("lua", ".lua", "tree_sitter_lua:language"),
    Language("notebook", ".ipynb"),
    Language("markdown", ".md .markdown .mdx"),
    Language("json", ".json .jsonc"),
    Language("yaml", ".yaml .yml"),
    Language("toml", ".toml"),
    Language("ini", ".ini .cfg"),
)
LANGUAGES = {language.name: language for language in _ROWS}
# Languages whose files can use each other's names. Each has a folder in languages/ with a `Reader` and its `Rules`.
FAMILIES = {
    "python": "python",
    **dict.fromkeys(("javascript", "typescript", "tsx", "vue", "svelte"), "script"),
    "go": "go",
    "rust": "rust",
    **dict.fromkeys(("java", "kotlin"), "java"),
    "csharp": "csharp",
    "php": "php",
    "ruby": "ruby",
    **dict.fromkeys(("c", "c-header", "cpp"), "c"),
}
# The folder of each one's reader. Kotlin shares Java's rules, but not its syntax.
READERS = FAMILIES | {"kotlin": "kotlin"}
_BY_FILE = {file: language for language in _ROWS for file in language.files.split()}


def language_of(path: str) -> Language | None:
    _, dot, ending = posixpath.basename(path).lower().rpartition(".")
    return _BY_FILE.get(dot + ending)


@lru_cache(maxsize=50_000)
def family_of(path: str) -> str:
    """The family of a file's language, or "" for what is not code. A language with no reader is its own family."""
    language = language_of(path)
    return FAMILIES.get(language.name, language.name) if language and language.code else ""


def is_resolved(path: str) -> bool:
    """Whether the graph resolves the names in a file, rather than only matching them."""
    return family_of(path) in FAMILIES.values()


def pattern_for(template: str, name: str) -> str:
    """Fills in a pattern in which NAME stands for a name, and a space for any white space and comments."""
    return template.replace(" ", _GAP).replace("NAME", re.escape(name))


def name_in_folder(family: str, name: str) -> str:
    """The full name of `module:NAME` in a family's folder. That code builds on the index, which loads it by name."""
    return f"sidecar.index.languages.{family}.{name}"
