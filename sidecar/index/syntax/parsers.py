"""Syntax errors in the formats for which there is a real parser: Python, JSON, YAML, TOML and XML."""

import ast
import json
import posixpath
import re
import warnings
from collections.abc import Callable
from xml.parsers import expat

from sidecar.index.syntax.fault import SyntaxFault
from sidecar.workspace.jsonc import parse_jsonc

Parser = Callable[[str], SyntaxFault | None]

_JSON = re.compile(r"\.(?:jsonc?|ipynb|webmanifest)$")
# The tools that own these files refuse a comment or a trailing comma.
_STRICT_JSON = re.compile(r"(?:^|/)(?:package|package-lock|composer)\.json$|\.ipynb$")
# The tools that own these accept both.
_LENIENT_JSON = re.compile(
    r"\.jsonc$|(?:^|/)\.(?:vscode|devcontainer|zed|[^/]*config)/|(?:^|/)\.[^/]*$"
    r"|(?:config|settings|keybindings)[^/]*\.json$"
    r"|(?:^|/)(?:deno|biome|turbo|nx|project|angular|wrangler|typedoc|tslint|api-extractor|rush|renovate|cspell)\.json$"
)
_OTHER_INTERPRETER = re.compile(r"#!.*\b(?:ruby|perl|node|python2)")
# Every version of Python refuses these. The compiler's other refusals may be of syntax that is newer than it is.
_NEVER_COMPILES = re.compile(
    r"^'[a-z ]+' (?:outside|not properly in loop)|^duplicate argument|^keyword argument repeated"
    r"|^no binding for nonlocal|^from __future__ imports must|^default 'except:' must be last"
)
_MISSING_COMMA = "a comma or a closing bracket is missing"
_STRING = r'"(?:\\.|[^"\\\n])*+"?'
_COMMENT = re.compile(rf"{_STRING}|(?P<comment>//.*|/\*[\s\S]*?(?:\*/|\Z))")


def has_parser(path: str) -> bool:
    return bool(_JSON.search(path.lower())) or _ending(path) in _PARSERS


def fault_by_parser(path: str, old_text: str | None, text: str) -> SyntaxFault | None:
    parser = _PARSERS.get(_ending(path)) or _json_parser(path.lower(), old_text, text)
    if fault := parser(text):
        return fault if old_text is None or not parser(old_text) else None
    fault = _python_compiler(text) if parser is _python else None
    return fault if fault and (old_text is None or not _python_compiler(old_text)) else None


def _ending(path: str) -> str:
    _, dot, ending = posixpath.basename(path).lower().rpartition(".")
    return ending if dot else ""


def _python(text: str) -> SyntaxFault | None:
    """The project's Python may be newer than ours, so Ruff's parser, which knows every version, has to agree."""
    if _OTHER_INTERPRETER.match(text):
        return None
    try:
        ast.parse(text)
    except SyntaxError as error:
        own = SyntaxFault(error.lineno or 1, error.msg)
    except (ValueError, RecursionError, MemoryError):
        return None  # The parser gave up, which says nothing of the text.
    else:
        return None
    import ast_serialize

    _, all_errors, *_ = ast_serialize.parse("source.py", text)
    errors = [error for error in all_errors if error.get("blocker", True)]
    if not errors:
        return None
    first = min(errors, key=lambda error: error["line"])
    # Python words an error better, and points at the bracket that was left open. But it may have met newer syntax.
    is_same_error = own.line == first["line"] or "was never closed" in own.message
    return own if is_same_error else SyntaxFault(first["line"], first["message"])


