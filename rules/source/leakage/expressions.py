"""Works out what each expression holds, and stores values in names, attributes and columns."""

import ast
from abc import ABC, abstractmethod

from rules.source.leakage import vocabulary
from rules.source.leakage.data import NOTHING, Data, Lesson, Side, combined, either, measured, sequence
from rules.source.leakage.leaks import Leaks
from rules.source.leakage.library import column_names, element
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.origins import option_at
from rules.source.project import Project
from rules.source.scopes import Variable
from rules.source.syntax import argument, last_name, literal

_INDEXERS = ("loc", "iloc", "ix")


class Expressions(ABC):
    """`values` has every variable's value at the point that the walk has reached."""

    def __init__(self, project: Project) -> None:
        self.project, self.leaks = project, Leaks()
        self.values: dict[tuple[Module, Variable], Data] = {}

    @abstractmethod
    def call(self, module: Module, node: ast.Call) -> Data: ...

    def value(self, module: Module, node: ast.AST | None) -> Data:
        match node:
            case ast.Name():
                return self._name(module, node)
            case ast.Constant(value=constant):
                return Data(text=constant if isinstance(constant, str) else "", constant=constant)
            case ast.Call():
                return self.call(module, node)
            case ast.Attribute():
                return self._attribute(module, node)
            case ast.Subscript():
                return self._subscript(module, node)
            case ast.BinOp():
                return operation(node.op, self.value(module, node.left), self.value(module, node.right))
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                return sequence([self.value(module, part) for part in parts])
            case ast.ListComp() | ast.GeneratorExp():
                for clause in node.generators:
                    self.store(module, clause.target, element(self.value(module, clause.iter)))
                made = self.value(module, node.elt).plain()
                return made._replace(layout="scores" if made.layout == "score" else None)
        return self._other(module, node)

    def _other(self, module: Module, node: ast.AST | None) -> Data:
        match node:
            case ast.Dict(keys=keys, values=values):
                whole = sequence([self.value(module, value) for value in values])
                return whole._replace(keys=tuple(self.value(module, key).constant for key in keys), text="")
            case ast.Compare(left=left, comparators=[right, *_]):
                sides = [self.value(module, left), self.value(module, right)]
                lessons = sides[0].relearnt("ranking", "selector").choice | _thresholds(sides[1])
                return Data(sides[0].rows, lessons, measured(sides), layout="mask")
            case ast.IfExp(test=test, body=body, orelse=other):
                known = self.truth(module, test)
                if known is None:
                    value = either(self.value(module, body), self.value(module, other))
                    limits = self.value(module, test).lessons if isinstance(test, ast.Compare) else frozenset()
                    return value._replace(lessons=value.lessons | limits)
                return self.value(module, body if known else other)
            case ast.JoinedStr(values=parts):
                return Data(text="".join(self.value(module, part).text for part in parts))
            case ast.FormattedValue(value=inner) | ast.Starred(value=inner) | ast.UnaryOp(operand=inner):
                return self.value(module, inner)._replace(constant=None)
        return NOTHING

    def truth(self, module: Module, test: ast.expr) -> bool | None:
        """The value of `train` or `mode == "test"`, for a name that is bound in one place only."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            inner = self.truth(module, test.operand)
            return None if inner is None else not inner
        subject = test.left if isinstance(test, ast.Compare) else test
        variable = module.variable(subject)
        known = self.value(module, subject).constant if variable and len(variable.bindings) == 1 else None
        if not isinstance(test, ast.Compare):
            return known if isinstance(known, bool) else None
        other = test.comparators[0]
        if known is None or not isinstance(other, ast.Constant) or not isinstance(test.ops[0], (ast.Eq, ast.NotEq)):
            return None
        return (known == other.value) == isinstance(test.ops[0], ast.Eq)

    def _name(self, module: Module, node: ast.Name | ast.Attribute) -> Data:
        variable = module.variable(node)
        if variable and (module, variable) in self.values:
            return self.values[module, variable]
        target = self.project.resolve(module, node)
        return self.values.get(target, NOTHING) if isinstance(target, Definition) else NOTHING

    def _attribute(self, module: Module, node: ast.Attribute) -> Data:
        if node.attr in vocabulary.LAYOUT:
            names = self.value(module, node.value).choice if node.attr == "index" else None
            return Data(lessons=names) if names else NOTHING
        if "test" in node.attr and (path := self._option(module, node)):
            return path
        owner = self.value(module, node.value)
        if owner.instance and node.attr in owner.instance.fields:
            return owner.instance.fields[node.attr]
        if owner.instance and (node.attr in vocabulary.RANKINGS or node.attr == "support_"):
            return owner.instance.ranking("selector" if node.attr == "support_" else "ranking")
        if owner is NOTHING:
            return self._name(module, node)
        if owner.layout in ("table", "groups") and node.attr not in (*_INDEXERS, "values", "T"):
            return _columns(owner, [node.attr])
        if side := vocabulary.side_named(node.attr):  # as in `mnist.test.images`
            return owner.narrowed(None, side if node.attr == side else "some")
        result = owner.plain()._replace(instance=owner.instance if node.attr == "best_estimator_" else None)
        return result._replace(layout=None) if node.attr == "values" else result

    def _option(self, module: Module, node: ast.expr) -> Data | None:
        """The path that the command line gives for the test set."""
        option = option_at(self.project, module, node)
        if option and option.type not in ("int", "float") and not option.switch:
            return Data(text=f"--{option.dest}")
        return None

    def _subscript(self, module: Module, node: ast.Subscript) -> Data:
        if last_name(node.value) == "argv":
            return self._option(module, node) or NOTHING
        if last_name(node.value) in ("r_", "c_"):
            return self.value(module, node.slice).plain()
        owner = self.value(module, node.value)
        rows, *others = node.slice.elts if isinstance(node.slice, ast.Tuple) and node.slice.elts else [node.slice]
        index = self.value(module, rows)
        if owner.items:
            return _item(owner, index.constant, isinstance(rows, ast.Slice))
        if not owner.rows:
            return _part_of_statistic(owner, index, rows)
        across = self.value(module, others[0]) if others else index
        if across.choice:
            chosen = owner.plain()._replace(lessons=owner.lessons | across.choice)
            return self._some_rows(module, node, chosen, rows) if others else chosen
        if others and (names := column_names(across)):
            owner = _columns(owner, names)
        by_row = others or last_name(node.value) in _INDEXERS
        if not by_row and (names := column_names(index)):
            side = vocabulary.side_named(names[0]) if owner.layout is None else None  # as in `splits["test"]`
            return owner.narrowed(None, "some") if side else _columns(owner, names)
        if owner.layout == "table" and not (by_row or index.rows or isinstance(rows, ast.Slice)):
            return owner.plain()
        return self._some_rows(module, node, owner, rows)

    def _some_rows(self, module: Module, node: ast.Subscript, owner: Data, rows: ast.expr) -> Data:
        """A subset is a side of a split if its index, or the variable that takes it, is named as one."""
        if isinstance(rows, ast.Slice) and not (rows.lower or rows.upper):
            return owner.plain()
        side: Side | None = vocabulary.side_named(last_name(rows))
        if side == "test":
            side = "valid"  # one fold of many
        side = side or _side_of_target(module, node)
        if side and not (side == vocabulary.side_named(last_name(node.value)) and side != "train"):
            if side != "train":
                self.leaks.cuts.update(dict.fromkeys(owner.rows, (module, node)))
            return owner.narrowed(None, side)
        is_window = isinstance(rows, ast.Slice) and rows.lower and rows.upper and module.loops(node)
        if is_window or (owner.layout != "table" and _is_position(module, rows)):
            return owner.plain()._replace(layout="sample")
        return owner.narrowed(None, "some")

    def store(self, module: Module, target: ast.AST, value: Data) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            fits = len(value.items) == len(target.elts)
            whole = NOTHING if value.items else value.plain()
            for number, part in enumerate(target.elts):
                self.store(module, part, value.items[number] if fits else self._share(module, part, whole))
        elif variable := module.variable(target):
            self.values[module, variable] = value
        elif isinstance(target, (ast.Attribute, ast.Subscript)):
            self._store_part(module, target, value)

    def _share(self, module: Module, target: ast.AST, whole: Data) -> Data:
        """`train, test = load()`: a result that we cannot see into has different rows under such names."""
        side = vocabulary.side_named(last_name(target))
        if side and not whole.test_rows and whole.layout != "sample":
            return Data(frozenset(rows._replace(name=f"{rows.name} {side}") for rows in whole.rows))
        return whole._replace(measures=None) if side in ("train", "valid") else whole

    def _store_part(self, module: Module, target: ast.Attribute | ast.Subscript, value: Data) -> None:
        holder = target.value
        if isinstance(holder, ast.Attribute) and holder.attr in _INDEXERS:
            holder = holder.value
        owner = self.value(module, holder)
        if isinstance(target, ast.Attribute) and owner.instance and owner.layout != "table":
            owner.instance.fields[target.attr] = value
            return
        index = self.value(module, target.slice) if isinstance(target, ast.Subscript) else Data(constant=target.attr)
        if value.layout == "score" and index.constant is None:
            self.store(module, holder, value._replace(layout="scores"))
        elif index.constant is not None and (owner.keys or not any(owner)):
            entries = dict(zip(owner.keys, owner.items, strict=True)) | {index.constant: value}
            self.store(module, holder, sequence(list(entries.values()))._replace(keys=tuple(entries), text=""))
        elif value.lessons and owner.rows:
            names: list[str | None] = [*column_names(index)] or [None]
            if any(last_name(part) in ("isnull", "isna", "isnan") for part in ast.walk(target)):
                value = value.relearnt("scaler", "filler").relearnt("grouping", "filler")
            added = {lesson._replace(column=name) for lesson in value.lessons for name in names}
            self.store(module, holder, owner._replace(lessons=owner.lessons | added))


def operation(operator: ast.operator, left: Data, right: Data) -> Data:
    """Only `+` may join rows."""
    if not (left.rows or right.rows) and (left.text or right.text):
        return Data(text=left.text + ("/" if isinstance(operator, ast.Div) else "") + right.text)
    both = combined([left, right])._replace(text="")
    if isinstance(operator, ast.Add):
        return both
    return both._replace(rows=left.rows or right.rows, measures=measured([left, right]))


def _item(owner: Data, key: object, is_slice: bool) -> Data:
    if owner.keys:
        return owner.items[owner.keys.index(key)] if key is not None and key in owner.keys else NOTHING
    if isinstance(key, int) and key < len(owner.items):
        return owner.items[key]
    return owner.items[0] if len(owner.items) == 1 and not is_slice else NOTHING


def _columns(table: Data, names: list[str]) -> Data:
    lessons = frozenset(lesson for lesson in table.lessons if lesson.column is None or lesson.column in names)
    is_column = table.layout == "table" and len(names) == 1
    column = names[0] if len(names) == 1 else None
    return table.plain()._replace(lessons=lessons, layout="column" if is_column else table.layout, column=column)


def _thresholds(limit: Data) -> frozenset[Lesson]:
    statistics = (lesson for lesson in limit.lessons if lesson.learner == "scaler" and not limit.rows)
    return frozenset(lesson._replace(learner="threshold") for lesson in statistics)


def _part_of_statistic(owner: Data, index: Data, cut: ast.expr) -> Data:
    """A column of `corr()` or of group means says what they are about. A ranking that is cut short is a choice."""
    lessons = owner.lessons | index.choice
    if isinstance(index.constant, str):
        lessons = frozenset(x._replace(about=index.constant) if x.about == "" else x for x in lessons)
    part = owner.plain()._replace(lessons=lessons)
    is_cut = isinstance(cut, ast.Slice) and (cut.lower or cut.upper)
    return part.relearnt("ranking", "selector") if is_cut or index.layout == "mask" else part


def _is_position(module: Module, index: ast.expr) -> bool:
    variable = module.variable(index)
    return isinstance(index, ast.Constant) or bool(variable and variable.bindings[0].kind in ("loop", "parameter"))


def _side_of_target(module: Module, node: ast.AST) -> Side | None:
    """The side that the variable claims which takes this subset, perhaps after a conversion."""
    user = module.parent(node)
    cut = getattr(node, "slice", None)
    if isinstance(user, ast.Call) and isinstance(cut, ast.Slice):  # as in `fit(X[:n], y[:n]).score(X[n:], y[n:])`
        if last_name(user.func) in vocabulary.TRAINING and not cut.lower:
            return "train"
        if last_name(user.func) in vocabulary.EVALUATING:
            return None if cut.upper else "valid"
    if last_name(user) in vocabulary.WRITING and isinstance(call := user and module.parent(user), ast.Call):
        return vocabulary.side_named(str(literal(argument(call, 0))))  # as in `rows[:n].to_csv("train.csv")`
    while isinstance(user, (ast.Attribute, ast.Call, ast.Subscript)) and getattr(user, "slice", None) is not node:
        node, user = user, module.parent(user)
    side = vocabulary.side_named(last_name(module.assigned_to(node)))
    return "valid" if side == "test" and module.loops(node) else side
