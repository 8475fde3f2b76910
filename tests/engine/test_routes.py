"""Routes as symbols: in the graph's questions, in explore, in review and in the terminal."""

import json
import re

import pytest

from sidecar import Request
from sidecar.errors import UsageError
from sidecar.index.graph.routes import project as route_files
from tests.support.api import submit
from tests.support.cli import run

SHOP = """
    #- shop/app.py
    from flask import Blueprint, Flask
    from shop.pricing import total
    app = Flask(__name__)
    orders = Blueprint("orders", __name__, url_prefix="/orders")
    @orders.post("/new")
    def «place»():
        return total([])
    @orders.get("/new")
    def form():
        return ""
    @orders.get("/<key>")
    def show(key):
        return ""
    @app.post("/accounts/register")
    def join():
        return ""
    @app.post("/accounts/sign-out")
    def leave():
        return ""
    app.register_blueprint(orders)
    #- shop/pricing.py
    def tax(amount):
        return amount * 2
    def total(items):
        return tax(sum(items))
    #- tests/test_shop.py
    def test_placing(client):
        client.post("/orders/new?fast=1")
    def test_form(client):
        client.get("/orders/new")
    def test_showing(client, key):
        client.get(f"/orders/{key}")
    def test_by_name(client):
        client.post(url_for("orders.place"))
    def test_elsewhere(client):
        client.post("https://example.com/orders/new")
    #- web/cart.js
    function buy() { return fetch("/orders/new", { method: "POST" }); }
    function look(key) { return axios.get("/orders/" + key); }
"""


def users(answer):
    return [(use.within, use.kind, use.certainty) for use in answer.references]


async def explore(engine, question):
    return await engine.run(Request(agent="explore", task=question, no_model=True))


async def test_a_request_is_a_use_of_the_route_that_answers_it(project, engine):
    project.write(SHOP)
    for symbol, expected in {
        "POST /orders/new": ["buy", "test_placing", "test_by_name"],
        "place": ["buy", "test_placing", "test_by_name"],
        "get /orders/new/": ["test_form"],
        "GET /orders/17": ["look", "test_showing"],
        "GET /orders/:id": ["look", "test_showing"],
    }.items():
        assert users(await engine.graph("callers", symbol)) == [(name, "request", "resolved") for name in expected]


@pytest.mark.parametrize(
    ("symbol", "said"),
    [
        ("DELETE /orders/new", "/orders/new has no DELETE route. It takes GET, POST."),
        ("POST /register", "These are like it: POST /accounts/register"),
        ("GET /" + "a/" * 240, "No route that was found fits"),
    ],
    ids=["method", "path", "long"],
)
async def test_a_route_that_is_not_there_is_refused_with_what_is(project, engine, symbol, said):
    project.write(SHOP)
    with pytest.raises(UsageError, match=said):
        await engine.graph("references", symbol)


async def test_impact_has_the_routes_and_their_tests(project, engine):
    project.commit(SHOP)
    project.write_bytes("shop/pricing.py", project.read("shop/pricing.py").replace("* 2", "* 3").encode())
    for answer in (await engine.graph("impact", "tax"), await engine.graph("impact", None)):
        assert [entry.name for entry in answer.entry_points] == ["POST /orders/new"]
        assert [use.within for use in answer.references if use.test] == ["test_placing", "test_by_name"]


async def test_explore_names_the_handler_or_the_methods_that_there_are(project, engine):
    [handler] = project.write(SHOP).marks
    report = await explore(engine, "what handles POST /orders/new?")
    assert (report.references[0].path, report.references[0].start_line) == (handler.path, handler.start_line)
    assert "`POST /orders/new` is handled by `place`" in report.summary
    assert "has no PUT route. It takes GET, POST." in (await explore(engine, "what handles PUT /orders/new")).summary
    covering = (await explore(engine, "which tests cover POST /orders/new?")).summary
    assert "test_placing" in covering and "test_form" not in covering
    assert "Found 5 routes" in (await explore(engine, "what endpoints are there?")).summary


