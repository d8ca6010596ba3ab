"""A PyTorch training loop steps its optimiser and never clears the gradients."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import CallGraph
from rules.source.module import Module
from rules.source.origins import origins
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import last_name

_LOOP = """
        import torch

        def train(net, batches):
            optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
            for batch in batches:
                {}
                net(batch).sum().backward()
                optimizer.step()
        """

RULE = Rule(
    id="missing-zero-grad",
    name="지우지 않는 기울기",
    why="PyTorch의 `backward`는 기울기를 덮어쓰지 않고 더한다. "
    "지우지 않으면 매 단계가 지난 모든 단계의 기울기를 함께 쓴다.",
    remedy="`step`을 부르는 반복 안에서 `optimizer.zero_grad()`를 부른다.",
    theme="correctness",
    minutes=1,
    firing=(_LOOP.format("net.train()"),),
    silent=(_LOOP.format("optimizer.zero_grad()"), _LOOP.format("net.zero_grad()")),
)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    backwards = [call for call in module.calls_named("backward") if not call.args]
    if not backwards:
        return
    for step in module.calls_named("step"):
        loop = next(iter(module.loops(step)), None)
        backward = next((call for call in backwards if loop and module.contains(loop, call)), None)
        optimiser = _optimiser(project, module, step)
        if loop and backward and optimiser and not _may_clear(project, module, loop):
            yield NodeFinding(
                backward,
                key=f"{module.label(step)}:{module.source(optimiser)}",
                title="학습 반복에서 기울기를 지우지 않아 계속 쌓인다",
                severity="major",
                note="지난 기울기에 더해진다",
                detail=f"{quote(module.source(step))} 호출이 있는 반복 안에 `zero_grad` 호출이 없다.",
                related=[module.place(step, "쌓인 기울기로 갱신한다")],
            )


def _optimiser(project: Project, module: Module, step: ast.Call) -> ast.expr | None:
    """The optimiser of `optimizer.step()` or `scaler.step(optimizer)`."""
    for subject in (getattr(step.func, "value", step.func), *step.args[:1]):
        for owner, value in origins(project, module, subject):
            name = project.qualified(owner, value.func) if isinstance(value, ast.Call) else None
            if name and name.rpartition(".")[0] == "torch.optim" and not name.endswith("LBFGS"):
                return subject
            unseen = isinstance(value, ast.arg) and "torch" in module.text  # no caller shows what it is given
            if unseen and last_name(subject) in ("optimizer", "optimiser", "optim", "opt"):
                return subject
    return None


def _may_clear(project: Project, module: Module, loop: ast.AST) -> bool:
    """Whether the loop, or a function that it calls, touches the gradients."""
    bodies = project.derived(CallGraph).run_by((module, loop))
    names = (last_name(node) for _, body in bodies for node in ast.walk(body))
    return any("grad" in name.split("_") and name not in ("no_grad", "clip_grad_norm_") for name in names)
