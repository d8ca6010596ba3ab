"""A value that matters is assigned and never read."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.finding import Severity
from rules.rule import Rule
from rules.source.lost_values import Lost, lost_members, lost_values
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding, Replace
from rules.source.syntax import last_name

RULE = Rule(
    id="lost-assignment",
    name="버려지는 대입",
    why="파이썬은 처음 보는 이름에 대입해도 오류를 내지 않는다. 이름을 잘못 쓰면 계산한 값은 버려지고, "
    "프로그램은 예전 값으로 끝까지 실행된다.",
    remedy="값을 실제로 읽는 변수에 대입한다.",
    theme="wiring",
    minutes=2,
    drops_value=True,
    mends=True,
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


class _Story(NamedTuple):
    severity: Severity
    title: str
    detail: str
    remedy: str
    seen: str
    note: str = "이 값은 읽히지 않는다"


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
        "초깃값을 {meant} 변수에 넣는다. 같은 조건에서만 값을 받는 변수가 더 있으면 거기에도 넣는다.",
        "값이 없을 수 있다",
    ),
    "attribute": _Story(
        "major",
        "{meant} 대신 지역 변수 {name}에 대입해 값이 버려진다",
        "지역 변수는 메서드가 끝나면 사라지므로 {meant} 속성은 바뀌지 않는다.",
        "{meant} 속성에 대입한다.",
        "이 속성을 읽는다",
    ),
    "member": _Story(
        "major",
        "{meant} 대신 {name} 속성에 대입해 값이 버려진다",
        "{name} 속성은 이 대입이 새로 만들 뿐 어디서도 읽지 않는다. 코드가 읽는 {meant} 속성은 예전 값 그대로다.",
        "{meant} 속성에 대입한다.",
        "이 속성을 읽는다",
        "이 속성은 읽히지 않는다",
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


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for lost in (*lost_values(project, module), *lost_members(project, module)):
        story, names = _STORIES[lost.kind], {"name": quote(last_name(lost.node)), "meant": quote(lost.meant)}
        is_safe = lost.kind == "misspelt" and lost.certain
        yield NodeFinding(
            lost.node,
            key=f"{module.label(lost.node)}:{'.' if lost.kind == 'member' else ''}{last_name(lost.node)}",
            title=story.title.format(**names),
            severity=story.severity if lost.certain else "minor",
            basis="read" if lost.certain else "suspected",
            note=story.note,
            detail=story.detail.format(**names),
            remedy=story.remedy.format(**names),
            related=[module.place(lost.witness, story.seen)] if lost.witness else [],
            edits=_renaming(module, lost),
            risk="" if is_safe else "쓰지 않는 값을 남겨 둔 것뿐이라면, 실제로 쓰는 값을 덮어써 결과가 달라진다.",
        )


def _renaming(module: Module, lost: Lost) -> list[Replace]:
    if isinstance(lost.node, ast.Attribute):
        return [Replace(lost.node, f"{module.source(lost.node.value)}.{lost.meant}")]
    variable = module.variable(lost.node)
    if not variable or not (lost.kind == "misspelt" or (lost.certain and lost.kind == "attribute")):
        return []
    return [Replace(binding.node, lost.meant) for binding in variable.bindings if isinstance(binding.node, ast.Name)]
