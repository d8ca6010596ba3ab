from pathlib import Path

import pytest

from auditor.cli import main
from rules.rule import all_rules

REFERENCE = Path(__file__).parents[3] / "docs" / "rules.md"


def test_every_rule_is_listed_and_has_a_page(capsys):
    assert main(["explain"]) == 0
    listed = capsys.readouterr().out.split()
    for rule in all_rules().values():
        assert rule.id in listed
        assert main(["explain", rule.id]) == 0
        page = capsys.readouterr().out
        assert rule.why in page
        assert (page.count("지적하는 예 "), page.count("지적하지 않는 예 ")) == (len(rule.firing), len(rule.silent))


@pytest.mark.parametrize("name", ["set-order-1a2b3c", "[set-order]", "SET_ORDER"])
def test_a_rule_is_found_as_a_reader_would_copy_it(capsys, name):
    assert main(["explain", name]) == 0
    assert capsys.readouterr().out.startswith("set-order: ")


def test_an_unknown_rule_gets_a_suggestion(capsys):
    assert main(["explain", "set-ordre"]) == 2
    assert "`set-order`" in capsys.readouterr().err


def test_the_reference_is_current(capsys):
    assert main(["explain", "--markdown"]) == 0
    is_current = capsys.readouterr().out == REFERENCE.read_text(encoding="utf-8")
    assert is_current, "run: auditor explain --markdown > docs/rules.md"
