"""To renew the snapshot, run `auditor demo` and copy its audit.json and report.md into `snapshot/`."""

import json
from pathlib import Path

import pytest

from auditor.cli import main
from benchmarks import report_check
from reports.record.model import load_audit
from reports.student.render import render_files
from tests.support.repositories import git, write_tree

SNAPSHOT = Path(__file__).with_name("snapshot")


def essence(folder):
    """What no machine's speed or interpreter can change."""
    record = json.loads((folder / "audit.json").read_bytes())
    charged = {
        charge["finding"] for result in record["assignments"] for charge in result["charges"] if charge["points"]
    }
    findings = [(f["id"], f["severity"], f["path"], f["line"]) for f in record["findings"] if f["id"] in charged]
    return [(result["entry"], result["status"], result["score"]) for result in record["assignments"]], sorted(findings)


def test_the_saved_record_renders_to_the_saved_report():
    assert render_files(load_audit(SNAPSHOT))["report.md"].decode() == (SNAPSHOT / "report.md").read_text("utf-8")


def test_the_demo_audits_its_sample_and_diagnoses_the_wrong_program_and_the_typo(tmp_path):
    assert main(["demo", "--out", str(tmp_path)]) == 0
    assert essence(tmp_path) == essence(SNAPSHOT)
    audit = load_audit(tmp_path)
    [wrong] = [finding for finding in audit.findings if finding.scope == "result"]
    [cause] = [finding for finding in audit.findings if finding.id == wrong.cause]
    assert (cause.path, cause.line, cause.fix.status) == ("hw1/apriori.py", 45, "verified")
    assert cause.counterexample.expected != cause.counterexample.actual
    [typo] = [finding for finding in audit.findings if finding.rule == "lost-assignment"]
    assert (typo.basis, typo.fix.status) == ("proven", "verified")
    assert {f.rule: f.commit for f in audit.findings if f.cause == typo.id} == dict.fromkeys(
        ["dead-option", "regression"], typo.commit
    )
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "-q", "sample.bundle", str(clone))
    assert report_check.problems_of(tmp_path, clone) == []
    costs = report_check.replay_costs(tmp_path, audit)
    assert costs.keys() == {finding.id for finding in audit.findings if finding.evidence}
    assert main(["replay", str(tmp_path), typo.id]) == main(["replay", str(tmp_path), cause.id]) == 0
    promised, _ = report_check.forecasts(tmp_path)["A1"]
    assert report_check.marked_again(tmp_path, clone, "A1") == promised > audit.assignments[0].score


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("· 감점 12점", "· 감점 11점", "the cards charge"),
        (" −3", " −4", "do not give the score"),
        ("치명적 2건", "치명적 3건", "miscounted"),
        ("906개", "98,765개", "not in the record"),
        ("#ledger", "#nowhere", "links to"),
    ],
)
def test_the_checker_notices_a_report_that_departs_from_its_record(tmp_path, old, new, complaint):
    audit = load_audit(SNAPSHOT)
    files = render_files(audit)
    write_tree(tmp_path, files | {"report.md": files["report.md"].replace(old.encode(), new.encode())})
    problems = [*report_check.wrong_numbers(tmp_path, audit), *report_check.broken_links(tmp_path)]
    assert any(complaint in problem for problem in problems)
