"""Renames and removals that break a template, a query, a prop or a setting."""

import pytest

from tests.support.checks import check, checked

ORDER = """
    #- shop/models.py
    from django.db import models
    class Customer(models.Model):
        {city} = models.CharField()
    class Order(models.Model):
        {total} = models.IntegerField()
        customer = models.ForeignKey(Customer)
"""
SCHEMA = '#- db/schema.rb\ncreate_table "order_lines" do |t|\n  t.string "name"\n  t.integer "{}"\nend\n'
MIGRATION = """
    #- database/migrations/{}.php
    <?php return new class {{
        public function up() {{ Schema::table('orders', function ($table) {{ $table->{}('total'); }}); }}
        public function down() {{ Schema::table('orders', function ($table) {{ $table->dropColumn('total'); }}); }}
    }};
"""
OWNER = """
    #- src/main/java/Owner.java
    @Entity
    public class Owner {{
        private String {0};
        public String {1}() {{ return {0}; }}
    }}
"""
# The definition, with a gap for its name; its two names; the severity; and the files that use it.
RENAMES = {
    "a Vue handler": (
        '#- Cart.vue\n<template><button @click="{1}">Don\'t</button></template>\n'
        "<script setup>\nfunction {0}() {{}}\n</script>\n",
        ("save", "save"), ("store", "«save»"), "error", "",
    ),
    "a Vue option": (
        '#- Cart.vue\n<template><p v-for="row in rows">{{{{ {1}(row) }}}}</p></template>\n'
        "<script>\nexport default {{ methods: {{ {0}(row) {{}} }} }}\n</script>\n",
        ("price", "price"), ("cost", "«price»"), "error", "",
    ),
    "a name in Svelte that a module also exports": (
        "#- fail.js\nexport function error() {{}}\n#- Form.svelte\n<script>\nlet {0}\n</script>\n<p>{{{1}}}</p>\n",
        ("error", "error"), ("problem", "«error»"), "error", "",
    ),
    "a member in Svelte": (
        "#- item.ts\nexport interface Item {{ {}: number }}\n", ["price"], ["cost"], "error",
        '#- List.svelte\n<script lang="ts">\nimport type { Item } from "./item"\nexport let items: Item[]\n</script>\n'
        "{#each items as row}<p>price {row.«price»}</p>{/each}\n",
    ),
    "a Vue prop": (
        "#- UserCard.vue\n<script setup>\ndefineProps({{ {}: String }})\n</script>\n", ["userName"], ["name"], "error",
        '#- App.vue\n<script setup>\nimport UserCard from "./UserCard.vue"\n</script>\n'
        '<template><user-card :«user-name»="1" class="a" /></template>\n',
    ),
    "a Vue prop on a tag in lower case": (
        "#- Errors.vue\n<script setup>\ndefineProps({{ {}: String }})\n</script>\n", ["code"], ["status"], "error",
        '#- App.vue\n<script setup>\nimport Errors from "./Errors.vue"\nimport Form from "./Errors.vue"\n</script>\n'
        '<template><errors :«code»="1" /><form :code="1" /></template>\n',
    ),
    "a prop through SvelteKit's alias": (
        "#- src/lib/Card.svelte\n<script>\nlet {{ {} }} = $props()\n</script>\n", ["title"], ["heading"], "error",
        '#- svelte.config.js\n#- src/routes/+page.svelte\n<script>\nimport Card from "$lib/Card.svelte"\n</script>\n'
        '<Card «title»="a" />\n',
    ),
    "a prop through Nuxt's alias": (
        "#- parts/Card.vue\n<script setup>\ndefineProps(['{}'])\n</script>\n", ["title"], ["heading"], "error",
        '#- nuxt.config.ts\n#- pages/home.vue\n<script setup>\nimport Tile from "~/parts/Card.vue"\n</script>\n'
        '<template><Tile «title»="a" /></template>\n',
    ),
    "a Svelte prop": (
        "#- Card.svelte\n<script>\nlet {{ {} }} = $props()\n</script>\n", ["title"], ["heading"], "error",
        '#- App.svelte\n<script>\nimport Card from "./Card.svelte"\nlet title\n</script>\n'
        '<Card «title»="a" />\n<Card {«title»} />\n',
    ),
    "a React prop": (
        "#- Button.jsx\nexport function Button({{ {}, size }}) {{ return null }}\n", ["label"], ["text"], "error",
        '#- App.jsx\nimport { Button } from "./Button"\n'
        'const App = () => <Button size={{ a: 1 }} «label»="Go"><input label="x" /></Button>\n',
    ),
    "a typed prop": (
        "#- Button.tsx\ninterface Props {{ {}: string }}\nexport default function Button(props: Props) {{}}\n",
        ["label"], ["text"], "error", '#- App.tsx\nimport Go from "./Button"\nconst App = () => <Go «label»="Go" />\n',
    ),
    "a prop beside a rest": (
        "#- Button.jsx\nexport const Button = forwardRef(({{ {}, ...rest }}, ref) => null)\n", ["label"], ["text"],
        "warning", '#- App.jsx\nimport { Button } from "./Button"\nconst App = () => <Button «label»="Go" />\n',
    ),
    "a destructured parameter": (
        "#- greet.js\nexport const greet = ({{ {} }}) => 1\n", ["name"], ["who"], "error",
        '#- main.js\nimport { greet } from "./greet"\ngreet({ «name»: "a" })\nother({ name: "a" })\n',
    ),
    "a field in a query": (
        ORDER.format(city="{}", total="total"), ["city"], ["town"], "error",
        '#- shop/views.py\nOrder.objects.filter(total=1).order_by("-customer__«city»")\n'
        'Customer.objects.get(«city»__exact="x")\n#- shop/migrations/0001.py\nCustomer.objects.get(city="x")\n',
    ),
    "a field in a template": (
        ORDER.format(city="city", total="{}"), ["total"], ["amount"], "warning",
        "#- shop/templates/order.html\n{{ order.«total» }}\n{% for o in orders %}{{ o.«total»|add:1 }}{% endfor %}\n"
        "{# {{ order.total }} #} order.total\n",
    ),
    "a column that its model still assigns": (
        "#- models.py\nclass Bill(db.Model):\n    {} = db.Column()\n    def __init__(self): self.what = 1\n",
        ["what"], ["title"], "warning", "#- views.py\ndef show(bill):\n    return bill.«what»\n",
    ),
    "a Django setting": (
        "#- site/settings.py\nDEBUG = 1\n{} = True\n", ["SIGNUP_OPEN"], ["CAN_SIGN_UP"], "error",
        "#- site/views.py\nfrom django.conf import settings\nprint(settings.«SIGNUP_OPEN»)\n",
    ),
    "a variable where it is set": (
        "#- compose.yml\nservices:\n  web:\n    environment:\n      - {}=/up\n", ["UPLOAD_DIR"], ["UPLOADS"], "warning",
        '#- app.py\nimport os\nos.environ["«UPLOAD_DIR»"]\n',
    ),
    "a variable where it is read": (
        "#- app.js\nconsole.log(process.env.{})\n", ["UPLOAD_DIR"], ["UPLOADS"], "warning",
        "#- Dockerfile\nENV A=1 «UPLOAD_DIR»=/up\n",
    ),
    "a Spring property": (
        "#- src/main/resources/application.yml\nshop:\n  {}: 3\n", ["limit"], ["most"], "warning",
        '#- src/main/java/Shop.java\nclass Shop { @Value("${«shop.limit»}") int limit; }\n',
    ),
    "a getter in Thymeleaf": (
        OWNER.format("city", "{}").replace("{ ", "{{ ").replace("{\n", "{{\n").replace(" }", " }}"),
        ["getCity"], ["getTown"], "warning",
        '#- src/main/resources/templates/a.html\n<p th:text="${owner.«city»}">\n'
        '<form th:object="${owner}"><input th:field="*{«city»}">\n',
    ),
    "a field in a derived query": (
        "#- Owner.java\n@Entity\npublic class Owner {{\n  private String {};\n}}\n", ["lastName"], ["surname"], "error",
        "#- Owners.java\ninterface Owners extends Repository<Owner, Long> { Owner findBy«LastName»StartingWith(); }\n",
    ),
    "a Laravel setting": (
        "#- config/shop.php\n<?php\nreturn [\n  'tax' => ['{}' => 1],\n];\n", ["rate"], ["percent"], "error",
        "#- app/Tax.php\n<?php config('«shop.tax.rate»'); config('shop.tax');\n",
    ),
    "a Rails column in a query": (
        SCHEMA, ["total"], ["amount"], "error", "#- app/models/a.rb\nOrderLine.where(name: 1).order(:«total»)\n",
    ),
    "a Rails column in ERB": (
        SCHEMA, ["total"], ["amount"], "warning", "#- app/views/a/b.html.erb\n<%= @order_line.«total» %> a.total\n",
    ),
    "a Prisma field": (
        "#- schema.prisma\nmodel Post {{\n  {} String\n}}\n", ["title"], ["name"], "error",
        "#- a.ts\ndb.post.findMany({ where: { OR: [{ «title»: 1 }] } })\n",
    ),
}  # fmt: skip
TEMPLATES = {
    "shop/templates/shop/cart.html": '#- shop/views.py\nrender(request, "«shop/cart.html»")\n'
    '#- shop/templates/a.html\n{% extends "«shop/cart.html»" %}\n',
    "src/main/resources/templates/shop/cart.html": "#- src/main/java/A.java\n"
    '@Controller class A { String a() { return "«shop/cart»"; } }\n',
    "app/views/shop/_cart.html.erb": '#- app/views/a/b.html.erb\n<%= render partial: "«shop/cart»" %>\n',
    "resources/views/shop/cart.blade.php": "#- resources/views/a.blade.php\n@include('«shop.cart»')\n"
    "{{-- @include('shop.cart') --}}\n#- app/A.php\n<?php return view('«shop.cart»');\n",
}


