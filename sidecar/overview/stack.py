"""What a project is built with: its languages, and the well-known frameworks and stores that its manifests name."""

import posixpath
import re
from collections import Counter

from sidecar.index import family_of, language_of, role_of
from sidecar.overview.sources import Statement, files_named, numbered_lines
from sidecar.workspace.snapshot import Snapshot

_LEAST_SHARE = 0.05  # A language with fewer of the source files is only that of a few scripts.
_LANGUAGE_NAMES = {
    "c-header": "C headers",
    "cpp": "C++",
    "csharp": "C#",
    "javascript": "JavaScript",
    "php": "PHP",
    "tsx": "TypeScript",
    "typescript": "TypeScript",
}
# For each kind of manifest: `Name=dependency`, or one word where the two differ only in letter case.
_KNOWN = {
    r"pyproject\.toml|Pipfile|setup\.(?:py|cfg)|requirements[\w.-]*\.(?:txt|in)": (
        "Django, Django REST framework=djangorestframework, Flask, FastAPI, Starlette, Tornado, aiohttp, SQLAlchemy,"
        " SQLAlchemy=flask-sqlalchemy, SQLModel, Celery, Jinja=jinja2, Pydantic, Click, Typer, NumPy, pandas,"
        " PyTorch=torch, PostgreSQL=psycopg, PostgreSQL=psycopg2, PostgreSQL=psycopg2-binary, Redis"
    ),
    r"package\.json": (
        "Next.js=next, Nuxt, NestJS=@nestjs/core, Express, Fastify, Koa, Hono, SvelteKit=@sveltejs/kit, Astro,"
        " Remix=@remix-run/react, React, Vue, Svelte, Angular=@angular/core, Electron, Prisma=@prisma/client, TypeORM,"
        " Drizzle=drizzle-orm, Sequelize, Knex, Mongoose, PostgreSQL=pg, Redis, Redis=ioredis, Tailwind=tailwindcss,"
        " Vite, GraphQL"
    ),
    r"go\.mod": (
        "Gin=github.com/gin-gonic/gin, chi=github.com/go-chi/chi, Echo=github.com/labstack/echo,"
        " Fiber=github.com/gofiber/fiber, gorilla/mux=github.com/gorilla/mux, GORM=gorm.io/gorm,"
        " GORM=github.com/jinzhu/gorm, Cobra=github.com/spf13/cobra, gRPC=google.golang.org/grpc"
    ),
    r"Cargo\.toml": "axum, Actix Web=actix-web, Rocket, Tokio, SQLx, Diesel, clap, Tauri, Bevy",
    r"pom\.xml|build\.gradle(?:\.kts)?": (
        "Spring Boot=org.springframework.boot, Quarkus=io.quarkus, Micronaut=io.micronaut, Ktor=io.ktor,"
        " Thymeleaf=spring-boot-starter-thymeleaf, JPA=spring-boot-starter-data-jpa, Android=com.android.application,"
        " Spring Security=spring-boot-starter-security, PostgreSQL=org.postgresql, MySQL=com.mysql"
    ),
    r"Gemfile": "Rails, Sinatra, Sidekiq, Devise, PostgreSQL=pg, MySQL=mysql2, SQLite=sqlite3, Redis",
    r"composer\.json": (
        "Laravel=laravel/framework, Symfony=symfony/framework-bundle, Livewire=livewire/livewire,"
        " Doctrine=doctrine/orm, Twig=twig/twig"
    ),
    r".*\.csproj": "ASP.NET Core=Microsoft.NET.Sdk.Web, Entity Framework=Microsoft.EntityFrameworkCore",
    r"(?:docker-)?compose\.ya?ml": "PostgreSQL=postgres, MySQL, MariaDB, MongoDB=mongo, Redis, RabbitMQ, Elasticsearch",
}
# A dependency opens its line, a string or an element, or follows the word that declares it.
_DEPENDENCY = re.compile(r"""(?:^\s*|["'>]|\b(?:require|image:) )([@\w][\w@./-]*)(?=$|["'<\[:;]|\s*[=<>~!^]|\s+v\d)""")
_NO_DEPENDENCY = re.compile(r"\s*(?:#|//|\"?(?:name|keywords|description)\"?\s*[:=])")

