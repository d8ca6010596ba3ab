from auditor.pipeline.excerpts import with_excerpts
from auditor.pipeline.ledger import Ledger
from rules.finding import Finding, Place


def finding(**fields):
    return Finding(rule="some-rule", title="제목", severity="minor", basis="read", **fields)


def test_a_rule_that_crashes_keeps_its_earlier_results_and_is_listed(error_log):
    def results():
        yield finding()
        raise ZeroDivisionError("oops")

    ledger = Ledger()
    ledger.take("규칙", results, "A1")
    [skip] = ledger.skipped
    assert list(ledger.findings.values()) == [finding()]
    assert (skip.assignment, "ZeroDivisionError" in skip.reason) == ("A1", True)
    assert str(error_log) in skip.reason
    assert "raise ZeroDivisionError" in error_log.read_text()


def test_near_places_share_an_excerpt_and_far_ones_get_their_own():
    files = {"a.py": "".join(f"줄{n}\r\n" for n in range(1, 61)).encode("cp949")}
    related = (Place("a.py", 7, "near"), Place("a.py", 50, "far"), Place("gone.py", 1))
    near, far = with_excerpts(finding(path="a.py", line=4, note="here", related=related), files).excerpts
    assert (near.first_line, near.lines[2], near.notes) == (2, "줄4", ((4, "here"), (7, "near")))
    assert (far.first_line, len(far.lines), far.notes) == (48, 5, ((50, "far"),))
