"""A linter's results, read from SARIF 2.1.0 or from reviewdog's rdjson and rdjsonl."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from sidecar.errors import UsageError
from sidecar.report import Severity
from sidecar.request import Diagnostic
from sidecar.workspace.text import clip, split_lines, whole_characters

Json = dict[str, Any]

# rdjson is protobuf's JSON, in which a severity may be its number.
_SEVERITIES: dict[str, Severity] = {"error": "error", "1": "error"}
_SEVERITIES |= dict.fromkeys(("info", "3", "note", "none"), "info")
_TYPE_NAMES: dict[type, str] = {str: "a string", int: "a number", dict: "an object"}


class _BadField(Exception):
    """The file is in a known format, but one of its fields has the wrong type."""


def read_documents(text: str | None, name: str) -> list[Diagnostic]:
    """The results that name a line. Raises `UsageError`, in which the text is called `name`."""
    try:
        return [diagnostic for document in _documents(text) for diagnostic in _diagnostics(document)]
    except json.JSONDecodeError as error:
        raise UsageError(f"{name} is not JSON: {error.msg}, at line {error.lineno}. Give SARIF or rdjson.") from error
    except _BadField as error:
        raise UsageError(f"{name} cannot be used: {error}.") from error
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{name} is neither SARIF 2.1.0 nor rdjson.") from error


def _documents(text: str | None) -> list[Json]:
    """The text as one JSON document, or as one a line. With nothing to report, rdjsonl is empty."""
    if text is None:
        raise ValueError("binary")
    try:
        return [json.loads(text)] if text.strip() else []
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
    return [json.loads(line) for line in split_lines(text) if line.strip()]


def _diagnostics(document: Json) -> Iterator[Diagnostic]:
    if "runs" in document:
        if not str(document.get("version", "2")).startswith("2"):
            raise ValueError("another version")
        for run in document["runs"] or ():
            yield from _sarif(run)
    elif "message" in document and "location" in document:
        yield from _rdjson({"diagnostics": [document]})
    elif "diagnostics" in document or document.keys() <= {"source", "severity"}:
        yield from _rdjson(document)
    else:
        raise ValueError("another format")


def _rdjson(document: Json) -> Iterator[Diagnostic]:
    for entry in document.get("diagnostics") or ():
        path = _typed(entry, "location.path", str)
        if path and (first := _line_number(entry, "location.range.start.line")):
            source, severity = entry.get("source") or document.get("source"), document.get("severity")
            words = entry["message"], _at(source, "name"), _at(entry, "code", "value")
            last = _line_number(entry, "location.range.end.line")
            yield _diagnostic(path, first, last, entry.get("severity") or severity, *words)


def _sarif(run: Json) -> Iterator[Diagnostic]:
    driver = _at(run, "tool", "driver")
    rules = _at(driver, "rules") or []
    by_id = {rule.get("id"): rule for rule in rules}
    for result in run.get("results") or ():
        place = _at((result.get("locations") or [None])[0], "physicalLocation")
        first = _line_number(place, "region.startLine") if _is_live(result) else None
        if not first or not (path := _sarif_path(place, run)):
            continue
        code, index = result.get("ruleId") or _at(result, "rule", "id"), _typed(result, "ruleIndex", int)
        rule = by_id.get(code) or (rules[index] if index in range(len(rules)) else {})
        level = result.get("level") or _at(rule, "defaultConfiguration", "level")
        message = _sarif_message(_typed(result, "message", dict) or {}, rule)
        last = _line_number(place, "region.endLine")
        yield _diagnostic(path, first, last, level, message, _at(driver, "name"), code or rule.get("id"))


def _is_live(result: Json) -> bool:
    suppressed = any(mark.get("status", "accepted") == "accepted" for mark in result.get("suppressions") or ())
    passed = result.get("kind") in ("pass", "notApplicable") or result.get("baselineState") == "absent"
    return not suppressed and not passed


def _sarif_path(place: Json, run: Json) -> str:
    artifact = place.get("artifactLocation") or {}
    if "uri" not in artifact and artifact.get("index", -1) >= 0:
        artifact = run["artifacts"][artifact["index"]]["location"]
    uri, bases = _typed(artifact, "uri", str) or "", dict(run.get("originalUriBaseIds") or {})
    while uri and (artifact := bases.pop(artifact.get("uriBaseId"), None)):
        uri = urljoin(artifact.get("uri", ""), uri)
    return url2pathname(urlsplit(uri).path if uri.startswith("file:") else uri)


def _sarif_message(message: Json, rule: Json) -> str:
    text = message.get("text") or _at(rule, "messageStrings", message.get("id", ""), "text") or message.get("markdown")
    arguments = {f"{{{at}}}": str(value) for at, value in enumerate(message.get("arguments") or ())}
    return re.sub(r"\{\d+}", lambda found: arguments.get(found[0], found[0]), text or "")


def _diagnostic(path: str, first: int, last: int | None, severity: object, *words: object) -> Diagnostic:
    message, source, code = (whole_characters(str(word or "")) for word in words)
    return Diagnostic(
        path=whole_characters(path),
        start_line=first,
        end_line=max(first, last or first),
        message=message,
        severity=_SEVERITIES.get(str(severity).lower(), "warning"),
        source=source,
        code=code,
    )


def _line_number(holder: Json | None, field: str) -> int | None:
    """The line number in a field. Protobuf's JSON may write a number as a string."""
    value = _at(holder, *field.split("."))
    if value is None:
        return None
    if not re.fullmatch(r"[0-9]{1,9}(\.0)?", str(value)):
        raise _BadField(f"{field} should be a line number, not {clip(json.dumps(value), 40)}")
    return int(float(value))


def _typed(holder: Json, field: str, kind: type) -> Any:
    value = _at(holder, *field.split("."))
    if value is not None and not isinstance(value, kind):
        raise _BadField(f"{field} should be {_TYPE_NAMES[kind]}, not {clip(json.dumps(value), 40)}")
    return value


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if value else None
    return value
