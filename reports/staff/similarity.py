"""Shared code, for the TA: a page, a table for the terminal, and JSON. Each states facts and no verdict."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from markupsafe import Markup
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from reference_impls.common.text import printable
from reports.layout.listing import highlighted
from reports.layout.pages import page
from reports.staff.summary import Overlap, report_link
from rules.classroom import MOST_FILES, Classroom
from rules.finding import Excerpt
from rules.rule import remarks_on, rules_in
from rules.similarity.passages import passages
from rules.similarity.ranking import LINE, Match, Pair
from rules.similarity.sources import SourceFile

PAGE = "similarity.html"
SIGNATURE = '<meta name="generator" content="auditor similarity">'  # a page with it is ours to replace
_LANGUAGES = {"python": "Python", "java": "Java", "c++": "C, C++"}
_MOST_LINES = 400  # shown of one file


@dataclass(frozen=True)
class _Side:
    """One half of a passage. Each line has its label, its HTML and whether it matches."""

    place: str
    lines: list[tuple[str, Markup, bool]]


@dataclass(frozen=True)
class _Comparison:
    """Two files side by side. `left_out` counts the passages that the page has no room for."""

    match: Match
    passages: list[tuple[_Side, _Side]]
    matched_lines: tuple[int, int]
    left_out: int


def similarity_page(classroom: Classroom, reports: Collection[str] | None = None) -> bytes:
    """Render the self-contained page. In a class's folder, `reports` names the students who have one to link to."""
    remarks = defaultdict(list)
    for remark in remarks_on(classroom):
        remarks[remark.pair].append(remark)
    comparisons = {
        pair: [_comparison(classroom, match) for match in pair.matches[:MOST_FILES]] for pair in classroom.examined
    }
    students = [member.name for member in classroom.members[: classroom.size]]
    return page(
        "similarity.html",
        signature=Markup(SIGNATURE),
        classroom=classroom,
        names=[member.name for member in classroom.members],
        in_class_folder=reports is not None,
        links={number: report_link(name) for number, name in enumerate(students) if name in (reports or ())},
        reference_line=LINE,
        headline=_headline(classroom),
        groups=_groups(classroom.offered, len(classroom.members)),
        remarks=remarks,
        comparisons=comparisons,
        rules={rule.id: rule for rule in rules_in("cohort")},
        languages=_LANGUAGES,
        common=_common_files(classroom),
        unread=unread(classroom),
    ).encode()


def overlaps(classroom: Classroom) -> list[Overlap]:
    """Return what the class's overview lists, in the page's order."""
    members, found = classroom.members, []
    for each in classroom.identical:
        students = [members[number].name for number in each.paths if number < classroom.size]
        others = [members[number].name for number in each.paths if number >= classroom.size]
        found.append(Overlap(students, others, next(iter(each.paths.values())), None, "identical"))
    for rank, pair in enumerate(classroom.offered, 1):
        names = [members[pair.first].name, members[pair.second].name]
        own = 2 if pair.second < classroom.size else 1
        anchor = f"pair-{rank}" if rank <= len(classroom.examined) else "ranking"
        found.append(Overlap(names[:own], names[own:], pair.matches[0].first.source.path, pair.score, anchor))
    return found


def similarity_json(classroom: Classroom, pairs: Sequence[Pair]) -> dict[str, object]:
    """Return the value that `--format json` prints."""
    members = classroom.members

    def entry(pair: Pair) -> dict[str, object]:
        files = [side.source.path for match in pair.matches[:1] for side in (match.first, match.second)]
        facts = {"a": members[pair.first].name, "score": pair.score, "files": files}
        other = members[pair.second]
        if classroom.is_known(pair):
            return facts | {"kind": other.known_as}
        return facts | {"b": other.name, "worth_a_look": pair.stands_out, "archive": pair.second >= classroom.size}

    return {
        "pairs": [entry(pair) for pair in pairs if not classroom.is_known(pair)],
        "known": [entry(pair) for pair in classroom.offered if classroom.is_known(pair)],
        "identical": [
            {"lines": each.lines, "files": {members[number].name: path for number, path in each.paths.items()}}
            for each in classroom.identical
        ],
        "unread": [{"name": name, "reason": reason} for name, reason in unread(classroom)],
    }