async def test_explore_follows_what_a_user_does_from_its_route(project, engine):
    project.write(SHOP)
    report = await explore(engine, "What happens when a customer places an order?")
    assert [(step.name, step.caller) for step in report.flow] == [("place", None), ("total", 0), ("tax", 1)]
    assert "chosen by the question's words" in report.summary
    assert (await explore(engine, "what happens when a user signs up?")).flow[0].name == "join"
    assert (await explore(engine, "what happens when a user logs out?")).flow[0].name == "leave"
    assert (await explore(engine, "what happens when the disk is full?")).flow is None
    named = await explore(engine, "what happens on POST /orders/new?")
    assert named.flow == report.flow and "chosen by" not in named.summary


async def test_a_model_is_given_the_flow(project, api, engine):
    project.write(SHOP)
    api.script(lambda _: submit())
    await engine.run(Request(agent="explore", task="what happens when a user places an order?"))
    assert "`POST /orders/new` is handled by `place`" in api.requests[0].everything


async def test_review_says_which_routes_a_change_reaches(project, api, engine):
    project.commit(SHOP)
    project.write_bytes("shop/pricing.py", project.read("shop/pricing.py").replace("* 2", "* 3").encode())
    project.write_bytes("shop/app.py", project.read("shop/app.py").replace("sign-out", "logout").encode())
    api.script(lambda _: submit())
    report = await engine.run(Request(agent="review"))
    assert (
        "Entry points reached: `POST /orders/new`. Entry points added: `POST /accounts/logout`."
        " Entry points removed: `POST /accounts/sign-out`."
    ) in report.summary
    assert ">POST /orders/new: place at shop/app.py:" in api.requests[0].everything


async def test_a_project_with_no_framework_parses_nothing_for_routes(project, engine, monkeypatch):
    project.write("#- lib.py\ndef get(key): ...\n#- use.py\nfrom lib import get\nget('/x')\n")
    monkeypatch.setattr(route_files, "_tree", None)
    assert (await engine.graph("impact", "get")).total == 1


def test_setup_that_grows_without_end_is_cut_and_said(project, monkeypatch):
    monkeypatch.setattr("sidecar.index.graph.routes.interpreter._MAX_STEPS", 5_000)
    tripling = "".join(f"def f{n}(app):\n    f{n + 1}(app); f{n + 1}(app); f{n + 1}(app)\n" for n in range(14))
    project.write(f"#- app.py\nfrom flask import Flask\n{tripling}app = Flask('a')\nf0(app)\n")
    monkeypatch.chdir(project.root)
    assert "too large or too odd" in run("routes").out


async def test_a_change_in_a_handler_that_is_written_in_place_reaches_only_its_route(project, engine):
    project.commit("""
        #- app.js
        const app = require("express")();
        app.get("/a", (request, response) => {
          response.send(1);
        });
        app.get("/b", (request, response) => {
          response.send(2);
        });
        #- app.test.js
        request(app).get("/b");
    """)
    project.write_bytes("app.js", project.read("app.js").replace("send(2)", "send(3)").encode())
    assert [entry.name for entry in (await engine.graph("impact", None)).entry_points] == ["GET /b"]
    assert [use.path for use in (await engine.graph("impact", "GET /b")).references] == ["app.test.js"]


def test_the_command_lists_routes(project, monkeypatch):
    monkeypatch.chdir(project.write(SHOP).root)
    [*_, last] = json.loads(run("routes", "--format", "json").out)["entryPoints"]
    assert (last["method"], last["path"], last["handler"]) == ("POST", "/orders/new", "place")
    assert "POST   /orders/new" in run("routes").out
    assert "`GET /orders/<key>`" in run("routes", "--format", "markdown").out
    assert "Entry points that reach it" in run("impact", "tax").out


