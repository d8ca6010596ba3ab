"""Lists the tests of a pytest file by reading it. Importing it would need a student's program."""

import ast
import math
from collections.abc import Iterator

from reference_impls.common.errors import InputError
from rules.source.syntax import last_name

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_NOT_GRADED = ("skip", "xfail", "fixture")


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
    for test, decorators in dict(_tests(tree)).items():
        if any(_last_name(decorator) in _NOT_GRADED for decorator in decorators):
            continue
        count = _parameter_sets(tree, decorators)
        if count > 1 and not computed:
            ids += [f"{test}-{number}" for number in range(1, count + 1)]
        else:
            ids.append(test)
    if not ids:
        raise InputError(f"{name}: 테스트가 하나도 없다. 테스트 함수의 이름은 `test`로 시작해야 한다.")
    return ids


def _tests(tree: ast.Module) -> Iterator[tuple[str, list[ast.expr]]]:
    """Yield each test's name with the decorators that apply to it, by pytest's default rules of discovery."""
    methods: dict[str, list[_Function]] = {}
    unit_tests = {"TestCase"}
    for node in tree.body:
        if isinstance(node, _Function) and node.name.startswith("test"):
            yield node.name, node.decorator_list
        elif isinstance(node, ast.ClassDef):
            bases = [_last_name(base) for base in node.bases]
            inherited = [method for base in bases for method in methods.get(base, [])]
            own = [item for item in node.body if isinstance(item, _Function) and item.name.startswith("test")]
            methods[node.name] = inherited + own
            if unit_tests.intersection(bases):
                unit_tests.add(node.name)
            if node.name.startswith("Test") or node.name in unit_tests:
                for method in methods[node.name]:
                    yield f"{node.name}.{method.name}", node.decorator_list + method.decorator_list


def _parameter_sets(tree: ast.Module, decorators: list[ast.expr]) -> int:
    """Count the parameter sets that are written out in the decorators. Return 0 if any are computed."""
    calls = [call for call in decorators if isinstance(call, ast.Call) and _last_name(call) == "parametrize"]
    return math.prod(_length(tree, call.args[1]) if len(call.args) > 1 else 0 for call in calls)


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
