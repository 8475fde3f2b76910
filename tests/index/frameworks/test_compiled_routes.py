"""The entry points of the frameworks of Java, C#, Go and Rust."""


def test_spring(check):
    check(
        """
        #- src/main/resources/application.properties
        server.servlet.context-path=/shop
        #- src/main/java/Paths.java
        class Paths { static final String ORDERS = "/orders"; }
        #- src/main/java/Listing.java
        interface Listing { @GetMapping String list(); }
        #- src/main/java/Orders.java
        @RestController
        @RequestMapping(Paths.ORDERS)
        class Orders implements Listing {
            public String list() { return ""; }
            @PostMapping({"/new", "add"}) void place() {}
            @RequestMapping(value = "/{id}", method = RequestMethod.DELETE) void cancel() {}
            @Scheduled(cron = "0 * * * * *") void expire() {}
        }
        #- src/main/kotlin/Carts.kt
        @RestController
        @RequestMapping("/carts")
        class Carts(val store: Store) {
            @GetMapping("/{id}")
            fun show(id: Int): String { return "" }
        }
        """,
        """
        GET /shop/orders -> Orders.list
        POST /shop/orders/new -> Orders.place
        POST /shop/orders/add -> Orders.place
        DELETE /shop/orders/{id} -> Orders.cancel
        GET /shop/carts/{id} -> Carts.show
        job Orders.expire -> Orders.expire
        """,
    )


def test_aspnet(check):
    check(
        """
        #- Program.cs
        var builder = WebApplication.CreateBuilder(args);
        var app = builder.Build();
        app.MapGroup("/v1").RequireAuthorization().MapCarts();
        #- Carts.cs
        static class Carts {
            public static void MapCarts(this IEndpointRouteBuilder routes) { routes.MapGet("/carts/{id:int}", Show); }
            static string Show(int id) => "";
        }
        #- Orders.cs
        [Route("api/[controller]")]
        public abstract class ApiController : ControllerBase {}
        public class OrdersController : ApiController {
            [HttpPost] public void Place() {}
            [HttpGet("{id}", Name = "One")] public void Show(int id) {}
            [HttpGet("~/health")] public void Health() {}
            private void Check() {}
        }
        """,
        """
        GET /v1/carts/{id:int} -> Carts.Show
        POST /api/Orders -> OrdersController.Place
        GET /api/Orders/{id} -> OrdersController.Show
        GET /health -> OrdersController.Health
        """,
    )


def test_net_http(check):
    check(
        """
        #- go.mod
        module example.com/shop
        #- main.go
        package main
        import ("net/http"; "github.com/spf13/cobra")
        type server struct{ mux *http.ServeMux }
        func (s *server) routes() { s.mux.HandleFunc("POST /orders/{id}", s.place) }
        func (s *server) place(w http.ResponseWriter, r *http.Request) {}
        func health(w http.ResponseWriter, r *http.Request) {}
        var serve = &cobra.Command{Use: "serve [port]", Run: run}
        func run() {}
        func main() {
            api := http.NewServeMux()
            s := &server{mux: api}
            s.routes()
            http.Handle("/api/", http.StripPrefix("/api", logged(api)))
            http.Handle("/health", http.HandlerFunc(health))
        }
        """,
        """
        POST /api/orders/{id} -> server.place
        ANY /health -> health
        command serve -> run
        program shop -> main
        """,
    )


def test_gin(check):
    check(
        """
        #- a.go
        package main
        import "github.com/gin-gonic/gin"
        func orders(group *gin.RouterGroup) { group.POST("/", guard, place) }
        func unused(group *gin.RouterGroup) { group.GET("/lost", place) }
        func place(c *gin.Context) {}
        #- b.go
        package main
        import "github.com/gin-gonic/gin"
        func setUp() {
            engine := gin.Default()
            orders(engine.Group("/api").Group("/orders"))
            engine.Match([]string{http.MethodGet, "PUT"}, "/x", place)
        }
        """,
        """
        POST /api/orders/ -> place
        GET /${prefix}/lost -> place
        GET /x -> place
        PUT /x -> place
        """,
    )


def test_chi(check):
    check(
        """
        #- main.go
        package main
        import "github.com/go-chi/chi/v5"
        func show() {}
        func admin() chi.Router { r := chi.NewRouter(); r.Delete("/users", show); return r }
        func setUp() {
            r := chi.NewRouter()
            r.Route("/orders", func(r chi.Router) {
                r.With(paged).Get("/", show)
                r.Route("/{id}", func(r chi.Router) { r.Put("/", show) })
            })
            r.Mount("/admin", admin())
        }
        """,
        """
        GET /orders -> show
        PUT /orders/{id} -> show
        DELETE /admin/users -> show
        """,
    )


def test_axum(check):
    check(
        """
        #- Cargo.toml
        [package]
        name = "shop"
        #- src/main.rs
        use axum::Router;
        mod orders;
        fn main() { let app = Router::new().nest("/api", orders::router().layer(limit())).with_state(1); }
        #- src/orders.rs
        pub fn router() -> Router { Router::new().route("/orders/{id}", get(show).delete(cancel)) }
        async fn show() {}
        async fn cancel() {}
        """,
        """
        GET /api/orders/{id} -> show
        DELETE /api/orders/{id} -> cancel
        program shop -> main
        """,
    )
