"""Explore with no model: what the index knows of a question, or else the best search hits."""

from sidecar.grounding.citations import check_summary
from sidecar.grounding.ground import reference_at
from sidecar.lookup import hits
from sidecar.lookup.actions import about_action
from sidecar.lookup.answer import IndexAnswer, paragraphs
from sidecar.lookup.focus import Focus, pronoun_in
from sidecar.lookup.history import about_history
from sidecar.lookup.phrasing import code_words
from sidecar.lookup.project import about_project
from sidecar.lookup.routes import about_routes
from sidecar.lookup.settings import about_settings
from sidecar.lookup.symbols import about_symbols
from sidecar.report import Finding
from sidecar.tools.tool import ToolContext

_ROWS_FOR_A_PERSON = 50

# Each returns None for a question that is not of its kind. The first that knows a question answers it.
_KINDS_OF_QUESTION = (about_history, about_project, about_routes, about_action, about_settings, about_symbols)


def look_up(question: str, focus: Focus, context: ToolContext, max_rows: int) -> IndexAnswer:
    """What the index knows of a question, without search hits. The references hold the rows that the text cuts."""
    answers = (about(question, focus, context, max_rows) for about in _KINDS_OF_QUESTION)
    return next((answer for answer in answers if answer is not None), IndexAnswer())


def answer_from_index(question: str, focus: Focus, context: ToolContext) -> IndexAnswer:
    """The whole answer for a person. Search hits follow whatever does not settle the question."""
    answer = look_up(question, focus, context, _ROWS_FOR_A_PERSON)
    if answer.is_complete:
        rest = IndexAnswer()
    elif answer.subject and pronoun_in(question) and not code_words(question):
        # The words of a question about "this" or "it" would find only unrelated code.
        rest = hits.definitions_of(answer.subject, context)
    else:
        rest = hits.best_matches(question, context)
    summary = check_summary(paragraphs(answer.text, rest.text), context.snapshot)
    return answer._replace(text=summary, references=tuple(dict.fromkeys((*answer.references, *rest.references))))


def about_finding(finding: Finding, context: ToolContext) -> IndexAnswer:
    """Repeats a finding, since with no model there is nothing to add to what the review said."""
    text = context.snapshot.text_or_none(finding.path)
    places = [reference_at(finding.path, text, finding.start_line, finding.end_line, finding.title)] if text else []
    words = f"Explaining a finding needs a model. This is what the review said: {finding.title}\n\n{finding.message}"
    return IndexAnswer(check_summary(words, context.snapshot), (*places, *finding.related))


def search_words(question: str, answer: IndexAnswer) -> str:
    """The question as a search query. One that says "it" gets its subject's name, the one word that would find it."""
    if answer.subject and answer.subject.name.rpartition(".")[2] not in question:
        return f"{question} {answer.subject.name}"
    return question
