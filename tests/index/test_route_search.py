"""A query that names a route finds its handler first, and no other query waits for the graph."""

import pytest

from sidecar.index import View

SHOP = """
    #- app.py
    from flask import Flask
    from flask_admin import dashboard

    app = Flask(__name__)
    app.add_url_rule("/staff", view_func=dashboard)

    @app.get("/orders/new")
    def form(): ...

    @app.post("/orders/new")
    def place(): ...

    @app.get("/orders/<int:number>")
    def show(number): ...

    @app.get("/robots.txt")
    def crawlers(): ...
    #- orders.py
    def post_new_orders(): "Posts the new orders of the staff."
    #- static/robots.txt
    Disallow
    #- robots.txt
    Disallow
"""


@pytest.fixture
def search(project, index):
    return lambda files, query, limit=10: index.view(project.write(files).snapshot()).search(query, limit)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("POST /orders/new", ["place"]),
        ("`post /orders/new`", ["place"]),
        ("/orders/new", ["form", "place"]),
        ("DELETE /orders/new", ["form", "place"]),
        ("/orders/17", ["show"]),
        ("https://shop.example:8443/orders/17?tab=items#top", ["show"]),
        ("GET /orders/:id", ["show"]),
        ("why are new orders slow at POST /orders/new?", ["place"]),
        ('127.0.0.1 - - "GET /orders/17 HTTP/1.1" 500', ["show"]),
        ("GET /robots.txt", ["crawlers"]),
        ("/staff", ["GET /staff"]),
        ("POST /new/orders", ["post_new_orders"]),
    ],
)
def test_a_route_puts_its_handler_above_any_match_of_words(search, query, names):
    assert [hit.definition.name for hit in search(SHOP, query)[: len(names)]] == names


def test_the_matches_of_words_follow_and_no_hit_comes_twice(search):
    hits = search(SHOP, "POST /orders/new")
    assert hits[1].definition.name == "post_new_orders"
    assert len({hit[:2] for hit in hits}) == len(hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert len(search("", "/orders/new", limit=1)) == 1


def test_a_handler_that_is_written_in_place_has_its_own_lines(project, search):
    files = """
        #- server.js
        const express = require("express");
        const app = express();
        app.get("/tags", (request, response) => response.json([]));
        app.post("/tags", «(request, response) => {
          response.end();
        }»);
    """
    found, [mark] = search(files, "POST /tags")[0].definition, project.marks
    assert (found.kind, found.name) == ("route", "POST /tags")
    assert (found.start_line, found.end_line) == (mark.start_line, mark.end_line)


@pytest.mark.parametrize(
    "query",
    [
        "new orders",
        "place",
        "/orders.py",
        "/app.py:8",
        "https://forge.example/shop/blob/main/static/robots.txt#L1",
        "cannot get /tmp/orders",
        "// new orders",
        "Orders fail\nPOST /orders/new gives an error",
    ],
)
def test_no_other_query_waits_for_the_graph(search, monkeypatch, query):
    monkeypatch.delattr(View, "graph")
    assert search(SHOP, query)
