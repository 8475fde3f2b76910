"""Each real test runner, on a small project in which one test is broken, one failed before, and one is out of reach."""

import pytest

from tests.support.review import review
from tests.support.toolchains import install

PYTHON = """
    #- shop/__init__.py
    #- shop/cart.py
    def total(prices):
        result = sum(prices)
        return result + 0
    #- shop/names.py
    def label(name):
        return name.upper()
    #- tests/__init__.py
"""
PYTEST = """
    #- pytest.ini
    [pytest]
    addopts = --disable-plugin-autoload
    #- tests/test_cart.py
    from shop.cart import total

    def test_adds():
        assert total([1, 2]) == 3

    def test_old():
        assert total([]) == 7
    #- tests/test_names.py
    from shop.names import label

    def test_label():
        assert label("a") == "A"
"""
UNITTEST = """
    #- tests/test_cart.py
    from unittest import TestCase
    from shop.cart import total

    class Cart(TestCase):
        def test_adds(self):
            '''A docstring changes the line that unittest prints.'''
            self.assertEqual(total([1, 2]), 3)

        def test_old(self):
            self.assertEqual(total([]), 7)
    #- tests/test_names.py
    from unittest import TestCase
    from shop.names import label

    class Names(TestCase):
        def test_label(self):
            self.assertEqual(label("a"), "A")
"""
DJANGO = """
    #- manage.py
    import os
    from django.core.management import execute_from_command_line

    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    execute_from_command_line()
    #- settings.py
    ROOT_URLCONF = "shop.urls"
    SECRET_KEY = "x"
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}
    #- shop/urls.py
    from django.urls import path
    from shop import views

    urlpatterns = [
        path("sum/", views.show_total),
        path("title/", views.show_label),
    ]
    #- shop/views.py
    from django.http import HttpResponse
    from shop import cart, names

    def show_total(request):
        return HttpResponse(cart.total([1, 2]))

    def show_label(request):
        return HttpResponse(names.label("a"))
    #- tests/test_cart.py
    from django.test import TestCase

    class Cart(TestCase):
        def test_adds(self):
            self.assertEqual(int(self.client.get("/sum/").content), 3)

        def test_old(self):
            self.assertContains(self.client.get("/sum/"), "7")
    #- tests/test_names.py
    from django.test import TestCase

    class Names(TestCase):
        def test_label(self):
            self.assertContains(self.client.get("/title/"), "A")
"""
SCRIPT = """
    #- package.json
    {"type": "module", "scripts": {"test": "RUNNER"}}
    #- src/cart.js
    export function total(prices) {
      const result = prices.reduce((sum, price) => sum + price, 0);
      return result + 0;
    }
    #- src/names.js
    export const label = (name) => name.toUpperCase();
    #- test/cart.test.js
    import assert from "node:assert";
    import { describe, test } from "LIBRARY";
    import { total } from "../src/cart.js";

    describe("cart", () => {
      test("adds", () => assert.strictEqual(total([1, 2]), 3));
      test("old", () => assert.strictEqual(total([]), 7));
    });
    #- test/names.test.js
    import assert from "node:assert";
    import { test } from "LIBRARY";
    import { label } from "../src/names.js";

    test("label", () => assert.strictEqual(label("a"), "A"));
"""
GO = """
    #- go.mod
    module example.com/shop

    go 1.21
    #- cart.go
    package shop

    func Total(first, second int) int {
        result := first + second
        return result + 0
    }
    #- cart_test.go
    package shop

    import "testing"

    func TestAdds(t *testing.T) {
        t.Run("two prices", func(t *testing.T) {
            if got := Total(1, 2); got != 3 {
                t.Errorf("got %d", got)
            }
        })
    }

    func TestOld(t *testing.T) { t.Fail() }
    #- names_test.go
    package shop

    import "testing"

    func TestLabel(t *testing.T) {}
"""
RUST = """
    #- Cargo.toml
    [package]
    name = "shop"
    version = "0.1.0"
    edition = "2021"

    [lib]
    doctest = false
    #- src/lib.rs
    pub fn total(first: i32, second: i32) -> i32 {
        let result = first + second;
        return result + 0;
    }

    #[cfg(test)]
    mod tests {
        #[test]
        fn adds() {
            assert_eq!(super::total(1, 2), 3);
        }

        #[test]
        fn old() {
            assert_eq!(super::total(0, 0), 7);
        }
    }
"""
JAVA = """
    #- src/main/java/shop/Cart.java
    package shop;

    public class Cart {
        public static int total(int first, int second) {
            int result = first + second;
            return result + 0;
        }
    }
    #- src/test/java/shop/CartTest.java
    package shop;

    import static org.junit.Assert.assertEquals;

    public class CartTest {
        @org.junit.Test public void adds() { assertEquals(3, Cart.total(1, 2)); }
        @org.junit.Test public void old() { assertEquals(7, Cart.total(0, 0)); }
    }
    #- src/test/java/shop/NamesTest.java
    package shop;

    public class NamesTest {
        @org.junit.Test public void label() {}
    }
"""
MAVEN = """
    #- pom.xml
    <project>
      <modelVersion>4.0.0</modelVersion>
      <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
      <dependencies>
        <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
      </dependencies>
      <build><plugins>
        <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
        <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
        <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
      </plugins></build>
    </project>
"""
GRADLE = """
    #- build.gradle
    plugins { id "java" }
    dependencies { testImplementation files("/usr/share/java/junit4.jar", "/usr/share/java/hamcrest.jar") }
"""