@pytest.mark.parametrize("case", RENAMES)
def test_a_rename_in_the_definition_alone_is_flagged_at_each_use(project, case):
    definition, old, new, severity, users = RENAMES[case]
    project.write(users)
    assert check(project, definition.format(*old), definition.format(*new), severity=severity)


@pytest.mark.parametrize("path", TEMPLATES)
def test_a_template_that_is_deleted_while_still_named(project, path):
    assert check(project, f"#- {path}\n<p>\n{TEMPLATES[path]}", "", deleted=[path])


def test_a_template_that_moves_has_a_fix_unless_it_keeps_its_name(project):
    before = (
        '#- a/templates/x.html\n<p>\n#- a/templates/y.html\n<b>\n#- v.py\nrender(r, "«x.html»")\nrender(r, "y.html")\n'
    )
    moved = {"a/templates/z.html": "a/templates/x.html", "b/templates/y.html": "a/templates/y.html"}
    [finding] = check(project, before, "#- a/templates/z.html\n<p>\n#- b/templates/y.html\n<b>\n", moved=moved)
    assert finding.fix.replacement == "z.html"


def test_a_migration_that_drops_a_column(project):
    project.write("#- app/A.php\n<?php Order::where('«total»', 1);\nUser::where('name', 1);\n")
    assert check(project, MIGRATION.format(1, "integer"), MIGRATION.format(2, "dropColumn"))


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (
            ORDER.format(city="city", total="count") + "    #- templates/a.html\n    {{ page.count }}\n",
            ORDER.format(city="city", total="amount"),
            "templates/a.html:1 may still use Order.count, but the type of the receiver is not known",
        ),
        (
            "#- settings.py\nMOTTO = 1\n#- v.py\nlook_up('MOTTO')\n",
            "#- settings.py\n\n",
            "v.py:1 may still use MOTTO, but only a string names it",
        ),
        (
            "#- settings.py\nTIME_ZONE = 1\n#- v.py\nfrom django.conf import settings\nsettings.TIME_ZONE\n",
            "#- settings.py\n\n",
            "v.py:2 may still use TIME_ZONE, but it has a default",
        ),
        (
            '#- a.jsx\nexport function A({ id, ...rest }) {}\n#- b.jsx\nimport { A } from "./a"\n<A id="1" />\n',
            "#- a.jsx\nexport function A({ ...rest }) {}\n",
            "b.jsx:2 may still use A.id, but the component takes props that it does not name",
        ),
    ],
)
def test_what_cannot_be_judged_is_named(project, before, after, reason):
    result = checked(project, before, after)
    assert (result.findings, [omission.reason for omission in result.unjudged]) == ([], [reason])


