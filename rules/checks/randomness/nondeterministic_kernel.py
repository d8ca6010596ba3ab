"""GPU work whose result varies under a fixed seed, without PyTorch's deterministic mode."""

import ast
from collections.abc import Callable, Iterator
from functools import partial

from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import argument, called, literal

RULE = Rule(
    id="nondeterministic-kernel",
    name="비결정적인 GPU 연산",
    why="GPU 연산 가운데 일부는 시드와 무관하게 실행마다 끝자리가 다르고, 학습을 거치며 그 차이가 커진다.",
    remedy="`torch.use_deterministic_algorithms(True)` 호출을 넣고 `cudnn.benchmark` 설정을 끈다. "
    "속도 때문에 그대로 둔다면 여러 번 실행한 평균과 편차를 보고한다.",
    theme="variation",
    minutes=5,
    blocks_from=None,
    firing=(
        """
        import torch

        torch.backends.cudnn.benchmark = True
        """,
        """
        import torch

        sums = torch.zeros(4, device="cuda")
        sums.index_add_(0, torch.tensor([0, 0, 1]).cuda(), torch.ones(3).cuda())
        """,
    ),
    silent=(
        """
        import torch

        torch.use_deterministic_algorithms(True)
        sums = torch.zeros(4, device="cuda")
        sums.index_add_(0, torch.tensor([0, 0, 1]).cuda(), torch.ones(3).cuda())
        """,
        """
        import torch

        sums = torch.zeros(4)
        sums.index_add_(0, torch.tensor([0, 0, 1]), torch.ones(3))
        """,
    ),
)


_ATOMIC = frozenset(("index_add", "scatter_add", "scatter_reduce", "index_reduce"))


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    if "torch" not in module.text:
        return

    def in_program(holds: Callable[[Module], object]) -> bool:
        return module in project.together(filter(holds, project.modules))

    benchmark = _switched_on(project, "benchmark", module)
    atomic = next((call for call in module.nodes(ast.Call) if called(call).rstrip("_") in _ATOMIC), None)
    if not (benchmark or atomic) or in_program(partial(_is_strict, project)):
        return
    if benchmark and not in_program(partial(_switched_on, project, "deterministic")):
        yield NodeFinding(
            benchmark,
            key="benchmark",
            title="cuDNN이 실행마다 다른 알고리즘을 고를 수 있다",
            severity="note",
            detail="`cudnn.benchmark` 설정은 그때그때 가장 빠른 합성곱 알고리즘을 고르므로, "
            "시드가 같아도 결과의 끝자리가 달라질 수 있다.",
        )
    if atomic and in_program(lambda other: "cuda" in other.text):
        yield NodeFinding(
            atomic,
            key="atomic",
            title="GPU에서 더하는 순서가 정해지지 않은 연산을 쓴다",
            severity="note",
            detail="이 연산은 GPU에서 여러 스레드가 같은 칸에 도착하는 대로 더하므로, "
            "시드가 같아도 부동소수점 합이 달라질 수 있다.",
        )


def _switched_on(project: Project, setting: str, module: Module) -> ast.AST | None:
    assignments = (node for node in module.nodes(ast.Assign) if literal(node.value) is True)
    name = f"torch.backends.cudnn.{setting}"
    return next((node for node in assignments if project.qualified(module, node.targets[0]) == name), None)


def _is_strict(project: Project, module: Module) -> bool:
    return "deterministic" in module.text and any(
        project.qualified(module, call.func) in ("torch.use_deterministic_algorithms", "torch.set_deterministic")
        and literal(argument(call, 0, "mode")) is not False
        for call in module.nodes(ast.Call)
    )
