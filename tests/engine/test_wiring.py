"""Settings, variables, templates and queries in the graph's answers, and in those of explore with no key."""

import pytest

from sidecar import Request

VARIABLE = """
    #- config/files.php
    <?php return ['folder' => env('UPLOAD_DIR', '/tmp')];
    #- web/upload.ts
    export const UPLOAD_DIR = 1
    #- compose.yml
    services:
      web:
        environment:
          UPLOAD_DIR: /data
    #- deploy/web.yaml
    env:
      - name: UPLOAD_DIR
    #- .env.example
    # UPLOAD_DIR=/tmp
    #- .env
    UPLOAD_DIR=/private
    #- README.md
    Set UPLOAD_DIR first.
"""
SHOP = """
    #- shop/settings.py
    SIGNUP_OPEN = True
    #- shop/models.py
    from django.db import models
    def add_tax(amount): ...
    class Order(models.Model):
        total = models.IntegerField()
        def gross(self): return add_tax(1)
    class Cart:
        total = 0
    #- shop/views.py
    from django.conf import settings
    def page(request):
        if settings.SIGNUP_OPEN:
            return render(request, "order.html", Order.objects.filter(total__gt=1))
    #- shop/templates/order.html
    {{ order.total }}
    {{ cart.total }}
    The total.
    {{ order.gross }}
"""


def rows(answer):
    return {(row.path, row.start_line, row.kind, row.certainty) for row in answer.references}


async def test_a_variable_has_its_reads_and_the_places_that_set_it_but_no_secret_file(project, engine):
    project.write(VARIABLE)
    answer = await engine.graph("references", "UPLOAD_DIR")
    assert rows(answer) == {
        ("config/files.php", 1, "read", "resolved"),
        ("compose.yml", 4, "write", "resolved"),
        ("deploy/web.yaml", 2, "write", "resolved"),
        (".env.example", 1, "write", "resolved"),
    }
    assert [symbol.kind for symbol in answer.symbols] == ["environment variable", "variable"]
    assert [line.path for line in answer.mentions] == ["README.md"]
    assert "/private" not in answer.model_dump_json() and "Secret files" in answer.notes[0]
    assert len((await engine.graph("references", "UPLOAD_DIR", 2)).references) == 2


async def test_a_field_has_its_queries_and_templates_which_are_no_longer_mentions(project, engine):
    project.write(SHOP)
    answer = await engine.graph("references", "Order.total")
    assert rows(answer) - {("shop/models.py", 4, "write", "resolved")} == {
        ("shop/views.py", 4, "read", "resolved"),
        ("shop/templates/order.html", 1, "read", "name"),
    }
    assert 1 not in [line.start_line for line in answer.mentions]
    assert rows(await engine.graph("callers", "Order.gross")) == {("shop/templates/order.html", 4, "read", "name")}
    assert rows(await engine.graph("references", "order.html")) == {("shop/views.py", 4, "read", "resolved")}


async def test_a_handler_is_called_by_a_components_markup(project, engine):
    project.write("""
        #- cart.ts
        export function clear() {}
        export function reset() { clear() }
        #- Cart.vue
        <template><a @click="reset" v-for="clear in rows">{{ clear }}</a></template>
        <script setup>
        import { clear, reset } from "./cart"
        </script>
    """)
    assert rows(await engine.graph("callers", "reset")) == {("Cart.vue", 1, "call", "resolved")}
    impact = await engine.graph("impact", "clear")
    assert {(row.path, row.depth) for row in impact.references} == {("cart.ts", 1), ("Cart.vue", 2)}


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("Where is SIGNUP_OPEN read?", "shop/views.py"),
        ("where is settings.SIGNUP_OPEN set", "shop/settings.py"),
        ("Where is the UPLOAD_DIR environment variable configured?", ".env.example"),
        ("How do I configure the upload dir?", ".env.example"),
        ("what renders order.html?", "shop/views.py"),
    ],
)
async def test_explore_with_no_key_says_where(project, engine, question, first):
    project.write(SHOP).write(VARIABLE)
    report = await engine.run(Request(agent="explore", task=question, no_model=True))
    assert report.references[0].path == first


async def test_a_finding_in_a_template_stays_after_the_commit_and_goes_when_it_is_mended(project, engine):
    project.commit(SHOP)
    project.write_bytes("shop/models.py", project.read("shop/models.py").replace("gross", "with_tax").encode())
    review = Request(agent="review", no_model=True, paths=("shop/templates/order.html",))
    [finding] = (await engine.run(Request(agent="review", no_model=True))).findings
    project.commit()
    assert [found.id for found in (await engine.run(review)).findings] == [finding.id]
    project.write_bytes("shop/models.py", project.read("shop/models.py").replace("with_tax", "gross").encode())
    assert (await engine.run(review)).findings == ()


async def test_a_svelte_store_is_used_where_a_script_puts_a_dollar_before_it(project, engine):
    project.write("""
        #- svelte.config.js
        #- src/lib/stores.js
        export const state = writable(1)
        export const cart = writable([])
        #- src/routes/+page.svelte
        <script>
        import { cart, state } from "$lib/stores"
        let count = $state(0)
        $cart = []
        </script>
    """)
    assert [row.start_line for row in (await engine.graph("references", "cart")).references] == [2, 4]
    assert [row.start_line for row in (await engine.graph("references", "state")).references] == [2]