def script(runner, library):
    return SCRIPT.replace("RUNNER", runner).replace("LIBRARY", library)


# By the runner's name: the programs that it needs, the project, the file to break, and the test that then fails.
RUNNERS = {
    "pytest": ("python", PYTHON + PYTEST, "shop/cart.py", "test_adds"),
    "unittest": ("python", PYTHON + UNITTEST, "shop/cart.py", "Cart.test_adds"),
    "manage.py test": ("python", PYTHON + DJANGO, "shop/cart.py", "Cart.test_adds"),
    "vitest": ("node", script("vitest", "vitest"), "src/cart.js", "cart > adds"),
    "jest": (
        "node",
        script("NODE_OPTIONS=--experimental-vm-modules jest", "@jest/globals"),
        "src/cart.js",
        "cart > adds",
    ),
    "node --test": ("node", script("node --test", "node:test"), "src/cart.js", "cart > adds"),
    "go test": ("go", GO, "cart.go", "TestAdds/two_prices"),
    "cargo test": ("cargo", RUST, "src/lib.rs", "tests::adds (shop)"),
    "mvn test": ("maven", JAVA + MAVEN, "src/main/java/shop/Cart.java", "adds"),
    "gradle test": ("gradle", JAVA + GRADLE, "src/main/java/shop/Cart.java", "adds"),
}


@pytest.mark.timeout(600)
@pytest.mark.parametrize("runner", RUNNERS)
async def test_only_the_newly_failing_test_is_a_finding(runner, project, engine, user_settings, monkeypatch):
    toolchain, files, path, test = RUNNERS[runner]
    user_settings(run={"skip": ["go vet", "cargo check", "maven", "gradle"]})
    project.commit(files)
    install(toolchain, project, monkeypatch)
    project.write_bytes(path, project.read(path).replace("result + 0", "result + 40").encode())

    report = await review(engine, run=True, no_model=True)

    assert report.status == "completed", report.summary
    [finding] = report.findings
    assert (finding.origin, finding.path, finding.title) == ("test", path, f"Breaks {test}")
    assert finding.quote.startswith("return result + 40")
    assert "43" in finding.message
    assert "adds" in finding.related[0].note.lower()
    assert f"{runner} ran 2 tests" in report.summary
    assert "1 test failed before the change too" in report.summary
    assert [(ran.version, ran.outcome) for ran in report.ran] == [(on, "failed") for on in ("change", "base", "change")]
