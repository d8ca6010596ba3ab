"""What sort of object an expression is, where the code leaves no doubt."""

import ast
from typing import Literal

from rules.source.module import Module
from rules.source.origins import givers
from rules.source.project import Project
from rules.source.syntax import is_call, is_none, last_name, method_name, word_set, words

Sort = Literal["list", "set", "dict", "str", "array", "frame", "tensor"]
_MAX_HOPS = 5
_LITERALS: dict[type, Sort] = {
    **dict.fromkeys((ast.List, ast.ListComp), "list"),
    **dict.fromkeys((ast.Set, ast.SetComp), "set"),
    **dict.fromkeys((ast.Dict, ast.DictComp), "dict"),
    ast.JoinedStr: "str",
}
_MAKERS: dict[Sort, str] = {
    "list": "builtins.list builtins.sorted",
    "set": "builtins.set builtins.frozenset",
    "dict": "builtins.dict collections.defaultdict collections.Counter collections.OrderedDict",
    "str": "builtins.str builtins.input",
    "array": """numpy.array numpy.asarray numpy.zeros numpy.ones numpy.empty numpy.full numpy.arange numpy.unique
        numpy.loadtxt numpy.genfromtxt numpy.concatenate numpy.random.rand numpy.random.randn numpy.random.normal
        numpy.random.uniform numpy.random.random numpy.zeros_like numpy.ones_like""",
    "frame": """pandas.DataFrame pandas.Series pandas.read_csv pandas.read_table pandas.concat pandas.merge
        pandas.read_excel pandas.read_parquet pandas.read_json pandas.get_dummies""",
    "tensor": """torch.tensor torch.Tensor torch.FloatTensor torch.LongTensor torch.from_numpy torch.as_tensor
        torch.zeros torch.ones torch.rand torch.randn torch.arange torch.cat torch.stack""",
}
_CALLS = {name: sort for sort, names in _MAKERS.items() for name in names.split()}
_METHODS: dict[str, Sort] = {
    **dict.fromkeys(("readline", "strip", "rstrip", "lstrip", "lower", "upper"), "str"),
    **dict.fromkeys(("readlines", "splitlines", "tolist"), "list"),
    **dict.fromkeys(("to_numpy", "unique"), "array"),
}
_KEEPING = word_set(
    "copy drop dropna fillna astype replace reshape format reset_index to cuda float long view unsqueeze"
)


def sort_of(project: Project, module: Module, node: ast.AST) -> Sort | None:
    """None unless every value that the expression may have is of one known sort."""
    return _Inference(project).sort(module, node, 0)


class _Inference:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[tuple[Module, ast.AST], Sort | None] = {}

    def sort(self, module: Module, node: ast.AST, hops: int) -> Sort | None:
        if (module, node) not in self._known and hops <= _MAX_HOPS:
            self._known[module, node] = None
            self._known[module, node] = _LITERALS.get(type(node)) or self._infer(module, node, hops + 1)
        return self._known.get((module, node))

    def _infer(self, module: Module, node: ast.AST, hops: int) -> Sort | None:
        if isinstance(node, ast.Constant):
            return "str" if isinstance(node.value, str) else None
        if isinstance(node, ast.Call):
            if name := self._project.qualified(module, node.func):
                return _CALLS.get(name)
            if isinstance(node.func, ast.Attribute) and node.func.attr in _KEEPING:
                return self.sort(module, node.func.value, hops)
            return _METHODS.get(method_name(node))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            return "tensor" if _is_batch(module, node) else None
        if isinstance(node, ast.Subscript):
            whole = self.sort(module, node.value, hops)
            return whole if isinstance(node.slice, ast.Slice) or whole == "frame" else None
        if isinstance(node, ast.BinOp) and self.sort(module, node.left, hops) == "array":
            return "array"
        values = [value for value in givers(self._project, module, node) if not _keeps_sort(*value)]
        sorts = {self.sort(*value, hops) for value in values}
        return sorts.pop() if len(sorts) == 1 else None


def _is_batch(module: Module, target: ast.Name) -> bool:
    """Whether a name is one of the parts of a batch, as in `for images, labels in loader`."""
    loop = module.statement(target)
    if "torch" not in module.text or not isinstance(loop, ast.For) or not isinstance(module.parent(target), ast.Tuple):
        return False
    source = loop.iter
    while is_call(source, "enumerate", "tqdm") and source.args:
        if last_name(source.func) == "enumerate" and module.parent(target) is loop.target:
            return False  # the index, or a whole batch, which may be an object that moves in place
        source = source.args[0]
    name = last_name(source.func if isinstance(source, ast.Call) else source)
    return not {"loader", "dataloader", "trainloader", "testloader", "dl", "iter"}.isdisjoint(words(name))


def _keeps_sort(module: Module, node: ast.AST) -> bool:
    """A placeholder `None`, or the target of `+=`, says nothing against the other values."""
    parent = module.parent(node)
    return is_none(node) or (isinstance(parent, ast.AugAssign) and parent.target is node)
