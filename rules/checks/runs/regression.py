"""Behaviour that an earlier commit had is gone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reference_impls.common.text import quote
from rules.experiments.symptom import Sighting, Symptom, symptom_of
from rules.finding import SEVERITIES, Finding, Skip, Table
from rules.history import Commit
from rules.lab import RAISE_BUDGET, BudgetSpent, Experiment, if_possible
from rules.numerics.bisection import Boundary, bisect
from rules.rule import Rule, Stage, rules_where
from rules.subject import Subject

RULE = Rule(
    id="regression",
    name="예전에는 되던 동작",
    why="동작하던 기능이 뒤의 커밋에서 깨졌다. 고친 뒤에 같은 명령을 한 번 다시 실행했다면 드러났을 결함이다. "
    "점수는 그 결함에서 한 번만 센다.",
    remedy="코드를 정리하기 전의 출력을 저장해 두고, 정리한 뒤의 출력과 견준다.",
    theme="wiring",
    stage=Stage.HISTORY,
    dates_cause=True,
)


_MOST_FAULTS = 5
_MOST_COMMITS = 16  # tried for one fault
_SHARE = 0.5  # of the budget that is left, for one fault


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding | Skip]:
    commits = subject.history.touching(subject.sources)
    if len(commits) < 2 or not _is_audited(subject, commits[-1]):
        return
    traceable = rules_where(lambda rule: rule.symptom in ("failing", "unchanged"))
    faults = sorted(subject.found(*traceable), key=lambda finding: SEVERITIES.index(finding.severity))
    traced = {fault.id for fault in faults}
    named = set()
    for fault in [fault for fault in faults if fault.cause not in traced and fault.severity != "note"][:_MOST_FAULTS]:
        symptom = symptom_of(subject, fault)
        if symptom is None:
            continue
        search = _Search(symptom, subject.lab.remaining * (1 - _SHARE))
        cause = subject.findings.get(fault.cause or "")
        try:
            boundary = search.run(commits, cause.commit if cause else None)
        except BudgetSpent as error:
            yield Skip(f"{quote(fault.id)} 결함이 예전 커밋에도 있었는지", error.reason, error.remedy)
            continue
        if boundary.last_good and boundary.first_bad not in named:
            named.add(boundary.first_bad)
            yield _finding(subject, fault, boundary.last_good, boundary, search)


def _is_audited(subject: Subject, commit: Commit) -> bool:
    """A fault in files that are not committed yet belongs to no commit."""
    files = subject.history.files_at(commit.id)
    return all(files.get(path) == subject.project.files[path] for path in subject.sources)


@dataclass
class _Search:
    symptom: Symptom
    floor: float
    seen: dict[Commit, Sighting] = field(default_factory=dict)
    verdicts: dict[Commit, bool | None] = field(default_factory=dict)

    def run(self, commits: Sequence[Commit], hint: str | None) -> Boundary[Commit]:
        """The commit that brought the static cause is tried first, which takes two looks if it is the one."""
        self.seen[commits[-1]], self.verdicts[commits[-1]] = self.symptom.now, True
        index = next((n for n, commit in enumerate(commits) if commit.id == hint), 0)
        if index and self.is_bad(commits[index]):
            commits = commits[: index + 1]
        return bisect(commits, self.is_bad)

    def is_bad(self, commit: Commit) -> bool | None:
        if commit not in self.verdicts and len(self.verdicts) <= _MOST_COMMITS:
            if self.symptom.subject.lab.remaining - self.symptom.cost < self.floor:
                raise BudgetSpent("이력을 살필 CPU 예산이 모자랐다.", RAISE_BUDGET)
            self.verdicts[commit] = if_possible(lambda: self._look(commit))
        return self.verdicts.get(commit)

    def _look(self, commit: Commit) -> bool | None:
        """A commit that fails in another way cannot tell, nor can one that passes only by doing nothing."""
        sighting = self.seen[commit] = self.symptom.look(commit=commit.id)
        if sighting.present:
            return True if _manner(sighting) == _manner(self.symptom.now) else None
        if sighting.present is None:
            return None
        subject = self.symptom.subject
        if sighting.runs[0].experiment.case.id in subject.cases:
            return False
        run = subject.lab.spend(Experiment(subject.tiny.case, commit=commit.id), subject.tiny.run.cpu)
        return False if run.ok and subject.task.judge(subject.tiny.case, run.outputs).quality == "right" else None


def _manner(sighting: Sighting) -> tuple[object, ...]:
    run = sighting.runs[-1]
    return run.ending, run.failure.kind if run.failure and not run.ok else None, bool(run.outputs) and run.ok


def _finding(subject: Subject, fault: Finding, good: Commit, boundary: Boundary[Commit], search: _Search) -> Finding:
    bad, before, after = boundary.first_bad, search.seen[good], search.seen[boundary.first_bad]
    experiment = before.runs[-1].experiment
    what = f"{quote(' '.join(experiment.options))} 옵션이" if experiment.options else "같은 입력이"
    worked = "실제로 동작했다" if experiment.options else "제대로 처리됐다"
    detail = f"{search.symptom.setting}으로 예전 커밋을 실행했다. {quote(good.id[:7])} 커밋에서는 {before.text} "
    detail += f"{quote(bad.id[:7])} 커밋에서는 {after.text}"
    if boundary.untested:
        detail += f" 그 사이의 커밋 {len(boundary.untested)}개는 판정할 수 없어서, 그 가운데 하나가 원인일 수도 있다."
    rows = tuple(
        (quote(commit.id[:7]), commit.date[:10], quote(commit.subject, 60), state)
        for commit, state in ((good, "동작한다"), (bad, "동작하지 않는다"))
    )
    return subject.finding(
        RULE.id,
        key=fault.id,
        title=f"{quote(good.id[:7])} 커밋까지는 {what} {worked}"
        if boundary.untested
        else f"{quote(bad.id[:7])} 커밋 전에는 {what} {worked}",
        severity="minor" if fault.severity == "minor" else "major",
        scope="extra" if fault.scope == "extra" else "required",
        proposed=True,
        path=fault.path,
        line=fault.line,
        detail=detail,
        remedy=f"{quote(f'git diff {good.id[:7]} {bad.id[:7]}')} 명령으로 무엇이 바뀌었는지 본다.",
        tables=(Table(("커밋", "날짜", "메시지", "실행 결과"), rows),),
        evidence=(
            *(run.evidence(f"동작하던 {good.id[:7]} 커밋") for run in before.runs),
            *(run.evidence(f"결함이 보이는 {bad.id[:7]} 커밋") for run in after.runs),
        ),
        commit=None if boundary.untested else bad.id,
        cause=fault.id,
    )
