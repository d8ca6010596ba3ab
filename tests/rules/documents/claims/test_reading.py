import io
import json
import random
import unicodedata

import pytest

from reference_impls.common.task import Case
from reference_impls.registry import load_task
from rules.documents.claims.measures import MEASURES
from rules.documents.claims.reading import Reader
from rules.documents.claims.vocabulary import Vocabulary
from rules.documents.library import library
from rules.experiments.claims import merged
from rules.source.options import program_options
from rules.source.project import Project

PROGRAM = b"""
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--split", choices=["gini", "gain_ratio"], default="gini")
parser.add_argument("--max-depth", type=int, default=8)
parser.add_argument("--prune", action="store_true")
"""
CALLS = {
    "apriori": {"five": "5 input.txt output.txt", "four": "4 input.txt output.txt"},
    "decision_tree": {
        "small": "dt_train.txt dt_test.txt dt_result.txt",
        "large": "dt_train1.txt dt_test1.txt dt_result1.txt",
    },
    "dbscan": {"one": "input1.txt 8 15 22", "two": "input2.txt 5 2 7"},
    "recommender": {"first": "u1.base u1.test", "second": "u2.base u2.test"},
}


def claims(task_name, text, name="README.md"):
    task = load_task(task_name)
    cases = {}
    for case_id, line in CALLS[task_name].items():
        args = tuple(line.split())
        inputs = {arg: b"" for arg, parameter in zip(args, task.parameters, strict=True) if parameter.role == "input"}
        cases[case_id] = Case(case_id, args, inputs)
    project = Project({"main.py": PROGRAM, name: text if isinstance(text, bytes) else text.encode()})
    vocabulary = Vocabulary(task, cases, program_options(project, "main.py") if task_name == "decision_tree" else [])
    sizes = {5: cases["small"], 200: cases["large"]} if task_name == "decision_tree" else {}
    document = library(project).get(name)
    return merged(Reader(document, vocabulary, MEASURES[task.metric], sizes).claims()) if document else []


def read(task_name, text, name="README.md"):
    """Each claim as its value, its call, and `?` where a mismatch would prove nothing."""
    return [
        " ".join([f"{c.reported.value:g}", *([c.call.case.id, *c.call.options] if c.call else ["ambiguous"])])
        + ("?" if c.call and c.doubt else "")
        for c in claims(task_name, text, name)
    ]


@pytest.mark.parametrize(
    ("task", "text", "expected"),
    [
        ("decision_tree", "터미널에서 돌려 보니 각 100%, 93.50% 결과가 나왔다.", ["93.5 large?"]),
        ("decision_tree", "터미널에서 돌려 보니 93.27% 결과가 나왔다.", []),
        ("decision_tree", "실험 결과 실행 시간이 93.50% 줄었다.", []),
        ("recommender", "To my surprise I got RMSE = 0 everywhere.", ["0 ambiguous"]),
        ("recommender", "RMSE를 잴 때 유사도가 0 인 사용자는 뺀다.", []),
    ],
)
def test_scores_in_loose_prose_are_read(task, text, expected):
    assert read(task, text) == expected


GRID = "## 성능\n\n| | Gini | Gain ratio |\n|-|-|-|\n| dataset0 | 80.0% | 60.0% |\n| dataset1 | 91.5% | **93.5%** |\n"
GRID_CLAIMS = ["80 small", "60 small --split gain_ratio", "91.5 large", "93.5 large --split gain_ratio"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GRID, GRID_CLAIMS),
        ("# Results\n| | accuracy |\n|-|-|\n| dataset1 | 80% |\n| dataset2 | 91.5% |", ["80 small", "91.5 large"]),
        ("# Results\n| | accuracy |\n|-|-|\n| dataset1 | 91.5% |", ["91.5 ambiguous"]),
        (
            "| file | max_depth | accuracy | time |\n|-|-|-|-|\n| dt_test1.txt | 3 | 0.85 | 0.25 |",
            ["0.85 large --max-depth 3"],
        ),
        (
            "# dt_test1.txt\n| max depth | 3 | 8 |\n|-|-|-|\n| accuracy | 85% | 91% |",
            ["85 large --max-depth 3?", "91 large?"],
        ),
        ("Result : 183 / 200", ["183 large"]),
        ("200개 중 183개를 맞혔다.", ["183 large"]),
        ("dt_test1.txt의 정확도는 91.5%이다.", ["91.5 large"]),
        ("Accuracy is 80% on dt_test.txt. It is 183/200 with --prune.", ["80 small?", "183 large --prune"]),
        ("정확도: dt_test.txt 80%, dt_test1.txt 91.5%", ["80 small", "91.5 large"]),
        ("```\n./dt_test.exe dt_answer1.txt dt_result1.txt\naccuracy 91.5%\n```", ["91.5 large?"]),
        ("```\npython main.py a b c --max-depth 3\n183/200\n```", ["183 large --max-depth 3"]),
        ("정확도는 91.5%이다.", ["91.5 ambiguous"]),
        ("dt_test1.txt의 정확도는 약 92%이다.", ["92 ambiguous"]),
        ("가지치기를 하지 않으면 170/200이다.", ["170 ambiguous"]),
        ("scikit-learn gets 190/200.", ["190 ambiguous"]),
        ("With bagging of ten trees: 190/200", ["190 large?"]),
        ("Result: 183/200\n\nResult: 170/200", ["183 large?", "170 large?"]),
        ("Training accuracy on dt_train1.txt is 100%.", []),
        ("각 트리는 dt_train1.txt의 90%를 본다. 2024/5/3에 Python 3.8로 작성했고 3/5 지점에서 나눈다.", []),
    ],
)
def test_accuracy(text, expected):
    assert read("decision_tree", text) == expected


