"""Which candidates an Apriori program counts, told from its behaviour and never from its names.

The program runs on some transactions and on twice as many. A candidate is counted if the work spent on it grows with
them: making it and pruning it cost the same both times.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from reference_impls.apriori.algorithm import Mining
from reference_impls.apriori.files import read_rules
from reference_impls.apriori.joins import JOINS, Items, is_prunable
from reference_impls.common.task import Case
from rules.finding import Place
from rules.lab import Experiment, NotChecked, Run
from rules.subject import Subject

Visits = Mapping[Items, Counter[Place]]
_MOST = 0.75
_LEAST_GROWTH = 12  # visits; the second input has twice so many more transactions


@runtime_checkable
class MinesItemsets(Protocol):
    """A task whose programs count candidate itemsets, level by level."""

    def mining(self, case: Case) -> Mining:
        """Return the case's frequent itemsets."""

    def pruning_case(self, copies: int) -> Case:
        """Return transactions with many prunable candidates, repeated so many times."""


@dataclass(frozen=True)
class Counting:
    run: Run
    mining: Mining
    counted: frozenset[Items]  # of three items and more
    place: Place  # where they are counted

    @property
    def wasted(self) -> set[Items]:
        return {candidate for candidate in self.counted if is_prunable(candidate, self.mining)}

    @property
    def never_prunes(self) -> bool:
        """Whether it counts every prunable triple of some join. A step that only misses some candidates does prune."""
        triples = (join.candidates(self.mining)[3] for join in JOINS)
        return any({triple for triple in made if is_prunable(triple, self.mining)} <= self.wasted for made in triples)

    @property
    def made(self) -> set[Items]:
        """Every itemset that the program handled, whether it went on to count it or not."""
        return {frozenset(row["items"]) for row in self.run.readings["itemsets"]}

    def origin(self, candidates: Collection[Items]) -> tuple[Place, Place]:
        """Return the line that makes these candidates, and the last one of its function to collect them uncounted."""
        rows = [row for row in self.run.readings["itemsets"] if frozenset(row["items"]) in candidates]
        # A list of single items can look like one candidate, so only the lines that handle many of them count.
        breadth = Counter((row["path"], row["line"], bool(row["times"])) for row in rows)
        least = min(len(candidates) / 3, max(breadth.values()))
        rows = [row for row in rows if breadth[row["path"], row["line"], bool(row["times"])] >= least]
        rows.sort(key=lambda row: row["order"])
        first = last = rows[0]
        for row in rows:
            if Place(row["path"], row["line"]) == self.place:
                break
            if not row["times"] and (row["path"], row["function"]) == (first["path"], first["function"]):
                last = row
        return Place(first["path"], first["line"]), Place(last["path"], last["line"])


def counting(subject: Subject) -> Counting | NotChecked | None:
    """Return what the program counts, why that could not be seen, or None if the task has no candidates.

    Call it through `subject.derived`.
    """
    task = subject.task
    if not isinstance(task, MinesItemsets) or not subject.working:
        return None
    if subject.language != "python":
        return NotChecked("실행 중의 후보 집합은 Python 프로그램에서만 관찰할 수 있다.")
    runs = _runs(subject, task)
    if not all(run.ok for run in runs):
        return NotChecked("후보를 관찰하려고 만든 작은 입력에서 프로그램이 끝까지 실행되지 않았다.")
    mining = task.mining(runs[0].experiment.case)
    frequent = {frozenset(itemset) for itemset in mining.counts}
    written, _ = read_rules(b"".join(runs[0].outputs.values()))
    if any(frozenset(rule.premise + rule.conclusion) not in frequent for rule in written):
        return NotChecked("빈발하지 않은 집합도 빈발하다고 보는 프로그램이어서, 버려야 할 후보를 가릴 수 없다.")
    # The program must be seen to count the candidates that every Apriori has to count.
    few, many = (_visits(run, frozenset().union(*frequent)) for run in runs)
    made = {candidate for size, level in JOINS[0].candidates(mining).items() if size > 2 for candidate in level}
    futile = {candidate for candidate in made - frequent if not is_prunable(candidate, mining)}
    scans = _scans(few, many)
    if places := _shared(scans, futile):
        return Counting(runs[0], mining, frozenset(scans), places[0])
    # Counted inside a library or with bit sets: then a candidate is counted if it goes wherever the needed ones go.
    # That holds only if no needed one is dropped on the way, or the last line that they share may be the pruning.
    mined = {frozenset(rule.premise + rule.conclusion) for rule in written}
    is_whole = all(itemset in mined for itemset in frequent if len(itemset) > 2)
    # One that loses itemsets elsewhere treats the needed candidates alike, and goes on to build larger ones.
    # A frequent one shows nothing, since it may be a transaction.
    builds_larger = any(len(candidate) > max(map(len, futile)) for candidate in few.keys() - frequent)
    is_unfiltered = futile <= few.keys() and futile.isdisjoint(scans) and builds_larger
    if (places := _shared(few, futile)) and (is_whole or is_unfiltered):
        alike = frozenset(c for c, visited in few.items() if all(place in visited for place in places))
        if len(places) > 1:
            return Counting(runs[0], mining, alike, max(places, key=lambda place: place.line or 0))
    return NotChecked("실행 중에 후보 집합을 세는 곳을 찾지 못했다.")


def stops_pruning(before: Subject, after: Subject) -> bool:
    """Say whether a patched program counts the prunable candidates that the program itself made and dropped."""
    was, task = before.derived(counting), before.task
    if was is None or not isinstance(task, MinesItemsets) or (isinstance(was, Counting) and was.never_prunes):
        return False
    now = after.derived(counting)
    if not isinstance(now, Counting) or not now.never_prunes:
        return False
    if isinstance(was, Counting):
        return True
    # A program that prunes too much was not seen to count at all, so compare the work on each candidate.
    items = frozenset().union(*now.wasted)
    old, new = ([_visits(run, items) for run in _runs(subject, task)] for subject in (before, after))
    newly_counted = (now.wasted & old[0].keys() & _scans(*new).keys()) - _scans(*old).keys()
    return 2 * len(newly_counted) > len({candidate for candidate in now.wasted if len(candidate) == 3})


def _runs(subject: Subject, task: MinesItemsets) -> list[Run]:
    return [subject.lab.run(Experiment(task.pruning_case(copies), instruments=("itemsets",))) for copies in (1, 2)]


def _scans(few: Visits, many: Visits) -> Visits:
    """Return the candidates whose work grows with the transactions, and where it does."""
    grown = {c: many[c] - few.get(c, Counter()) for c in many}
    return {c: more for c, more in grown.items() if max(more.values(), default=0) >= _LEAST_GROWTH}


def _visits(run: Run, items: Items) -> Visits:
    visits: dict[Items, Counter[Place]] = defaultdict(Counter)
    for row in run.readings.get("itemsets", ()):
        if row["times"] and len(row["items"]) > 2 and items.issuperset(row["items"]):
            visits[frozenset(row["items"])][Place(row["path"], row["line"])] += row["times"]
    return dict(visits)


def _shared(visits: Visits, candidates: Collection[Items]) -> list[Place]:
    """The lines that handle most of these candidates, busiest first."""
    each = [visits[candidate] for candidate in candidates if candidate in visits]
    breadth, times = Counter(place for visited in each for place in visited), sum(each, Counter[Place]())
    shared = (place for place, count in breadth.items() if count >= _MOST * len(candidates))
    return sorted(shared, key=lambda place: (-times[place], place.path, place.line))
