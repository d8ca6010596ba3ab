"""The order of a set of strings or plain objects reaches output or a tie-break."""

from collections import defaultdict
from collections.abc import Iterator

from reference_impls.common.text import Files, quote
from rules.finding import Finding
from rules.repair.edit import Replace
from rules.repair.rewriting import rewrite
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.order_uses import Use, order_uses
from rules.source.report import NodeFinding
from rules.source.scopes import position
from rules.source.shapes import Site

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
    "output": "집합의 순회 순서가 결과 파일에 그대로 실린다",
    "print": "집합의 순회 순서가 화면 출력에 그대로 실린다",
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
Reaches = list[tuple[Site, Use]]


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for (module, key), reaches in project.derived(_stories).items():
        site, use = reaches[0]
        sites = list(dict.fromkeys(other for other, _ in reaches))[1:_MOST_PLACES]
        places = [use.module.place(use.node, _USES[use.purpose])]
        places += [other.module.place(other.node, "여기서도 집합을 순회한다") for other in sites]
        lines = {(place.path, place.cell, place.line): place for place in reversed(places)}
        here = module.place(site.node)
        lines.pop((here.path, here.cell, here.line), None)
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
        ).weighed(RULE.id, project, module)


def _remedy(site: Site) -> str:
    if site.hashed == "object":
        return "객체의 번호처럼 변하지 않는 값을 `key` 인자로 주어 정렬하거나, 집합 대신 리스트에 담는다."
    return f"집합을 순회하는 곳을 `sorted(..., key={site.sort_key})`처럼 감싼다." if site.sort_key else ""


def _stories(project: Project) -> dict[tuple[Module, str], Reaches]:
    """By file and key. The set that is nearest to its use comes first."""
    stories: dict[tuple[Module, str], Reaches] = defaultdict(list)
    for use in order_uses(project):
        for site in use.order:
            if site.hashed != "cell" or use.purpose in ("tie", "number"):
                key = f"{use.purpose} addresses" if site.hashed == "object" else use.purpose
                stories[site.module, key].append((site, use))
    for reaches in stories.values():
        reaches.sort(key=lambda reach: _remoteness(*reach))
    gravest: dict[Module, int] = {}
    for (module, _), reaches in stories.items():
        gravest[module] = max(gravest.get(module, 0), _LEVELS[reaches[0][1].purpose])
    return {key: reaches for key, reaches in stories.items() if _LEVELS[reaches[0][1].purpose] == gravest[key[0]]}


def _remoteness(site: Site, use: Use) -> tuple[object, ...]:
    lines = abs(position(site.node)[0] - position(use.node)[0])
    return site.hashed == "cell", site.module is not use.module, lines, position(site.node), position(use.node)


@RULE.fixes_module
def fix(project: Project, module: Module, found: Finding) -> Files:
    """`sorted()` round every set that reaches the use, if that cures each of them."""
    sites = {site for site, _ in project.derived(_stories).get((module, found.key), ())}
    if not sites or any(site.sort_key is None for site in sites):
        return {}
    edits = (
        Replace(site.node, f"sorted(OLD, key={site.sort_key})" if site.sort_key else "sorted(OLD)")
        for site in sorted(sites, key=lambda site: position(site.node))
    )
    from rules.source.strings import holds_only_strings

    safe = all(holds_only_strings(project, module, site.node) for site in sites)
    risk = "`None`이나 숫자처럼 문자열과 비교할 수 없는 값이 섞여 있으면 정렬에서 오류가 난다."
    return rewrite(project, module, *edits, risk="" if safe else risk)
