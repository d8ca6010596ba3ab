import io
import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from reference_impls.common.text import quote
from reports.grading.grade import grade
from reports.layout.listing import changed_lines
from reports.record.model import load_audit
from reports.record.overrides import load_overrides
from reports.student.render import render_files, single_markdown, single_page
from reports.student.terminal import verdict
from rules.finding import Counterexample, Evidence, Excerpt, Figure, Fix, Place, Series, Skip, Table
from rules.history import Commit
from tests.support.records import FIXTURES, assignment, finding, overrides, record, wrong_result
from tests.support.repositories import git, write_tree

HOSTILE = '</title></style><img src=x>|[a](http://a.example) ``` "><blink> [/red] \x1b[2J \u202e\n# 제목 \udcff'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


def markdown(audit):
    return render_files(audit)["report.md"].decode()


def section(text, title):
    return text.split(f"\n## {title}")[1].split("\n## ")[0]


@pytest.fixture(scope="module")
def sample():
    return grade(load_audit(FIXTURES / "audit-1.json"), load_overrides(FIXTURES / "overrides-1.toml"))


def test_the_sections_come_in_the_reviews_order(sample):
    titles = [title.split(" (")[0] for title in re.findall("^## (.+)", markdown(sample), re.MULTILINE)]
    assert titles[:4] == ["총평", "A2 — 의사결정 트리", "A3 — DBSCAN", "A4 — 추천 시스템"]
    assert titles[4:] == ["저장소 전체", "지금 손본다면", "점수", "근거"]


def test_a_card_tells_the_whole_story_with_its_consequence_inside(sample):
    card = markdown(sample).split("### [치명적]")[1].split("\n### ")[0]
    told = ["hw2/tree.py:12", "감점 12점", "# ↑ 이 값은", "`--trees` 옵션이 아무것도", "2222222", "+    model ="]
    assert [card.index(part) for part in told] == sorted(card.index(part) for part in told)


def test_the_appendix_has_every_finding_and_command_that_the_report_leaves_out(sample):
    files = render_files(sample)
    appendix = Page(files["appendix.html"].decode()).text
    assert all(f.id in appendix for f in sample.findings)
    assert "auditor replay . dead-option-" in appendix and "auditor replay" not in markdown(sample)


def test_every_link_lands(sample):
    files = render_files(sample)
    pages = {name: Page(files[name].decode()) for name in ("report.html", "appendix.html")}
    for name, page in pages.items():
        assert not page.values("src") and len(set(page.values("id"))) == len(page.values("id"))
        for link in page.values("href"):
            file, _, anchor = link.partition("#")
            assert anchor in pages[file or name].values("id") if anchor else file.startswith(("data:", "in", "report"))
    assert sum(tag == "svg" for tag, _ in pages["appendix.html"].tags) == 6
    assert {link.partition("#")[0] for link in re.findall(r"\]\((.+?)\)", markdown(sample))} <= set(files)


def test_a_report_that_travels_alone_holds_its_appendix_and_refers_to_no_file(sample):
    page, text = Page(single_page(sample)), single_markdown(sample)
    ids = page.values("id")
    assert len(set(ids)) == len(ids)
    assert all(link.startswith("data:") or link[1:] in ids for link in page.values("href"))
    assert all(f.id in page.text and f.id in text for f in sample.findings)
    assert "](" not in text and "auditor replay" not in text + page.text


def test_the_overview_names_the_worst_certain_fault():
    findings = [
        finding("critical", basis="suspected", title="의심"),
        finding("minor", title="사소"),
        finding("major", title="확실"),
        gone := finding("critical", title="철회"),
    ]
    overview = section(markdown(grade(record(findings), overrides({"finding": gone.id, "dismiss": True}))), "총평")
    assert "확실" in overview
    assert not re.search("의심|사소|철회", overview)


def test_a_wrong_result_is_the_first_step_and_then_gain_for_effort():
    findings = [finding("minor", "small"), finding("major", "slow"), finding("major", "quick")]
    findings.append(wrong_result(remedy="wrong-result 처방."))
    audit = record(findings, [assignment(quality="wrong")])
    minutes = {"small": 10, "slow": 60, "quick": 1, "wrong-result": 600}
    audit.rules.update({name: text.model_copy(update={"minutes": minutes[name]}) for name, text in audit.rules.items()})
    assert re.findall(r"(\S+) 처방", section(markdown(audit), "지금 손본다면")) == [
        "wrong-result",
        "quick",
        "slow",
        "small",
    ]


def test_two_wrong_results_are_two_steps_and_a_copied_fault_is_one():
    first = finding(rule="timer", title="같은 결함")
    findings = [first, finding(rule="timer", title="같은 결함", assignment="A2", cause=first.id)]
    findings += [wrong_result(title="이것"), wrong_result(title="저것", assignment="A2")]
    text = section(
        markdown(record(findings, [assignment(name, quality="wrong") for name in ("A1", "A2")])), "지금 손본다면"
    )
    assert re.findall(r"\*\*(.+?)\*\*", text) == ["A1 (감점 26점):", "A2 (감점 26점):", "A1, A2 외 1곳 (감점 5점):"]


def test_a_pattern_needs_two_assignments_and_more_in_common_than_being_wrong():
    both, twice = [assignment("A1"), assignment("A2")], [finding(), finding(assignment="A2")]
    assert "반복되는 패턴" not in markdown(record([finding()], both, theme="speed"))
    assert "반복되는 패턴" not in markdown(record(twice, both, theme="correctness"))
    assert "A1, A2 과제가" in markdown(record(twice, both, theme="speed"))