PAGES = """
    #- shop/settings.py
    PAGE_SIZE = 20
    #- shop/models.py
    from django.db import models
    def add_tax(amount):
        return amount * 2
    class Order(models.Model):
        total = models.IntegerField(default=0)
        note = models.TextField(default="")
        spare = models.TextField()
        def gross(self):
            return add_tax(1)
    class Cart:
        def gross(self):
            return 3
    #- shop/forms.py
    class OrderForm(ModelForm):
        class Meta:
            model = Order
            fields = ["note"]
    #- shop/views.py
    from django.conf import settings
    from shop.forms import OrderForm
    def show(request):
        return render(request, "order.html")
    def large(request):
        return request.user.orders.filter(total__gt=100)
    def edit(request):
        return OrderForm(request.POST)
    def index(request):
        return settings.PAGE_SIZE
    #- shop/urls.py
    from django.urls import path
    from shop import views
    urlpatterns = [
        path("show", views.show),
        path("large", views.large),
        path("edit", views.edit),
        path("index", views.index),
    ]
    #- shop/templates/order.html
    {% include "price.html" %}
    #- shop/templates/price.html
    <b>{{ order.gross }}</b>
    {% include "order.html" %}
"""


@pytest.mark.parametrize(
    ("path", "old", "new", "reached"),
    [
        ("shop/models.py", "* 2", "* 3", ["/show"]),
        ("shop/models.py", "return 3", "return 4", []),
        ("shop/models.py", "default=0", "default=1", ["/large"]),
        ("shop/models.py", 'default=""', "null=True", ["/edit"]),
        ("shop/models.py", "    spare = models.TextField()\n", "", []),
        ("shop/settings.py", "20", "30", ["/index"]),
        ("shop/templates/price.html", "<b>", "<b>EUR", ["/show"]),
    ],
)
async def test_a_change_reaches_routes_through_templates_fields_and_settings(project, engine, path, old, new, reached):
    project.commit(PAGES)
    project.write_bytes(path, project.read(path).replace(old, new).encode())
    assert [entry.path for entry in (await engine.graph("impact", None)).entry_points] == reached
    summary = (await engine.run(Request(agent="review", no_model=True))).summary
    assert re.findall(r"`ANY (\S+)`", summary) == reached


async def test_the_impact_of_a_column_has_the_routes_that_query_or_show_it(project, engine):
    project.write("""
        #- config/routes.rb
        Rails.application.routes.draw do
          resources :stories, only: [:index, :show, :new]
        end
        #- db/schema.rb
        create_table "stories" do |t|
          t.text "title"
        end
        #- app/models/story.rb
        class Story < ApplicationRecord; end
        #- app/controllers/stories_controller.rb
        class StoriesController < ApplicationController
          def index
            @stories = Story.order(:title)
          end
          def show
            @story = Story.find(params[:id])
          end
          def new
          end
        end
        #- app/views/stories/show.html.erb
        <%= @story.title %>
    """)
    answer = await engine.graph("impact", "Story.title")
    assert [entry.name for entry in answer.entry_points] == ["GET /stories", "GET /stories/:id"]


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("A form sends a PUT. Does /orders/new take that?", "has no PUT route"),
        ("what handles POST /basket?", "It is not clear what handles `POST /basket`."),
        ("Do we have test coverage on POST /orders/new?", "in `test_placing`"),
        ("A shopper places an order, what happens then?", "is handled by `place`"),
        ("How does signing up work?", "is handled by `join`"),
        ("Which functions end up calling `tax`?", "Found 1 call site for `tax`"),
    ],
)
async def test_explore_reads_a_question_by_its_name_and_its_cue(project, engine, question, said):
    project.write(SHOP)
    assert said in (await explore(engine, question)).summary


async def test_a_route_that_undoes_something_is_chosen_only_for_that(project, engine):
    project.write("""
        #- app.py
        from flask import Flask
        app = Flask(__name__)
        @app.delete("/teas/<key>/like")
        def remove_like(key): ...
        @app.post("/teas/<key>/like")
        def mark_like(key): ...
    """)
    assert (await explore(engine, "what happens when a user likes a tea?")).flow[0].name == "mark_like"
    assert (await explore(engine, "what happens when a user removes a like?")).flow[0].name == "remove_like"


async def test_a_handler_does_not_reach_the_other_routes_of_its_statement(project, engine):
    project.write("""
        #- app.js
        const app = require("express")();
        function check() {}
        function show() {}
        function save() {}
        app.route("/a").get(check, show).post(save);
    """)
    assert [entry.name for entry in (await engine.graph("impact", "save")).entry_points] == ["POST /a"]
    assert "GET /a" in [entry.name for entry in (await engine.graph("impact", "check")).entry_points]
