"""The order in which the file system lists a folder decides a split, a numbering or a pairing."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import islice

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.order_uses import gives_numbers
from rules.source.report import NodeFinding, Replace
from rules.source.syntax import argument, called, last_name, method_name, receiver
from rules.source.walks import reachable

RULE = Rule(
    id="listing-order",
    name="폴더의 나열 순서에 기대는 결과",
    why="`os.listdir`와 `glob`이 파일을 돌려주는 순서는 파일 시스템이 정한다. 한 컴퓨터에서는 늘 같아 보여도 "
    "다른 컴퓨터나 새로 받은 사본에서는 달라진다.",
    remedy="나열한 결과를 `sorted()` 함수로 감싼다.",
    theme="variation",
    minutes=1,
    verification="symptom",
    mends=True,
    firing=(
        """
        import os

        files = os.listdir("images")
        train, valid = files[:800], files[800:]
        """,
        """
        import os

        labels = {name: number for number, name in enumerate(os.listdir("classes"))}
        """,
        """
        import glob
        from sklearn.model_selection import train_test_split

        files = [name for name in glob.glob("images/*") if "copy" not in name]
        train, valid = train_test_split(files, random_state=0)
        """,
    ),
    silent=(
        """
        import os

        files = os.listdir("images")
        files.sort()
        train, valid = files[:800], files[800:]
        """,
        """
        import os

        files = os.listdir("images")
        print(len(files), files[:5])
        """,
    ),
)

_LISTERS = ("os.listdir", "os.scandir", "glob.glob", "glob.iglob")
_PATH_METHODS = ("iterdir", "glob", "rglob")
_KEEPING = ("list", "tuple", "array", "asarray", "tqdm", "filter", "map")
_DRAWING = ("shuffle", "sample", "permutation", "train_test_split")
_MOST_STEPS = 60


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    calls = module.calls_named("listdir", "scandir", "iglob", *_PATH_METHODS)
    listings = {call: _holders(module, call) for call in calls if _is_listing(project, module, call)}
    for listing, holders in listings.items():
        others = [node for other, nodes in listings.items() if other is not listing for node in nodes]
        if found := next(filter(None, (_use(module, node, holders, others) for node in holders)), None):
            use, effect = found
            yield NodeFinding(
                listing,
                key=f"{module.label(listing)}:{module.source(listing)}",
                title=f"폴더를 나열한 순서에 따라 {effect} 달라진다",
                severity="minor",
                note="정렬하지 않는다",
                detail=f"{quote(module.source(listing), 60)} 호출의 결과를 정렬하지 않고 그 순서대로 쓴다.",
                related=[module.place(use, "여기서 순서가 결과를 정한다")],
                edits=[] if called(listing) == "scandir" else [Replace(listing, "sorted(OLD)")],
                risk="지금의 순서로 만들어 둔 분할, 번호, 가중치와 맞지 않게 된다.",
            )


def _holders(module: Module, listing: ast.AST) -> list[ast.AST]:
    """The expressions that have the listing's order."""
    return list(islice(reachable([listing], partial(_onward, module)), _MOST_STEPS))


def _is_listing(project: Project, module: Module, call: ast.Call) -> bool:
    name = project.qualified(module, call.func)
    return name in _LISTERS if name else method_name(call) in _PATH_METHODS and "pathlib" in module.text


def _onward(module: Module, node: ast.AST) -> list[ast.AST]:
    match user := module.parent(node):
        case ast.Call() if called(user) in _KEEPING:
            return [user]
        case ast.comprehension() if isinstance(made := module.parent(user), (ast.ListComp, ast.GeneratorExp)):
            return [made]
        case ast.Assign(targets=[target, *_]):
            return _reads(module, target, [target])
        case ast.For():
            lists = (one for call in ast.walk(user) if method_name(call) == "append" and (one := receiver(call)))
            reads = (read for one in lists for read in _reads(module, one, [b.node for b in module.reaching(one)]))
            return [read for read in reads if not module.contains(user, read)]
    return []


def _reads(module: Module, holder: ast.AST, givers: list[ast.AST]) -> list[ast.AST]:
    """Where an attribute, or a variable with its value from these targets, is read, unless it is sorted somewhere."""
    reads: list[ast.AST] = [r for r in module.reads_of(holder) if [b.node for b in module.reaching(r)] == givers]
    if isinstance(holder, ast.Attribute):
        reads += module.attribute_reads.get(holder.attr, [])
    users = (module.parent(read) for read in reads)
    return [] if any("sort" in (called(user) or last_name(user)) for user in users) else reads


def _use(module: Module, node: ast.AST, holders: list[ast.AST], others: list[ast.AST]) -> tuple[ast.AST, str] | None:
    user = module.parent(node)
    if _cut(module, node, "upper") and any(_cut(module, other, "lower") for other in holders):
        return node, "데이터를 나눈 결과가"
    if isinstance(user, ast.Attribute) and user.attr == "index":
        return user, "매기는 번호가"
    if not isinstance(user, ast.Call):
        return None
    name = last_name(user.func)
    seeded = "seed(" in module.text or argument(user, None, "random_state") is not None
    if name in _DRAWING and seeded:
        return user, "같은 시드로 뽑은 결과가"
    if name in ("enumerate", "zip") and gives_numbers(module, user):
        return user, "매기는 번호가"
    if name == "zip" and user.args[0] is node and any(arg in others for arg in user.args[1:] if arg not in holders):
        return user, "파일끼리의 짝이"
    return None


def _cut(module: Module, node: ast.AST, bound: str) -> bool:
    user = module.parent(node)
    return isinstance(user, ast.Subscript) and getattr(user.slice, bound, None) is not None
