"""PHP and Ruby. In each case, the text between ⟦ and ⟧ is replaced by what follows the bar."""

import pytest

from tests.review.test_checks_compiled import versions
from tests.support.checks import check, checked

CERTAIN = {
    "php: a method, a property and a constant": """
        #- cart.php
        <?php namespace Shop;
        class Cart {
            const ⟦MOST|LIMIT⟧ = 1;
            function __construct(public array $⟦items|lines⟧) {}
            function ⟦add|put⟧() {}
        }
        #- app.php
        <?php use Shop\\Cart;
        function fill(Cart $cart) {
            $cart->«add»();
            echo $cart->«items»;
            echo Cart::«MOST»;
            Route::post('/', [Cart::class, '«add»']);
        }
    """,
    "php: a class, but not an import that nothing uses": """
        #- cart.php
        <?php namespace Shop; class ⟦Cart|Basket⟧ {}
        #- app.php
        <?php namespace App; use Shop\\«Cart»;
        new Cart;
        #- idle.php
        <?php namespace App; use Shop\\Cart;
    """,
    "php: parameters": """
        #- a.php
        <?php function total($prices⟦|, $tax⟧) {}
        class Cart { function __construct($⟦size|room⟧ = 1) {} }
        #- b.php
        <?php «total»([]);
        new «Cart»(size: 2);
    """,
    "php: an interface": """
        #- a.php
        <?php interface Store { function get();⟦| function put();⟧ }
        #- b.php
        <?php class «Disk» implements Store { function get() {} }
    """,
    "php: a new call of nothing, and a lost import": """
        #- a.php
        <?php namespace App; ⟦use Carbon\\Carbon;|⟧
        class Cart { function fill() { ⟦|$this->«nope»();⟧ } }
        «Carbon»::now();
    """,
    "ruby: a method, a writer and a constant": """
        #- cart.rb
        class Cart
          ⟦MOST|LIMIT⟧ = 1
          attr_⟦accessor|reader⟧ :size
          def ⟦empty?|bare?⟧ = true
          def full? = !«empty?»
        end
        #- app.rb
        cart = Cart.new
        cart.«empty?»
        cart.«size» = cart.size
        Cart::«MOST»
    """,
    "ruby: parameters": """
        #- cart.rb
        class Cart
          def initialize(⟦size|room⟧: 1); end
          def self.total(prices⟦|, tax⟧); end
        end
        #- app.rb
        «Cart».new(size: 2)
        Cart.«total» []
    """,
    "ruby: a class": """
        #- app/models/cart.rb
        class ⟦Cart|Basket⟧ < ApplicationRecord; end
        #- app/models/order.rb
        class Order < ApplicationRecord; def cart = «Cart».first; end
    """,
}
LIKELY = {
    "php: a model's method and scope": """
        #- user.php
        <?php class User extends Model { function ⟦isAdmin|isOwner⟧() {} function scope⟦Active|Live⟧($query) {} }
        #- app.php
        <?php function f(User $user, $other) {
            $user->«isAdmin»();
            $other->«isAdmin»();
            User::«active»();
        }
    """,
    "php: a class with a magic method": """
        #- a.php
        <?php class Proxy { function __call($name, $arguments) {} ⟦function add() {}|⟧ }
        (new Proxy)->«add»();
    """,
    "ruby: a callback, and a telling name on an unknown receiver": """
        #- cart.rb
        class Cart < ApplicationRecord
          after_save :«refresh»
          def ⟦refresh|renew⟧ = 1
          def ⟦line_total|sum⟧ = 2
        end
        #- app.rb
        def show(cart) = cart.«line_total»
    """,
}
SOUND = {
    "php: facades and models": """
        #- a.php
        <?php namespace App;
        /** ⟦@method static int total()|⟧ */
        class Shop extends \\Illuminate\\Support\\Facades\\Facade {}
        class User extends \\Illuminate\\Database\\Eloquent\\Model { function scopeActive($query) {} }
        Shop::total();
        ⟦|Shop::open(1); User::where('a', 1); User::active(); User::find(1)->email; (new User)->save();⟧
        #- routes.php
        <?php ⟦use Illuminate\\Support\\Facades\\DB;|⟧ DB::table('a');
    """,
    "php: letter case, extra arguments, and code that asks first": """
        #- a.php
        <?php class Page { function get⟦Url|URL⟧() {} function show(⟦$a|⟧) {} ⟦function hide() {}|⟧ }
        #- b.php
        <?php $page = new Page; $page->getUrl(); $page->show(1);
        if (method_exists($page, 'hide')) { $page->hide(); }
        ⟦|$page->extra = 1; echo $page->extra; $pair = [Page::class, 'label'];⟧
    """,
    "php: a trait relies on its class, and an enum on the language": """
        #- a.php
        <?php trait Named { function label() { ⟦|$this->name();⟧ } }
        enum Size: int { case S = 1; }
        ⟦|Size::from(1); Size::S->value;⟧
    """,
    "ruby: a method gives way to a column, a delegate or a macro": """
        #- db/schema.rb
        create_table("carts") { string "owner_name" }
        #- cart.rb
        class Cart < ApplicationRecord
          ⟦def owner_name = 1|⟧
          ⟦def line_total = 1|delegate :line_total, to: :order⟧
          ⟦def net_price = 1|monetize :net_price⟧
          def show = [owner_name, line_total, net_price]
        end
    """,
    "php: a library's class takes the place of the project's": """
        #- Money.php
        <?php namespace App; ⟦class Money { static function of() {} }|⟧
        #- app.php
        <?php namespace App; ⟦|use Brick\\Money;⟧
        Money::of();
    """,
    "php: stand-ins for the language's functions, and a mock of a container": """
        #- tests/Overrides.php
        <?php namespace App; ⟦function headers_sent() {}|⟧
        #- polyfill.php
        <?php ⟦if (!function_exists('str_contains')) { function str_contains() {} }|⟧
        #- app.php
        <?php namespace App; class Cart {}
        headers_sent(); str_contains();
        ⟦|$mock->resolve(Cart::class)->willThrow();⟧
    """,
    "ruby: a stand-in for the language's constant": """
        #- old.rb
        ⟦RUBY_ENGINE = "ruby" unless defined? RUBY_ENGINE|⟧
        #- app.rb
        puts RUBY_ENGINE
    """,
    "ruby: a use that comes with the removal": """
        #- view.rb
        class View; ⟦def start_money = 1|⟧ end
        #- app.rb
        def show(balance) = ⟦1|balance.start_money⟧
    """,
    "ruby: a library's class that was reopened": """
        #- patch.rb
        ⟦class String; def shout; end; end|⟧
        ⟦module Rack; class Request; def local?; end; end; end|⟧
        #- app.rb
        String.new; Rack::Request.new({})
    """,
    "ruby: keywords as a hash, and what every object has": """
        #- cart.rb
        class Cart
          def add(options); end
          ⟦def to_s = ""|⟧
        end
        Cart.new.to_s
        ⟦|Cart.new.add(size: 1, price: 2); Cart.new.stub(:add)⟧
    """,
}


@pytest.mark.parametrize("case", CERTAIN.values(), ids=CERTAIN)
def test_a_certain_break_is_an_error(project, case):
    assert check(project, *versions(case))


@pytest.mark.parametrize("case", LIKELY.values(), ids=LIKELY)
def test_a_likely_break_is_a_warning(project, case):
    assert check(project, *versions(case), severity="warning")


@pytest.mark.parametrize("case", SOUND.values(), ids=SOUND)
def test_an_edit_that_breaks_nothing(project, case):
    assert check(project, *versions(case)) == []


def test_a_common_name_on_an_unknown_receiver_is_not_passed_in_silence(project):
    case = "#- cart.rb\nclass Cart\n  ⟦def total = 1|⟧\nend\n#- app.rb\ndef show(cart) = cart.total\n"
    result = checked(project, *versions(case))
    assert not result.findings
    assert "Cart.total" in repr(result.unjudged)
