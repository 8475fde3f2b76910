"""From a model's claims to the findings in a Report, and what a failure looks like."""

import threading

import pytest

from sidecar.engine.engine import Engine
from tests.support.api import Failure, Turn, call, hang, reviewer, submit, text, verdict
from tests.support.review import BROKEN_CART, CART, finders, modules, review, reviewed_paths, skipped, verifiers

SUBTRACTS = {"title": "Prices are subtracted", "message": "Any basket gives a negative total."}
REWORDED = {"title": "Total is negative", "message": "Subtracting makes the basket total negative."}
ROUNDS = {"title": "Floats lose cents", "message": "Binary fractions drift over a long order."}


@pytest.fixture
def bug(project):
    project.commit(CART)
    return project.write(BROKEN_CART).marks[0]


def standing(engine, project):
    return engine.board.current("cart.py", project.read("cart.py"))


async def test_a_finding_goes_to_a_verifier_with_a_fresh_context(engine, api, bug):
    found = submit("Finder's words", findings=[bug.finding(**SUBTRACTS, replacement="result += price")])
    api.script(call("file_read", path="cart.py"), found, verdict())
    report = await review(engine)
    [finding], [verifier] = report.findings, verifiers(api)
    assert (finding.start_line, finding.verified, finding.fix.replacement) == (4, True, "result += price")
    assert len(verifier.messages) == 1
    assert SUBTRACTS["message"] in verifier.brief
    assert "-|        result += price" in verifier.brief
    assert "file_read" in verifier.tools
    assert report.summary.startswith("Reviewed the uncommitted changes (1 file): 1 error.")


async def test_the_reviewer_s_summary_is_shown_with_its_citations_checked_and_is_cached(engine, api, bug):
    api.script(submit("I traced cart.py:4.\n\nI could not see cart.py:900.", findings=[]))
    words = "I traced cart.py:4. I could not see cart.py:900 (unverified)."
    assert (await review(engine)).summary.endswith(f"\n\nThe reviewer says: {words}")
    assert (await review(engine)).summary.endswith(f"\n\nThe reviewer said earlier: {words}")
    assert len(api.requests) == 1


async def test_a_short_name_means_the_file_in_the_brief(engine, project, api):
    project.commit("#- src/fixtures.py\na = 1\n#- testing/fixtures.py\na = 1\n")
    [mark] = project.write("#- src/fixtures.py\n«a = 2»\n").marks
    api.script(reviewer(mark.finding(message="See fixtures.py:1.")))
    assert (await review(engine, thoroughness="quick")).findings[0].message == "See src/fixtures.py:1."


async def test_refuted_and_invented_claims_are_rejected_and_counted(engine, api, bug):
    invented = [bug.finding(path="nowhere/x.py"), bug.finding(quote="never written", start_line=900)]
    api.script(submit(findings=[bug.finding(), *invented]), verdict("refuted", "Prices are negative here."))
    report = await review(engine)
    assert (report.status, report.findings, len(report.rejected)) == ("completed", (), 3)
    assert "was refuted: Prices are negative here." in report.rejected[-1].reason
    assert "3 claims rejected" in report.summary


async def test_a_replacement_that_breaks_the_file_is_not_offered(engine, api, bug):
    api.script(reviewer(bug.finding(replacement="result += (price")))
    assert [finding.fix for finding in (await review(engine)).findings] == [None]


async def test_a_quick_review_skips_verification_and_says_so(engine, api, bug):
    api.script(reviewer(bug.finding()))
    report = await review(engine, thoroughness="quick")
    assert ([finding.verified for finding in report.findings], verifiers(api)) == ([False], [])
    assert report.status == "completed"
    assert "skips verification" in report.summary


async def test_very_thorough_adds_three_finders_and_merges_what_they_agree_on(engine, api, bug):
    def answer(request):
        wording = REWORDED | {"severity": "warning"} if "attacker" in request.brief else SUBTRACTS
        return reviewer(bug.finding(**wording))(request)

    api.script(answer)
    report = await review(engine, thoroughness="very_thorough")
    assert len({request.brief for request in finders(api)}) == 4
    assert ([finding.title for finding in report.findings], len(verifiers(api))) == ([SUBTRACTS["title"]], 1)


async def test_two_problems_on_one_line_have_two_ids_and_are_dismissed_apart(engine, api, bug):
    api.script(reviewer(bug.finding(**SUBTRACTS), bug.finding(**ROUNDS)))
    ids = {finding.title: finding.id for finding in (await review(engine)).findings}
    assert len(set(ids.values())) == 2
    engine.board.dismiss(ids[SUBTRACTS["title"]])
    assert [finding.id for finding in (await review(engine)).findings] == [ids[ROUNDS["title"]]]
    api.script(reviewer(bug.finding(**SUBTRACTS)))
    assert not (await review(engine, fresh=True)).findings