@pytest.mark.parametrize(
    ("task", "text", "expected"),
    [
        (
            "recommender",
            "| | u1 | u2 |\n|-|-|-|\n| RMSE | 0.95 | 0.94 |\n| MAE | 0.7 | 0.7 |",
            ["0.95 first", "0.94 second"],
        ),
        ("recommender", "| RMSE | SVD | KNN |\n|-|-|-|\n| u1 | 0.95 | 0.99 |", ["0.95 first?", "0.99 first?"]),
        ("recommender", "u2 데이터에서 RMSE 0.9412를 얻었다.", ["0.9412 second"]),
        ("recommender", "u1 validation RMSE: 0.91, learning rate 0.005", []),
        ("apriori", "support 4%에서 1,804개의 규칙이 나온다.", ["1804 four"]),
        ("apriori", "`main.py 5 input.txt out.txt` gives 1066 rules.", ["1066 five"]),
        ("apriori", "총 1066줄이 출력된다.", ["1066 ambiguous"]),
        ("dbscan", "# Results\n\ninput1 : 98.98점\n\ninput2 : 94.87점", ["98.98 one?", "94.87 two?"]),
    ],
)
def test_other_measures(task, text, expected):
    assert read(task, text) == expected


def test_arguments_in_a_table_change_the_call():
    [claim] = claims("dbscan", "| input | n | Eps | MinPts | score |\n|-|-|-|-|-|\n| input2.txt | 5 | 2.5 | 9 | 95.1 |")
    assert claim.call.case.args == ("input2.txt", "5", "2.5", "9")


def test_runs_mean_and_spread_are_read():
    [claim] = claims("recommender", "u1 RMSE: 0.9531 ± 0.0012 (mean of 10 runs)")
    assert (claim.reported.runs, claim.reported.spread, claim.reported.step) == (10, 0.0012, 0.0001)
    [claim] = claims("decision_tree", "5회 실행 평균\n\n180.4 ± 1.1/200")
    assert (claim.reported.runs, claim.reported.spread, claim.unit) == (5, 1.1, "count")


def test_a_table_that_is_only_spaced_text():
    text = "Results\nGini gain_ratio\ndataset0 80.0% 60.0%\ndataset1 91.5% 93.5%\n"
    assert read("decision_tree", text, "report.txt") == GRID_CLAIMS


def test_docx_and_pdf():
    import docx
    from matplotlib.figure import Figure

    rows = [("Data", "RMSE"), ("U1", "0.9419"), ("U2", "0.9298")]
    report, word, pdf, figure = docx.Document(), io.BytesIO(), io.BytesIO(), Figure()
    table = report.add_table(3, 2)
    for index, (name, score) in enumerate(rows):
        table.cell(index, 0).text, table.cell(index, 1).text = name, score
        figure.text(0.1, 0.9 - index / 10, f"{name} {score}")
    report.save(word)
    figure.savefig(pdf, format="pdf")
    for name, file in (("report.docx", word), ("report.pdf", pdf)):
        assert read("recommender", file.getvalue(), name) == ["0.9419 first", "0.9298 second"]


def test_a_notebook_output_can_only_be_confirmed():
    printed = [{"output_type": "stream", "name": "stdout", "text": ["epoch 3 RMSE 0.99\n", "u1 RMSE: 0.951\n"]}]
    cell = {"cell_type": "code", "metadata": {}, "source": ["u2_rmse = 0.5"], "outputs": printed}
    assert read("recommender", json.dumps({"nbformat": 4, "cells": [cell]}), "trial.ipynb") == ["0.951 first?"]


@pytest.mark.parametrize(
    "saved",
    [
        GRID.encode("cp949"),
        GRID.encode("utf-16"),
        GRID.replace("\n", "\r\n").encode("utf-8-sig"),
        unicodedata.normalize("NFD", GRID).encode(),
    ],
)
def test_the_encoding_does_not_matter(saved):
    assert read("decision_tree", saved) == GRID_CLAIMS


def test_any_jumble_of_such_words_is_read_without_error():
    pieces = "dt_test1.txt u1 input2.txt dataset1 accuracy RMSE rules support --max-depth gini eps = | \n \n|-|-|\n"
    pieces = f"{pieces} 0 5 200 0.9 1e999 91.5% / ± 1,066 개 중 0/0 . runs {'9' * 400}".split(" ")
    rng = random.Random(0)
    found = 0
    for _ in range(300):
        text = rng.choice(["", " "]).join(rng.choices(pieces, k=30))
        for claim in claims(rng.choice(list(CALLS)), text):
            found += 1
            assert claim.call or claim.doubt
            assert claim.show(claim.reported.value)
    assert found > 20
