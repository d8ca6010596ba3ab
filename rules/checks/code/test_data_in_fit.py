"""Held-out rows influence training: through preprocessing, as training rows, or by choosing the model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from reference_impls.common.text import quote
from rules.finding import Finding, Severity, Skip
from rules.rule import Rule
from rules.source.leakage import may_learn
from rules.source.module import Module
from rules.source.project import TOO_DEEP, Project
from rules.source.report import NodeFinding
from rules.source.roles import is_tooling

if TYPE_CHECKING:
    from rules.source.leakage.leaks import Leak

RULE = Rule(
    id="test-data-in-fit",
    name="학습이나 전처리에 쓴 테스트 데이터",
    why="테스트 데이터는 학습이 모두 끝난 뒤에 처음 보아야 한다. 전처리나 조기 종료에 쓰면 "
    "측정한 점수가 새 데이터에서의 성능을 대표하지 못한다.",
    remedy="전처리는 학습 데이터에만 맞추고 테스트 데이터에는 적용만 한다. "
    "조기 종료에는 학습 데이터에서 떼어 낸 검증 데이터를 쓴다.",
    theme="results",
    minutes=15,
    firing=(
        """
        import pandas as pd
        from sklearn.model_selection import train_test_split
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

        table = pd.read_csv("patients.csv")
        X = StandardScaler().fit_transform(table.drop(columns="sick"))
        X_train, X_test, y_train, y_test = train_test_split(X, table["sick"], random_state=0)
        print(SVC().fit(X_train, y_train).score(X_test, y_test))
        """,
        """
        import sys
        import pandas as pd
        from sklearn.preprocessing import StandardScaler

        train = pd.read_csv(sys.argv[1])
        test = pd.read_csv(sys.argv[2])
        scaler = StandardScaler().fit(pd.concat([train, test]))
        """,
        """
        import sys
        from model import load, score, step

        test_path = sys.argv[2]
        rows = load(test_path)
        best = 9.9
        for epoch in range(100):
            step()
            error = score(rows)
            if error < best:
                best = error
            else:
                break
        """,
    ),
    silent=(
        """
        import sys
        import pandas as pd
        from sklearn.preprocessing import StandardScaler

        train = pd.read_csv(sys.argv[1])
        test = pd.read_csv(sys.argv[2])
        print(StandardScaler().fit(train).transform(test))
        """,
        """
        import sys
        import pandas as pd
        from keras.callbacks import EarlyStopping
        from sklearn.model_selection import train_test_split
        from network import model

        train, test = train_test_split(pd.read_csv(sys.argv[1]))
        model.fit(train, validation_data=test, callbacks=[EarlyStopping()])
        """,
    ),
)


class _Story(NamedTuple):
    key: str
    severity: Severity
    title: str
    detail: str
    remedy: str


_FIT_AFTER = (
    "먼저 나눈 뒤 학습 데이터에만 `fit`하고 나머지에는 `transform`만 한다. 교차 검증에서는 `Pipeline`에 넣는다."
)
# The gravest first.
_STORIES = {
    "trained": _Story(
        "fit",
        "major",
        "테스트 데이터의 행으로 모델을 학습한다",
        "모델이 평가에 쓸 행과 그 정답을 이미 보았으므로, 그 행에서 잰 점수는 실제 성능을 말해 주지 않는다.",
        "학습에는 학습용으로 나눈 행만 넘긴다.",
    ),
    "chosen": _Story(
        "stop",
        "major",
        "테스트 점수를 보고 모델을 고른다",
        "테스트 점수가 가장 좋은 시점이나 설정을 고르게 되므로, 그 테스트 점수는 실제 성능보다 좋게 나온다.",
        "학습 데이터에서 검증 데이터를 떼어 내 그 점수로 고르고, 테스트 데이터는 마지막에 한 번만 쓴다.",
    ),
    "resampled": _Story(
        "resample",
        "major",
        "데이터를 나누기 전에 표본을 늘린다",
        "한 행의 복제본이나 그 행으로 합성한 행이 학습 쪽과 평가 쪽에 나뉘어 들어가므로 점수가 부풀려진다.",
        "먼저 나눈 뒤 학습 데이터만 늘린다. 교차 검증에서는 imbalanced-learn의 `Pipeline`에 넣는다.",
    ),
    "selected": _Story(
        "prepare",
        "major",
        "데이터를 나누기 전에 정답을 보고 특징을 고르거나 만든다",
        "평가에 쓸 행의 정답이 특징에 반영되므로 점수가 부풀려진다.",
        _FIT_AFTER,
    ),
    "averaged": _Story(
        "prepare",
        "major",
        "데이터를 나누기 전에 정답의 그룹별 평균을 특징으로 만든다",
        "평가에 쓸 행의 정답이 그 행의 특징에 들어가므로 점수가 부풀려진다. 그룹이 작을수록 많이 부풀려진다.",
        "먼저 나눈 뒤 학습 데이터의 정답으로만 평균을 구한다. 교차 검증에서는 `TargetEncoder`를 `Pipeline`에 넣는다.",
    ),
    "before-split": _Story(
        "prepare",
        "minor",
        "데이터를 나누기 전에 전처리를 전체 데이터에 맞춘다",
        "평가에 쓸 행의 통계가 학습 데이터에 섞여 점수가 달라진다. 차이는 대개 작지만, 데이터가 적거나 "
        "시간에 따라 분포가 바뀌면 점수가 실제 성능보다 좋게 나올 수 있다.",
        _FIT_AFTER,
    ),
    "mixed": _Story(
        "prepare",
        "minor",
        "전처리에 테스트 데이터가 영향을 준다",
        "전처리의 기준이 테스트 데이터의 내용에 따라 달라진다. 테스트 데이터가 바뀌면 학습 결과와 점수도 바뀔 수 있다.",
        "전처리는 학습 데이터에만 맞추고 테스트 데이터에는 적용만 한다.",
    ),
    "refitted": _Story(
        "prepare",
        "minor",
        "전처리를 테스트 데이터에 따로 맞춘다",
        "테스트 데이터를 그 자신의 통계로 변환하므로, 같은 값이 학습할 때와 다른 수로 바뀐다. "
        "모델이 엉뚱한 입력을 받으므로 점수가 실제 성능과 달라진다.",
        "학습 데이터에서 구한 기준을 테스트 데이터에도 그대로 적용한다.",
    ),
    "encoded": _Story(
        "prepare",
        "minor",
        "범주의 번호를 테스트 데이터까지 합쳐서 매긴다",
        "정답은 새지 않으므로 점수가 부풀려지지는 않는다. "
        "다만 인코딩의 기준이 테스트 파일의 내용에 따라 달라지고, 학습 때 없던 범주를 만나는 경우가 가려진다.",
        "번호는 학습 데이터로만 매기고, 처음 보는 범주를 어떻게 다룰지 따로 정한다.",
    ),
}
# What a leak does to the score where that is next to nothing. Such a leak is only a note.
_EXCUSES = {
    "filling": "빈 칸을 채우는 값만 조금 달라지므로, 점수에 미치는 영향은 대개 무시할 만하다.",
    "scale": "여기서 쓰는 트리나 선형 모델은 열의 크기가 조금 달라져도 예측이 거의 같으므로, 점수는 사실상 그대로다.",
    "validation": "학습 데이터 안에서 잰 검증 점수만 조금 달라진다. 따로 떼어 둔 테스트 점수는 부풀려지지 않는다.",
    "threshold": "정답을 가르는 기준값만 전체 데이터에서 구하므로, 점수에 미치는 영향은 대개 무시할 만하다.",
}


@RULE.checks
def check(project: Project) -> Iterator[Finding | Skip]:
    groups: dict[tuple[Module, str], list[Leak]] = {}
    for script in _scripts(project):
        from rules.source.leakage.walk import leaks_of

        try:
            leaks = leaks_of(project, script)
        except RecursionError:
            yield Skip(f"{quote(script.path)} 파일의 데이터 누수 검사", TOO_DEEP)
            continue
        for leak in leaks:
            module, node = leak.site
            groups.setdefault((module, f"{module.label(node)}:{_STORIES[leak.kind].key}"), []).append(leak)
    for (_, key), leaks in groups.items():
        yield _finding(project, key, sorted(leaks, key=_gravest_first))


def _gravest_first(leak: Leak) -> tuple[bool, bool, int, int]:
    return bool(leak.excuse), not leak.certain, list(_STORIES).index(leak.kind), getattr(leak.site[1], "lineno", 0)


def _scripts(project: Project) -> list[Module]:
    """The modules that start a program which learns and has a file in focus."""
    learning = set(filter(may_learn, project.modules))
    if not learning:
        return []
    importers = project.importers
    near = dict.fromkeys(other for module in project.checked for other in (module, *importers(module)))
    own = [module for module in near if not is_tooling(module.path)]
    scripts = [module for module in own if "__main__" in module.text or not set(importers(module)).intersection(own)]
    return [script for script in scripts if not learning.isdisjoint(project.closure(script.path))]


def _finding(project: Project, key: str, leaks: list[Leak]) -> Finding:
    leak, story = leaks[0], _STORIES[leaks[0].kind]
    module, node = leak.site
    alike = (other.site for other in leaks if bool(other.excuse) == bool(leak.excuse))
    others = [site for site in dict.fromkeys(alike) if site != leak.site]
    is_mild = leak.kind == "chosen" and leak.rows.parts  # what is split off as "test" may be meant for validation
    is_harmless = leak.excuse or (leak.kind == "encoded" and project.for_hook)  # an audit weighs it as bad method
    # The rows may be named on a later line than the one that the note stands under.
    where = "이 줄에서 시작하는 코드에 " if getattr(node, "end_lineno", 0) > getattr(node, "lineno", 0) else ""
    return NodeFinding(
        node,
        key=key,
        title=story.title,
        severity="note" if is_harmless else "minor" if is_mild else story.severity,
        basis="read" if leak.certain else "suspected",
        note=f"{where}평가에 쓸 행이 들어온다" if leak.certain else "이 분기를 고르면 평가에 쓸 행이 들어온다",
        detail=_EXCUSES[leak.excuse] if leak.excuse else story.detail,
        remedy=story.remedy,
        related=[
            *(owner.place(step, note) for (owner, step), note in leak.path),
            *(owner.place(other, "여기도 평가에 쓸 행이 들어온다") for owner, other in others[:3]),
        ],
    ).weighed(RULE.id, project, module)
