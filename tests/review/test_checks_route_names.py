"""Renames and removals of the names by which code and templates ask for a route."""

import pytest

from tests.support.checks import check, checked

URLS = "#- shop/urls.py\nurlpatterns = [\n    path('a/', View.as_view(name='x'),\n         name='{}'),\n]\n"
POLLS = "#- polls/urls.py\napp_name = '{}'\nurlpatterns = [path('', view, name='{}')]\n"
# The definition, with a gap for its name; the old and the new name; and the files that use it.
RENAMES = {
    "Django": (
        URLS, "book-detail", "book",
        "#- shop/views.py\nreverse('«book-detail»', args=[1])\nredirect('«book-detail»')\n"
        "reverse('book-detail' + suffix)\nreverse('admin:book-detail')\n# reverse('book-detail')\n"
        "#- shop/templates/a.html\n{% url '«book-detail»' book.pk %} {% url 'book-detail'|add:suffix %}\n"
        "{% comment %}{% url 'book-detail' %}{% endcomment %}\n",
    ),
    "an app_name": (
        POLLS.format("polls", "{}"), "detail", "show",
        "#- shop/urls.py\napp_name = 'shop'\nurlpatterns = [path('', view, name='detail')]\n"
        "#- views.py\nreverse('polls:«detail»')\nreverse('site:polls:«detail»')\nreverse('shop:detail')\n",
    ),
    "an included list": (
        "#- urls.py\nown = [path('', view, name='{}')]\nurlpatterns = [path('', include((own, 'shop')))]\n",
        "home", "start", "#- views.py\nreverse_lazy('shop:«home»')\n",
    ),
    "Flask": (
        "#- auth.py\nbp = Blueprint('auth', __name__)\n@bp.route('/in')\n@limited\ndef {}(): ...\n", "enter", "sign_in",
        "#- views.py\nurl_for('auth.«enter»')\n#- templates/a.html\n{{ url_for('auth.«enter»', next=1) }}\n",
    ),
    "Laravel": (
        "#- routes/web.php\n<?php Route::name('admin.')->group(function () {{\n"
        "Route::group(['as' => 'shop.'], function () {{ Route::get('/', $show)->name('{}'); }});\n}});\n",
        "home", "start",
        "#- resources/views/a.blade.php\n{{ route('«admin.shop.home»') }} {{ route('home') }}\n"
        "#- app/a.php\n<?php redirect()->route('«admin.shop.home»');\n$request->route('admin.shop.home');\n",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", RENAMES)
def test_a_renamed_route_is_an_error_with_a_fix_at_each_use(project, case):
    definition, old, new, uses = RENAMES[case]
    findings = check(project, definition.format(old) + uses, definition.format(new))
    assert findings and all(finding.fix and f"{new}`" in finding.message for finding in findings)


@pytest.mark.parametrize(
    ("before", "after", "use"),
    [
        (URLS.format("book-list"), "#- shop/urls.py\nfrom api import urlpatterns\n", "reverse('«book-list»')"),
        (URLS.format("login"), URLS.format("enter"), "reverse('«login»')"),
        (URLS.format("a"), URLS.format("b"), "with raises(NoReverseMatch): reverse('«a»')"),
        (POLLS.format("polls", "a"), POLLS.format("votes", "a"), "reverse('polls:«a»')"),
    ],
)
def test_a_name_that_may_still_work_is_a_warning(project, before, after, use):
    assert check(project, f"{before}#- views.py\n{use}\n", after, severity="warning")


def test_a_route_that_moves_to_another_file_breaks_nothing(project):
    moved = "#- blog/urls.py\nfrom django.urls import path\nurlpatterns = [path('', print, name='a')]\n"
    after = "#- shop/urls.py\nurlpatterns = []\n" + moved
    result = checked(project, URLS.format("a") + "#- views.py\nreverse('a')\n", after)
    assert (result.findings, result.unjudged) == ([], [])


def test_a_namespace_that_another_file_gives_is_unjudged(project):
    result = checked(project, POLLS.format("polls", "a") + "#- v.py\nreverse('eu:a')\n", POLLS.format("polls", "b"))
    reason = "v.py:1 may still use polls.a, but the namespace may be that of other routes"
    assert (result.findings, [omission.reason for omission in result.unjudged]) == ([], [reason])


@pytest.mark.parametrize(("home", "severity"), [("", "error"), ("#- templates/a.html\n", "warning")])
def test_a_relative_endpoint_is_certain_only_beside_the_views_of_its_blueprint(project, home, severity):
    views = "#- auth.py\n@auth.route('/in')\ndef {}(): ...\n"
    use = "{{ url_for('.«enter»') }}\n" if home else "#- more.py\n@auth.route('/')\ndef a(): url_for('.«enter»')\n"
    assert check(project, views.format("enter") + home + use, views.format("sign_in"), severity=severity)


@pytest.mark.parametrize(("name", "use"), [("home", "admin.home"), ("start", "«admin.home»")])
def test_a_file_of_routes_may_be_given_its_own_name_as_a_prefix(project, name, use):
    routes = "#- routes/{}.php\n<?php Route::get('/', $show)->name('{}');\n"
    project.write(f"#- app/a.php\n<?php route('{use}');\n")
    if name == "home":
        check(project, routes.format("web", "admin.home"), routes.format("admin", name) + "#- routes/web.php\n<?php\n")
    else:
        assert check(project, routes.format("admin", "home"), routes.format("admin", name))
