"""The tasks of Celery, and of the queues that mark theirs in the same way: Huey, Dramatiq and RQ."""

from collections.abc import Iterator

from sidecar.index.graph.routes.framework import PYTHON, RouteFramework, declared
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.values import Entry

_DECORATORS = ("shared_task", "task", "periodic_task", "db_task", "db_periodic_task", "actor", "job")


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    for function in interpreter.project.tree(path).all("function"):
        for decorator in function.decorated_by(*_DECORATORS):
            name = interpreter.text_of(path, decorator.option("name")) or function.text
            yield declared("job", name, interpreter.project.defined(path, function), path, decorator)


FRAMEWORK = RouteFramework(
    "task queue",
    PYTHON,
    signs="celery huey djhuey dramatiq rq django_rq",
    marker=rf"@(?:[\w.]+\.)?(?:{'|'.join(_DECORATORS)})\b",
    read=_read,
    has_routes=False,
)
