"""No single tree is right, so predictions are placed between the majority class and the reference."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from reference_impls.common.lines import NOTHING_WRITTEN, Line, flaws, output_lines
from reference_impls.common.task import Case, Files, Flaw, Metrics, Quality, Verdict
from reference_impls.decision_tree.algorithm import Row, majority
from reference_impls.decision_tree.files import Problem, answers_of, cells, certain_of, problem_of

ENOUGH_ROWS = 30  # on fewer, correct trees differ too much for a score to mean anything
_CLEAR_LEAD = 0.1  # the share of rows by which the reference must beat the majority class
SOUND_FROM = 0.75  # of the way from the majority class to the reference. Every legitimate tree gets further.
_FEW = 0.1  # the share of rows that may lack a class before the result is wrong


@dataclass(frozen=True)
class Reading:
    """An output laid against the test rows."""

    labels: Sequence[str | None]  # None where a test row has no line
    classless: Sequence[Line]
    surplus: Sequence[Line]
    form: Sequence[Flaw]


def read_output(case: Case, outputs: Files) -> Reading:
    problem, name = problem_of(case), case.args[2]
    lines, form = output_lines(outputs.get(name, b"")), []
    commas = bool(lines) and all("\t" not in line.text and "," in line.text for line in lines)
    rows = [(line, cells(line.text.replace(",", "\t") if commas else line.text) or ("",)) for line in lines]
    may_have_header = rows and (set(rows[0][1]) & set(problem.header) or len(rows) > len(problem.test))
    if may_have_header and rows[0][1][:-1] not in problem.test:
        line, header = rows.pop(0)
        if header != problem.header:
            form += flaws("header", "머리글이 학습 파일의 머리글과 다르다.", [line], name)
    else:
        form += flaws("header", "머리글 줄이 없다.", lines[:1], name)
    untabbed = [line for line, row in rows if len(row) > 1 and "\t" not in line.text]
    form += flaws("separator", "칸을 탭으로 구분하지 않은 줄이 {n}개 있다.", untabbed, name)
    order = _order(problem, [row for _, row in rows])
    if order != sorted(order):
        form.append(Flaw("order", "행의 순서가 테스트 파일과 다르다.", file=name))
    labels: list[str | None] = [None] * len(problem.test)
    altered, widened, classless = [], [], []
    for index, (line, row) in zip(order, rows, strict=False):
        labels[index] = "" if row == problem.test[index] else row[-1]
        if labels[index] not in problem.classes:
            classless.append(line)
        elif len(row) > len(problem.header):
            widened.append(line)
        elif row[:-1] != problem.test[index]:
            altered.append(line)
    form += flaws("extra-column", "테스트 파일에 없는 열을 더 쓴 행이 {n}개 있다.", widened, name)
    form += flaws("altered", "속성 값이 테스트 파일과 다른 행이 {n}개 있다.", altered, name)
    return Reading(labels, classless, [line for line, _ in rows[len(order) :]], form)


def _order(problem: Problem, rows: Sequence[Row]) -> list[int]:
    """The test row that each line answers: by its attributes if every line has a row's, else by position."""
    places: dict[Row, deque[int]] = defaultdict(deque)
    for index, row in enumerate(problem.test):
        places[row].append(index)
    order = [places[row[:-1]].popleft() for row in rows if places[row[:-1]]]
    return order if len(order) == len(rows) else list(range(min(len(rows), len(problem.test))))


def score(labels: Sequence[str | None], answers: Sequence[str]) -> Metrics:
    correct = sum(label == answer for label, answer in zip(labels, answers, strict=True))
    return {"correct": correct, "total": len(answers)}


def majority_score(problem: Problem, answers: Sequence[str]) -> Metrics:
    return score([majority(row[-1] for row in problem.train)] * len(answers), answers)


def judge(case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
    if not outputs.get(case.args[2]):
        return NOTHING_WRITTEN
    problem, name, answers = problem_of(case), case.args[2], answers_of(case)
    reading = read_output(case, outputs)
    absent = [Line(0, "\t".join(row)) for row, label in zip(problem.test, reading.labels, strict=True) if label is None]
    errors = flaws("missing", "예측이 빠진 테스트 행이 {n}개 있다.", absent)
    form = [*reading.form, *flaws("surplus", "테스트 행보다 {n}줄을 더 썼다.", reading.surplus, name)]
    classless = flaws("non-class", "클래스가 아닌 값을 예측으로 쓴 행이 {n}개 있다.", reading.classless, name)
    if len(reading.classless) > _FEW * len(problem.test):
        errors += classless
    else:
        form += classless
    if not errors:
        errors = _misclassified(case, reading)
    metrics = score(reading.labels, answers) if answers else {}
    if errors:
        return Verdict("wrong", " ".join(flaw.text for flaw in errors), metrics, tuple(errors), tuple(form))
    if not answers:
        return Verdict("right", f"테스트 {len(problem.test):,}행을 모두 분류했다.", format_flaws=tuple(form))
    correct, total = metrics["correct"], len(answers)
    floor, ours = majority_score(problem, answers)["correct"], score(problem.predictions, answers)["correct"]
    quality: Quality = "right"
    if total >= ENOUGH_ROWS and ours - floor >= _CLEAR_LEAD * total:
        progress = (correct - floor) / (ours - floor)
        quality = "collapsed" if progress <= 0 else "weak" if progress < SOUND_FROM else "right"
    summary = (
        f"테스트 {total:,}행 중 {correct:,}행({correct / total:.2%})을 맞혔다. "
        f"참조 구현은 {ours:,}행, 다수 클래스로만 답하면 {floor:,}행을 맞힌다."
    )
    return Verdict(quality, summary, metrics, format_flaws=tuple(form))


def _misclassified(case: Case, reading: Reading) -> list[Flaw]:
    certain = certain_of(case)
    wrong = [
        Line(0, "\t".join((*row, f"{label} (정답: {certain[row]})")))
        for row, label in zip(problem_of(case).test, reading.labels, strict=True)
        if certain.get(row, label) != label
    ]
    return flaws("misclassified", "어느 분할 기준으로도 답이 하나로 정해지는 테스트 행 {n}개를 다르게 분류했다.", wrong)


def distance(case: Case, first: Files, second: Files) -> float:
    """The share of test rows with different predictions."""
    ours, theirs = (read_output(case, outputs).labels for outputs in (first, second))
    return sum(a != b for a, b in zip(ours, theirs, strict=True)) / len(ours)


def damage(case: Case, outputs: Files) -> list[Flaw]:
    """A class cut short or a file that ends early. A whole word such as `None` is the program's own doing."""
    problem, name = problem_of(case), case.args[2]
    reading = read_output(case, outputs)
    cut = [
        line
        for line in reading.classless
        if len(row := cells(line.text)) == len(problem.header) and any(c.startswith(row[-1]) for c in problem.classes)
    ]
    found = flaws("cut-label", "클래스 이름이 중간에 잘린 행이 {n}개 있다.", cut, name)
    written = sum(label is not None for label in reading.labels)
    if 0 < written < len(problem.test) and not any(flaw.kind == "altered" for flaw in reading.form):
        found.append(Flaw("cut-off", f"테스트 {len(problem.test):,}행 중 {written:,}행만 들어 있다.", file=name))
    return found
