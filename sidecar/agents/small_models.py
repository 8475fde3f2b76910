"""What a model with a short context or weak tool calling needs in order to finish."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from sidecar.agents.spec import AgentSpec, Output
from sidecar.grounding.citations import check_summary, citations
from sidecar.grounding.claims import ReferenceClaim, Submission
from sidecar.model.messages import CHARS_A_TOKEN, Json, Offer
from sidecar.tools import names
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import split_lines

# A context of fewer tokens than this counts as short.
SHORT_CONTEXT = 16_384

_BASIC_TOOLS = ("file_read", "grep_search")
_SECTION = re.compile(r"^<(?P<tag>\w+)>\n(?P<body>.*?)\n</(?P=tag)>\n\n", re.MULTILINE | re.DOTALL)
_CUT_NOTE = "[The rest is left out.]"
# The fields of each kind of output, with the most characters that a text may have or the most items of a list.
_FIELD_SIZES: dict[Output, dict[str, int]] = {
    "answer": {"summary": 1_000, "references": 3},
    "findings": {"summary": 300, "findings": 5},
    "steps": {"summary": 500, "steps": 8},
    "sources": {"summary": 1_000, "sources": 5},
    "verdict": {"verdict": 20, "reason": 300},
}
_FIELD_CHARS = {"path": 200, "quote": 160, "title": 80}
_OTHER_FIELD_CHARS = 300
_NUMBER_CHARS = 6
_MAX_QUOTES = 150
_QUOTE_CHARS = range(8, 160)


def with_few_tools(spec: AgentSpec) -> AgentSpec:
    """Keeps only the basic reading tools, since the descriptions of all would fill much of a short context."""
    if not set(_BASIC_TOOLS) <= set(spec.tools):
        return spec
    spare = {*names.READING, *names.TIME_AND_MATH} - set(_BASIC_TOOLS)
    return replace(spec, tools=tuple(tool for tool in spec.tools if tool not in spare))


def fit_brief(brief: str, context_tokens: int) -> str:
    """Cuts the ends off the longest sections, until the brief takes a quarter of the context. The task stays whole."""
    lead, mark, task = brief.rpartition("\n\nTask: ")
    sizes = sorted(len(found["body"]) for found in _SECTION.finditer(lead + "\n\n"))
    room = context_tokens // 4 * CHARS_A_TOKEN - (len(brief) - sum(sizes))
    # A section that fits in an equal share of the room stays whole, and leaves the rest of its share to the others.
    while sizes and sizes[0] * len(sizes) <= room:
        room -= sizes.pop(0)
    if not sizes:
        return brief
    share = max(0, room // len(sizes) - len(_CUT_NOTE))

    def cut(found: re.Match[str]) -> str:
        if len(found["body"]) < sizes[0]:
            return found[0]
        kept = found["body"][:share].rpartition("\n")[0]
        return f"<{found['tag']}>\n{kept}\n{_CUT_NOTE}\n</{found['tag']}>\n\n" if kept else ""

    return _SECTION.sub(cut, lead + "\n\n") + mark.lstrip() + task


def bounded_submit_tool(submit: Offer, output: Output, context: ToolContext, reply_tokens: int) -> Offer:
    """The submit tool with a schema that a weak model can be held to: each part is required and bounded. This blocks.

    A weak model fills every list, and a report that is cut off is lost. So a list holds what fits the reply, or one.
    An answer picks its quotes from what it was shown. A finding does not: any guess would then pass grounding.
    """
    assert submit.schema
    room = reply_tokens * CHARS_A_TOKEN
    sizes = {name: min(size, max(1, room // 3)) for name, size in _FIELD_SIZES[output].items()}
    fields = {name: _bounded(submit.schema["properties"][name], size) for name, size in sizes.items()}
    if output == "answer" and (shown := _quotable_lines(context)):
        choices = [_object({"path": _one_of([path]), "quote": _one_of(lines)}) for path, lines in shown.items()]
        fields["references"] |= {"items": {"anyOf": choices}}
    for listed in (field for field in fields.values() if "maxItems" in field):
        while listed["maxItems"] > 1 and _longest_json(_object(fields)) > room:
            listed["maxItems"] -= 1
    return replace(submit, schema=_object(fields))


def submission_in_prose(prose: str, context: ToolContext) -> Submission | None:
    """Takes prose for an answer if it cites lines that the model was shown, which become references. This blocks."""
    claims = []
    for cited in citations(check_summary(prose, context.snapshot)):
        shown_in_file = (shown for shown in context.read if shown.path == cited.path)
        if not any(shown.start_line <= cited.start_line <= shown.end_line for shown in shown_in_file):
            continue
        lines = split_lines(context.snapshot.read(cited.path))[cited.start_line - 1 : cited.end_line]
        if quote := "\n".join(lines).strip():
            place = {"path": cited.path, "start_line": cited.start_line, "end_line": cited.end_line}
            claims.append(ReferenceClaim.model_validate(place | {"quote": quote}))
    return Submission(summary=prose, references=claims) if claims else None


def _quotable_lines(context: ToolContext) -> dict[str, list[str]]:
    """The latest lines that the model was shown, by file. Each stands once in its file, so it needs no number."""
    found: dict[tuple[str, str], None] = {}
    for place in reversed(context.read):
        lines = [line.strip() for line in split_lines(context.snapshot.text_or_none(place.path) or "")]
        counts = Counter(lines)
        shown = lines[place.start_line - 1 : place.end_line]
        found |= {(place.path, line): None for line in shown if counts[line] == 1 and len(line) in _QUOTE_CHARS}
    by_file: dict[str, list[str]] = {}
    for path, line in islice(found, _MAX_QUOTES):
        by_file.setdefault(path, []).append(line)
    return by_file


def _one_of(texts: list[str]) -> Json:
    return {"type": "string", "enum": texts}


def _bounded(schema: Json, size: int = _OTHER_FIELD_CHARS) -> Json:
    """The schema with a greatest size for each text and list, and without the fields that are optional."""
    match schema["type"]:
        case "object":
            fields = {
                name: _bounded(field, _FIELD_CHARS.get(name, _OTHER_FIELD_CHARS))
                for name, field in schema["properties"].items()
                if name in schema["required"]
            }
            return _object(fields)
        case "array":
            return schema | {"items": _bounded(schema["items"]), "maxItems": size}
        case "string" if "enum" not in schema:
            return schema | {"maxLength": size}
        case _:
            return schema


def _longest_json(schema: Json) -> int:
    """The characters of the longest JSON that a bounded schema allows, without escapes."""
    match schema:
        case {"anyOf": choices}:
            return max(map(_longest_json, choices))
        case {"properties": fields}:
            return sum(len(f'"{name}": , ') + _longest_json(field) for name, field in fields.items())
        case {"items": item, "maxItems": int(most)}:
            return most * (_longest_json(item) + len(", "))
        case {"enum": texts}:
            return max(len(f'"{text}"') for text in texts)
        case {"maxLength": int(most)}:
            return most + len('""')
        case _:
            return _NUMBER_CHARS


def _object(fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}
