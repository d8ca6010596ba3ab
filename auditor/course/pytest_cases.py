"""What can be told of a pytest file by reading it. Importing it would need a student's program."""

import ast
import builtins
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from reference_impls.common.errors import InputError
from rules.source.syntax import last_name

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_NOT_GRADED = ("skip", "xfail", "fixture")
_SKIPS = ("skipif", "skipIf", "skipUnless")
_SEE_ALL_NAMES = {"globals", "locals", "vars", "dir"}


def list_tests(source: bytes, name: str) -> list[str]:
    """Return ids such as `test_a`, `TestB.test_c`, and `test_d-2` for the second parameter set of `test_d`.

    A test whose parameters are computed is one case, which passes if all of its parameter sets do.
    """
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{name}: 테스트 파일 {error.lineno}행의 Python 문법이 틀렸다.") from error
    ids = []
    # These give tests more parameter sets than their own decorators show.
    computed = any(word in source for word in (b"params=", b"pytest_generate_tests", b"pytestmark"))
    for test, (_, decorators) in dict(_tests(tree)).items():
        if any(_last_name(decorator) in _NOT_GRADED for decorator in decorators):
            continue
        # A list of parameter sets that is computed, and not written out, has the length 0.
        count = math.prod(_length(tree, call.args[1]) if call.args[1:] else 0 for call in _parametrizers(decorators))
        if count > 1 and not computed:
            ids += [f"{test}-{number}" for number in range(1, count + 1)]
        else:
            ids.append(test)
    if not ids:
        raise InputError(f"{name}: 테스트가 하나도 없다. 테스트 함수의 이름은 `test`로 시작해야 한다.")
    return ids


@lru_cache(maxsize=16)
def without_tests(source: bytes, ids: frozenset[str]) -> bytes:
    """Return a test file without these cases, and without the helpers and values that only they use."""
    if not ids:
        return source
    tree, kept = ast.parse(source), set(list_tests(source, "")) - ids
    tests, used_before = dict(_tests(tree)), _uses(tree.body)
    needed = {tests[case.partition("-")[0]][0] for case in kept}
    for name, (_, decorators) in tests.items():
        sets = _own_parameter_sets(tree, decorators)
        public = [one for number, one in enumerate(sets, 1) if f"{name}-{number}" in kept]
        if public and any(case.startswith(f"{name}-") for case in ids):
            # A public set takes a hidden one's place, so that the others keep their numbers.
            sets[:] = [public[0] if f"{name}-{n}" in ids else one for n, one in enumerate(sets, 1)]
            for call in _parametrizers(decorators):
                call.keywords = [keyword for keyword in call.keywords if keyword.arg != "ids"]
    owners = {case.partition(".")[0] for case in kept}
    emptied = {case.partition(".")[0] for case in ids if "." in case} - owners
    used_before.update(emptied)  # pytest was their user
    _remove(tree, {function for function, _ in tests.values()} - needed)
    return _pruned(tree, used_before, Counter([*owners, *(function.name for function in needed)]))


def inseparable_sets(source: bytes, ids: frozenset[str]) -> list[str]:
    """Return those of these cases whose parameters `without_tests` must leave in the file."""
    tree = ast.parse(source)
    tests, shown = dict(_tests(tree)), {case.partition("-")[0] for case in set(list_tests(source, "")) - ids}
    names = {case: case.partition("-")[0] for case in sorted(ids)}
    return [case for case, name in names.items() if name in shown and not _own_parameter_sets(tree, tests[name][1])]


@lru_cache(maxsize=16)
def without_lost_fixtures(module: bytes, users_before: bytes, users_now: bytes) -> bytes:
    """Return a `conftest.py` or another module without what only the tests that were taken out use."""
    tree = ast.parse(module)
    return _pruned(tree, _uses([tree]) + Counter(words_in(users_before)), Counter(words_in(users_now)))


def _pruned(tree: ast.Module, used_before: Counter[str], used_elsewhere: Counter[str]) -> bytes:
    """Take out each definition whose name has lost its last use, until there is none."""
    while True:
        used, definitions = _uses(tree.body) + used_elsewhere, list(_definitions(tree))
        own: Counter[str] = Counter()
        for node, names in definitions:
            words = _uses([node])
            own.update({name: words[name] for name in names})
        lost = {name for name in own if used_before[name] > used[name] == own[name]}
        dead = {node for node, names in definitions if names and names <= lost}
        if not dead:
            return ast.unparse(tree).encode()
        _remove(tree, dead)


def _definitions(tree: ast.Module) -> Iterator[tuple[ast.AST, set[str]]]:
    """Yield what only defines names or fills their values, with those names."""
    values = {name for top in tree.body if isinstance(top, ast.Assign | ast.AnnAssign) for name in _bound(top)}
    members = [member for top in tree.body if isinstance(top, ast.ClassDef) for member in top.body]
    for statement in (*tree.body, *members):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            yield from ((alias, _bound(alias)) for alias in statement.names)
        elif isinstance(statement, _Function | ast.ClassDef):
            # What pytest runs unasked is always in use. Only its class can take it away.
            if "autouse" not in _uses(statement.decorator_list):
                yield statement, {statement.name}
        elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr):
            first = set(re.findall(r"^\w+(?=[.\[])", ast.unparse(statement)))  # as in `CASES.append(…)`
            yield statement, _bound(statement) or first & values
    for method in members:
        if not isinstance(method, _Function) or not method.name.lower().startswith("setup"):
            continue
        for step in method.body:
            is_plain = not any(isinstance(node, ast.Call) for node in ast.walk(step))
            if is_plain and isinstance(step, ast.Assign):
                yield step, set(re.findall(r"^(?:self|cls)\.(\w+) = ", ast.unparse(step)))


