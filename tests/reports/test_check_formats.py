import json

import pytest

from reports.hook.check_json import render_json
from reports.hook.check_sarif import render_sarif
from reports.hook.check_text import About, Checked, blocks, render_text
from rules.finding import Excerpt, Finding, Place, Skip
from rules.rule import Rule

RULE = Rule(id="sample", name="예", why="까닭이다.", remedy="고친다.", theme="docs")


def finding(**fields):
    return Finding(**{"rule": "sample", "title": "제목", "severity": "major", "basis": "read", "path": "a.py"} | fields)


def checked(*findings, skips=()):
    return Checked(list(findings), list(skips), {"sample": About.of(RULE)}, 1)


def sarif_run(*findings, **others):
    log = json.loads(render_sarif(checked(*findings, **others), "1.0", "file:///repo"))
    assert log["version"] == "2.1.0"
    [run] = log["runs"]
    return run


@pytest.mark.parametrize(
    ("fields", "expected"),
    [({}, True), ({"severity": "minor"}, True), ({"severity": "note"}, False), ({"basis": "suspected"}, False)],
)
def test_only_a_certain_fault_blocks(fields, expected):
    assert blocks(finding(**fields), "minor") == expected


@pytest.mark.parametrize(("least", "expected"), [("major", [True, False]), (None, [False, False])])
def test_a_rule_says_from_which_severity_its_findings_change_a_result(least, expected):
    assert [blocks(finding(severity=severity), least) for severity in ("major", "minor")] == expected


def test_the_text_that_a_student_sees():
    excerpts = (Excerpt("a.py", 3, ("\t\tx = 1",), ((3, "여기"),)), Excerpt("a.py", 9, ("\tprint(y)",), ((9, ""),)))
    related = (Place("a.py", 9), Place("r.pdf", 4, "설명", page=2))
    shown = finding(line=3, detail="이렇게 된다.", excerpts=excerpts, related=related)
    assert render_text(checked(shown, finding(silenced=True), skips=[Skip("`r.hwp` 문서", "읽지 못한다.")])) == (
        "a.py:3: 중대 [sample] 제목\n"
        "  >    3 |     x = 1\n"
        "         |     ^ 여기\n"
        "       9 | print(y)\n"
        "  관련: r.pdf (2쪽, 4행) 설명\n"
        "  이유: 이렇게 된다.\n"
        "        까닭이다.\n"
        "  수정: 고친다.\n"
        "\n"
        "검사하지 못함: `r.hwp` 문서. 읽지 못한다.\n"
        "파일 1개를 검사했다. 지적 1건(중대 1). 그중 1건이 커밋을 막는다. "
        "숨긴 지적 1건은 조교의 감사 보고서에는 나온다.\n"
    )


def test_json_keeps_silenced_findings_apart():
    result = json.loads(render_json(checked(finding(line=3), finding(line=5, silenced=True))))
    assert [(f["line"], f["blocking"], f["remedy"]) for f in result["findings"]] == [(3, True, "고친다.")]
    assert [f["line"] for f in result["silenced"]] == [5]


def test_sarif_locations_are_uri_references_under_a_base_that_ends_in_a_slash():
    run = sarif_run(finding(path="hw#1/과제 a.py", line=3, related=(Place("b.py", 1), Place("b.py", 1))))
    [result] = run["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "hw%231/%EA%B3%BC%EC%A0%9C%20a.py", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 3},
    }
    assert run["originalUriBaseIds"] == {"SRCROOT": {"uri": "file:///repo/"}}
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert [location["id"] for location in result["relatedLocations"]] == [1, 2]


def test_sarif_starts_at_the_first_line_where_it_cannot_tell_the_line_of_a_cell():
    [result] = sarif_run(finding(path="a.ipynb", line=3, cell=2))["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 1}
    assert "셀 2, 3행" in result["message"]["text"]


def test_sarif_messages_hold_no_placeholder_or_link():
    [result] = sarif_run(finding(title="`{0}` `f[i](1)`"))["results"]
    assert result["message"]["text"] == "`{{0}}` `f[i] (1)`. 고친다."


def test_sarif_levels_and_notifications():
    findings = finding(), finding(severity="minor"), finding(basis="suspected"), finding(silenced=True)
    run = sarif_run(*findings, skips=[Skip("문서", "읽지 못한다.")])
    assert [result["level"] for result in run["results"]] == ["error", "warning", "note"]
    assert run["invocations"][0]["toolExecutionNotifications"][0]["message"] == {"text": "문서: 읽지 못한다."}
