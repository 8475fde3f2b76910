"""The entry points of Rails and Laravel."""


def test_rails(check):
    check(
        """
        #- config/routes.rb
        Rails.application.routes.draw do
          root "orders#index"
          resources :orders, only: %i[index update] do
            post :pay, on: :member
            resource :receipt, only: :show
          end
          namespace :admin do
            draw :admin
          end
          mount Jobs::Web => "/jobs"
        end
        #- config/routes/admin.rb
        get "sales/:year" => "reports#sales"
        #- app/controllers/orders_controller.rb
        class OrdersController < ApplicationController
          def index; end
          def update; end
          def pay; end
        end
        #- app/controllers/admin/reports_controller.rb
        class Admin::ReportsController < ApplicationController
          def sales; end
        end
        #- app/jobs/remind_job.rb
        class RemindJob < ApplicationJob
          def perform; end
        end
        #- lib/tasks/shop.rake
        namespace :shop do
          task restock: :environment do
          end
        end
        """,
        """
        GET / -> OrdersController.index
        GET /orders -> OrdersController.index
        PATCH /orders/:id -> OrdersController.update
        PUT /orders/:id -> OrdersController.update
        POST /orders/:id/pay -> OrdersController.pay
        GET /orders/:order_id/receipt -> ?receipts#show
        GET /admin/sales/:year -> ReportsController.sales
        ANY /jobs/${Jobs::Web} -> ?Jobs::Web
        job RemindJob -> RemindJob.perform
        command shop:restock -> ?task
        """,
    )


def test_laravel(check):
    check(
        r"""
        #- bootstrap/app.php
        <?php
        return Application::configure()
            ->withRouting(web: __DIR__.'/../routes/web.php', api: __DIR__.'/../routes/api.php')->create();
        #- routes/web.php
        <?php
        use App\Http\OrderController;
        Route::prefix('shop')->middleware('auth')->group(function () {
            Route::post('/orders/new', [OrderController::class, 'store'])->name('place');
            Route::controller(OrderController::class)->group(fn () => Route::match(['get', 'put'], 'x', 'show'));
        });
        #- routes/api.php
        <?php
        use App\Http\Api\OrderController as Orders;
        Route::apiResource('users.orders', Orders::class)->only(['show']);
        #- app/Http/OrderController.php
        <?php
        class OrderController {
            function store() {}
            function show() {}
        }
        #- app/Http/Api/OrderController.php
        <?php
        class OrderController { }
        #- app/Console/Restock.php
        <?php
        class Restock extends Command {
            protected $signature = 'shop:restock {item}';
            function handle() {}
        }
        """,
        """
        POST /shop/orders/new -> OrderController.store
        GET /shop/x -> OrderController.show
        PUT /shop/x -> OrderController.show
        GET /api/users/{user}/orders/{order} -> OrderController
        command shop:restock -> Restock.handle
        """,
    )
