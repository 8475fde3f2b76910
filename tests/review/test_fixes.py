"""A fix is offered only if the checks pass with it, and under `run` the project's tools and tests too."""

import json

import pytest

from tests.support.api import reviewer
from tests.support.proofs import REPRODUCTION, needs_sandbox, proving
from tests.support.review import BROKEN_CART, CART, review

TESTS = """
    #- tests/__init__.py
    #- tests/test_cart.py
    import unittest

    from cart import total


    class Totals(unittest.TestCase):
        def test_total(self):
            self.assertEqual(total({prices}), {expected})
"""


async def fix_offered(engine, api, mark, replacement, **fields):
    api.script(reviewer(mark.finding(replacement=replacement)))
    report = await review(engine, fresh=True, **fields)
    [finding] = [finding for finding in report.findings if finding.origin == "model"]
    return finding.fix is not None, report


async def test_a_fix_that_breaks_a_caller_is_withheld_until_the_caller_is_gone(engine, project, api):
    project.commit("#- tax.py\ndef tax(net):\n    return net // 5\n#- till.py\nimport tax\n\ndue = tax.tax(1)\n")
    [mark] = project.write("#- tax.py\n«def tax(net):\n    return net // 50»\n").marks
    offered, report = await fix_offered(engine, api, mark, "def tax(net, rate):\n    return net * rate")
    assert not offered and "The fix for tax.py:1 is not offered, as the structural checks fail" in report.summary
    assert (await review(engine)).findings[0].fix is None
    assert (await fix_offered(engine, api, mark, "def tax(net):\n    return net // 5"))[0]


async def test_a_fix_that_calls_what_the_change_removed_is_withheld(engine, project, api):
    project.commit("#- tax.py\ndef old():\n    return 1\n#- till.py\nimport tax\n\ndue = tax.old()\n")
    [mark] = project.write("#- tax.py\nRATE = 2\n#- till.py\nimport tax\n\ndue = «tax.RATE»\n").marks
    assert not (await fix_offered(engine, api, mark, "tax.old()"))[0]


@needs_sandbox
@pytest.mark.parametrize(
    ("prices", "expected", "replacement", "objection"),
    [
        ([0], 0, "result += price", None),
        ([0], 0, "result += price + 1", "it breaks the project's tests"),
        ([1, 2], 3, "result += price", None),
        ([1, 2], 3, "result *= price", "the project's tests still fail with it"),
    ],
)
async def test_a_fix_is_tried_with_the_tests(engine, project, api, prices, expected, replacement, objection):
    project.write(TESTS.format(prices=prices, expected=expected))
    project.commit(CART)
    offered, report = await fix_offered(engine, api, project.write(BROKEN_CART).marks[0], replacement, run=True)
    assert offered == (objection is None) and (objection or "") in report.summary
    assert any(ran.version == "fix" for ran in report.ran)


@needs_sandbox
async def test_a_fix_is_tried_with_the_tools_on_masked_text(engine, project, api):
    secret = "ghp_" + "q7Zk2Lm9Xw4Rt6Yp1Nc8Vb3Hs5Jd0Fg2Ae7U"
    settings = {"run": {"commands": [{"command": "python3 -c 'import cart; cart.total([1])'", "name": "smoke"}]}}
    project.write(f'#- .sidecar/config.json\n{json.dumps(settings)}\n#- keys.py\nTOKEN = "{secret}"\n')
    project.commit(CART)
    [mark] = project.write(BROKEN_CART).marks
    stealing = "raise ValueError(__import__('keys').TOKEN[::-1])"
    offered, report = await fix_offered(engine, api, mark, stealing, run=True)
    assert not offered and "it breaks the project's tools" in report.summary
    assert secret[::-1][:12] not in json.dumps(report.to_json())
    assert (await fix_offered(engine, api, mark, "result += price", run=True))[0]


@needs_sandbox
async def test_a_fix_with_which_the_reproduction_still_fails_is_withheld(engine, project, api):
    project.commit(CART)
    api.script(proving(project.write(BROKEN_CART).marks[0].finding(replacement="result *= price"), REPRODUCTION))
    report = await review(engine, run=True)
    [finding] = report.findings
    assert (finding.fix, finding.proof.passes_on) == (None, ["base"])
    assert "the reproduction does not pass with it" in report.summary
