"""DataLoader workers inherit copies of one generator object, and so draw the same numbers."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import CallGraph, Class
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.options import constant
from rules.source.project import Project
from rules.source.randomness.catalogue import CONSTRUCTORS
from rules.source.report import NodeFinding
from rules.source.syntax import argument, inside, receiver

_DATASET = """
        import numpy as np
        from torch.utils.data import DataLoader, Dataset

        class Noisy(Dataset):
            def __init__(self):
                self.rng = np.random.default_rng(0)

            def __getitem__(self, index):
                return index + {}.normal()

        loader = DataLoader(Noisy(), num_workers={})
        """

RULE = Rule(
    id="worker-rng",
    name="워커마다 복사되는 난수 생성기",
    why="PyTorch는 워커마다 전역 생성기의 시드를 새로 정하지만, 데이터셋이 들고 있는 생성기 객체는 그대로 복사한다. "
    "그러면 무작위여야 할 증강이나 음성 표본이 워커마다 똑같아진다.",
    remedy="`worker_init_fn` 함수에서 `get_worker_info().seed` 값으로 생성기를 다시 만들거나, 전역 생성기에서 뽑는다.",
    theme="variation",
    firing=(_DATASET.format("self.rng", 4),),
    silent=(_DATASET.format("self.rng", 0), _DATASET.format("np.random", 4)),
)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    if "DataLoader" not in module.text:
        return
    for call in module.nodes(ast.Call):
        name = project.qualified(module, call.func) or ""
        if name.startswith("torch.") and name.endswith(".DataLoader"):
            yield from _loader(project, module, call)


def _loader(project: Project, module: Module, call: ast.Call) -> Iterator[NodeFinding]:
    dataset, workers = argument(call, 0, "dataset"), argument(call, 5, "num_workers")
    count = constant(project, module, workers)
    if not dataset or not workers or count == 0 or argument(call, None, "worker_init_fn"):
        return
    for cls in project.derived(CallGraph).classes.of(module, dataset):
        if use := next(_shared_generators(project, cls), None):
            owner, node = use
            yield NodeFinding(
                call,
                key=cls.node.name,
                title="DataLoader 워커들이 같은 난수 생성기의 복사본을 쓴다",
                severity="minor",
                basis="read" if isinstance(count, int) else "suspected",
                note="워커마다 데이터셋이 생성기째 복사된다",
                detail=f"{quote(cls.node.name)} 클래스는 미리 만들어 둔 {quote(owner.source(node))} 생성기에서 "
                "난수를 뽑는다. "
                "워커가 모두 같은 상태에서 시작하므로 워커끼리도, 워커를 새로 띄우는 에폭끼리도 같은 난수가 "
                "되풀이된다.",
                related=[owner.place(node, "워커 안에서 난수를 뽑는 곳")],
            )


def _shared_generators(project: Project, cls: Class) -> Iterator[tuple[Module, ast.expr]]:
    """Where fetching an item draws from a generator that was made before the workers started."""
    graph = project.derived(CallGraph)
    methods = [method for name in ("__getitem__", "__iter__") if (method := graph.classes.method(cls, name))]
    bodies = list(graph.run_by(*methods))
    calls = [(module, call) for module, body in bodies for call in inside(body, ast.Call)]
    if any((project.qualified(module, call.func) or "").endswith("get_worker_info") for module, call in calls):
        return
    for module, call in calls:
        for node in filter(None, (receiver(call), argument(call, None, "generator", "random_state"))):
            made = _made_at(project, cls, module, node)
            if made and all((owner, owner.function_of(value)) not in bodies for owner, value in made):
                yield module, node


def _made_at(project: Project, cls: Class, module: Module, node: ast.expr) -> list[tuple[Module, ast.Call]]:
    classes, values = project.derived(CallGraph).classes, []
    if isinstance(node, ast.Attribute) and classes.receiver(module, node.value):
        values = classes.stored(cls, node.attr)
    elif isinstance(target := project.resolve(module, node), Definition) and target.variable.value:
        values = [(target.module, target.variable.value)]
    calls = ((owner, part) for owner, value in values for part in inside(value, ast.Call))
    return [(o, call) for o, call in calls if project.qualified(o, call.func) in (*CONSTRUCTORS, "torch.Generator")]