async def test_findings_in_a_change_are_the_change_s(engine, project, api):
    project.commit(
        CART + "    #- pay.py\n    def pay():\n        return «total([])»\n    def log():\n        «print(1)»\n"
    )
    project.commit("#- far.py\n«limit = 1»\n")
    project.write(BROKEN_CART.replace("name.split()", "«name.split()»"))
    caller, bystander, far, bug, old = project.marks
    claims = [mark.finding() for mark in (caller, bystander, bug, old)] + [
        far.finding(related=[bug.claim(note="Here")])
    ]
    api.script(submit(findings=claims), lambda _: verdict())
    report = await review(engine)
    assert [finding.quote for finding in report.findings] == [bug.quote, far.quote, caller.quote]
    assert [(place.path, place.note) for place in report.findings[1].related] == [("cart.py", "Here")]
    assert ["outside the change" in omission.reason for omission in report.rejected] == [True, True]


async def test_a_quote_of_removed_lines_anchors_where_they_were_even_after_a_rename(engine, project, api):
    guarded = "#- old.py\ndef mean(values):\n    if not values:\n        return 0\n    count = len(values)\n"
    project.commit(guarded + "    return sum(values) / count\n")
    (project.root / "old.py").unlink()
    project.write("#- new.py\ndef mean(values):\n    «count = len(values)»\n    return sum(values) / count\n")
    api.script(reviewer(project.marks[0].finding(quote="if not values:")))
    assert [(each.path, each.start_line) for each in (await review(engine)).findings] == [("new.py", 2)]


HELPERS = (
    "#- tools.py\ndef first():\n    return 1\n\n\n"
    "{gone}def middle():\n    return 2\n\n\n"
    "def last():\n    return {edited}\n"
)
AUDIT = "def audit(user):\n    log.write(user)\n\n\n"


@pytest.mark.parametrize("quote", ["log.write(user)", "def audit(user):", "    -|    log.write(user)"])
@pytest.mark.parametrize(
    ("before", "stands_at"),
    [
        (HELPERS.format(gone=AUDIT, edited=3), "def middle():"),
        (HELPERS.format(gone="", edited=3).replace("def first", AUDIT + "def first"), "def first():"),
        (HELPERS.format(gone="", edited=3).replace("return 1\n", "return 1\n\n\n\n" + AUDIT), "def middle():"),
        (HELPERS.format(gone="", edited=3) + "\n\n" + AUDIT, "return 4"),
    ],
)
async def test_a_finding_on_a_deleted_function_is_kept_where_it_stood(engine, project, api, before, stands_at, quote):
    project.commit(before)
    project.write(HELPERS.format(gone="", edited="«4»"))
    api.script(reviewer(project.marks[0].finding(quote=quote)))
    assert [finding.quote for finding in (await review(engine)).findings] == [stands_at]


@pytest.mark.parametrize(
    ("after", "stands_at"),
    [("def save():\n    write()\n\n\ndef load():\n    pass\n", "write()"), ("", ""), ("\n\n", "")],
)
async def test_a_finding_on_the_removed_end_of_a_block_stays_in_it(engine, project, api, after, stands_at):
    project.commit("#- disk.py\ndef save():\n    write()\n    «flush()»\n\n\ndef load():\n    pass\n")
    project.write_bytes("disk.py", after.encode())
    api.script(reviewer(project.marks[0].finding()))
    assert [finding.quote for finding in (await review(engine)).findings] == [stands_at]


async def test_a_deleted_function_is_shown_again_when_the_finding_on_it_is_out_of_date(engine, project, api):
    project.commit(HELPERS.format(gone=AUDIT, edited=3))
    project.write(HELPERS.format(gone="", edited="«4»"))
    api.script(reviewer(project.marks[0].finding(quote="log.write(user)")))
    await review(engine)
    project.write(HELPERS.format(gone="", edited=5))
    await review(engine)
    assert "-|    log.write(user)" in finders(api)[-1].brief


async def test_a_dismissal_survives_shifts_and_rewording_and_is_a_hint(engine, project, api, bug):
    api.script(reviewer(bug.finding(**SUBTRACTS)))
    [finding] = (await review(engine)).findings
    engine.board.dismiss(finding.id)
    api.requests.clear()
    assert not (await review(engine)).findings
    assert not api.requests

    project.write(BROKEN_CART.replace("    def total", "    import os\n    def total"))
    api.script(reviewer(bug.finding(**REWORDED)))
    report = await review(engine)
    assert (report.findings, verifiers(api)) == ((), [])
    assert SUBTRACTS["title"] in finders(api)[0].brief
    assert "Not shown: 1 dismissed." in report.summary

    engine.board.restore(finding.id)
    assert [(each.id, each.verified) for each in (await review(engine)).findings] == [(finding.id, True)]


async def test_a_dismissal_does_not_hide_another_problem_on_its_line(engine, api, bug):
    api.script(reviewer(bug.finding(**SUBTRACTS, quote="result -=")))
    engine.board.dismiss((await review(engine)).findings[0].id)
    api.script(reviewer(bug.finding(**ROUNDS, quote="= price")))
    assert [finding.title for finding in (await review(engine, fresh=True)).findings] == [ROUNDS["title"]]


