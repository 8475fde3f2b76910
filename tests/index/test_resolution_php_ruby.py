"""What names refer to in PHP and Ruby. The marks are the resolved uses of the symbol, and there may be no others."""

import pytest

from sidecar.lookup.phrasing import readings, spellings
from tests.index.test_resolution import edges, marked

CASES = {
    "php: namespaces, imports and aliases": (
        "Shop\\Cart",
        r"""
        #- src/Shop/Cart.php
        <?php namespace Shop;
        class Cart {}
        function make(): «Cart» {}
        #- src/Other/Cart.php
        <?php namespace Other;
        class Cart {}
        new Cart();
        #- app.php
        <?php namespace App;
        use Shop\{«Cart» as Basket};
        use Shop;
        new «Basket»(); new \Shop\«Cart»; Shop\«Cart»::class; new Cart();
        """,
    ),
    "php: receivers": (
        "Cart::add",
        """
        #- cart.php
        <?php
        class Cart { function add() {} static function make(): static {} }
        class Bag { function add() {} }
        class Big extends Cart { function fill() { $this->«add»(); parent::«add»(); } }
        #- shop.php
        <?php
        /** @property-read Cart $magic */
        class Shop {
            /** @var Cart[] */
            private $carts;
            private $plain;
            function __construct(private Cart $cart, Cart $plain, private Bag $bag) { $this->plain = $plain; }
            /** @param array<int, Cart> $more */
            function run(array $more, $any) {
                $this->cart?->«add»(); $this->plain->«add»(); $this->bag->add(); $this->magic->«add»();
                foreach ($this->carts as $key => $cart) { $cart->«add»(); }
                $more[0]->«add»(); Big::make()->«add»(); app(Cart::class)->«add»();
                if ($any instanceof Cart) { $any->«add»(); }
            }
        }
        #- routes.php
        <?php Route::post('/cart', [Cart::class, '«add»']);
        """,
    ),
    "php: a trait comes before the parent": (
        "Totals::total",
        "#- a.php\n<?php trait Totals { function total() {} }\nclass Base { function total() {} }\n"
        "class Cart extends Base { use Totals; function f() { parent::total(); } }\n(new Cart)->«total»();\n",
    ),
    "php: a query scope": (
        "scopeActive",
        "#- a.php\n<?php class User extends Model { function scopeActive($query) {} }\n"
        "#- b.php\n<?php User::«active»();\n",
    ),
    "ruby: calls with no parentheses, and callbacks": (
        "Cart#refresh",
        """
        #- cart.rb
        class Cart < ApplicationRecord
          after_save :«refresh», if: :stale?
          def refresh; end
          def self.refresh; end
          def fill
            «refresh»
            send(:«refresh»)
            refresh = 1
            refresh
          end
        end
        #- bag.rb
        class Bag; def refresh; end; end
        #- order.rb
        class Order < ApplicationRecord
          belongs_to :cart
          def pay
            cart.«refresh»
            Cart.where(open: true).find(1).«refresh»
            Bag.new.refresh
            @spare = Cart.new
          end
          def later = @spare&.«refresh»
        end
        """,
    ),
    "ruby: a predicate, through a module and a reopened class": (
        "Cart#empty?",
        "#- cart.rb\nclass Cart; def empty?; end; end\n#- more.rb\nclass Cart; def full? = !«empty?»; end\n"
        "#- app.rb\nCart.new.«empty?»\n[].empty?\n",
    ),
    "ruby: constants are sought where the code is written": (
        "Admin::User",
        """
        #- user.rb
        class User; end
        #- admin/user.rb
        module Admin
          class User; end
          class Page; def owner = «User».new; end
        end
        #- admin/list.rb
        class Admin::List
          def all = [User, Admin::«User», ::User]
        end
        """,
    ),
    "ruby: a concern's class methods": (
        "search",
        "#- s.rb\nmodule Searching\n  class_methods do\n    def search; end\n  end\nend\n"
        "#- a.rb\nclass Post; include Searching; end\nPost.«search»\n",
    ),
}


@pytest.mark.parametrize(("symbol", "files"), CASES.values(), ids=CASES)
def test_resolved_uses(project, index, symbol, files):
    assert edges(index, project.write(files).snapshot(), symbol) == marked(project)


def test_ruby_says_which_uses_it_only_matches_by_name(project, index):
    project.write(
        "#- cart.rb\nclass Cart\n  def refresh(options = {}); end\nend\n"
        "#- app.rb\ndef run(cart)\n  cart.«refresh»\n  cart.«refresh» force: true\n  cart.refresh(1, 2)\n"
        "  carts.each(&:«refresh»)\n  retry_with :«refresh»\nend\n"
    )
    assert edges(index, project.snapshot(), "Cart#refresh") == []
    assert edges(index, project.snapshot(), "Cart#refresh", sure=False) == marked(project)
    with index.view(project.snapshot()).graph() as graph:
        callers = graph.ask("callers", "Cart#refresh").references
    assert [(caller.start_line, caller.certainty) for caller in callers] == [(2, "name"), (3, "name"), (5, "name")]


@pytest.mark.parametrize("question", ["who calls Cart#empty?", "where is Cart#empty? called?"])
def test_a_question_may_name_a_predicate(question):
    [subject] = next(readings(question)).subjects
    assert "Cart#empty?" in spellings(subject)
