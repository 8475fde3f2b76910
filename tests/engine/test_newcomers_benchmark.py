"""The scorer of the newcomer's questions fails wrong answers, and accepts right ones of several shapes."""

import json
import re

import pytest

from bench.newcomers import QUESTIONS, Answer, Lines, Question, faults_of

HITS = "These are search hits. They match the question's words, and may not answer it:\n\n"
ROUTE = Question("route", "What handles POST /orders?", cites=[["views.py:50-60"]], leads=["urls.py:4"])
READS = Question("setting", "Where is LIMIT read?", cites=[["views.py:55"], ["jobs.py:7"]])
NO_POST = Question("missing method", "What handles POST /about?", cites=[["views.py:5-9"]], lacks="POST")
COMMAND = Question("run", "How do I run the tests?", says=[r"make test"])


@pytest.mark.parametrize(
    ("question", "summary", "references", "is_right"),
    [
        (ROUTE, "", ["views.py:50-60"], True),
        (ROUTE, "", ["urls.py:4", "views.py:51"], True),
        (ROUTE, "It is at `views.py:50`.", ["urls.py:4"], True),
        (ROUTE, "It is at `shop/views.py:50`.", ["urls.py:4"], False),
        (ROUTE, "", ["views.py:61-70", "views.py:50-60"], False),
        (ROUTE, "", ["views.py:1-300"], False),
        (ROUTE, "", [], False),
        (READS, "", ["views.py:50-60", "jobs.py:7"], True),
        (READS, "", ["views.py:55"], False),
        (NO_POST, "`/about` has no POST.", ["views.py:5"], True),
        (NO_POST, "`/about` takes only GET.", ["views.py:5"], True),
        (NO_POST, "POST /about is handled by `about`.", ["views.py:5"], False),
        (COMMAND, "Run `make test`.", [], True),
        (COMMAND, HITS + "1. make test", [], False),
    ],
)
def test_right_first(question, summary, references, is_right):
    answer = Answer(summary, [Lines.parse(text) for text in references])
    assert (not list(faults_of(answer, question))) == is_right


def test_hits_below_a_statement_do_not_make_it_unsure():
    assert Answer("No model was used.\n\n" + HITS + "1. `order`", []).is_unsure
    assert not Answer("No model was used.\n\nNothing calls `order`.\n\n" + HITS, []).is_unsure


def test_no_question_is_answered_by_silence_or_by_its_own_words():
    for application in json.loads(QUESTIONS.read_text("utf-8")):
        assert re.fullmatch("[0-9a-f]{40}", application["commit"])
        for fields in application["questions"]:
            question = Question(**fields)
            assert list(faults_of(Answer(question.question, []), question))
