"""A PyTorch model with dropout or batch normalisation is evaluated in training mode."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import Classes, Value
from rules.source.module import Module
from rules.source.options import constant
from rules.source.origins import origins
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import argument, inside, last_name, method_name, receiver, words

_PROGRAM = """
        import torch

        net = torch.nn.Sequential(torch.nn.{}, torch.nn.Linear(4, 2))
        net.{}
        with torch.no_grad():
            print(net(torch.load("held_out.pt")).argmax(1))
        """

RULE = Rule(
    id="missing-eval",
    name="학습 모드에서의 평가",
    why="`no_grad`는 기울기만 끈다. "
    "`eval`을 부르지 않으면 드롭아웃은 계속 값을 지우고 배치 정규화는 그 배치의 통계를 써서, "
    "같은 입력에도 예측이 달라진다.",
    remedy="평가하기 전에 `model.eval()`을, 학습을 다시 시작할 때 `model.train()`을 부른다.",
    theme="correctness",
    minutes=1,
    firing=(_PROGRAM.format("Dropout(0.5)", "cpu()"),),
    silent=(_PROGRAM.format("Dropout(0.5)", "eval()"), _PROGRAM.format("ReLU()", "cpu()")),
)

_MOVES = ("to", "cuda", "cpu", "float", "double", "half")
# A generator is sampled in training mode on purpose.
_GENERATORS = {"g", "gen", "generator"}


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    guards = module.calls_named("no_grad", "inference_mode")
    if not guards or any(map(_switches_mode, project.program(module))):
        return
    for call in (call for guard in guards for call in inside(module.statement(guard), ast.Call)):
        name = last_name(call.func)
        if call.args and _GENERATORS.isdisjoint(words(name)) and (layer := _modal_layer(project, module, call.func)):
            yield NodeFinding(
                call,
                title=f"{quote(name)} 모델을 학습 모드인 채로 평가한다",
                key=name,
                severity="major",
                note="학습 모드로 실행된다",
                detail="이 모델에는 학습할 때와 평가할 때의 동작이 다른 층이 있는데, "
                "프로그램 어디에도 `eval()` 호출이 없다.",
                related=[layer[0].place(layer[1], "모드에 따라 동작이 다르다")],
            )
            break


def _switches_mode(module: Module) -> bool:
    switches = (call for call, _ in module.method_calls("train"))
    return "eval" in module.attribute_reads or any(len(call.args) + len(call.keywords) == 1 for call in switches)


def _moved(node: ast.AST) -> list[ast.AST]:
    return [model] if method_name(node) in _MOVES and (model := receiver(node)) else []


def _modal_layer(project: Project, module: Module, model: ast.expr) -> Value | None:
    """A dropout or batch normalisation layer that the model certainly has."""
    made = [(owner, value) for owner, value in origins(project, module, model, _moved) if isinstance(value, ast.Call)]
    made = [(owner, call) for owner, call in made if not _moved(call)]
    layers = [_layer_in(project, owner, call) for owner, call in made]
    return layers[0] if layers and all(layers) else None


def _layer_in(project: Project, module: Module, call: ast.Call) -> Value | None:
    bodies: list[Value] = [(module, call)]
    for owner, body in bodies:
        for node in inside(body, ast.Call):
            name = project.qualified(owner, node.func) or ""
            if name.startswith(("torch.nn.BatchNorm", "torchvision.models.resnet", "torchvision.models.vgg")):
                return owner, node
            if name.startswith("torch.nn.Dropout") and _drops(project, owner, node):
                return owner, node
            cls = project.derived(Classes).named(owner, node.func)
            if cls and cls not in bodies:
                bodies.append(cls)
    return None


def _drops(project: Project, module: Module, layer: ast.Call) -> bool:
    """A rate that is not known may be 0, and a layer that is stored may never be used."""
    rate, stored = argument(layer, 0, "p"), module.assigned_to(layer)
    unused = isinstance(stored, ast.Attribute) and stored.attr not in module.attribute_reads
    return not unused and (rate is None or bool(constant(project, module, rate)))