def _python_compiler(text: str) -> SyntaxFault | None:
    """What parses and yet cannot be imported, such as `return` outside a function. Nothing is run.

    Some hosts, such as notebooks, allow `await` at the top of a file.
    """
    if _OTHER_INTERPRETER.match(text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "source.py", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return SyntaxFault(error.lineno or 1, error.msg) if _NEVER_COMPILES.search(error.msg) else None
    except (ValueError, RecursionError, MemoryError):
        return None
    return None


def _json_parser(path: str, old_text: str | None, text: str) -> Parser:
    """A file may have comments and trailing commas if its name or its text shows that its reader takes them."""
    if _STRICT_JSON.search(path):
        return _strict_json
    has_comments = any(found["comment"] for found in _COMMENT.finditer(text))
    if _LENIENT_JSON.search(path) or has_comments or (old_text and _json(old_text)):
        return _json_with_comments
    return _json


def _strict_json(text: str) -> SyntaxFault | None:
    try:
        json.loads(text, parse_int=str)
    except RecursionError:
        return None
    except json.JSONDecodeError as error:
        # A comma that is missing or left over is noticed only at the next token, which is mostly on a later line.
        before = text[: error.pos].rstrip()
        if "',' delimiter" in error.msg:
            return SyntaxFault(before.count("\n") + 1, _MISSING_COMMA)
        if before.endswith(",") and text.startswith(("]", "}"), error.pos):
            return SyntaxFault(before.count("\n") + 1, "no comma may follow the last item")
        return SyntaxFault(error.lineno, error.msg.removesuffix(" at").removesuffix(" starting"))
    return None


def _json(text: str) -> SyntaxFault | None:
    """An empty file passes, and so does one with a value on each line."""
    fault = _strict_json(text)
    return fault if fault and any(_strict_json(line) for line in text.split("\n") if line.strip()) else None


def _json_with_comments(text: str) -> SyntaxFault | None:
    """What passes as plain JSON passes here too, and so does a file of nothing but comments."""
    if not _json(text) or not _before_comments(text):
        return None
    try:
        parse_jsonc(text)
    except json.JSONDecodeError as error:
        if error.msg.startswith("Missing a comma"):
            return SyntaxFault(_before_comments(text[: error.pos]).count("\n") + 1, _MISSING_COMMA)
        return SyntaxFault(error.lineno, error.msg)
    return None


def _before_comments(text: str) -> str:
    """Blanks out the comments of a text, and cuts it after its last token."""
    return _COMMENT.sub(lambda found: re.sub(".", " ", found[0]) if found["comment"] else found[0], text).rstrip()


def _yaml(text: str) -> SyntaxFault | None:
    """Each of PyYAML's two parsers refuses some valid YAML that the other takes, so both have to refuse it."""
    import yaml

    for loader in (getattr(yaml, "CSafeLoader", yaml.SafeLoader), yaml.SafeLoader):
        try:
            for _ in yaml.parse(text, loader):
                pass
        except yaml.MarkedYAMLError as error:
            # A key without its colon, or a quote or bracket that is left open, is noticed only further down.
            is_left_open = re.search("simple key|quoted scalar|flow", error.context or "")
            mark = error.context_mark if is_left_open else error.problem_mark
            fault = SyntaxFault(mark.line + 1 if mark else 1, ", ".join(filter(None, [error.context, error.problem])))
        except yaml.YAMLError:
            return None  # It holds a character that only older versions of YAML forbid.
        else:
            return None
    return fault


def _toml(text: str) -> SyntaxFault | None:
    import tomli  # Unlike the tomllib of most Pythons, it reads TOML 1.1.

    try:
        tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        return SyntaxFault(error.lineno, error.msg)
    return None


def _xml(text: str) -> SyntaxFault | None:
    """Many tools read fragments, and know entities that the file does not declare."""
    if not text.lstrip().startswith("<"):
        return None  # An ending such as `.props` is also given to other formats.
    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD(True)
    elements: list[str] = []
    parser.StartElementHandler = lambda name, _: elements.append(name)
    try:
        parser.Parse(text.encode(errors="replace"), True)
    except expat.ExpatError as error:
        message = expat.ErrorString(error.code)
        is_only_a_header = message == expat.errors.XML_ERROR_NO_ELEMENTS and not elements
        is_fragment = is_only_a_header or message == expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT
        return None if is_fragment else SyntaxFault(error.lineno, message or "it is not well-formed")
    return None


_PARSERS: dict[str, Parser] = {
    **dict.fromkeys(("py", "pyi", "pyw"), _python),
    **dict.fromkeys(("yaml", "yml"), _yaml),
    "toml": _toml,
    **dict.fromkeys(("xml", "csproj", "fsproj", "vbproj", "props", "targets", "resx", "xaml"), _xml),
}
