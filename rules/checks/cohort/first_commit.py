"""The commit in which each of two submissions first held the code that they share."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache

from reference_impls.common.text import quote
from rules.classroom import MOST_FILES, Classroom, Remark
from rules.history import Commit
from rules.rule import Rule
from rules.similarity.features import profile_of
from rules.similarity.sources import Version

RULE = Rule(
    id="first-commit",
    name="커밋 이력",
    why="커밋 날짜는 학생의 컴퓨터가 적는 값이라 바꿀 수 있고, 코드를 쓴 때가 아니라 커밋한 때다. "
    "누가 먼저 썼는지는 알 수 없다.",
    theme="copying",
)
_MOST = 0.5  # of the shared code


@RULE.surveys
def survey(classroom: Classroom) -> Iterator[Remark]:
    """Each two matching files get a remark of their own, since they may have come in different commits."""
    features = cache(lambda source: frozenset(profile_of(source).features.tolist()))
    versions_of = cache(lambda owner, source: classroom.members[owner].versions(source))
    for pair in classroom.examined:
        for match in pair.matches[:MOST_FILES]:
            shared = classroom.shared_features(match)
            sides = [(pair.first, match.first.source)]
            if not classroom.is_known(pair):
                sides.append((pair.second, match.second.source))
            items, commits = [], []
            for owner, source in sides:
                versions = versions_of(owner, source)
                label = f"{quote(classroom.members[owner].name)} {quote(source.path, 200)}"
                held = (number for number, one in enumerate(versions) if _holds(features(one.source), shared))
                if (number := next(held, None)) is None:
                    items.append(f"{label}: 이 코드가 들어온 커밋을 알 수 없다.")
                else:
                    commits.append(versions[number].commit)
                    items.append(f"{label}: {_described(versions[number], number, len(versions))}")
            if commits:
                yield Remark(RULE.id, pair, _headline(commits), tuple(items))


def _holds(features: frozenset[int], shared: Mapping[int, float]) -> bool:
    return sum(weight for feature, weight in shared.items() if feature in features) >= _MOST * sum(shared.values())


def _described(version: Version, number: int, count: int) -> str:
    commit = version.commit
    date = datetime.fromisoformat(commit.date).isoformat(" ", "minutes")
    named = f"{quote(commit.id[:7])} {quote(commit.subject, 60)}"
    return f"{date}, {named}. 이 파일의 커밋 {count}개 중 {number + 1}번째다."


def _headline(commits: list[Commit]) -> str:
    opening = "겹치는 코드의 절반 이상이 처음 들어온 커밋이다."
    if len(commits) == 1:
        return opening
    if commits[0].id == commits[1].id:
        return f"{opening} 두 저장소가 이 커밋까지의 이력을 공유한다."
    gap = abs(datetime.fromisoformat(commits[0].date) - datetime.fromisoformat(commits[1].date))
    length = f"{gap.days:,}일" if gap.days else f"{gap.seconds // 3600}시간 {gap.seconds // 60 % 60}분"
    return f"{opening} 기록된 날짜는 {length} 차이가 난다."
