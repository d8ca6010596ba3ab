"""Audit records made by hand, for testing what reads them."""

import itertools
from pathlib import Path

from reports.grading.grade import grade
from reports.record.model import AssignmentResult, Audit, CaseResult, Rubric, RuleText, Settings, Submission
from reports.record.overrides import Overrides
from rules.finding import Finding

FIXTURES = Path(__file__).parents[1] / "reports" / "fixtures"
_numbers = itertools.count()


def finding(severity="major", rule=None, **fields):
    """Of a rule of its own, unless one is named."""
    number = next(_numbers)
    usual = {"title": f"지적 {number}", "basis": "proven", "assignment": "A1", "key": str(number)}
    return Finding(rule=rule or f"rule{number}", severity=severity, **usual | fields)


def wrong_result(**fields):
    return finding("critical", "wrong-result", scope="result", **fields)


def assignment(name="A1", status="ran", quality="right", **fields):
    ran = status in ("ran", "ran-adapted")
    case = CaseResult(
        id="small",
        status=status,
        quality=quality if ran else None,
        summary="20개 중 19개를 맞혔다." if ran else "",
        metrics={"correct": 19} if ran else {},
        reference={"correct": 20},
        baselines={"다수결": {"correct": 11}},
        cpu=0.5,
    )
    usual = {"title": "분류", "entry": "main.py", "metric": "correct", "metric_label": "맞힌 수", "cases": [case]}
    absent = {"entry": None, "cases": []} if status == "absent" else {}
    return AssignmentResult(id=name, status=status, **usual | absent | fields)


def record(findings=(), assignments=None, name="kim", fingerprint="a" * 32, theme="correctness", **fields):
    """A graded audit."""
    rules = {
        f.rule: RuleText(
            name=f"{f.rule} 규칙", why=f"{f.rule} 이유.", remedy=f"{f.rule} 처방.", theme=theme, minutes=10
        )
        for f in findings
    }
    usual = {
        "submission": Submission(name=name, kind="folder", audited="files", fingerprint=fingerprint),
        "settings": Settings(version="0.1.0", course="과목", budget=60, ran=True, sandbox="bubblewrap"),
        "rubric": Rubric(critical=12, major=5, minor=1),
        "rules": rules,
    }
    return grade(Audit(assignments=assignments or [assignment()], findings=list(findings), **usual | fields))


def overrides(*entries):
    return Overrides(overrides=[{"submission": "kim", "reason": "직접 확인함"} | entry for entry in entries])
