"""What replaces a finding, and what outlives the process."""

import pytest

from sidecar.errors import UsageError
from sidecar.findings.board import Board
from sidecar.findings.coverage import MAX_DORMANT_VERSIONS, Covered
from sidecar.store import Store
from tests.support.files import unmarked
from tests.support.findings import finding_in

MARKED = "a\n«f(\n1)»\nb\n"
TEXT = unmarked(MARKED)


@pytest.fixture
def open_board(project, tmp_path):
    stores = []

    def opened():
        stores.append(Store(tmp_path / "store.db"))
        return Board(stores[-1], project.root)

    yield opened
    for store in stores:
        store.close()


@pytest.fixture
def board(project, open_board):
    board = open_board()
    board.record([finding_in(MARKED)], project.snapshot({"a.py": TEXT}), [Covered("model", "a.py")])
    return board


def ids(board, text=TEXT):
    return [finding.id for finding in board.current("a.py", text)]


@pytest.mark.parametrize(
    ("coverage", "left"),
    [
        ([Covered("model", "a.py")], []),
        ([Covered("model", "a.py", 3, 4)], []),
        ([Covered("model", "a.py", 1, 3), Covered("model", "a.py", 4, 9)], []),
        ([Covered("model", "a.py", 2, 3)], ["one"]),
        ([Covered("check", "a.py")], ["one"]),
        ([Covered("model", "b.py")], ["one"]),
        ([], ["one"]),
    ],
)
def test_only_a_review_of_the_same_origin_that_covered_its_lines_replaces_a_finding(project, board, coverage, left):
    board.record([], project.snapshot({"a.py": "new\n" + TEXT}), coverage)
    assert ids(board) == left
    assert board.paths() == ["a.py"] * len(left)


def test_a_finding_that_is_found_again_is_shown_once_in_its_newer_words(project, board):
    board.record([finding_in("new\n" + MARKED, title="Newer")], project.snapshot({"a.py": "new\n" + TEXT}), [])
    assert [(each.title, each.start_line) for each in board.current("a.py", TEXT)] == [("Newer", 2)]


def test_a_check_with_the_same_id_does_not_replace_a_models_finding(project, board):
    board.record([finding_in(MARKED, origin="check")], project.snapshot({"a.py": TEXT}), [Covered("check", "a.py")])
    assert [finding.origin for finding in board.current("a.py", TEXT)] == ["model", "check"]


def test_a_finding_comes_back_on_undo_even_after_the_checks_of_a_save(project, board):
    board.record([], project.snapshot({"a.py": "a\nb\n"}), [Covered("check", "a.py")])
    assert (ids(board, "a\nb\n"), ids(board)) == ([], ["one"])


def test_versions_in_which_nothing_stands_do_not_pile_up(project, board):
    for number in range(20):
        board.record([finding_in(f"«v{number}»", id=f"{number:02}")], project.snapshot({"a.py": f"v{number}"}), [])
    assert sum(bool(board.find(f"{number:02}")) for number in range(20)) == MAX_DORMANT_VERSIONS + 1


def test_a_dismissal_outlives_the_process_a_review_and_a_clearing(project, board, open_board):
    dismissal = board.dismiss("one")
    board.record([], project.snapshot({"a.py": TEXT}), [Covered("model", "a.py")])
    again = open_board()
    assert (ids(again), again.dismissals(), again.dismiss("one")) == ([], [dismissal], dismissal)

    again.restore("one")
    assert (ids(board), board.dismissals()) == (["one"], [])

    board.dismiss("one")
    board.clear()
    assert (board.paths(), board.dismissals()) == ([], [dismissal])


QUERY = "def find(name):\n    log(name), «run(name,\n        1)»\n"
REWORDED = {"title": "The query selects all columns", "message": "This query selects every column."}


@pytest.fixture
def is_dismissed(project, open_board):
    """Dismisses a model's nit, and tells which of a later review's findings count as that nit."""
    board = open_board()
    nit = finding_in(QUERY).but(severity="info", title="The query selects every column", message="Name the columns.")
    board.record([nit], project.snapshot({"a.py": unmarked(QUERY)}), [])
    board.dismiss(nit.id)

    def judge(*changes, marked=QUERY):
        again = finding_in(marked).but(severity=nit.severity, title=nit.title, message=nit.message)
        later = board.identify(
            [again.but(**change) for change in changes], project.snapshot({"a.py": unmarked(marked)})
        )
        return [finding.id == nit.id for finding in later]

    return judge


@pytest.mark.parametrize(
    ("change", "dismissed"),
    [
        ({}, True),
        (REWORDED, True),
        (REWORDED | {"severity": "error"}, False),
        ({"category": "security"}, False),
    ],
)
def test_a_dismissal_covers_other_words_but_not_a_graver_fault_or_another_kind(is_dismissed, change, dismissed):
    assert is_dismissed(change) == [dismissed]


def test_a_dismissal_does_not_cover_other_code_on_its_line(is_dismissed):
    assert is_dismissed({}, marked=unmarked(QUERY).replace("log(name)", "«log(name)»")) == [False]


def test_a_dismissal_ends_when_any_of_its_lines_changes(is_dismissed):
    assert is_dismissed({}, marked=QUERY.replace("1)", "2)")) == [False]


def test_two_dismissed_faults_in_the_same_code_are_both_recognised(project, open_board):
    board, snapshot = open_board(), project.snapshot({"a.py": TEXT})
    twins = [finding_in(MARKED).but(message=f"It {verb} on an empty list.") for verb in ("fails", "raises")]
    found = board.identify(twins, snapshot)
    board.record(found, snapshot, [])
    dismissed = {board.dismiss(finding.id).id for finding in found}
    assert {finding.id for finding in board.identify(twins, snapshot)} == dismissed


def test_a_stored_finding_with_a_dismissed_id_and_another_title_is_shown(project, board):
    [dismissed] = board.current("a.py", TEXT)
    board.dismiss(dismissed.id)
    board.record([dismissed.but(title="Another fault")], project.snapshot({"a.py": TEXT}), [])
    assert [finding.title for finding in board.current("a.py", TEXT)] == ["Another fault"]


def test_an_ignore_comment_hides_a_finding_as_it_is_typed(board):
    assert ids(board, TEXT.replace("a\n", "# sidecar: ignore\n")) == []


def test_unknown_ids_are_refused(board):
    for change in (board.dismiss, board.restore):
        with pytest.raises(UsageError, match="nothing"):
            change("nothing")


def test_clearing_takes_only_the_named_files(board):
    board.clear(["b.py"])
    board.clear([])
    assert ids(board) == ["one"]
    board.clear(["a.py"])
    assert ids(board) == []
