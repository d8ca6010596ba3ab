"""Random numbers are drawn from a generator that no seed reaches."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.catalogue import CONSTRUCTORS, KERAS_FIT, SVDS, Generator
from rules.source.randomness.draws import Draw, Draws
from rules.source.randomness.missing_seeds import MissingSeed, missing_seeds
from rules.source.report import Mend, NodeFinding
from rules.source.walks import grouped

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
    "python": "{start} `random.seed(0)`처럼 시드를 고정한다.",
    "numpy": "{start} `np.random.seed(0)`처럼 시드를 고정하거나, `random_state` 인자를 받는 함수라면 그 인자를 준다.",
    "torch": "모델을 만들기 전에 `torch.manual_seed(0)`처럼 시드를 고정한다.",
    "tensorflow": "모델을 만들기 전에 `tf.random.set_seed(0)`(1.x에서는 `tf.set_random_seed(0)`)처럼 시드를 고정한다.",
    "keras": "모델을 만들기 전에 `keras.utils.set_random_seed(0)`처럼 시드를 고정한다. "
    "Keras 3의 가중치와 드롭아웃에는 `tf.random.set_seed` 함수의 시드가 닿지 않는다.",
    "own": "생성기를 만들 때 `default_rng(0)`처럼 시드를 넘긴다. 전역 시드는 이 생성기에 닿지 않는다.",
}
_DEPENDS_ON_DATA = "코드는 난수를 쓸 수 있어서, 데이터나 라이브러리 버전에 따라서는 결과가 실행마다 달라진다."
_SVDS_REMEDY = (
    "`random_state=0`처럼 시드를 인자로 넘긴다. 최근의 SciPy에서는 `np.random.seed` 함수의 시드가 닿지 않는다."
)


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for together in project.derived(_gathered).values():
        yield _report(project, together)


def _gathered(project: Project) -> dict[tuple[str, str], list[MissingSeed]]:
    """The missing seeds of each finding, by its path and key. Scripts that draw in one shared module share a finding.

    An audit tries each generator by itself, so it gets a finding for each. The hook gives a script only one.
    """
    groups = grouped(missing_seeds(project), lambda one: (one.script, "" if project.for_hook else one.key))
    found: dict[tuple[str, str], list[MissingSeed]] = {}
    for group in groups.values():
        group.sort(key=lambda missing: (not missing.matters, not missing.draws[0].certain))
        found.setdefault((group[0].draws[0].module.path, group[0].key), []).extend(group)
    return found


def _report(project: Project, together: list[MissingSeed]) -> Finding:
    draws, first, script = project.derived(Draws), together[0].draws[0], together[0].script
    own = [missing for missing in together if missing.script is script]
    every = [*(missing.draws[0] for missing in own), *(draw for missing in own for draw in missing.draws[1:])]
    kinds = grouped(every, lambda draw: (draw.module, draw.module.label(draw.node), draw.name))
    others = [alike[0] for alike in kinds.values()][1 : _MOST_PLACES + 1]
    reason, places = _reason(draws, first)
    code = quote(first.module.source(first.node), 70)
    effect = "코드가 쓰는 난수는 실행마다 달라진다." if first.certain else _DEPENDS_ON_DATA
    more = f"이 프로그램에서 모두 {len(every)}곳이 그렇다." if len(every) > 1 else ""
    scripts = dict.fromkeys(quote(missing.script.path) for missing in together if missing.script is not first.module)
    where = f"시드를 정할 곳: {', '.join(scripts)}." if scripts and project.for_hook else ""
    seeded_for_old_scipy = first.name == SVDS and draws.is_seeded(first._replace(generator="numpy"))
    return NodeFinding(
        first.node,
        key=own[0].key,
        title=_title([missing.draws[0] for missing in own]),
        severity="minor" if own[0].matters and first.certain else "note",
        basis="suspected" if seeded_for_old_scipy or not first.certain else "read",
        note="시드 없이 난수를 쓴다",
        detail=" ".join(filter(None, (code, effect, more, reason, where))),
        remedy=" ".join(dict.fromkeys(_remedy(missing.draws[0], script) for missing in own)),
        related=[*places, *(draw.module.place(draw.node, "여기서도 시드 없이 난수를 쓴다") for draw in others)],
    ).weighed(RULE.id, project, first.module)


def _title(firsts: list[Draw]) -> str:
    if firsts[0].name == SVDS:
        return "`svds` 함수의 시작 벡터에 시드가 없다"
    names = dict.fromkeys(_NAMES[draw.generator] for draw in firsts)
    if len(names) == 1:
        return f"{_NAMES[firsts[0].generator]} 난수 생성기에 시드가 없다"
    nouns = (name.removesuffix("의").replace("만든", "만든 것") for name in names)
    return f"난수 생성기에 시드가 없다: {', '.join(nouns)}"


def _remedy(draw: Draw, script: Module) -> str:
    if draw.name == SVDS:
        return _SVDS_REMEDY
    if draw.name == KERAS_FIT:
        return "`keras.utils.set_random_seed(0)`처럼 시드를 고정하면 `fit`이 섞는 순서도 고정된다."
    if draw.generator == "own" and draw.name != "numpy.random.default_rng":
        example = f"{draw.name.rpartition('.')[2]}({'0' if draw.name in CONSTRUCTORS else '..., seed=0'})"
        return _REMEDIES["own"].replace("default_rng(0)", example)
    start = "노트북의 첫 셀에서" if script.kind == "notebook" else "프로그램 첫머리에서"
    return _REMEDIES[draw.generator].format(start=start)


@RULE.fixes
def fix(project: Project, found: Finding) -> Mend:
    from rules.repair.seeding import seeded

    return seeded(project, project.derived(_gathered).get((found.path or "", found.key), []))


def _reason(draws: Draws, draw: Draw) -> tuple[str, list[Place]]:
    """Why what looks like a seed does not reach this draw."""
    module = draw.module
    if (name := draws.unpassed(draw)) and (function := module.function_of(draw.node)):
        return f"{quote(name)} 인자가 있지만 이를 넘기는 호출이 없다.", [module.place(function, "시드를 받는 곳")]
    for seeding in draws.beside(module, draw.generator):
        why = "난수를 뽑기 전에 실행되지 않는다" if seeding.effective else "실행되지 않거나 고정된 값을 받지 않는다"
        return f"시드를 정하는 코드가 있지만 {why}.", [module.place(seeding.node, "닿지 않는 시드")]
    for seeding in (seeding for generator in _NAMES for seeding in draws.beside(module, generator)):
        text = f"{quote(module.source(seeding.node))} 호출은 다른 생성기의 시드만 정한다."
        return text, [module.place(seeding.node, "다른 생성기의 시드")]
    return "", []
