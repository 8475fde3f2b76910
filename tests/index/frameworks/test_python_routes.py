"""The entry points of Python's frameworks, and of manifests."""


def test_django(check):
    check(
        r"""
        #- config/settings.py
        ROOT_URLCONF = "config.urls"
        #- config/urls.py
        import os
        from django.contrib import admin
        from django.urls import include, path, re_path
        from rest_framework.routers import SimpleRouter
        from shop import views
        router = SimpleRouter()
        router.register("carts", views.Carts)
        urlpatterns = [path("orders/", include(("shop.urls", "shop"))), path("admin/", admin.site.urls)]
        urlpatterns += [path("api/", include(router.urls)), re_path(r"^files/(?P<name>.+)\.txt$", views.show)]
        if os.environ.get("DEBUG"):
            urlpatterns.append(path(os.environ["SECRET"], views.show))
        #- shop/urls.py
        from django.contrib.auth.decorators import login_required
        from django.urls import path
        from . import views
        urlpatterns = [
            path("new", login_required(views.place), name="place"),
            path("<int:pk>/", views.Order.as_view()),
            path("", views.Orders.as_view()),
        ]
        #- old/urls.py
        from django.urls import path
        from shop.views import show
        urlpatterns = [path("lost", show)]
        #- shop/views.py
        @require_POST
        def place(request): ...
        def show(request): ...
        class Order(View):
            def get(self, request): ...
            def delete(self, request): ...
        class Orders(ListView): ...
        class Carts(viewsets.ReadOnlyModelViewSet):
            def list(self, request): ...
            @action(detail=True, methods=["post"], url_path="check-out")
            def check_out(self, request): ...
        #- shop/management/commands/restock.py
        class Command(BaseCommand):
            def handle(self): ...
        #- shop/tasks.py
        from celery import shared_task
        @shared_task
        def remind(): ...
        """,
        """
        POST /orders/new -> place
        GET /orders/<int:pk>/ -> Order.get
        DELETE /orders/<int:pk>/ -> Order.delete
        GET /orders/ -> Orders
        ANY /admin/${admin.site.urls} -> ?admin.site.urls
        GET /api/carts/ -> Carts.list
        GET /api/carts/<pk>/ -> Carts
        POST /api/carts/<pk>/check-out/ -> Carts.check_out
        ANY /files/<path:name>.txt -> show
        ANY /${os.environ["SECRET"]} -> show
        ANY /${prefix}lost -> show
        command restock -> Command.handle
        job remind -> remind
        """,
    )


def test_flask(check):
    check(
        """
        #- shop/__init__.py
        from flask import Flask
        from shop import orders
        def create_app():
            app = Flask(__name__)
            app.register_blueprint(orders.pages)
            app.register_blueprint(orders.api, url_prefix="/v2")
            app.add_url_rule("/cart", view_func=orders.Cart.as_view("cart"))
            @app.cli.command("seed")
            def seed(): ...
            return app
        #- shop/orders.py
        from flask import Blueprint
        PREFIX = "/orders"
        pages = Blueprint("pages", __name__, url_prefix=PREFIX)
        api = Blueprint("api", __name__, url_prefix="/v1")
        @pages.route(f"/new", methods=["GET", "POST"])
        def place(): ...
        @api.delete(PREFIX + "/<int:id>")
        def cancel(id): ...
        class Cart(MethodView):
            def put(self): ...
        """,
        """
        GET /orders/new -> place
        POST /orders/new -> place
        DELETE /v2/orders/<int:id> -> cancel
        PUT /cart -> Cart.put
        command seed -> create_app.seed
        """,
    )


def test_fastapi(check):
    check(
        """
        #- main.py
        import os
        from fastapi import FastAPI
        from orders import router
        app = FastAPI()
        prefix = "/a"
        if os.environ.get("B"):
            prefix = "/b"
        app.include_router(router, prefix="/api")
        @app.get(prefix + "/health")
        def health(): ...
        #- orders.py
        from fastapi import APIRouter
        class Guarded(APIRouter): ...
        router = Guarded(prefix="/orders")
        @router.post("/")
        async def place(): ...
        """,
        """
        POST /api/orders/ -> place
        GET /${prefix}/health -> health
        """,
    )


def test_manifests(check):
    check(
        """
        #- pyproject.toml
        [project.scripts]
        shop = "shop.cli:main"
        #- shop/cli.py
        def main(): ...
        #- web/package.json
        {"name": "till", "bin": "bin/till.js"}
        #- broken/package.json
        {"bin": [
        #- odd/Cargo.toml
        package = 1
        """,
        """
        program shop -> main
        program till -> ?bin/till.js
        """,
    )