async def test_an_ignore_comment_and_the_lowest_severity_silence_findings(engine, project, api, user_settings):
    user_settings(review={"minSeverity": "warning"})
    ignored, minor, kept = project.write("#- a.py\n«a = 1»  # sidecar: ignore\n«b = 2»\n«c = 3»\n").marks
    api.script(reviewer(ignored.finding(), minor.finding(severity="info"), kept.finding(severity="warning")))
    report = await review(engine, paths=["a.py"])
    assert ([finding.quote for finding in report.findings], len(verifiers(api))) == ([kept.quote], 1)


@pytest.mark.parametrize(("no_model", "status"), [(True, "completed"), (False, "partial")])
async def test_with_no_model_the_checks_run_and_the_summary_says_so_first(project, no_model, status):
    project.commit(CART + "    #- pay.py\n    from cart import total\n")
    project.write(CART.replace("def total", "def add_up"))
    async with Engine(project.root) as engine:
        report = await review(engine, no_model=no_model)
    assert (report.status, report.stop_reason, report.model) == (status, "no_model", None)
    assert [(finding.path, finding.origin) for finding in report.findings] == [("pay.py", "check")]
    assert "No model was used" in report.statement
    assert ("ANTHROPIC_API_KEY" in report.summary) != no_model


async def test_a_failed_verifier_leaves_the_finding_unverified_and_uncached(engine, api, bug):
    api.script(submit(findings=[bug.finding()]), lambda _: Failure(400))
    report = await review(engine)
    assert (report.status, [finding.verified for finding in report.findings]) == ("partial", [False])
    assert "1 finding could not be verified" in report.summary
    api.script(reviewer(bug.finding()))
    assert [finding.verified for finding in (await review(engine)).findings] == [True]


@pytest.mark.parametrize(
    ("reply", "status"),
    [(Failure(401), "failed"), (Turn([text("No.")], "refusal"), "failed"), (text("Looks fine."), "partial")],
)
async def test_a_failure_is_no_clean_review_and_clears_no_finding(engine, project, api, bug, reply, status):
    api.script(reviewer(bug.finding()))
    await review(engine)
    api.script(lambda _: reply)
    report = await review(engine, fresh=True)
    assert (report.status, list(skipped(report))) == (status, ["cart.py"])
    assert "no findings" not in report.summary
    assert ("Looks fine." in report.summary) == (status == "partial")
    assert standing(engine, project)
    api.script(reviewer())
    assert not (await review(engine)).cached
    assert not standing(engine, project)


async def test_a_review_of_a_change_clears_only_the_lines_that_it_saw(engine, project, api, bug):
    project.commit()
    api.script(reviewer(bug.finding()))
    await review(engine, paths=["cart.py"])
    project.write(BROKEN_CART.replace("name.split()", "name.split(',')"))
    api.script(reviewer())
    assert (await review(engine)).status == "completed"
    assert standing(engine, project)


async def test_shards_run_side_by_side(engine, project, api):
    project.write(modules(25, lines=3))
    together = threading.Barrier(3, timeout=60)
    api.script(lambda _: [together.wait(), submit()][1])
    assert (await review(engine, paths=["."])).status == "completed"


async def test_what_the_cost_cap_leaves_out_is_listed_and_a_second_review_takes_it_up(
    engine, project, api, user_settings
):
    user_settings(limits={"maxCostUsd": 0.08})
    project.write(modules(40))
    api.script(lambda request: Turn([submit()], usage={"input_tokens": len(request.everything) // 3}))
    report = await review(engine, paths=["."])
    left_out, done = skipped(report), reviewed_paths(api)
    assert (report.status, report.stop_reason) == ("partial", "max_cost")
    assert report.usage.cost_usd <= 0.08
    assert done
    assert sorted([*done, *left_out]) == [f"part{number:02}.py" for number in range(40)]
    assert all("limits.maxCostUsd" in reason for reason in left_out.values())
    assert f"incomplete, with {len(done)} of 40 files reviewed" in report.summary
    api.requests.clear()
    user_settings()
    assert (await review(engine, paths=["."])).status == "completed"
    assert reviewed_paths(api) == sorted(left_out)


async def test_one_failed_shard_does_not_cost_the_others(engine, project, api):
    project.write(modules(15, lines=3))
    api.script(lambda request: Failure(400) if "part14" in request.brief else submit())
    report = await review(engine, paths=["."])
    assert (report.status, sorted(skipped(report))) == ("partial", [f"part{number}.py" for number in range(10, 15)])


async def test_a_model_that_keeps_failing_is_not_tried_on_every_shard(engine, project, api, user_settings):
    user_settings(limits={"concurrency": 1})
    project.write(modules(60, lines=3))
    api.script(lambda _: Failure(401))
    report = await review(engine, paths=["."])
    assert (report.status, len(report.skipped), len(api.requests)) == ("failed", 60, 3)


async def test_the_deadline_leaves_a_partial_report(engine, api, bug, user_settings):
    user_settings(limits={"deadlineSeconds": 1})
    api.script(lambda _: hang())
    report = await review(engine)
    assert (report.status, report.stop_reason) == ("partial", "timeout")
