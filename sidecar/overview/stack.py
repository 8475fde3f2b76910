"""What a project is built with: its languages, and the well-known frameworks and stores that its manifests name."""

import re
from collections import Counter
from collections.abc import Iterator

from sidecar.index import family_of, language_of, role_of
from sidecar.overview.fact import Fact, files_named, numbered_lines
from sidecar.workspace.snapshot import Snapshot

_LEAST_SHARE = 0.05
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
_FOR_DEVELOPMENT = re.compile(r"\b(?:dev|tests?|testing|docs?|lint|bench)\b")


def languages_of(snapshot: Snapshot) -> dict[str, int]:
    """The number of source files in each language that has a fair share of them, the most first."""
    sources = [language_of(path) for path in snapshot.paths if family_of(path) and not role_of(path)]
    counts = Counter(_LANGUAGE_NAMES.get(source.name, source.name.capitalize()) for source in sources if source)
    return {name: count for name, count in counts.most_common() if count >= _LEAST_SHARE * len(sources)}


def stack_of(snapshot: Snapshot) -> list[Fact]:
    """The frameworks come before the libraries."""
    facts: dict[str, tuple[int, Fact]] = {}
    for manifest, listing in _KNOWN.items():
        known = _names_by_dependency(listing)
        for path in files_named(snapshot, manifest):
            for number, line in _lines_for_the_product(snapshot, path):
                for dependency in known.keys() & _dependencies_on(line, path):
                    rank = list(known).index(dependency)
                    facts.setdefault(known[dependency], (rank, Fact(known[dependency], path, number)))
    return [fact for _, fact in sorted(facts.values())]


def _lines_for_the_product(snapshot: Snapshot, path: str) -> Iterator[tuple[int, str]]:
    """A TOML manifest's tables and lists for tests and development say nothing of what the product is built on."""
    table = key = ""
    for number, line in numbered_lines(snapshot, path):
        if line.startswith("["):
            table, key = line, ""
        elif assignment := re.match(r"([\w-]+)\s*=", line):
            key = assignment[1]
        if not (path.endswith(".toml") and _FOR_DEVELOPMENT.search(f"{table} {key}")):
            yield number, line


def _names_by_dependency(listing: str) -> dict[str, str]:
    pairs = (entry.strip().partition("=") for entry in listing.split(","))
    return {(dependency or name).lower(): name for name, _, dependency in pairs}


def _dependencies_on(line: str, path: str) -> set[str]:
    """A Go module's path may end in its major version. Keywords and comments name what is not depended on."""
    if path.endswith(".json"):
        return set(re.findall(r'"([^"]+)"\s*:\s*"', line))
    if re.match(r"\s*(?:#|//|\"?(?:name|keywords|description)\"?\s*[:=])", line) or line.endswith("// indirect"):
        return set()
    return {re.sub(r"/v\d+$", "", name.lower()) for name in _DEPENDENCY.findall(line)}
