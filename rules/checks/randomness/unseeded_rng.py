"""Random numbers are drawn from a generator that no seed reaches."""

from collections.abc import Iterator

from reference_impls.common.text import Files, quote
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.project import Project
from rules.source.randomness.catalogue import SVDS, Generator
from rules.source.randomness.draws import Draw, Draws
from rules.source.randomness.missing_seeds import MissingSeed, missing_seeds
from rules.source.report import NodeFinding

RULE = Rule(
    id="unseeded-rng",
    name="시드 없는 난수",
    why="시드 없이 뽑은 난수는 실행마다 달라서, 보고서의 수치를 다시 만들 수도 없고 코드를 고친 효과와 우연을 가를 "
    "수도 없다. "
    "`random`, NumPy, PyTorch, TensorFlow, Keras는 생성기가 서로 달라 시드도 따로 줘야 한다. "
    "pandas와 scikit-learn은 NumPy의 전역 생성기를 쓴다.",
    remedy="쓰는 생성기마다 난수를 뽑기 전에 시드를 고정하고, 그 값을 보고서에 적는다.",
    theme="variation",
    minutes=5,
    verification="symptom",
    firing=(
        """
        import random

        rows = list(range(100))
        random.shuffle(rows)
        """,
        """
        import numpy as np
        import torch

        np.random.seed(0)
        layer = torch.nn.Linear(8, 1)
        """,
        """
        import numpy as np

        def start(size, seed=None):
            return np.random.default_rng(seed).normal(size=size)

        weights = start(10)
        """,
    ),
    silent=(
        {
            "main.py": "import numpy as np\nfrom split import halve\n\nnp.random.seed(0)\nhalve(range(10))\n",
            "split.py": "from sklearn.model_selection import train_test_split\n\n"
            "def halve(rows):\n    return train_test_split(rows, test_size=0.5)\n",
        },
        """
        import pandas as pd

        part = pd.read_csv("train.csv").sample(frac=0.8, random_state=1)
        """,
        """
        import numpy as np

        def start(size, seed=None):
            return np.random.default_rng(seed).normal(size=size)

        weights = start(10, seed=7)
        """,
    ),
)


_MOST_PLACES = 10
_NAMES: dict[Generator, str] = {
    "python": "`random` 모듈의",
    "numpy": "NumPy",
    "torch": "PyTorch",
    "tensorflow": "TensorFlow",
    "keras": "Keras",
    "own": "직접 만든",
}
_REMEDIES: dict[Generator, str] = {
    "python": "프로그램 첫머리에서 `random.seed(0)`처럼 시드를 고정한다.",
    "numpy": "프로그램 첫머리에서 `np.random.seed(0)`처럼 시드를 고정하거나, 호출마다 `random_state` 인자를 준다.",
    "torch": "모델을 만들기 전에 `torch.manual_seed(0)`처럼 시드를 고정한다.",
    "tensorflow": "모델을 만들기 전에 `tf.random.set_seed(0)`(1.x에서는 `tf.set_random_seed(0)`)처럼 시드를 고정한다.",
    "keras": "모델을 만들기 전에 `keras.utils.set_random_seed(0)`처럼 시드를 고정한다. "
    "Keras 3의 가중치와 드롭아웃에는 `tf.random.set_seed` 함수의 시드가 닿지 않는다.",
    "own": "생성기를 만들 때 `default_rng(0)`처럼 시드를 넘긴다. 전역 시드는 이 생성기에 닿지 않는다.",
}
_SVDS_REMEDY = (
    "`random_state=0`처럼 시드를 인자로 넘긴다. 최근의 SciPy에서는 `np.random.seed` 함수의 시드가 닿지 않는다."
)


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for missing in project.derived(missing_seeds):
        yield _report(project, missing)


def _report(project: Project, missing: MissingSeed) -> Finding:
    draws, first = project.derived(Draws), missing.draws[0]
    reason, places = _reason(draws, first)
    kinds: dict[object, Draw] = {}
    for draw in missing.draws:
        kinds.setdefault((draw.module, draw.module.label(draw.node), draw.name), draw)
    others = list(kinds.values())[1 : _MOST_PLACES + 1]
    more = f" 이 프로그램에서 모두 {len(missing.draws)}곳이 그렇다." if len(missing.draws) > 1 else ""
    code, is_svds = quote(first.module.source(first.node), 70), first.name == SVDS
    seeded_for_old_scipy = is_svds and draws.is_seeded(first._replace(generator="numpy"))
    return NodeFinding(
        first.node,
        key=missing.key,
        title="`svds` 함수의 시작 벡터에 시드가 없다"
        if is_svds
        else f"{_NAMES[first.generator]} 난수 생성기에 시드가 없다",
        severity="minor" if missing.matters else "note",
        basis="suspected" if seeded_for_old_scipy else "read",
        note="시드 없이 난수를 쓴다",
        detail=f"{code} 코드가 쓰는 난수는 실행마다 달라진다.{more} {reason}".strip(),
        remedy=_SVDS_REMEDY if is_svds else _REMEDIES[first.generator],
        related=[*places, *(draw.module.place(draw.node, "여기서도 시드 없이 난수를 쓴다") for draw in others)],
    ).weighed(RULE.id, project, first.module)


@RULE.fixes
def fix(project: Project, found: Finding) -> Files:
    from rules.repair.seeding import seeded

    for missing in project.derived(missing_seeds):
        if (missing.draws[0].module.path, missing.key) == (found.path, found.key):
            return seeded(project, missing)
    return {}


def _reason(draws: Draws, draw: Draw) -> tuple[str, list[Place]]:
    """Why what looks like a seed does not reach this draw."""
    module = draw.module
    if unpassed := draws.unpassed(draw):
        function, name = unpassed
        return f"{quote(name)} 인자가 있지만 이를 넘기는 호출이 없다.", [module.place(function.node, "시드를 받는 곳")]
    for seeding in draws.beside(module, draw.generator):
        why = "난수를 뽑은 뒤에야 실행된다" if seeding.effective else "실행되지 않거나 고정된 값을 받지 않는다"
        return f"시드를 정하는 코드가 있지만 {why}.", [module.place(seeding.node, "닿지 않는 시드")]
    for seeding in (seeding for generator in _NAMES for seeding in draws.beside(module, generator)):
        text = f"{quote(module.source(seeding.node))} 호출은 다른 생성기의 시드만 정한다."
        return text, [module.place(seeding.node, "다른 생성기의 시드")]
    return "", []
