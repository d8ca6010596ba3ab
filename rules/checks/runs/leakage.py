"""Whether a program's predictions change when only the answers in its input do, and where those enter."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from reference_impls.common.abilities import Leakable
from reference_impls.common.task import Files
from rules.finding import Evidence, Finding, Place, Skip
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.source.module import Module
from rules.source.origins import option_at, options_behind
from rules.source.syntax import last_name
from rules.subject import Subject, Trial

# The predictions depend on the ratings that they are meant to predict.
LABEL_LEAK = Rule(
    id="label-leak",
    name="정답 누수",
    why="맞혀야 할 값을 보고 낸 예측의 RMSE는 처음 보는 데이터에서의 성능을 말해 주지 못한다.",
    remedy="테스트 파일에서는 사용자와 아이템 번호만 읽는다. 검증할 평점이 필요하면 학습 데이터의 일부를 떼어 쓴다.",
    theme="correctness",
    minutes=30,
    stage=Stage.PROBES,
    kind="origin",
)


@LABEL_LEAK.observes
def observe_leak(subject: Subject) -> Iterator[Finding]:
    test = subject.derived(leakage)
    if test is None or not test.leaks:
        return
    if test.follows:
        fall = f"{test.blind_error:.2f}에서 {test.error:.2f}까지"
        measured = f"예측이 바꾼 평점을 따라가서, 그 평점에 대한 RMSE가 {fall} 내려간다."
    else:
        measured = f"같은 입력으로는 결과가 같은데, 이때는 예측이 평균 {4 * test.distance:.2g}점 달라진다."
    read = next((found for found in subject.found("test-data-in-fit") if found.path in subject.sources), None)
    places = leak_places(subject, test)
    if read:
        places.insert(0, Place(read.path or subject.entry, read.line, read.note))
    yield subject.finding(
        LABEL_LEAK.id,
        places[0] if places else None,
        title="테스트 파일의 정답 평점이 예측에 영향을 준다",
        severity="critical",
        scope="result",
        voids=test.follows,
        related=tuple(places[1:]),
        detail=f"학습 파일과 난수 시드는 그대로 두고 테스트 파일의 평점만 무작위로 바꿨다. {measured}",
        evidence=test.evidence,
        cause=read.id if read and read.basis != "suspected" else None,
    )


# The predictions are the same whatever ratings the test file holds.
NO_LEAK = Rule(
    id="no-leak",
    name="정답 누수 없음",
    why="예측이 정답과 무관하게 만들어졌으므로 RMSE를 처음 보는 데이터에서의 성능으로 읽을 수 있다.",
    theme="correctness",
    stage=Stage.PROBES,
)


@NO_LEAK.observes
def observe_no_leak(subject: Subject) -> Iterator[Finding | Skip]:
    if not isinstance(subject.task, Leakable):
        return
    test = subject.derived(leakage)
    if test is None:
        yield Skip("정답 누수", "작은 입력에서 비교할 예측을 얻지 못했다.", assignment=subject.assignment)
    elif test.distance and not test.leaks:
        reason = "같은 입력으로도 예측이 매번 달라, 테스트 평점의 작은 영향은 가릴 수 없었다."
        yield Skip("정답 누수", reason, "난수 시드를 고정하면 확인할 수 있다.", subject.assignment)
    elif not test.distance and any(trial.is_sound for trial in subject.working):
        yield subject.finding(
            NO_LEAK.id,
            title="테스트 파일의 정답 평점을 바꿔도 예측이 그대로다",
            severity="strength",
            detail="작은 입력에서 테스트 파일의 평점만 무작위로 바꿔 다시 실행했는데 예측이 하나도 달라지지 않았다.",
            evidence=test.evidence,
        )


_MOST_TRIES = 12
_READERS = ("open", "read_csv", "read_table", "loadtxt", "genfromtxt")
_SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr)


@dataclass(frozen=True)
class Leakage:
    original: Trial
    scrambled: Trial
    distance: float
    error: float  # of the new predictions on the made-up answers
    blind_error: float  # of the original predictions on them
    margin: float
    steady: bool  # whether two runs on the same input agree

    @property
    def follows(self) -> bool:
        return self.error < self.blind_error - self.margin

    @property
    def leaks(self) -> bool:
        return self.follows or (self.distance > 0 and self.steady)

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return self.original.run.evidence("원래 평점"), self.scrambled.run.evidence("바꾼 평점")


def leakage(subject: Subject) -> Leakage | None:
    """Run the tiny input again with made-up answers. Call it through `subject.derived`."""
    original, task = subject.tiny, subject.task
    if not isinstance(task, Leakable) or not original.produced or task.metric not in original.verdict.metrics:
        return None
    case = task.scrambled(original.case)
    limit = 10 + 3 * original.run.cpu
    scrambled = subject.judged(subject.lab.run(Experiment(case), limit))
    if not scrambled.produced or task.metric not in scrambled.verdict.metrics:
        return None
    distance = partial(task.distance, case, original.run.outputs)
    gap = distance(scrambled.run.outputs)
    steady = not gap or not distance(subject.lab.run(Experiment(original.case, repeat=1), limit).outputs)
    blind_error = task.judge(case, original.run.outputs).metrics[task.metric]
    error = scrambled.verdict.metrics[task.metric]
    return Leakage(original, scrambled, gap, error, blind_error, task.leak_margin, steady)


def leak_places(subject: Subject, test: Leakage) -> list[Place]:
    """Return the statement without which the predictions stop following the answers, then where those are read."""
    original, scrambled = test.original.case, test.scrambled.case
    changed = {name for name, data in original.inputs.items() if data != scrambled.inputs[name]}
    position = next((index for index, arg in enumerate(original.args) if arg in changed), None)
    if subject.language != "python" or position is None:
        return []
    carrier = _carrier(subject, test, position) if test.follows else None
    return [place for place in (carrier, _reader(subject, position)) if place]


def _carrier(subject: Subject, test: Leakage, position: int) -> Place | None:
    """Leave out one statement at a time. One whose removal leaves every prediction in place is the best witness."""
    second_best = None
    for module, statement in _nearest(subject, position)[:_MOST_TRIES]:
        if not (patch := _without(subject, module, statement)):
            continue
        experiment = Experiment(test.scrambled.case, patch=patch)
        trial = subject.judged(subject.lab.run_small(experiment, 2 + 3 * test.scrambled.run.cpu))
        error = trial.verdict.metrics.get(subject.task.metric)
        if trial.produced and (error is None or error >= test.error + test.margin):
            place = module.place(statement, "이 줄을 빼고 실행하면 출력이 정답 평점을 따라가지 않는다")
            if trial.verdict.quality == "right":
                return place
            second_best = place
    return second_best


def _without(subject: Subject, module: Module, statement: ast.stmt) -> Files:
    """Return the file with `pass` for a statement that begins its line. It is only run, and never advised."""
    lines = subject.project.files[module.path].splitlines(keepends=True)
    if not module.path.endswith(".py") or statement.lineno > len(lines):
        return {}
    indent = lines[statement.lineno - 1][: statement.col_offset]
    if indent.strip():
        return {}
    lines[statement.lineno - 1 : statement.end_lineno] = [indent + b"pass\n"]
    return {module.path: b"".join(lines)}


def _nearest(subject: Subject, position: int) -> list[tuple[Module, ast.stmt]]:
    """Order the simple statements by how many shared variables lie between them and the file's argument."""
    project = subject.project
    rest = [(module, node) for module in project.closure(subject.entry) for node in module.nodes(*_SIMPLE)]

    def takes_argument(module: Module, statement: ast.stmt) -> bool:
        options = (option_at(project, module, node) for node in ast.walk(statement))
        return any(option and option.position == position for option in options)

    ordered: list[tuple[Module, ast.stmt]] = []
    ring = [pair for pair in rest if takes_argument(*pair)]
    while ring:
        ordered += ring
        names = {name for _, statement in ring for name in _variables(statement)}
        rest = [pair for pair in rest if pair not in ring]
        ring = [pair for pair in rest if names & _variables(pair[1])]
    return ordered


def _variables(statement: ast.stmt) -> set[str]:
    """Return the names that a statement uses, without the functions that it calls and `sys`."""
    called = {node.func for node in ast.walk(statement) if isinstance(node, ast.Call)}
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and node not in called} - {"sys"}


def _reader(subject: Subject, position: int) -> Place | None:
    for module in subject.project.closure(subject.entry):
        for call in module.nodes(ast.Call):
            if last_name(call.func) in _READERS and call.args:
                options = options_behind(subject.project, module, call.args[0], ast.iter_child_nodes)
                if any(option.position == position for option in options):
                    return module.place(call, "정답 평점이 든 테스트 파일을 여기서 읽는다")
    return None