def _remove(tree: ast.Module, dead: Collection[ast.AST]) -> None:
    """Take statements and imported names out of a file."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | _Function):
            for one in (one for one in node.body if isinstance(one, ast.Import | ast.ImportFrom)):
                one.names = [alias for alias in one.names if alias not in dead]
            node.body = [one for one in node.body if one not in dead and getattr(one, "names", True)] or [ast.Pass()]


@lru_cache(maxsize=16)
def excusable_tests(source: bytes, modules: tuple[str, ...]) -> list[str]:
    """Return the tests that are skipped on some machines, under a condition that no student's code can decide."""
    tree = ast.parse(source)
    theirs, count = {*modules, *_SEE_ALL_NAMES}, 0
    while count != len(theirs):
        count = len(theirs)
        theirs |= {name for top in tree.body if not theirs.isdisjoint(_uses([top])) for name in _bound(top)}
    known = {*dir(builtins), *(name for top in tree.body for name in _bound(top))} - theirs
    for_all = [node for top in tree.body if "pytestmark" in _bound(top) for node in ast.walk(top)]
    excusable = []
    for name, (_, decorators) in dict(_tests(tree)).items():
        skips = [node for node in (*decorators, *for_all) if isinstance(node, ast.Call) and _last_name(node) in _SKIPS]
        parts = [part for skip in skips for condition in skip.args[:1] for part in ast.walk(condition)]
        names = {part.id for part in parts if isinstance(part, ast.Name)}
        if skips and names <= known and all(theirs.isdisjoint(_uses(skip.args[:1])) for skip in skips):
            excusable.append(name)
    return excusable


def words_in(source: bytes) -> set[str]:
    return set(re.findall(r"\w+", source.decode(errors="replace")))


def _uses(nodes: Iterable[ast.AST]) -> Counter[str]:
    """Count each word in the code. A fixture is used by a parameter's name, or by a string."""
    return Counter(word for node in nodes for word in re.findall(r"\w+", ast.unparse(node)))


def _bound(statement: ast.AST) -> set[str]:
    """Return the names that a top-level statement defines."""
    if isinstance(statement, _Function | ast.ClassDef):
        return {statement.name}
    nodes = list(ast.walk(statement))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {node.asname or node.name.partition(".")[0] for node in nodes if isinstance(node, ast.alias)}


def _parametrizers(decorators: list[ast.expr]) -> list[ast.Call]:
    return [call for call in decorators if isinstance(call, ast.Call) and _last_name(call) == "parametrize"]


def _own_parameter_sets(tree: ast.Module, decorators: list[ast.expr]) -> list[ast.expr]:
    """Return the list of a test's parameter sets, if it has just one such list and no other test shares it."""
    calls = _parametrizers(decorators)
    values = calls[0].args[1] if len(calls) == 1 and len(calls[0].args) > 1 else None
    if isinstance(values, ast.Name) and _uses(tree.body)[values.id] == 2:
        values = _constant(tree, values)
    return values.elts if isinstance(values, ast.List | ast.Tuple) else []


def _tests(tree: ast.Module) -> Iterator[tuple[str, tuple[_Function, list[ast.expr]]]]:
    """Yield each test's name, function and decorators, by pytest's default rules of discovery."""
    methods: dict[str, list[_Function]] = {}
    unit_tests = {"TestCase"}
    for node in tree.body:
        if isinstance(node, _Function) and node.name.startswith("test"):
            yield node.name, (node, node.decorator_list)
        elif isinstance(node, ast.ClassDef):
            bases = [_last_name(base) for base in node.bases]
            inherited = [method for base in bases for method in methods.get(base, [])]
            own = [item for item in node.body if isinstance(item, _Function) and item.name.startswith("test")]
            methods[node.name] = inherited + own
            if unit_tests.intersection(bases):
                unit_tests.add(node.name)
            if node.name.startswith("Test") or node.name in unit_tests:
                for method in methods[node.name]:
                    yield f"{node.name}.{method.name}", (method, node.decorator_list + method.decorator_list)


def _length(tree: ast.Module, values: ast.expr) -> int:
    if isinstance(values, ast.Name):
        values = _constant(tree, values)
    if not isinstance(values, ast.List | ast.Tuple):
        return 0
    # `pytest.param` may mark one set as skipped, and then it must not become a case of its own.
    if any(isinstance(item, ast.Starred) or _last_name(item) == "param" for item in values.elts):
        return 0
    return len(values.elts)


def _constant(tree: ast.Module, name: ast.Name) -> ast.expr:
    """Return the value of a name that only one top-level statement touches, or else the name itself."""
    touching = [
        statement
        for statement in tree.body
        if not isinstance(statement, _Function | ast.ClassDef)
        and any(isinstance(node, ast.Name) and node.id == name.id for node in ast.walk(statement))
    ]
    if len(touching) == 1 and isinstance(touching[0], ast.Assign) and _last_name(touching[0].targets[0]) == name.id:
        return touching[0].value
    return name


def _last_name(node: ast.expr) -> str:
    """Return `skip` for each of `skip`, `pytest.mark.skip` and `pytest.mark.skip(reason=...)`."""
    return last_name(node.func if isinstance(node, ast.Call) else node)
