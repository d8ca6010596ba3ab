"""Walks a program from the top, into its own functions, as if it ran. Both sides of an `if` are walked, a loop once."""

import ast
from collections import Counter

from rules.source.calls import CallGraph, Class, Function, functions
from rules.source.leakage import may_learn, vocabulary
from rules.source.leakage.data import NOTHING, Data, Instance, Rows, combined, either, measured
from rules.source.leakage.expressions import Expressions, operation
from rules.source.leakage.leaks import Leak
from rules.source.leakage.library import Call, element, result_of, train
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.project import Project
from rules.source.scopes import defaults
from rules.source.syntax import called, is_ordering, last_name, literal

_MOST_NESTED_CALLS = 6
_MOST_VISITS = 12
_MOST_UNROLLED = 3


def leaks_of(project: Project, script: Module) -> list[Leak]:
    """Return the leaks of the program that a module starts, and of the functions in focus that it does not call."""
    walk = Walk(project)
    for module in reversed(project.closure(script.path)[1:]):
        walk.block(module, [s for s in module.tree.body if not isinstance(s, ast.If)])
    walk.block(script, script.tree.body)
    graph = project.derived(CallGraph)
    own = [module for module in project.closure(script.path) if project.in_focus(module.path)]
    learners = [function for module in own if module is script or may_learn(module) for function in functions(module)]
    for function in sorted(learners, key=lambda function: bool(graph.callers(function))):
        if not walk.visits[function]:
            walk.enter(function, {})
    return walk.leaks.settled()


