"""Questions on why a line is as it is. The answer is the commit that last changed it, in its author's words."""

import re

from sidecar.errors import GitError, Unreadable
from sidecar.grounding.citations import find_file
from sidecar.grounding.ground import reference_at
from sidecar.lookup.answer import IndexAnswer, paragraphs
from sidecar.lookup.focus import Focus, first_defined, meant_by, pronoun_in, subject_of
from sidecar.lookup.phrasing import MAX_CHARS, code_words
from sidecar.markdown import code
from sidecar.report import Reference
from sidecar.tools.tool import ToolContext
from sidecar.workspace.blame import LastChange, blame
from sidecar.workspace.git import Repository
from sidecar.workspace.secrets import mask
from sidecar.workspace.text import clip, split_lines

_COMMITS_SHOWN = 3
_MESSAGE_CHARS = 1_200

_CHANGED = r"chang|add|introduc|modif|touch|edit|wr[io]t|updat|put|set to|commit|creat|came from|come from"
_ON_HISTORY = re.compile(
    rf"\bblame\b|\bhistory\b|\b(?:which|what) commit\b|\b(?:why|when) (?:was|were|did|has|have)\b.*\b(?:{_CHANGED})"
    r"|\bwho (?:last )?(?:changed|added|introduced|modified|touched|edited|wrote|committed|put)\b|\bwhat changed\b"
    r"|\blast (?:changed|modified|touched|edited|updated)\b|\bcommit (?:that|behind|message)\b",
    re.IGNORECASE,
)
_ON_REASONS = re.compile(r"\b(?:why|reasons?|story|rationale)\b", re.IGNORECASE)
_PATH = r"`?(?P<path>[\w.@+$()\[\]/-]*(?:\.[A-Za-z]\w*|[A-Z][a-z]*file))`?"
_NUMBERS = r"(?P<first>\d{1,9})(?: ?(?:-|–|to|and) ?(?P<last>\d{1,9}))?"
_PLACES = (
    rf"{_PATH}(?::|#L|,? \(?(?:at |on )?lines? ){_NUMBERS}",
    rf"\blines? {_NUMBERS} (?:of|in|from) (?:the file )?{_PATH}",
)


def about_history(question: str, focus: Focus, context: ToolContext, max_rows: int) -> IndexAnswer | None:
    question = question[:MAX_CHARS]
    is_on_history = bool(_ON_HISTORY.search(question))
    if not (is_on_history or _ON_REASONS.search(question)):
        return None
    for form in _PLACES:
        if place := re.search(form, question):
            first, last = sorted((int(place["first"]), int(place["last"] or place["first"])))
            return _history_of(_whole_path(place, context), (first, last), context)
    if not is_on_history:
        return None
    if focus.path and focus.lines and (pronoun_in(question) or re.search(r"\bthis\b", question)):
        return _history_of(focus.path, focus.lines, context)
    for file in re.finditer(_PATH, question):
        if find_file(context.snapshot, path := _whole_path(file, context)):
            return _history_of(path, None, context)
    with context.view.graph(context.stopped) as graph:
        about = first_defined(code_words(question), graph)
        if not about and (pronoun := pronoun_in(question)):
            about = meant_by(pronoun, focus, graph)
        if not about:
            return None
        symbol, subject = graph.symbol(about[0]), subject_of(about[:1], graph)
    return _history_of(about[0].path, (symbol.start_line, symbol.end_line), context)._replace(subject=subject)


def _whole_path(match: re.Match[str], context: ToolContext) -> str:
    """The path that a question spells. The pattern stops at a space, so a file's own path may reach further."""
    question, part = match.string, match["path"]
    longer = (path for path in context.snapshot.paths if " " in path and part in path and path in question)
    return max(longer, key=len, default=part)


def _history_of(spelled: str, lines: tuple[int, int] | None, context: ToolContext) -> IndexAnswer:
    """Answers for some lines of a file, or for all of it. The file is spelt as the user gave it."""
    snapshot = context.snapshot
    if not (path := find_file(snapshot, spelled)):
        return IndexAnswer(
            f"It is not clear which file {code(spelled)} is. Give its path from the root.", is_complete=True
        )
    try:
        text = snapshot.read(path)
        length = len(split_lines(text))
        first, last = lines or (1, length)
        if not 1 <= first <= length:
            return IndexAnswer(f"{code(path)} has no line {first}. It has {length:,}.", is_complete=True)
        place = reference_at(path, text, first, min(last, length))
        return IndexAnswer(_commits_of(place, context), (place,), is_complete=True)
    except (GitError, Unreadable) as error:
        return IndexAnswer(f"The history of {code(path)} could not be read: {code(str(error))}", is_complete=True)


def _commits_of(place: Reference, context: ToolContext) -> str:
    """The newest few commits that the lines come from, each with its message."""
    lines = range(place.start_line, place.end_line + 1)
    where = f"`{place.path}:{place.start_line}" + (f"-{place.end_line}`" if len(lines) > 1 else "`")
    with Repository(context.snapshot.root) as repository:
        tip = repository.find("HEAD")
        origins = blame(repository, context.snapshot, tip, place.path) if tip else {}
        commits = sorted({origins[line] for line in lines if line in origins}, key=lambda origin: origin.age)
        if not commits:
            return f"{where} is not committed yet, so no commit says why."
        is_shallow = repository.run("rev-parse", "--is-shallow-repository").strip() == "true"
        openings = [f"{where} was last changed in", *["Before that, other lines there changed in"] * _COMMITS_SHOWN]
        texts = [
            _commit_described(opening, origin, repository, is_shallow)
            for opening, origin in zip(openings, commits[:_COMMITS_SHOWN], strict=False)
        ]
    if any(line not in origins for line in lines):
        texts.append("Some of those lines have changed since, and are not committed yet.")
    return paragraphs(*texts)


def _commit_described(opening: str, origin: LastChange, repository: Repository, is_shallow: bool) -> str:
    commit = code(origin.commit[:10])
    if origin.is_oldest and is_shallow:
        return (
            f"It is not clear which commit made the oldest lines there: this clone's history stops at {commit}. "
            "`git fetch --unshallow` gets the rest."
        )
    header_and_message = repository.output("cat-file", "commit", origin.commit).decode(errors="replace")
    message = clip(mask(header_and_message.partition("\n\n")[2]).strip(), _MESSAGE_CHARS)
    quoted = "\n".join(f"> {line}" for line in split_lines(message))
    return f"{opening} commit {commit}, on {origin.day} by {code(origin.author)}:\n\n{quoted}"
