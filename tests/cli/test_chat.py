"""A conversation in the terminal."""

import re

from tests.support.api import call, submit
from tests.support.cli import run


def chat(*lines, options=()):
    return run("chat", *options, stdin="\r\n".join(lines).encode("utf-8-sig"))


def test_each_line_knows_the_last_and_a_later_chat_goes_on(shop):
    first = chat("who calls total?", "", "/nope", "what does it call?")
    assert "shop/checkout.py:4" in first.out and "no outgoing call for total" in first.screen.replace("`", "")
    assert (first.status, "There is no command /nope" in first.err) == (2, True)
    [conversation] = re.findall(r"--resume (\w+)", first.err)
    assert re.match(rf"{conversation} .* who calls total\?\n$", run("chat", "--list").out)

    later = chat("which tests cover it?", options=["--resume", conversation[:4]])
    assert later.status == 0
    assert later.out.index("> who calls total?") < later.out.index("> which tests cover it?")
    assert "no use by a test for total" in later.screen.replace("`", "")


def test_file_says_what_this_is_and_new_forgets(shop):
    shown = chat("/file shop/cart.py:3", "who calls this?", "/file", "/new", "who calls it?", "/quit", "never").out
    assert "shop/checkout.py:4" in shown and "It is not clear" in shown and "never" not in shown


def test_edits_are_applied_only_when_asked(shop, api):
    api.script(call("edit_file", path="shop/cart.py", old_text="prices[1:]", new_text="prices"), submit())
    assert "/apply applies" in chat("/general mend it").out
    assert "[1:]" in shop.read("shop/cart.py")
    chat("/apply", options=["--continue"])
    assert "[1:]" not in shop.read("shop/cart.py")


def test_with_nothing_to_go_on_with_it_says_so(shop):
    assert "no conversation" in chat(options=["--continue"]).err
    assert chat(options=["--resume", "x"]).status == 2
