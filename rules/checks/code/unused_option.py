"""A command-line value that the program takes and never uses."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.checks.code.unused_parameter import fate
from rules.finding import Finding
from rules.rule import Rule
from rules.source.calls import CallGraph, Function
from rules.source.module import Module
from rules.source.options import Option, module_options
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.scopes import FUNCTIONS
from rules.source.syntax import called, is_call
from rules.source.walks import grouped

RULE = Rule(
    id="unused-option",
    name="쓰지 않는 명령행 인자",
    why="사용자는 자신이 준 값이 결과에 반영되었다고 믿는다. 받아 놓고 쓰지 않는 인자는 오류 없이 그 믿음을 깬다.",
    remedy="값을 필요한 곳까지 전달해 쓴다. 필요 없는 옵션이면 지운다.",
    theme="wiring",
    blocks_from=None,
    explains=("dead-option",),
    firing=(
        """
        import sys

        path = sys.argv[1]
        limit = int(sys.argv[2])
        print(open(path).read())
        """,
        """
        import argparse

        def train(epochs, rate):
            for _ in range(epochs):
                print(0.01)

        parser = argparse.ArgumentParser()
        parser.add_argument("--epochs", type=int, default=5)
        parser.add_argument("--rate", type=float, default=0.01)
        args = parser.parse_args()
        train(args.epochs, args.rate)
        """,
    ),
    silent=(
        """
        import argparse

        parser = argparse.ArgumentParser()
        parser.add_argument("--rate", type=float)
        settings = vars(parser.parse_args())
        print(settings["rate"])
        """,
        {
            "settings.py": "import sys\nLIMIT = int(sys.argv[1])\n",
            "main.py": "import settings\nprint(settings.LIMIT)\n",
        },
    ),
)


_MAX_HOPS = 6


class _Program:
    """The modules that can see one module's options."""

    def __init__(self, project: Project, module: Module) -> None:
        self._project = project
        self._graph = project.derived(CallGraph)
        self._modules = self._project.program(module)

    def uses(self, module: Module, option: Option) -> bool:
        if option.source == "argv":
            return self._is_used(self._project.module(option.path) or module, option.node)
        if option.source == "click":
            command = module.parent(option.node)
            function = Function(module, command) if isinstance(command, FUNCTIONS) else None
            return not function or option.dest not in function.parameters or self._receives(function, option.dest, 0)
        given = option.keywords
        acts = "action" in given and not str(given["action"]).startswith(("store", "append", "count"))
        if acts or "callback" in given or None in given or given.get("dest", "") is None:
            return True
        return self._is_attribute_used(option.dest, 0) or not self._is_parsed_plainly()

    def _is_attribute_used(self, name: str, hops: int) -> bool:
        return any(self._is_used(m, read, hops) for m in self._modules for read in m.attribute_reads.get(name, ()))

    def _is_used(self, module: Module, node: ast.AST, hops: int = 0) -> bool:
        """False only if every path that the value takes ends in a name that nothing reads."""
        if hops > _MAX_HOPS or not isinstance(node, ast.expr):
            return True
        if isinstance(getattr(node, "ctx", None), ast.Store):
            return self._is_target_used(module, node, hops + 1)
        parent = module.parent(node)
        if isinstance(parent, ast.BinOp) or is_call(parent, "int", "float", "str"):
            return self._is_used(module, parent, hops)
        if (target := module.assigned_to(node)) and len(getattr(module.statement(node), "targets", ())) < 2:
            return self._is_target_used(module, target, hops + 1)
        receivers = self._graph.receivers(module, node)
        return not receivers or any(self._receives(function, name, hops + 1) for function, name in receivers)

    def _is_target_used(self, module: Module, target: ast.expr, hops: int) -> bool:
        if isinstance(target, ast.Attribute):
            reflected = any({"getattr", "vars", "__dict__"} & m.mentions for m in self._modules)
            return reflected or self._is_attribute_used(target.attr, hops)
        variable = module.variable(target)
        if variable is None or variable.name.startswith("_") or variable.scope.kind == "class":
            return True
        if variable.scope.kind == "module" and self._project.is_exported(module, variable.name):
            return True
        reflected = module.is_reflected(variable.scope, variable.name)
        return reflected or any(self._is_used(module, read, hops) for read in variable.reads)

    def _receives(self, function: Function, name: str, hops: int) -> bool:
        if fate(self._project, function, name):
            return False
        reads = function.variable(name).reads
        return not reads or any(self._is_used(function.module, read, hops) for read in reads)

    def _is_parsed_plainly(self) -> bool:
        """Whether the program parses its arguments and reads them only as `args.name`."""
        calls = [
            (module, module.parent(read))
            for module in self._modules
            for name in ("parse_args", "parse_known_args")
            for read in module.attribute_reads.get(name, ())
        ]
        return bool(calls) and all(call and self._stays_whole(module, call, 0) for module, call in calls)

    def _stays_whole(self, module: Module, node: ast.AST, hops: int) -> bool:
        parent = module.parent(node)
        if isinstance(parent, ast.Attribute):
            return not parent.attr.startswith("_")
        if called(parent) == "print":
            return True
        onward: list[tuple[Module, ast.AST]] = []
        if isinstance(parent, ast.Assign):
            first = parent.targets[0]
            variable = module.variable(first.elts[0] if isinstance(first, ast.Tuple) else first)
            if variable is None:
                return False
            if variable.scope.kind == "module" and self._project.is_exported(module, variable.name):
                return False
            onward = [(module, read) for read in variable.reads]
        elif isinstance(parent, ast.Return) and (owner := module.function_of(parent)):
            onward = [(site.module, site.call) for site in self._graph.callers(Function(module, owner))]
        else:
            receivers = self._graph.receivers(module, node)
            onward = [(function.module, read) for function, name in receivers for read in function.variable(name).reads]
        if not onward:
            return isinstance(parent, (ast.Assign, ast.Expr))
        return hops < _MAX_HOPS and all(self._stays_whole(*value, hops + 1) for value in onward)


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for module in project.checked:
        places = grouped(module_options(project, module), lambda o: o.position if o.source == "argv" else o.dest)
        for options in places.values():
            program, option = _Program(project, module), options[0]
            if not any(program.uses(module, other) for other in options):
                spelling = f"sys.argv[{(option.position or 0) + 1}]" if option.source == "argv" else option.name
                alias = f"({quote(option.dest)})" if option.source == "argv" and option.dest else ""
                yield NodeFinding(
                    option.node,
                    key=spelling,
                    title=f"명령행 인자 {quote(spelling)}{alias} 값을 받기만 하고 쓰지 않는다",
                    severity="minor",
                    scope="required" if option.required else "extra",
                    note="이 값은 계산에 쓰이지 않는다",
                    detail="값이 가는 곳을 모두 따라가도 계산이나 출력에 쓰는 곳이 없다. 무엇을 주어도 결과가 같다.",
                ).weighed(RULE.id, project, project.module(option.path) or module)
