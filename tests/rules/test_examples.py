"""Every static rule against its own examples."""

import re

import pytest

from rules.examples import example_files
from rules.finding import Finding, Skip
from rules.repair.fixes import fixed_files
from rules.rule import static_rule, static_rule_ids, static_rules
from rules.source.project import Project
from rules.static import run_static
from rules.triggers import WORDS, triggered

RULES = [rule for rule in static_rules() if rule.check]
HANGUL = re.compile("[가-힣]")


def each(rules):
    return pytest.mark.parametrize("rule", rules, ids=lambda rule: rule.id)


def examples(kind):
    cases = [
        pytest.param(rule, example_files(example), id=f"{rule.id}-{number}")
        for rule in RULES
        for number, example in enumerate(getattr(rule, kind))
    ]
    return pytest.mark.parametrize(("rule", "files"), cases)


def findings(rule, files):
    results = run_static(Project(files), [rule])
    assert not [result for result in results if isinstance(result, Skip) and "내부 오류" in result.reason]
    return [result for result in results if isinstance(result, Finding)]


def test_ids_are_unique():
    ids = [rule.id for rule in static_rules()]
    assert len(ids) == len(set(ids))


@each(RULES)
def test_rule_explains_itself_in_korean_and_has_examples(rule):
    assert all(HANGUL.search(text) for text in (rule.name, rule.why, rule.remedy))
    assert rule.firing
    assert rule.silent


@examples("firing")
def test_fires(rule, files):
    found = findings(rule, files)
    assert found
    assert all(one.rule == rule.id and HANGUL.search(one.title) for one in found)


@examples("firing")
def test_the_hook_loads_the_rule_for_its_example(rule, files):
    project = Project(files)
    if any(found.path in project.sources for found in findings(rule, files)) and rule.id != "committed-junk":
        assert rule.id in triggered([*project.sources, *(module.text for module in project.modules)], [])


def test_a_rule_is_found_by_its_id():
    assert [static_rule(name) for name in static_rule_ids()] == static_rules()
    assert [rule.id for rule in static_rules()] == static_rule_ids()
    assert WORDS.keys() <= set(static_rule_ids())


@examples("silent")
def test_stays_silent(rule, files):
    project = Project(files)
    assert not [path for path in project.sources if project.problem(path)], "an example that is not read proves nothing"
    assert findings(rule, files) == []


@examples("firing")
def test_ids_survive_moved_lines(rule, files):
    moved = {path: b"\n\n" + data if path.endswith((".py", ".pyx")) else data for path, data in files.items()}
    assert [found.id for found in findings(rule, moved)] == [found.id for found in findings(rule, files)]


@each([rule for rule in RULES if rule.fix])
def test_a_fix_removes_its_finding(rule):
    fixed = 0
    for files in map(example_files, rule.firing):
        before = findings(rule, files)
        for found in before:
            changed = fixed_files(Project(files), found)
            assert not isinstance(changed, Skip)
            if changed:
                fixed += 1
                after = {**files, **changed}
                assert not [path for path in changed if Project(after).problem(path)]
                assert len(findings(rule, after)) < len(before)
    assert fixed
