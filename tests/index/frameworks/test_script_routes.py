"""The entry points of JavaScript's frameworks."""


def test_express(check):
    check(
        """
        #- app.js
        const express = require("express");
        const app = express();
        const parts = [{ at: "/orders", router: require("./orders") }];
        parts.forEach((part) => app.use("/api" + part.at, guard, part.router));
        require("./pages")(app);
        app.get("env");
        #- orders.js
        const router = require("express").Router();
        const handlers = require("./handlers");
        router.route("/:id").get(handlers.show).delete(guard, wrap(handlers.cancel));
        router.post("/", (request, response) => {});
        module.exports = router;
        #- pages.js
        module.exports = function (site) { site.all(["/a", "/b"], function page() {}); };
        #- handlers.js
        exports.show = function () {};
        exports.cancel = async () => {};
        #- client.js
        axios.get("/api/orders/1", options);
        """,
        """
        GET /api/orders/:id -> show
        DELETE /api/orders/:id -> cancel
        POST /api/orders -> (inline)
        ANY /a -> (inline)
        ANY /b -> (inline)
        """,
    )


def test_nestjs(check):
    check(
        """
        #- src/main.ts
        import { NestFactory } from "@nestjs/core";
        async function start() {
          const app = await NestFactory.create(AppModule);
          app.setGlobalPrefix("api");
          app.enableVersioning({ type: VersioningType.URI });
        }
        #- src/orders.ts
        @Controller({ path: "orders", version: "1" })
        export class Orders {
          @Get(":id")
          @Guarded()
          show() {}
          @Post() place() {}
          @Cron("0 * * * *") expire() {}
        }
        """,
        """
        GET /api/v1/orders/:id -> Orders.show
        POST /api/v1/orders -> Orders.place
        job Orders.expire -> Orders.expire
        """,
    )


def test_nextjs(check):
    check(
        """
        #- package.json
        {"dependencies": {"next": "15"}}
        #- app/(shop)/docs/[...slug]/page.tsx
        import Link from "next/link";
        export default function Docs() {}
        #- app/api/orders/route.ts
        export async function POST() {}
        function list() {}
        export { list as GET };
        #- app/_parts/page.tsx
        export default function Hidden() {}
        #- pages/api/hook/index.ts
        export default function hook() {}
        #- pages/_app.tsx
        export default function App() {}
        #- other/pages/home.tsx
        export default function Home() {}
        """,
        """
        GET /docs/[...slug] -> Docs
        POST /api/orders -> POST
        GET /api/orders -> list
        ANY /api/hook -> hook
        """,
    )
