"""The rules that hold the program's method to its definition, and to what the report says of it."""

import ast
import re
from collections.abc import Iterator

from reference_impls.common.abilities import FormulaError, Shortcoming
from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.experiments.methods import claims, identification, mentions, recognised_formulas
from rules.finding import Finding, Method, Place
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.subject import Subject

# The program's method is identified, and held to what a method of that kind must do.
METHOD_FAULT = Rule(
    id="method-fault",
    name="방법이 해야 할 일을 못 하는 구현",
    why="구현한 방법의 결함은 점수만으로는 알아보기 어렵고, 방법마다 답이 갈리는 입력에서 드러난다.",
    remedy="보고서 옆에 저장한 입력에서 중간값을 출력해 보고, 손으로 계산한 값과 갈리는 곳을 찾는다.",
    theme="correctness",
    minutes=20,
    stage=Stage.ALGORITHM,
    kind="method",
    symptom="failing",
)

_MOST_OWN_LINES = 4  # beyond these, the lines that only the failing input runs point at nothing in particular


@METHOD_FAULT.observes
def observe_method(subject: Subject) -> Iterator[Finding | Method]:
    identity = subject.derived(identification)
    if identity is None:
        return
    shortcomings = [shortcoming for shortcoming in identity.shortcomings if _applies(subject, shortcoming)]
    # Where a shortcoming is excused, as for a forest, the phrase would describe the program wrongly too.
    if not any(shortcoming.unless and shortcoming not in shortcomings for shortcoming in identity.shortcomings):
        yield Method(identity.phrase)
    for shortcoming in shortcomings:
        if _is_confirmed(subject, shortcoming):
            yield _finding(subject, shortcoming)


def _applies(subject: Subject, shortcoming: Shortcoming) -> bool:
    if shortcoming.unless and _is_spoken_of(subject, shortcoming.unless):
        return False
    return not shortcoming.only_if or _is_spoken_of(subject, shortcoming.only_if)


def _finding(subject: Subject, shortcoming: Shortcoming) -> Finding:
    probe = shortcoming.probe
    run = subject.lab.run(Experiment(probe.case), subject.small_limit)
    return subject.finding(
        METHOD_FAULT.id,
        _own_line(subject, probe.case, shortcoming.control),
        key=probe.case.id,
        title=probe.title,
        severity="major" if probe.asked else "minor",
        scope="required" if probe.asked else "extra",
        detail=probe.story,
        remedy=shortcoming.remedy,
        evidence=(run.evidence("방법을 가리려고 만든 입력"),),
    )


def _own_line(subject: Subject, case: Case, control: Case | None) -> Place | None:
    """Return the last of the few lines that the failing input runs and its control does not."""
    if control is None or subject.language != "python":
        return None
    traced = (Experiment(each, instruments=("coverage",)) for each in (case, control))
    here, usual = (subject.lab.run_small(experiment, subject.small_limit).covered for experiment in traced)
    own = sorted(here - usual)
    return Place(*own[-1], "이런 입력에서 실행되는 줄이다") if 0 < len(own) <= _MOST_OWN_LINES else None


def _is_confirmed(subject: Subject, shortcoming: Shortcoming) -> bool:
    """Tell whether the shortcoming also shows in a full run of its input, which is the run that a finding cites."""
    identity = identification(subject, shortcoming.probe.case)
    return identity is not None and any(other.probe.case == shortcoming.probe.case for other in identity.shortcomings)


def _is_spoken_of(subject: Subject, pattern: str) -> bool:
    """Tell whether a pattern occurs in the program's code or in its reports."""
    sources = (subject.project.files[path].decode(errors="replace") for path in subject.sources)
    return any(re.search(pattern, text, re.I) for text in sources) or any(mentions(subject, pattern))


# A function computes one of the task's formulas wrongly. The score may look fine, so its numbers are watched.
WRONG_FORMULA = Rule(
    id="wrong-formula",
    name="정의와 다른 수식",
    why="수식이 틀려도 프로그램은 그럴듯한 결과를 낸다. 점수가 괜찮아 보여도 구현한 것은 그 알고리즘이 아니다.",
    remedy="손으로 계산할 수 있는 작은 예를 함수에 넣어 정의와 맞춰 본다.",
    theme="correctness",
    stage=Stage.ALGORITHM,
    kind="method",
)