class Walk(Expressions):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.visits: Counter[Function] = Counter()
        self._graph = project.derived(CallGraph)
        self._entered: list[Function] = []
        self._returned: list[list[Data]] = [[]]
        self._loops = 0
        self._defined: dict[object, ast.AST] = {}  # the latest definition of each name; a notebook often has several

    def block(self, module: Module, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(module, statement)

    def _statement(self, module: Module, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                result = self.value(module, value)
                for target in targets:
                    self.store(module, target, result)
            case ast.AnnAssign(target=target, value=given):
                self.store(module, target, self.value(module, given))
            case ast.AugAssign(target=target, op=operator, value=value):
                self.store(module, target, operation(operator, self.value(module, target), self.value(module, value)))
            case ast.Expr(value=ast.Yield(value=given)):
                self._returned[-1].append(self.value(module, given).plain())
            case ast.Expr(value=value):
                self.value(module, value)
            case ast.Return(value=given):
                self._returned[-1].append(self.value(module, given))
            case ast.FunctionDef() | ast.ClassDef():
                self._defined[module, module.variable(node)] = node
            case _:
                self._compound(module, node)

    def _compound(self, module: Module, node: ast.stmt) -> None:
        match node:
            case ast.If():
                self._branch(module, node)
            case ast.For() | ast.While():
                self._loop(module, node)
            case ast.With(items=items, body=body):
                for item in items:
                    entered = self.value(module, item.context_expr)
                    if item.optional_vars:
                        self.store(module, item.optional_vars, entered)
                self.block(module, body)
            case ast.Try(body=body, orelse=other, finalbody=final):
                self.block(module, [*body, *other, *final])

    def _branch(self, module: Module, node: ast.If) -> None:
        known = self.truth(module, node.test)
        if _is_a_menu(node.test):
            self.leaks.decided[node] = known is not None or self.leaks.decided.get(node, False)
        if known is not None:
            self.block(module, node.body if known else node.orelse)
            return
        score = _contested_score(module, node) if self._loops else None
        if rows := self.value(module, score).measures:
            self.leaks.chosen((module, node), rows)
        before = dict(self.values)
        self.block(module, node.body)
        taken, self.values = self.values, before
        self.block(module, node.orelse)
        if not isinstance(node.body[-1], (ast.Return, ast.Raise, ast.Continue)):
            for key, value in taken.items():
                if self.values.get(key) is not value:
                    self.values[key] = either(value, self.values.get(key, value))

    def _loop(self, module: Module, node: ast.For | ast.While) -> None:
        turns = [NOTHING]
        if isinstance(node, ast.For):
            source = self.value(module, node.iter)
            unrolls = 1 < len(source.items) <= _MOST_UNROLLED and not source.keys and self._loops < _MOST_UNROLLED
            turns = list(source.items) if unrolls else [element(source)]
        self._loops += 1
        for turn in turns:
            if isinstance(node, ast.For):
                self.store(module, node.target, turn)
            self.block(module, node.body)
        self._loops -= 1

    def call(self, module: Module, node: ast.Call) -> Data:
        callee, qualified = node.func, self.project.qualified(module, node.func) or ""
        is_method = isinstance(callee, ast.Attribute) and not self.project.resolve(module, callee)
        receiver = self.value(module, callee.value) if is_method and isinstance(callee, ast.Attribute) else None
        args = [self._argument(module, arg, node, receiver) for arg in node.args]
        keywords = {k.arg: self.value(module, k.value) for k in node.keywords if k.arg}
        call = Call(module, node, qualified.rpartition(".")[2] or called(node), qualified, receiver, args, keywords)
        if not qualified and (own := self._own_call(call)) is not None:
            return own
        if receiver is not None and isinstance(callee, ast.Attribute):
            return self._method(call, callee.value, receiver)
        return result_of(call, self.leaks)

    def _argument(self, module: Module, arg: ast.expr, call: ast.Call, receiver: Data | None) -> Data:
        """A function that a table applies to each of its columns sees all of the rows."""
        applies = receiver is not None and receiver.layout == "table" and last_name(call.func) in ("apply", "transform")
        by_column = applies and all(k.arg == "axis" and literal(k.value) == 0 for k in call.keywords)
        column = receiver if receiver and by_column else NOTHING
        if isinstance(arg, ast.Lambda):
            for parameter in arg.args.args:
                self.store(module, parameter, column)
            return Data(lessons=self.value(module, arg.body).lessons)
        target = self.project.resolve(module, arg) if by_column else None
        if isinstance(target, Definition) and isinstance(target.node, ast.FunctionDef):
            applied = Call(module, ast.Call(arg, [], []), "", "", None, [column], {})
            return Data(lessons=self._pass(applied, Function(target.module, target.node), []).lessons)
        return self.value(module, arg)

    def _method(self, call: Call, holder: ast.expr, receiver: Data) -> Data:
        """A method may change the value that it is called on."""
        statement = call.module.parent(call.node)
        if call.name in ("append", "extend") and isinstance(statement, ast.Expr):
            grown = combined([receiver, *call.args])._replace(layout=None, text="")
            if grown.measures and call.args and call.args[0].layout == "score":
                grown = grown._replace(layout="scores")
            if not isinstance(holder, ast.Subscript):
                self.store(call.module, holder, grown._replace(measures=measured([receiver, *call.args])))
            return NOTHING
        if call.name == "backward" and _steps_optimiser(call.module, call.node):
            self.leaks.trained(call.site, receiver, receiver, None)
            self.leaks.scale_matters.add(True)
        result = result_of(call, self.leaks)
        if call.keywords.get("inplace", NOTHING).constant is True:
            self.store(call.module, holder, result)
        return result

    def _own_call(self, call: Call) -> Data | None:
        """The result of a call of the project's own code, or None if it is no such call."""
        module, callee, classes = call.module, call.node.func, self._graph.classes
        latest = self._defined.get((module, module.variable(callee)))
        if isinstance(latest, ast.FunctionDef) and not latest.decorator_list:
            return self._pass(call, Function(module, latest), [])
        if cls := Class(module, latest) if isinstance(latest, ast.ClassDef) else classes.named(module, callee):
            return self._construct(call, cls)
        owner = call.receiver if call.receiver is not None else self.value(module, callee)
        cls = owner.instance.cls if owner.instance else None
        method = classes.method(cls, "__call__" if call.receiver is None else call.name) if cls else None
        if cls and method:
            if call.name == "fit" and not classes.method(cls, "transform"):
                train(call, self.leaks)
                self.leaks.scale_matters.add(True)
            return self._pass(call, method, [] if "staticmethod" in method.decorators else [owner])
        if (site := self._graph.sole_site(module, call.node)) and site.certain:
            return self._pass(call, site.function, [call.receiver or NOTHING] if site.bound else [])
        return None

    def _construct(self, call: Call, cls: Class) -> Data:
        """An object that serves rows by index has those that it stores."""
        classes, instance = self._graph.classes, Instance(cls=cls)
        if constructor := classes.method(cls, "__init__"):
            self._pass(call, constructor, [Data(instance=instance)])
        inherits_rows = any(vocabulary.makes_data(last_name(base)) for base in cls.node.bases)
        if not (inherits_rows or classes.method(cls, "__getitem__") or classes.method(cls, "__iter__")):
            return Data(instance=instance)
        if call.subject.rows:
            return call.subject.plain()._replace(instance=instance, layout=None)
        return result_of(call._replace(name="Dataset"), self.leaks)._replace(instance=instance)

    def _pass(self, call: Call, function: Function, first: list[Data]) -> Data:
        is_deep = len(self._entered) >= _MOST_NESTED_CALLS or self.visits[function] >= _MOST_VISITS
        if is_deep or function in self._entered:
            return NOTHING
        signature = function.node.args
        given = {name: self.value(function.module, default) for name, default in defaults(signature).items()}
        if any(isinstance(arg, ast.Starred) for arg in call.node.args) or len(call.keywords) < len(call.node.keywords):
            return self.enter(function, call.keywords)
        names = [arg.arg for arg in (*signature.posonlyargs, *signature.args)]
        return self.enter(function, given | dict(zip(names, [*first, *call.args], strict=False)) | call.keywords)

    def enter(self, function: Function, given: dict[str, Data]) -> Data:
        """Walk a function. A parameter that is not given is a data set or a model of its own."""
        module = function.module
        for name in function.parameters:
            variable = function.variable(name)
            parameter = variable.bindings[0].node
            unknown = Data(frozenset([Rows((module, parameter))]), instance=Instance())
            if name == "self":
                unknown = Data(instance=Instance(cls=function.owner))
            elif vocabulary.names_test_data(name) and name.endswith(("path", "file", "filename", "dir")):
                unknown = Data(text=name)
            self.values[module, variable] = given.get(name, unknown)
        self.visits[function] += 1
        self._entered.append(function)
        self._returned.append([])
        known = set(self.leaks.files)
        self.block(module, function.node.body)
        self._entered.pop()
        result, *others = self._returned.pop() or [NOTHING]
        for other in others:
            result = either(result, other)
        read = frozenset(self.leaks.files - known)
        if len(read) == 1 and Data(read).test_rows and not measured([result]) and not result.instance:
            return Data(read)  # it parses the test file in a way that we cannot follow
        return result


def _is_a_menu(test: ast.expr) -> bool:
    """Whether a test picks one of several named ways, as in `method == "target"`."""
    if not isinstance(test, ast.Compare) or last_name(test.left) in ("", "__name__"):
        return False
    return isinstance(test.ops[0], ast.Eq) and isinstance(literal(test.comparators[0]), str)


def _steps_optimiser(module: Module, backward: ast.Call) -> bool:
    """Gradients are also taken to explain or attack a model, and then no optimiser steps."""
    frame = next(iter(module.loops(backward)), None) or module.function_of(backward)
    return frame is not None and any(module.contains(frame, step) for step in module.calls_named("step"))


def _contested_score(module: Module, branch: ast.If) -> ast.expr | None:
    """The score of `if score > best: best = score`, where the branch also keeps something or ends the loop."""
    sides = [side for test in ast.walk(branch.test) if is_ordering(test) for side in (test.left, *test.comparators)]
    if not sides:
        return None
    sides += [side.left for side in sides if isinstance(side, ast.BinOp)]
    compared = set(map(module.source, sides))
    inside = [node for statement in (*branch.body, *branch.orelse) for node in ast.walk(statement)]
    near = [statement for loop in module.loops(branch)[:1] for statement in getattr(loop, "body", [])]
    stores = [node for node in (*inside, *near) if isinstance(node, ast.Assign)]
    pairs = [pair for s in stores for pair in zip(_parts(s.targets[0]), _parts(s.value), strict=False)]
    score = next((new for old, new in pairs if {module.source(old), module.source(new)} <= compared), None)
    keeps = any("save" in name or "copy" in name or name == "dump" for name in map(called, inside))
    assigned = sum(len(_parts(node.targets[0])) for node in inside if isinstance(node, ast.Assign))
    return score if keeps or assigned > 1 or any(isinstance(node, ast.Break) for node in inside) else None


def _parts(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]
