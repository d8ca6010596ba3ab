"""To renew the snapshot, run `auditor demo` and copy its audit.json and report.md into `snapshot/`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from auditor.cli import main
from auditor.demo.history import build_sample
from benchmarks import report_check
from reference_impls.common.errors import InputError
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
    assert "/ supports[left]\n" in cause.fix.diff  # as the README shows it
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
    promise, marked = report_check.forecasts(tmp_path)["A1"], report_check.marked_again(tmp_path, clone, "A1")
    assert marked.score == promise.score and report_check.keeps_promise(audit, promise, marked)
    assert not report_check.keeps_promise(audit, replace(promise, score=promise.score - 1), marked)
    assert not report_check.keeps_promise(audit, promise, audit.assignments[0])
    (tmp_path / "bundle" / "manifest.json").unlink()
    with pytest.raises(InputError):
        report_check.replay_costs(tmp_path, audit)


@pytest.fixture(scope="module")
def saved():
    audit = load_audit(SNAPSHOT)
    return audit, render_files(audit)


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("report.md", "· 감점 12점", "· 감점 11점", "the cards charge"),
        ("report.md", " −3", " −4", "do not give the score"),
        ("report.md", "치명적 2건", "치명적 3건", "miscounted"),
        ("report.md", "12가지 중 8가지", "12가지 중 9가지", "miscounted"),
        ("report.md", "필수 케이스 2개를 모두", "필수 케이스 3개를 모두", "miscounted"),
        ("report.md", "총점 ", "총점 1", "the total"),
        ("report.md", "| B |", "| A |", "the mark"),
        ("report.md", "(감점 12점):", "(감점 13점):", "a step"),
        ("report.md", "906개", "98,765개", "not in the record"),
        ("report.md", "346행 중", "906행 중", "not in the record"),
        ("report.md", "apriori.py:45`", "apriori.py:4`", "not in the record"),
        ("report.md", "#ledger", "#nowhere", "links to"),
        ("report.html", "906개", "907개", "not on the page"),
        ("appendix.html", "100점 → ", "100점 → 1", "the appendix's ledger"),
        ("appendix.html", 'id="ledger"', 'id="gone"', "links to"),
        ("results.json", '"score": ', '"score": 1', "another score"),
    ],
)
def test_the_checker_notices_a_report_that_departs_from_its_record(tmp_path, saved, name, old, new, complaint):
    audit, files = saved
    write_tree(tmp_path, files | {name: files[name].replace(old.encode(), new.encode())})
    problems = [*report_check.wrong_numbers(tmp_path, audit), *report_check.broken_links(tmp_path)]
    assert any(complaint in problem for problem in problems)


def test_the_checker_notices_patches_that_are_not_those_of_the_page(tmp_path, saved):
    (audit, files), clone = saved, tmp_path / "clone"
    build_sample(clone)
    first = min(name for name in files if name.startswith("patches/located"))
    changes = {
        "": {},
        "does not apply": {first: files[first].replace(b"\n-", b"\n- ").replace(b"\n- --", b"\n---")},
        "all.patch is not": {"all.patch": files[first]},
        "a diff on the page": {"report.md": files["report.md"].replace(b"\n+ ", b"\n+  ")},
        "does not link": {"patches/stray.patch": files[first]},
    }
    for number, (complaint, changed) in enumerate(changes.items()):
        problems = list(report_check.failing_patches(write_tree(tmp_path / str(number), files | changed), clone, audit))
        assert any(complaint in problem for problem in problems) if complaint else not problems
