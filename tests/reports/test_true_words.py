"""Sentences that are true only under a condition."""

from dataclasses import replace

from reference_impls.apriori.task import TASK as APRIORI
from reference_impls.common.task import Case
from reports.student.words import place_of
from rules.experiments.symptom import small_input_name
from rules.finding import Place


def baskets(text):
    return Case("small", ("50", "input.txt", "output.txt"), {"input.txt": text})


def described(case, output):
    return " ".join(APRIORI.describe(case, {"output.txt": output}))


def test_the_threshold_is_named_for_a_missing_rule_but_not_for_a_wrong_number():
    case, first = baskets(b"1\t2\n1\n"), b"{1}\t{2}\t50.00\t50.00\n"
    assert "최소 건수" in described(case, first)
    said = described(case, first + b"{2}\t{1}\t50.00\t75.00\n")
    assert "신뢰도는" in said and "최소 건수" not in said


def test_the_threshold_is_not_named_for_a_lone_transaction():
    assert "최소 건수" not in described(baskets(b"1\t2\n"), b"{1}\t{2}\t100.00\t100.00\n")


def test_an_input_that_differs_in_its_last_line_break_is_named_so():
    case = baskets(b"1\n")
    assert "줄바꿈" in small_input_name(replace(case, other_ending=True))
    assert "줄바꿈" not in small_input_name(case)


def test_a_word_file_is_cited_by_paragraph():
    assert place_of(Place("report.docx", 65)) == "`report.docx` 65번째 문단"
    assert place_of(Place("report.md", 65)) == "`report.md:65`"