def similarity_text(classroom: Classroom, pairs: Sequence[Pair]) -> str:
    """Return a line for each pair, under a headline."""
    lines = [_headline(classroom)]
    for each in classroom.identical:
        holders = ", ".join(f"{classroom.members[number].name} ({path})" for number, path in each.paths.items())
        lines.append(f"똑같은 파일({each.lines:,}줄)  {holders}".replace("\n", " "))
    known = filter(classroom.is_known, classroom.offered)
    for pair in [*known, *(pair for pair in pairs if not classroom.is_known(pair))]:
        first, second = classroom.members[pair.first].name, classroom.members[pair.second].name
        if classroom.size <= pair.second < classroom.submissions:
            second += " [보관]"
        if pair.matches:
            first += f" ({pair.matches[0].first.source.path})"
            second += f" ({pair.matches[0].second.source.path})"
        lines.append(f"{pair.score:.2f}  {first}  ↔  {second}".replace("\n", " "))
    return printable("\n".join(lines))


def unread(classroom: Classroom) -> list[tuple[str, str]]:
    """Return each submission's name with each reason why it, or one of its files, was not compared."""
    found = []
    for member in classroom.members:
        found += [(member.name, reason) for reason in member.skipped]
        if not member.files and not member.skipped:
            found.append((member.name, "Python, 노트북, Java, C, C++ 파일이 없다."))
    return found


def _headline(classroom: Classroom) -> str:
    archived = classroom.submissions - classroom.size
    pairs = classroom.size * (classroom.size - 1) // 2 + classroom.size * archived
    compared = f"제출물 {classroom.size:,}개"
    if archived:
        compared += f"와 보관 자료 {archived:,}개"
    sentences = []
    for kind, words in (("reference", "auditor의 공개된 참조 구현과"), ("solution", "과목의 풀이와")):
        if close := {pair.first for pair in classroom.offered if classroom.members[pair.second].known_as == kind}:
            sentences.append(f"제출물 {len(close):,}개의 코드가 {words} 많이 겹친다.")
    holders = {number for each in classroom.identical for number in each.paths if number < classroom.size}
    if offered := sum(not classroom.is_known(pair) for pair in classroom.offered):
        sentences.append(f"{compared}에서 나온 {pairs:,}쌍 중 {offered:,}쌍의 코드가 유난히 많이 겹친다.")
    elif sentences or holders:
        sentences.insert(0, f"{compared}를 비교했다.")
    else:
        sentences.append(f"{compared}에서 나온 {pairs:,}쌍 중 코드가 유난히 많이 겹치는 쌍은 없다.")
    if holders:
        sentences.append(f"제출물 {len(holders):,}개에는 다른 곳의 것과 똑같은 파일이 있다.")
    return " ".join(sentences)


def _groups(pairs: Sequence[Pair], size: int) -> list[tuple[list[int], list[int]]]:
    """Return each set of three or more submissions that pairs connect: its members, and the ranks of its pairs."""
    ends = ([pair.first for pair in pairs], [pair.second for pair in pairs])
    _, labels = connected_components(csr_array(([1] * len(pairs), ends), shape=(size, size)), directed=False)
    ranks = defaultdict(list)
    for rank, pair in enumerate(pairs, 1):
        ranks[labels[pair.first]].append(rank)
    return [((labels == label).nonzero()[0].tolist(), own) for label, own in ranks.items() if len(own) > 1]


def _common_files(classroom: Classroom) -> dict[str, list[int]]:
    """Return, by file name, the students whose file of that name holds only code that counts for nothing."""
    holders = defaultdict(set)
    for index in classroom.ranking.indexes.values():
        for row, owner in enumerate(index.owners.tolist()):
            if owner < classroom.size and index.is_common(row):
                holders[index.files[row].source.path.rpartition("/")[2]].add(owner)
    return {name: sorted(holders[name]) for name in sorted(holders, key=lambda name: (-len(holders[name]), name))}


def _comparison(classroom: Classroom, match: Match) -> _Comparison:
    first, second = match.first.source, match.second.source
    found = passages(first, second, classroom.shared_features(match))
    shown, room = [], _MOST_LINES
    for passage in found:
        if room > 0:
            shown.append((_side(first, passage.first), _side(second, passage.second)))
            room -= len(shown[-1][0].lines)
    matched = (sum(len(passage.first) for passage in found), sum(len(passage.second) for passage in found))
    return _Comparison(match, shown, matched, len(found) - len(shown))


def _side(source: SourceFile, matched: set[int]) -> _Side:
    start, end = min(matched), max(matched)
    lines = source.text.split("\n")[start - 1 : end]
    path = "cell.py" if source.cells else source.path
    rows = highlighted(Excerpt(path, start, tuple(line[:400] for line in lines[: 2 * _MOST_LINES])))
    cell, line = source.locate(start)
    place = f"{source.path} {cell}번 셀 {line}행부터" if cell else f"{source.path}:{start}–{end}"
    return _Side(place, [(str(source.locate(number)[1]), html, number in matched) for number, html, _ in rows])