def test_two_failures_are_two_entries():
    assert render_files(record([finding("minor", "edge-crash") for _ in "ab"]))["report.html"].count(b'"card ') == 2


def test_repeats_share_one_entry_and_none_is_lost():
    findings = [finding("minor", "same") for _ in range(9)]
    files = render_files(record(findings))
    assert files["report.html"].count(b'class="card ') == 1
    assert "나머지 4건" in files["report.md"].decode()
    assert all(f.id.encode() in files["appendix.html"] for f in findings)


@pytest.mark.parametrize("status", ["absent", "not-checked", "timed-out", "failed"])
def test_a_program_that_did_not_run_is_never_called_right(status):
    text = section(markdown(record([], [assignment(status=status)])), "총평")
    assert not re.search("통과했다|결함은 찾지 못했다", text)


def test_an_empty_submission_gets_a_short_report():
    text = markdown(record([], [assignment(name, "absent", remedy="파일을 지정한다.") for name in ("A1", "A2")]))
    assert re.findall("^## (.+)", text, re.MULTILINE) == ["총평", "점수", "근거"]
    assert text.count("조교에게 알린다") == 1 and "파일을 지정한다" not in text


def test_only_a_patch_that_was_run_is_saved_and_git_takes_it(tmp_path):
    diff = "--- a/가 나.py\t\n+++ b/가 나.py\t\n@@ -1 +1 @@\n-a = 1\r\n+a = 2\r\n"
    fixed, *others = (finding(fix=Fix(diff, status)) for status in ("verified", "ineffective", "not-run"))
    patches = {path: data for path, data in render_files(record([fixed, *others])).items() if "patches/" in path}
    assert list(patches) == [f"patches/{fixed.id}.patch"]
    git(write_tree(tmp_path, {"가 나.py": b"a = 1\r\n", **patches}), "apply", *patches)
    assert (tmp_path / "가 나.py").read_bytes() == b"a = 2\r\n"


def test_a_binary_patch_is_shown_as_its_readable_copy():
    diff = "# --- a/x.py\n# -a\n# +b\ndiff --git a/x.py b/x.py\nindex 1..2\nGIT binary patch\nliteral 2\nJcmYdH0ssJ\n\n"
    assert changed_lines(diff) == ["--- a/x.py", "-a", "+b"]


@pytest.fixture(scope="module")
def hostile():
    text, path = f"{quote(HOSTILE)} {HOSTILE}", f"{HOSTILE}.py"
    loud = finding(
        "critical",
        **dict.fromkeys(("title", "detail", "remedy"), text),
        path=path,
        line=1,
        commit="c" * 40,
        related=(Place(path, 9, text),),
        tables=(Table((text,), ((text,),), text),),
        figures=(Figure("spread", text, (Series(HOSTILE, (1, 2)),), HOSTILE),),
        evidence=(Evidence(text, HOSTILE, "run", "ok", (f"inputs/1/{path}",)),),
        excerpts=(Excerpt(path, 1, (HOSTILE, "```"), ((1, text),)),),
        fix=Fix("+" + HOSTILE.replace("\udcff", "") + "\n```\n", "verified", text),
    )
    commits = {name * 40: Commit(name * 40, "2026-01-01", HOSTILE) for name in "cd"}
    result = assignment(entry=path, adaptations=[text], commits=list(commits))
    quiet = replace(loud, id="folded", severity="minor")
    return record([loud, quiet], [result], name=HOSTILE, commits=commits, skipped=[Skip(text, text)])


def test_student_text_stays_text_in_html_and_markdown(hostile):
    files = render_files(hostile)
    from_markdown = MarkdownIt("commonmark").enable("table").render(files["report.md"].decode())
    for html in (files["report.html"].decode(), files["appendix.html"].decode(), single_page(hostile), from_markdown):
        page = Page(html)
        assert "<img src=x>|[a](http://a.example)" in page.text
        assert not re.search("[\x1b\u202e]", html)
        assert [tag for tag, _ in page.tags if tag in ("blink", "h1")] == ["h1"]
        own = ("#", "figures/", "patches/", "inputs/", "appendix.html#", "report.html", "data:text/x-diff;", "all.")
        assert all(link.startswith(own) for link in page.values("href") + page.values("src"))


def test_student_text_stays_text_in_the_terminal(hostile):
    console = Console(file=io.StringIO(), width=1000)
    console.print(verdict(hostile))
    shown = console.file.getvalue()
    assert "[/red] \\x1b[2J" in shown and "\x1b" not in shown


def test_gradescope_gets_each_assignments_share():
    shown = Counterexample("run", (), (("-", "1"),), (("-", "2"),))
    wrong = wrong_result(assignment="A2", title="틀림", counterexample=shown)
    audit = record([wrong], [assignment(weight=3), assignment("A2", quality="wrong")])
    results = json.loads(render_files(audit)["results.json"])
    assert results["score"] == audit.score == 93.5
    tests = [(test["score"], test["max_score"], test["status"]) for test in results["tests"]]
    assert tests == [(75, 75, "passed"), (18.5, 25, "failed")]
    assert "틀림" in results["tests"][1]["output"] and "기대한 출력" in results["tests"][1]["output"]


def test_gradescope_shows_no_total_while_a_grade_is_held():
    results = json.loads(render_files(record([], [assignment(), assignment("A2", "timed-out")]))["results.json"])
    assert "score" not in results["tests"][1]
    assert results["tests"][1]["visibility"] == "after_published"