_DEVELOPMENT = r"(?<![a-z])(?:dev|devel|development|tests?|testing|docs?|lint|bench|dependency-groups)(?![a-z])"
_RUBY_GROUPS = r"""(?:["':]?(?:development|test)["']?,? *)+"""
# For each kind of manifest, the patterns of the parts that only tests and development need.
_DEVELOPMENT_PARTS = {
    r".*\.json": (r'"(?:devDependencies|require-dev)"\s*:\s*\{[^{}]*\}',),
    r".*\.toml|Pipfile|setup\.cfg": (
        rf"^\[.*{_DEVELOPMENT}.*(?:\n(?!\[).*)*",
        rf"^[\w-]*{_DEVELOPMENT}[\w-]*\s*=.*(?:\n[ \t\]].*)*",
    ),
    r"setup\.py": (rf"""\b\w*{_DEVELOPMENT}\w*["']?\s*[:=]\s*\[(?:[^\[\]]|\[[^\[\]]*\])*\]""",),
    rf"requirements.*{_DEVELOPMENT}.*": (r".+",),
    r"Gemfile": (
        rf"^group\(? *{_RUBY_GROUPS}\)? *do\b(?s:.*?)^end\b",
        rf"^.*\bgroups?: *(?:%i)?\[?{_RUBY_GROUPS}\]? *$",
    ),
    r"pom\.xml": (r"(?s:<dependency>(?:(?!</dependency>).)*?<scope>test</scope>.*?</dependency>)",),
    r"build\.gradle.*": (r"^[ \t]*(?:(?:test|\w+Test)[A-Z]\w*|developmentOnly)\b.*",),
}
# A bundler compiles these into the product, so they are usually listed for development. They count all the same where
# the project has source files with this ending.
_COMPILED_IN: dict[str, str | tuple[str, ...]] = {
    "@sveltejs/kit": "+page.svelte",
    "astro": ".astro",
    "nuxt": ("nuxt.config.js", "nuxt.config.ts"),
    "react": (".jsx", ".tsx"),
    "svelte": ".svelte",
    "vue": ".vue",
}


def languages_of(snapshot: Snapshot) -> dict[str, int]:
    """The number of source files in each language that has a fair share of them, the most first."""
    sources = [language_of(path) for path in snapshot.paths if family_of(path) and not role_of(path)]
    counts = Counter(_LANGUAGE_NAMES.get(source.name, source.name.capitalize()) for source in sources if source)
    return {name: count for name, count in counts.most_common() if count >= _LEAST_SHARE * len(sources)}


def stack_of(snapshot: Snapshot) -> list[Statement]:
    """The well-known dependencies of the product, with the frameworks before the libraries."""
    statements: dict[str, Statement] = {}
    ranks: dict[str, int] = {}
    for manifest, listing in _KNOWN.items():
        names = _names_by_dependency(listing)
        for path in files_named(snapshot, manifest):
            lines = _product_dependencies(snapshot, path)
            for rank, (dependency, name) in enumerate(names.items()):
                if dependency in lines and name not in statements:
                    statements[name], ranks[name] = Statement(name, path, lines[dependency]), rank
    return sorted(statements.values(), key=lambda statement: (ranks[statement.text], statement.text))


def _names_by_dependency(listing: str) -> dict[str, str]:
    pairs = (entry.strip().partition("=") for entry in listing.split(","))
    return {(dependency or name).lower(): name for name, _, dependency in pairs}


def _product_dependencies(snapshot: Snapshot, path: str) -> dict[str, int]:
    """The first line of each dependency in a manifest, without those that only tests and development need."""
    text = snapshot.text_or_none(path) or ""
    listed = _dependencies_in(text, path)
    compiled_in = {name: line for name, line in listed.items() if _is_compiled_in(name, snapshot)}
    return compiled_in | _dependencies_in(_without_development(text, path), path)


def _is_compiled_in(dependency: str, snapshot: Snapshot) -> bool:
    endings = _COMPILED_IN.get(dependency)
    return endings is not None and any(path.endswith(endings) and not role_of(path) for path in snapshot.paths)


def _without_development(text: str, path: str) -> str:
    """The manifest with its parts for development emptied. The other lines keep their numbers."""
    text = text.replace("\r\n", "\n")
    for manifest, patterns in _DEVELOPMENT_PARTS.items():
        if re.fullmatch(manifest, posixpath.basename(path), re.IGNORECASE):
            text = re.sub("|".join(patterns), lambda part: "\n" * part[0].count("\n"), text, flags=re.MULTILINE)
    return text


def _dependencies_in(text: str, path: str) -> dict[str, int]:
    first_lines: dict[str, int] = {}
    for number, line in numbered_lines(text):
        for dependency in _dependencies_on(line, path):
            first_lines.setdefault(dependency, number)
    return first_lines


def _dependencies_on(line: str, path: str) -> list[str]:
    """The names on a line of a manifest. A Go module's comes without the major version at its end."""
    if path.endswith(".json"):
        return re.findall(r'"([^"]+)"\s*:\s*"', line)
    if _NO_DEPENDENCY.match(line) or line.endswith("// indirect"):
        return []
    return [re.sub(r"/v\d+$", "", name.lower()) for name in _DEPENDENCY.findall(line)]
