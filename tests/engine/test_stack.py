"""Which dependencies count as a project's stack."""

import pytest

from sidecar.overview.stack import stack_of
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.policy import Policy


@pytest.mark.parametrize(
    ("name", "manifest", "stack"),
    [
        (
            "pyproject.toml",
            '[project.optional-dependencies]\ntest = [\n  "django>=5",\n]\nweb = ["flask"]\n',
            ["Flask"],
        ),
        (
            "pyproject.toml",
            '[tool.poetry.group.dev.dependencies]\ndjango = "^5"\n[tool.poetry.dependencies]\nflask = "^3"\n',
            ["Flask"],
        ),
        ("Cargo.toml", '[dependencies]\nclap = "4"\n[dev-dependencies]\naxum = "0.8"\n', ["clap"]),
        ("Pipfile", '[packages]\nflask = "*"\n[dev-packages]\ndjango = "*"\n', ["Flask"]),
        ("requirements-dev.txt", "django==5\n", []),
        (
            "setup.cfg",
            "[options]\ninstall_requires =\n  flask\n[options.extras_require]\ntest =\n  django\n",
            ["Flask"],
        ),
        ("setup.py", 'setup(install_requires=["flask"],\n  extras_require={"test": ["a[b]", "django"]})', ["Flask"]),
        ("package.json", '{"devDependencies": {"express": "4", "vue": "3"}, "dependencies": {"koa": "2"}}', ["Koa"]),
        ("composer.json", '{"require": {"twig/twig": "3"},\n"require-dev": {\n"doctrine/orm": "3"\n}}', ["Twig"]),
        ("Gemfile", 'group :development, :test do\r\n  gem "sqlite3"\r\nend\r\ngem "pg"\r\n', ["PostgreSQL"]),
        ("Gemfile", 'gem "sqlite3", group: [:test]\ngem "pg", group: [:test, :production]\n', ["PostgreSQL"]),
        (
            "pom.xml",
            "<dependency><groupId>com.mysql</groupId></dependency>\n"
            "<dependency>\n<groupId>org.postgresql</groupId>\n<scope>test</scope>\n</dependency>\n",
            ["MySQL"],
        ),
        ("build.gradle", "testImplementation 'org.postgresql:a'\nruntimeOnly 'com.mysql:b'\n", ["MySQL"]),
    ],
)
def test_what_only_tests_and_development_need_is_left_out(tmp_path, name, manifest, stack):
    (tmp_path / name).write_text(manifest)
    assert [statement.text for statement in stack_of(take_snapshot(tmp_path, Policy(), {}))] == stack


def test_a_framework_that_is_compiled_into_the_product_counts_wherever_it_is_listed(tmp_path):
    (tmp_path / "package.json").write_text('{"devDependencies": {\n"vite": "6",\n"svelte": "5"\n}}')
    (tmp_path / "App.svelte").write_text("<p>Tea</p>")
    assert stack_of(take_snapshot(tmp_path, Policy(), {})) == [("Svelte", "package.json", 3)]