@WRONG_FORMULA.observes
def observe_formulas(subject: Subject) -> Iterator[Finding]:
    reported: set[str] = set()
    # The innermost function returns first, and a wrapper that hands its number on is not a second fault.
    for function in subject.derived(recognised_formulas):
        quantity, error = function.formula.quantity, function.formula.error
        if error is None or quantity in reported:
            continue
        reported.add(quantity)
        place = _wrong_line(subject, function.path, error)
        wrong = "함수에 넘기는 값" if error.is_in_argument else f"함수의 {quantity} 계산"
        yield subject.finding(
            WRONG_FORMULA.id,
            place,
            key=function.name,
            title=f"{quote(function.name)} {wrong}이 정의와 다르다",
            severity="major" if error.serious else "minor",
            cell=place.cell,
            note="잘못 넘겨받은 값으로 계산한다" if error.is_in_argument else "여기서 정의와 다른 값이 나온다",
            detail=f"작은 입력으로 실행하면서 이 함수가 돌려주는 값을 참조 구현의 값과 맞춰 보았다. {error.mistake}",
            remedy=error.remedy,
            evidence=(function.run.evidence("함수의 값을 관찰한 실행"),),
        )


def _wrong_line(subject: Subject, path: str, error: FormulaError) -> Place:
    """Return the line that works out the wrong number: its variable's last assignment, or else the `return`."""
    line, module = error.call.line, subject.project.module(path)
    returns = [] if module is None else module.nodes(ast.Return)
    exit_node = next((node for node in returns if node.lineno <= line <= (node.end_lineno or 0)), None)
    if module is None or exit_node is None:
        return Place(path, line)
    name = error.variable or getattr(exit_node.value, "id", "")
    stores = [
        node.lineno
        for node in module.nodes(ast.Name)
        if node.id == name and isinstance(node.ctx, ast.Store) and node.lineno <= line
        if module.function_of(node) is module.function_of(exit_node)
    ]
    return module.place_of_line(max(stores, default=exit_node.lineno))


# The report says that the program uses one method, and experiments show another.
METHOD_MISREPORTED = Rule(
    id="method-misreported",
    name="보고서와 다른 방법",
    why="읽는 사람은 보고서에 적힌 방법이 그 결과를 냈다고 믿는다. 방법이 다르면 결과의 해석도 달라진다.",
    remedy="보고서에 적은 방법이 실제로 쓰이도록 코드를 고치거나, 보고서를 코드에 맞게 고친다.",
    theme="docs",
    stage=Stage.CLAIMS,
)


@METHOD_MISREPORTED.examines
def examine_report(subject: Subject) -> Iterator[Finding]:
    identity = subject.derived(identification)
    if identity is None:
        return
    # A report that also claims the right method describes several, and may well say which one runs.
    if any(claims(subject, trait.pattern) for trait in identity.traits if trait.present):
        return
    for trait in identity.traits:
        claimed = [] if trait.present else claims(subject, trait.pattern)
        if not claimed:
            continue
        document, line = claimed[0]
        runs = [subject.lab.run(Experiment(case), subject.small_limit) for case in identity.cases[::2]]
        same = (f.id for f in subject.found("doc-wrong-default", "doc-missing-feature") if f.path == document.path)
        yield subject.finding(
            METHOD_MISREPORTED.id,
            key=trait.label,
            title=f"보고서에는 {trait.label} 이야기가 있는데, 시험한 입력에서는 {identity.phrase}처럼 동작한다",
            severity="minor",
            basis="suspected",  # the runs show the method, and only a reader can tell what the sentence claims
            scope="hygiene",
            **document.where(line),
            detail=f"방법마다 답이 갈리는 입력으로 확인했다. 보고서의 문장: {quote(line.text.strip())}",
            evidence=tuple(run.evidence("방법을 가리려고 만든 입력") for run in runs),
            cause=next(same, None),
        )
        return
