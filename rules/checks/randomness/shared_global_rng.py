"""One seeded global generator serves several purposes, so a new draw for one shifts the rest."""

from collections.abc import Iterator

from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.catalogue import Purpose, purpose_of
from rules.source.randomness.draws import Draw, Draws
from rules.source.report import NodeFinding

RULE = Rule(
    id="shared-global-rng",
    name="여러 용도가 함께 쓰는 전역 난수",
    why="시드가 같아도 뽑는 횟수가 달라지면 그 뒤의 난수는 모두 밀린다. 모델 크기만 바꿨는데 데이터 분할까지 달라지면 "
    "두 실험을 공정하게 견줄 수 없다.",
    remedy="`np.random.default_rng([seed, 0])`, `np.random.default_rng([seed, 1])`처럼 용도마다 생성기를 따로 "
    "만들어 넘긴다.",
    theme="variation",
    blocks_from=None,
    firing=(
        """
        import numpy as np

        def start(width):
            return np.random.normal(size=width)

        def split(rows):
            return np.random.permutation(rows)[:80]

        np.random.seed(0)
        weights, train = start(16), split(100)
        """,
    ),
    silent=(
        """
        import numpy as np

        def start(width, rng):
            return rng.normal(size=width)

        def split(rows, rng):
            return rng.permutation(rows)[:80]

        weights = start(16, np.random.default_rng([0, 0]))
        train = split(100, np.random.default_rng([0, 1]))
        """,
        """
        import numpy as np

        np.random.seed(0)
        left, right = np.random.rand(4, 2), np.random.rand(2, 4)
        """,
    ),
)


_PURPOSES: dict[Purpose, str] = {"order": "순서 섞기", "selection": "표본 뽑기", "values": "값 생성"}


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    draws = project.derived(Draws)
    for generator in ("python", "numpy"):
        seedings = draws.beside(module, generator)
        if len(seedings) != 1 or not seedings[0].effective:  # seeding anew for each step keeps them apart
            continue
        uses: dict[Purpose, Draw] = {}
        for draw in (draw for other in project.closure(module.path) for draw in draws.of(other)):
            if draw.generator == generator:
                uses.setdefault(purpose_of(draw.name), draw)
        if len({(draw.module, draw.module.function_of(draw.node)) for draw in uses.values()}) > 1:
            yield NodeFinding(
                seedings[0].node,
                key=generator,
                title="전역 난수 생성기 하나를 여러 용도에 함께 쓴다",
                severity="note",
                note="이 시드 하나에 모두 걸려 있다",
                detail=f"{', '.join(_PURPOSES[purpose] for purpose in uses)} 단계가 같은 난수열을 나눠 쓴다. "
                "앞 단계에서 난수를 하나만 더 뽑아도 뒤 단계의 결과가 모두 바뀐다.",
                related=(draw.module.place(draw.node, _PURPOSES[purpose]) for purpose, draw in uses.items()),
            )
