import json
from pathlib import Path

import jsonschema
import pytest

from reference_impls.common.errors import InputError
from reports.grading.grade import grade
from reports.record.model import dump_audit, load_audit
from reports.record.overrides import load_overrides
from reports.record.schema import schema_text
from tests.support.records import FIXTURES, finding, record

PUBLISHED = Path(__file__).parents[2] / "docs" / "audit.schema.json"


def test_the_published_schema_is_current():
    published = json.loads(PUBLISHED.read_text(encoding="utf-8"))
    assert published == json.loads(schema_text()), "run: python -m reports.record.schema > docs/audit.schema.json"


def test_old_and_new_records_meet_the_schema():
    validator = jsonschema.Draft202012Validator(json.loads(PUBLISHED.read_bytes()))
    old = FIXTURES / "audit-1.json"
    for saved in (old.read_bytes(), dump_audit(load_audit(old))):
        validator.validate(json.loads(saved))
    assert not validator.is_valid(json.loads(old.read_bytes().replace(b'"critical",', b'"fatal",')))


def test_format_1_files_still_open_and_grade_the_same():
    """These fixtures stand for files that users have kept. Never regenerate them."""
    audit = load_audit(FIXTURES / "audit-1.json")
    assert [a.score for a in audit.assignments] == [a.score for a in grade(audit).assignments] == [86, 99, None]
    overrides = load_overrides(FIXTURES / "overrides-1.toml")
    decided = grade(audit, overrides)
    assert ([a.score for a in decided.assignments], decided.score, decided.grade) == ([86, 99, 85], 90, "A")
    assert overrides.corrections("other") == {"A2": ("src/main.py", "--train {0} --test {1} --out {2}", None)}


def test_a_record_comes_back_as_it_was_saved(tmp_path):
    for audit in (load_audit(FIXTURES / "audit-1.json"), record([finding(path="a\udcb0\n 1.py", detail="\n  -2")])):
        (tmp_path / "audit.json").write_bytes(dump_audit(audit))
        assert load_audit(tmp_path) == audit


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        (None, "읽을 수 없다"),
        (b'{"format": 1,', "깨져"),
        (b'{"format": 2}', "업그레이드"),
        (b"{}", "submission"),
        (b"[]", "최상위"),
    ],
)
def test_a_bad_record_names_its_cause(tmp_path, saved, named):
    if saved:
        (tmp_path / "audit.json").write_bytes(saved)
    with pytest.raises(InputError, match=named):
        load_audit(tmp_path)
