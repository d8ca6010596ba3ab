"""The order of a set of strings or plain objects reaches output or a tie-break."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.order_uses import Use, order_uses
from rules.source.randomness.shapes import Site
from rules.source.report import NodeFinding, Replace
from rules.source.scopes import position
from rules.source.syntax import last_name, method_name, word_set
from rules.source.walks import grouped

RULE = Rule(
    id="set-order",
    name="집합의 순서에 기대는 결과",
    why="문자열의 해시는 실행마다 바뀌고 일반 객체의 해시는 메모리 주소에서 나온다. "
    "그런 값을 담은 집합은 순회할 때마다 "
    "순서가 다를 수 있어서, 그 순서가 출력이나 동점 처리에 닿으면 같은 입력으로도 결과가 달라진다. "
    "정수의 집합, 딕셔너리, 정렬한 값은 순서가 일정하다.",
    remedy="집합을 순회하는 곳을 `sorted()` 함수로 감싼다.",
    theme="variation",
    minutes=3,
    verification="hash-seeds",
    mends=True,
    firing=(
        """
        basket = set(open("in.txt").readline().split())
        with open("out.txt", "w") as out:
            out.write(",".join(basket))
        """,
        """
        def majority(rows):
            labels = [row[-1] for row in rows]
            return max(set(labels), key=labels.count)

        answer = majority([line.split() for line in open("train.txt")])
        """,
        """
        class Spot:
            def __init__(self, number):
                self.number = number

        group = {Spot(number) for number in range(50)}
        with open("out.txt", "w") as out:
            for spot in group:
                print(spot.number, file=out)
        """,
        """
        vocabulary = list(set(open("in.txt").read().split()))
        numbers = {word: number for number, word in enumerate(vocabulary)}
        """,
    ),
    silent=(
        """
        basket = open("in.txt").readline().split()
        basket = set(map(int, basket))
        with open("out.txt", "w") as out:
            out.write(",".join(map(str, basket)))
        """,
        """
        words = list(set(open("in.txt").read().split()))
        words.sort()
        print(words)
        """,
        """
        total = 0
        for word in set(open("in.txt").read().split()):
            total += len(word)
        print(total)
        """,
        """
        votes = {}
        for label in open("in.txt").read().split():
            votes[label] = votes.get(label, 0) + 1
        print(max(votes, key=votes.get))
        """,
    ),
)


_MOST_PLACES = 4
_TITLES = {
    "output": "결과 파일의 내용이 집합의 순회 순서에 달려 있다",
    "print": "화면 출력이 집합의 순회 순서에 달려 있다",
    "tie": "동점일 때 무엇을 고를지가 집합의 순회 순서에 달려 있다",
    "number": "집합의 순회 순서대로 번호를 매겨, 실행마다 번호가 달라진다",
    "draw": "집합의 순회 순서에서 뽑으므로, 시드가 같아도 뽑히는 것이 달라진다",
}
_USES = {
    "output": "여기서 출력한다",
    "print": "여기서 출력한다",
    "tie": "여기서 동점을 가른다",
    "number": "여기서 번호를 매긴다",
    "draw": "여기서 섞거나 뽑는다",
}
# A file reports only the uses of its gravest level.
_LEVELS = {"print": 0, "number": 1, "draw": 1, "output": 2, "tie": 2}
_CONSEQUENCES = {
    "output": "그 순서가 파일에 쓰는 내용까지 이어져, 같은 입력으로도 다른 파일이 나온다.",
    "print": "그 순서가 화면에 찍는 내용까지 이어진다.",
    "tie": "점수가 같은 후보는 이 순서로 갈리므로, 동점이 생기는 입력에서는 결과 자체가 달라진다.",
    "number": "같은 값이 실행마다 다른 번호를 받으므로, 그 번호로 학습하거나 저장한 것은 다음 실행과 맞지 않는다.",
    "draw": "시드는 몇 번째를 뽑을지만 정하므로, 순서가 바뀌면 뽑히는 값도 바뀐다.",
}
_REASONS = {
    "text": "문자열을 담은 집합이어서 순서가 실행마다 바뀌는 해시 시드를 따른다.",
    "object": "`__hash__` 메서드가 없는 객체의 집합이어서 순서가 메모리 주소를 따른다. 해시 시드를 고정해도 달라진다.",
    "cell": "표에서 읽은 값의 집합이다. 값이 문자열이면 순서가 실행마다 바뀌는 해시 시드를 따른다.",
}
_RISK = "`None`이나 숫자처럼 문자열과 비교할 수 없는 값이 섞여 있으면 정렬에서 오류가 난다."
Reaches = list[tuple[Site, Use]]
_MAX_HOPS = 10
_COPIES = ("builtins.set", "builtins.frozenset", "builtins.list", "builtins.tuple", "builtins.sorted")
_SPLITS = ("split", "rsplit", "splitlines", "readlines")
_GIVE_TEXT = word_set("strip rstrip lstrip lower upper read readline join format str input")
_ONLY_READ = word_set("len set frozenset list tuple sorted enumerate zip print max min join Counter")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for key, reaches in project.derived(_stories).get(module, {}).items():
        site, use = reaches[0]
        sites = list(dict.fromkeys(other for other, _ in reaches))
        places = [use.module.place(use.node, _USES[use.purpose])]
        places += [other.module.place(other.node, "여기서도 집합을 순회한다") for other in sites[1:_MOST_PLACES]]
        lines = {(place.path, place.cell, place.line): place for place in reversed(places)}
        here = module.place(site.node)
        lines.pop((here.path, here.cell, here.line), None)
        is_safe = all(_holds_only_strings(project, module, other.node) for other in sites)
        yield NodeFinding(
            site.node,
            key=key,
            title=_TITLES[use.purpose],
            severity="note" if use.purpose == "print" else "minor",
            basis="suspected" if site.hashed == "cell" else "read",
            note="이 집합의 순서는 실행마다 다르다",
            detail=f"{quote(module.source(site.node), 60)} 값은 {_REASONS[site.hashed]} {_CONSEQUENCES[use.purpose]}",
            remedy=_remedy(site),
            related=reversed(lines.values()),
            edits=_sorting(sites),
            risk="" if is_safe else _RISK,
        )


def _sorting(sites: list[Site]) -> list[Replace]:
    """`sorted()` round every set that reaches the use, if that cures each of them."""
    if any(site.sort_key is None for site in sites):
        return []
    return [Replace(one.node, f"sorted(OLD, key={one.sort_key})" if one.sort_key else "sorted(OLD)") for one in sites]


def _remedy(site: Site) -> str:
    if site.hashed == "object":
        return "객체의 번호처럼 변하지 않는 값을 `key` 인자로 주어 정렬하거나, 집합 대신 리스트에 담는다."
    return f"집합을 순회하는 곳을 `sorted(..., key={site.sort_key})`처럼 감싼다." if site.sort_key else ""


def _stories(project: Project) -> dict[Module, dict[str, Reaches]]:
    """By file and key. The set that is nearest to its use comes first."""
    every = [(site, use) for use in order_uses(project) for site in use.order]
    likely = [(site, use) for site, use in every if site.hashed != "cell" or use.purpose in ("tie", "number")]
    stories = {}
    for module, reaches in grouped(likely, lambda reach: reach[0].module).items():
        level = max(_LEVELS[use.purpose] for _, use in reaches)
        gravest = sorted((reach for reach in reaches if _LEVELS[reach[1].purpose] == level), key=_remoteness)
        stories[module] = grouped(gravest, lambda r: r[1].purpose + (" addresses" if r[0].hashed == "object" else ""))
    return stories


def _remoteness(reach: tuple[Site, Use]) -> tuple[bool, bool, int, tuple[int, int], tuple[int, int]]:
    site, use = reach
    lines = abs(position(site.node)[0] - position(use.node)[0])
    return site.hashed == "cell", site.module is not use.module, lines, position(site.node), position(use.node)


def _holds_only_strings(project: Project, module: Module, node: ast.AST, hops: int = 0) -> bool:
    """Return whether every element is a string whichever way the program runs. What cannot be seen gives False."""
    if hops > _MAX_HOPS:
        return False
    if isinstance(node, (ast.Set, ast.List, ast.Tuple)):
        return all(map(_is_text, node.elts))
    if isinstance(node, (ast.SetComp, ast.ListComp, ast.GeneratorExp)):
        return _is_text(node.elt)
    if isinstance(node, ast.Call):
        if project.qualified(module, node.func) in _COPIES and len(node.args) == 1:
            return _holds_only_strings(project, module, node.args[0], hops + 1)
        return method_name(node) in _SPLITS and project.resolve(module, node.func) is None
    variable = module.variable(node)
    if variable is None or not all(_leaves_unchanged(module, read) for read in variable.reads):
        return False
    bindings = module.reaching(node)
    return bool(bindings) and all(
        binding.kind == "assign" and binding.value and _holds_only_strings(project, module, binding.value, hops + 1)
        for binding in bindings
    )


def _is_text(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node.func) in _GIVE_TEXT
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _leaves_unchanged(module: Module, read: ast.Name) -> bool:
    user = module.parent(read)
    if isinstance(user, ast.Call):
        return last_name(user.func) in _ONLY_READ
    if isinstance(user, ast.Subscript):
        return isinstance(user.ctx, ast.Load)
    if isinstance(user, ast.Attribute):
        return user.attr in ("count", "index")
    return isinstance(user, (ast.For, ast.comprehension, ast.Compare, ast.FormattedValue))
