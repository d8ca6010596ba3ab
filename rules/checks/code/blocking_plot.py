"""A plot window opens before the results are written."""

import ast
from collections.abc import Iterator

from rules.rule import Rule
from rules.source.files import accesses
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.roles import is_graded
from rules.source.syntax import called

RULE = Rule(
    id="blocking-plot",
    name="결과보다 먼저 뜨는 그림 창",
    why="스크립트로 실행하면 창을 닫아 줄 사람이 없어, 프로그램이 결과 없이 멈춘 것처럼 보인다.",
    remedy="결과를 먼저 쓰고, 그림은 `savefig`로 저장하거나 옵션을 줄 때만 띄운다.",
    theme="portability",
    minutes=3,
    blocks_from=None,
    firing=(
        """
        import matplotlib.pyplot as plt

        plt.plot([1, 2])
        plt.show()
        with open("result.txt", "w") as output:
            output.write("1 2")
        """,
    ),
    silent=(
        """
        import matplotlib.pyplot as plt

        with open("result.txt", "w") as output:
            output.write("1 2")
        plt.plot([1, 2])
        plt.show()
        """,
    ),
)


_SHOW = ("matplotlib.pyplot.show", "pylab.show")


def _later_write(project: Project, module: Module, show: ast.Call) -> ast.Call | None:
    """A write further down the same block. Under a condition of its own, the window was asked for."""
    statement = module.statement(show)
    rest = module.following(statement, len(module.block_of(statement)))
    results = (one.call for one in accesses(project, module) if one.mode in "wa" and called(one.call) != "savefig")
    in_frame = (call for call in results if module.frame_of(call) is module.frame_of(show))
    return next((call for call in in_frame if not set(rest).isdisjoint(module.ancestors(call))), None)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    if module.kind == "notebook" or {"ion", "use"} & module.attribute_reads.keys():
        return
    for call, method in module.method_calls("show"):
        if call.keywords or project.qualified(module, method) not in _SHOW:
            continue
        if (write := _later_write(project, module, call)) and is_graded(project, module.path):
            yield NodeFinding(
                call,
                key=module.label(call),
                title="그림 창을 닫을 때까지 결과 파일을 쓰지 않는다",
                severity="minor",
                scope="extra",
                note="창을 닫을 때까지 멈춘다",
                detail="화면이 있는 컴퓨터에서는 `show()` 호출이 창을 닫아야 끝나는데, 결과는 그 뒤에 쓴다.",
                related=[module.place(write, "결과는 그 뒤에 쓴다")],
            )
            break