def test_a_field_that_moves_to_a_base_or_becomes_a_property_breaks_no_template(project):
    project.write("#- templates/a.html\n{{ order.total }} {{ order.due_date }}\n")
    before = "#- m.py\nclass Order:\n    total = 1\n    due_date = 1\n"
    after = "#- m.py\nclass Base:\n    total = 1\nclass Order(Base):\n    @property\n    def due_date(self): ...\n"
    result = checked(project, before, after)
    assert (result.findings, result.unjudged) == ([], [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "#- m.py\nclass Order(models.Model):\n    created = DateField()\n    total = IntegerField()\n"
            "#- v.py\nOrder.objects.filter(«created»=1)\n",
            "#- m.py\nfrom library import Stamped\nclass Order(Stamped):\n    total = IntegerField()\n",
        ),
        (
            "#- A.vue\n<script setup>\ndefineProps({ title: String })\n</script>\n<template>{{ title }}</template>\n",
            "#- A.vue\n<script setup>\ndefineProps<Shared>()\n</script>\n<template>{{ «title» }}</template>\n",
        ),
    ],
)
def test_what_may_now_come_from_out_of_sight_is_only_a_warning(project, before, after):
    assert check(project, before, after, severity="warning")


def test_another_setting_in_the_place_of_one_is_no_rename(project):
    project.write("""
        #- application.yml
        port: 1
        #- A.java
        class A { @Value("${port}") int port; }
    """)
    result = checked(project, "#- application-docker.yml\nport: 2\n", "#- application-docker.yml\nschema: update\n")
    assert result.findings == [] and "application.yml still sets it" in result.unjudged[0].reason


