"""An encoder, scaler, model or stopping rule is fitted on the test file."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.finding import Finding, Severity
from rules.rule import Rule
from rules.source.calls import CallGraph
from rules.source.files import accesses, string_parts
from rules.source.module import Module
from rules.source.origins import Value, option_at, origins
from rules.source.project import Project
from rules.source.report import finding
from rules.source.roles import is_tooling
from rules.source.syntax import argument, last_name, words

RULE = Rule(
    id="test-data-in-fit",
    name="학습에 섞인 테스트 데이터",
    why="테스트 데이터는 학습이 모두 끝난 뒤에 처음 보아야 한다. 전처리나 조기 종료에 쓰면 "
    "측정한 점수가 새 데이터에서의 성능을 대표하지 못한다.",
    remedy="전처리는 학습 데이터에만 맞추고 테스트 데이터에는 적용만 한다. "
    "조기 종료에는 학습 데이터에서 떼어 낸 검증 데이터를 쓴다.",
    theme="results",
    minutes=15,
    firing=(
        """
        import sys
        import pandas as pd
        from sklearn.preprocessing import StandardScaler

        train = pd.read_csv(sys.argv[1])
        test = pd.read_csv(sys.argv[2])
        scaler = StandardScaler().fit(pd.concat([train, test]))
        """,
        """
        import sys
        from model import load, score, step

        test_path = sys.argv[2]
        rows = load(test_path)
        best = 9.9
        for epoch in range(100):
            step()
            error = score(rows)
            if error < best:
                best = error
            else:
                break
        """,
    ),
    silent=(
        """
        import sys
        import pandas as pd
        from sklearn.preprocessing import StandardScaler

        train = pd.read_csv(sys.argv[1])
        test = pd.read_csv(sys.argv[2])
        print(StandardScaler().fit(train).transform(test))
        """,
        """
        import sys
        import pandas as pd
        from keras.callbacks import EarlyStopping
        from sklearn.model_selection import train_test_split
        from network import model

        train, test = train_test_split(pd.read_csv(sys.argv[1]))
        model.fit(train, validation_data=test, callbacks=[EarlyStopping()])
        """,
    ),
)


# What tells only the size or the layout of a table.
_LAYOUT = frozenset(("len", "shape", "size", "columns", "index", "max", "min", "nunique", "dtype", "dtypes", "range"))
_PREPARERS = ("Encoder", "Scaler", "Imputer", "Vectorizer", "Binarizer", "Discretizer", "Normalizer", "PCA")
_ENCODING = (
    "인코딩이나 전처리의 기준이 테스트 파일의 내용에 따라 달라진다. 테스트 데이터가 바뀌면 학습 결과도 바뀔 수 있다."
)
_STOPPING = "테스트 점수가 가장 좋은 시점의 모델을 고르게 되므로, 그 테스트 점수는 실제 성능보다 좋게 나온다."
_MODEL = "채점에 쓸 데이터로 모델을 학습하므로, 그 데이터에서 잰 점수는 실제 성능을 말해 주지 않는다."


def _data_parts(node: ast.AST) -> list[ast.AST]:
    """The operands whose content reaches a value. A slice may cut the test rows off again, so it ends the trail."""
    if isinstance(node, ast.Call):
        if last_name(node.func) in _LAYOUT:
            return []
        receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        return [*receiver, *node.args]
    if isinstance(node, ast.Attribute):
        return [] if node.attr in _LAYOUT else [node.value]
    if isinstance(node, ast.Subscript):
        rows = node.slice.elts[0] if isinstance(node.slice, ast.Tuple) and node.slice.elts else node.slice
        whole = isinstance(rows, ast.Slice) and not (rows.lower or rows.upper)
        return [node.value] if whole or isinstance(rows, (ast.Constant, ast.Name, ast.List)) else []
    if isinstance(node, (ast.BinOp, ast.Tuple, ast.List)):
        return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return []


def _test_source(project: Project, module: Module, node: ast.AST) -> Value | None:
    """Where the test file enters a value. Rows split off the training file are validation data, whatever their name."""
    for owner, value in origins(project, module, node, _data_parts):
        option = option_at(project, owner, value)
        if option and option.type not in ("int", "float") and not option.switch and _says_test(option.dest):
            return owner, value
        for access in accesses(project, owner) if isinstance(value, ast.Call) else ():
            if (
                access.call is value
                and access.mode == "r"
                and _names_test_file(project, owner, access.call, access.path)
            ):
                return owner, value
    return None


def _names_test_file(project: Project, module: Module, call: ast.Call, path: ast.expr) -> bool:
    statement = module.parent(call)
    if isinstance(statement, ast.Assign) and (name := last_name(statement.targets[0])) and _says_test(name):
        return True
    texts = (
        value.value for _, value in origins(project, module, path, string_parts) if isinstance(value, ast.Constant)
    )
    names = [text.rpartition("/")[2] for text in texts if isinstance(text, str)]
    return any(map(_says_test, names)) and not any("train" in name for name in names)


def _says_test(name: str) -> bool:
    return any(word.startswith("test") for word in words(name)) and "train" not in name.lower()


def _fittings(project: Project, module: Module) -> Iterator[tuple[ast.AST, ast.expr, Severity, str]]:
    """Each place that learns from data: its node, the data, and what is at stake."""
    for name in ("factorize", "fit", "fit_transform", "partial_fit"):
        for read in module.attribute_reads.get(name, ()):
            call = module.parent(read)
            if not isinstance(call, ast.Call) or project.derived(CallGraph).sites(module, call):
                continue
            held_out = argument(call, None, "validation_data", "eval_set")
            if held_out and any(word in module.text for word in ("EarlyStopping", "early_stopping", "save_best_only")):
                yield call, held_out, "major", _STOPPING
            makers = (value.func for _, value in origins(project, module, read.value) if isinstance(value, ast.Call))
            prepares = name in ("factorize", "fit_transform") or any(last_name(m).endswith(_PREPARERS) for m in makers)
            if prepares:
                yield call, call.args[0] if call.args else read.value, "minor", _ENCODING
            elif len(call.args) > 1:
                yield call, call.args[1], "major", _MODEL
    for branch in module.nodes(ast.If):
        if score := _stopping_score(module, branch):
            yield branch, score, "major", _STOPPING


def _stopping_score(module: Module, branch: ast.If) -> ast.expr | None:
    """The score of `if score < best: best = score`, where that saves a model or ends a loop over epochs."""
    test = branch.test
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
        return None
    loops = [loop for loop in module.loops(branch)[:1] if isinstance(loop, ast.For)]
    header = [word for loop in loops for part in (loop.target, loop.iter) for word in words(module.source(part))]
    if not any(word.startswith(("epoch", "iteration", "step")) for word in header):
        return None
    inside = list(ast.walk(branch))
    keeps = (last_name(node.func) for node in inside if isinstance(node, ast.Call))
    if not any(isinstance(node, ast.Break) for node in inside) and not any("save" in n or "copy" in n for n in keeps):
        return None
    sides = {module.source(side) for side in (test.left, test.comparators[0])}
    stores = (node for node in (*inside, *loops[0].body) if isinstance(node, ast.Assign))
    return next((s.value for s in stores if {module.source(s.targets[0]), module.source(s.value)} == sides), None)


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for module in project.checked:
        seen = set()
        for node, data, severity, detail in () if is_tooling(module.path) else _fittings(project, module):
            what = "전처리" if detail is _ENCODING else "학습을 멈출 시점" if detail is _STOPPING else "모델"
            key = (
                f"{module.label(node)}:{'prepare' if detail is _ENCODING else 'stop' if detail is _STOPPING else 'fit'}"
            )
            if key not in seen and (source := _test_source(project, module, data)):
                seen.add(key)
                yield finding(
                    project,
                    module,
                    node,
                    rule=RULE.id,
                    key=key,
                    title=f"{what}에 테스트 데이터가 영향을 준다",
                    severity=severity,
                    note="테스트 데이터가 들어온다",
                    detail=f"{quote(module.source(data), 60)} 값에 테스트 파일의 내용이 들어 있다. {detail}",
                    related=[source[0].place(source[1], "테스트 파일")],
                )
