"""A value that matters is assigned and never read."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from reference_impls.common.text import Files, quote
from rules.finding import Finding, Severity
from rules.repair.edit import Replace
from rules.repair.rewriting import rewrite
from rules.rule import Rule
from rules.source.attribute_slips import Slip, attribute_slips
from rules.source.lost_values import Lost, lost_values
from rules.source.project import Project
from rules.source.report import NodeFinding

RULE = Rule(
    id="lost-assignment",
    name="버려지는 대입",
    why="파이썬은 처음 보는 이름에 대입해도 오류를 내지 않는다. 이름을 잘못 쓰면 계산한 값은 버려지고, "
    "프로그램은 예전 값으로 끝까지 실행된다.",
    remedy="값을 실제로 읽는 변수에 대입한다.",
    theme="wiring",
    minutes=2,
    drops_value=True,
    firing=(
        """
        def cutoff(rows, strict):
            threshold = 0.5
            if strict:
                threshlod = 0.9
            return [row for row in rows if row > threshold]
        """,
        """
        def pick(scores):
            top, best = 0, None
            for name, score in scores:
                if score > top:
                    top, best_name = score, name
            return best_name
        """,
        """
        class Counter:
            def __init__(self):
                self.total = 0

            def add(self, amount):
                total = self.total + amount
        """,
        """
        def clean(lines):
            for line in lines:
                line = line.strip()
            return lines
        """,
        """
        class Stopper:
            def __init__(self):
                self.best_loss = 1e9

            def step(self, loss):
                if loss < self.best_loss:
                    self.best_los = loss
        """,
        """
        class Game:
            def __init__(self):
                self.score = 0

            def reset(self):
                score = 0

        print(Game().score)
        """,
        """
        def train(model, scaler, rows, labels):
            rows_scaled = scaler.fit_transform(rows)
            return model.fit(rows, labels)
        """,
    ),
    silent=(
        """
        def split(rows):
            x_train = rows[:10]
            y_train = rows[10:]
            return x_train
        """,
        """
        def best(rows):
            leftover = []
            first, second = rows
            return first
        """,
        """
        def sizes(table):
            rows = table.rows
            row = rows[0]
            return len(rows)
        """,
        """
        def clean(lines):
            for line in lines:
                line = line.strip()
                print(line)
        """,
        """
        class History:
            def __init__(self):
                self.score = 0
                self.scores = []

            def show(self):
                print(self.score)
        """,
    ),
)


_RISK = "쓰지 않는 값을 남겨 둔 것뿐이라면, 실제로 쓰는 값을 덮어써 결과가 달라진다."


class _Story(NamedTuple):
    severity: Severity
    title: str
    detail: str
    remedy: str
    seen: str


_STORIES = {
    "misspelt": _Story(
        "critical",
        "{meant} 대신 {name}에 대입해 값이 버려진다",
        "{name} 변수는 어디서도 읽지 않는다. 뒤의 코드는 철자가 거의 같은 {meant} 변수의 예전 값을 그대로 쓴다.",
        "대입하는 이름을 {meant} 철자로 고친다.",
        "예전 값을 쓴다",
    ),
    "initialiser": _Story(
        "minor",
        "초깃값을 {meant} 대신 {name}에 넣었다",
        "{name} 변수는 어디서도 읽지 않는다. 실제로 읽는 {meant} 변수는 조건이 맞을 때만 값을 받으므로, "
        "조건이 한 번도 맞지 않으면 `UnboundLocalError`가 난다.",
        "초깃값을 {meant} 변수에 넣는다.",
        "값이 없을 수 있다",
    ),
    "attribute": _Story(
        "major",
        "{meant} 대신 지역 변수 {name}에 대입해 값이 버려진다",
        "지역 변수는 메서드가 끝나면 사라지므로 {meant} 속성은 바뀌지 않는다.",
        "{meant} 속성에 대입한다.",
        "이 속성을 읽는다",
    ),
    "prepared": _Story(
        "minor",
        "전처리한 {name} 대신 원본 {meant} 값을 모델에 넘긴다",
        "{name} 변수는 어디서도 읽지 않는다. 모델은 전처리를 거치지 않은 {meant} 값을 받는다.",
        "모델에 {name} 값을 넘긴다. 전처리가 필요 없다면 이 줄을 지운다.",
        "원본을 쓴다",
    ),
    "copy": _Story(
        "major",
        "{name}에 넣은 새 값이 원본에 반영되지 않고 버려진다",
        "반복 변수나 매개변수에 대입하면 그 이름만 새 값을 가리키고 원본은 그대로다. 새 값을 읽는 곳도 없다.",
        "새 값을 반환하거나, 원본의 해당 위치에 대입한다.",
        "",
    ),
}


def _key(lost: Lost) -> str:
    return f"{lost.module.label(lost.node)}:{lost.variable.name}"


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for lost in project.derived(lost_values):
        story, names = _STORIES[lost.kind], {"name": quote(lost.variable.name), "meant": quote(lost.meant)}
        yield NodeFinding(
            lost.node,
            key=_key(lost),
            title=story.title.format(**names),
            severity=story.severity if lost.certain else "minor",
            basis="read" if lost.certain else "suspected",
            note="이 값은 읽히지 않는다",
            detail=story.detail.format(**names),
            remedy=story.remedy.format(**names),
            related=[lost.module.place(lost.witness, story.seen)] if lost.witness else [],
        ).weighed(RULE.id, project, lost.module)
    for slip in attribute_slips(project):
        name, meant = quote(slip.node.attr), quote(slip.meant)
        yield NodeFinding(
            slip.node,
            key=_slip_key(slip),
            title=f"{meant} 대신 {name} 속성에 대입해 값이 버려진다",
            severity="major",
            note="이 속성은 읽히지 않는다",
            detail=f"{name} 속성은 이 대입이 새로 만들 뿐 어디서도 읽지 않는다. "
            f"코드가 읽는 {meant} 속성은 예전 값 그대로다.",
            remedy=f"{meant} 속성에 대입한다.",
            related=[slip.module.place(slip.witness, "이 속성을 읽는다")],
        ).weighed(RULE.id, project, slip.module)


def _slip_key(slip: Slip) -> str:
    return f"{slip.module.label(slip.node)}:.{slip.node.attr}"


@RULE.fixes
def fix(project: Project, found: Finding) -> Files:
    for lost in project.derived(lost_values):
        clear = lost.kind == "misspelt" or (lost.certain and lost.kind == "attribute")
        if clear and (lost.module.path, _key(lost)) == (found.path, found.key):
            names = [binding.node for binding in lost.variable.bindings if isinstance(binding.node, ast.Name)]
            plain = lost.kind == "misspelt" and lost.certain
            edits = (Replace(name, lost.meant) for name in names)
            return rewrite(project, lost.module, *edits, risk="" if plain else _RISK)
    for slip in attribute_slips(project):
        if (slip.module.path, _slip_key(slip)) == (found.path, found.key):
            meant = f"{slip.module.source(slip.node.value)}.{slip.meant}"
            return rewrite(project, slip.module, Replace(slip.node, meant), risk=_RISK)
    return {}