def test_a_moved_template_is_not_said_to_be_unread(project):
    before = "#- templates/base.html\nHello\n#- templates/a.html\n{% extends 'base.html' %}\n"
    after = "#- templates/frame.html\nHello\n#- notes.xyz\nHello\n"
    result = checked(project, before, after, moved={"templates/frame.html": "templates/base.html"})
    assert [finding.path for finding in result.findings] == ["templates/a.html"]
    assert {omission.path: omission.reason for omission in result.unchecked} == {
        "templates/frame.html": "it was checked only for removed or renamed names",
        "notes.xyz": "no check reads this kind of file",
    }


@pytest.mark.parametrize(
    ("member", "options"),
    [
        ("{} = models.DateField()", "fieldsets = [('due', {'classes': ['due'], 'fields': ('id', ('«due»',))})]"),
        ("{} = models.DateField()", "list_display = ['«due»']\n    list_filter = ['«due»']"),
        ("def {}(self): ...", "list_display = ('id', '«due»')\n    readonly_fields = ['«due»']"),
    ],
)
def test_a_field_or_a_method_that_an_admin_lists(project, member, options):
    model = f"#- models.py\nfrom django.db import models\nclass Loan(models.Model):\n    {member}\n"
    admins = (
        f"#- admin.py\nclass LoanAdmin(ModelAdmin):\n    {options}\n"
        "class OwnAdmin(ModelAdmin):\n    model = Loan\n    list_display = ['due']\n    def due(self, loan): ...\n"
    )
    assert check(project, model.format("due") + admins, model.format("ends"), severity="warning")
