"""The scores that the documents claim for one program, each once, and the reruns that check them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean

from reference_impls.common.errors import InputError
from rules.documents.claims.measures import MEASURES
from rules.documents.claims.reading import Claim, Reader
from rules.documents.claims.vocabulary import Vocabulary
from rules.documents.library import library
from rules.experiments.sampling import Sampler
from rules.lab import BudgetSpent, Experiment, NotChecked, Run
from rules.numerics.intervals import CONFIRMING_RUNS, REFUTING_RUNS, Judgement, Sample, judge_exact, judge_varying
from rules.source.options import program_options
from rules.subject import Subject


def vocabulary_of(subject: Subject) -> Vocabulary:
    return Vocabulary(subject.task, subject.cases, program_options(subject.project, subject.entry))


def claims_of(subject: Subject) -> list[Claim]:
    """In the order of the documents, with editable ones before their renderings."""
    measure = MEASURES.get(subject.task.metric)
    if measure is None:
        return []
    totals = ((trial.verdict.metrics.get("total"), trial.case) for trial in subject.required)
    sizes = {int(total): case for total, case in totals if total and case.id not in subject.generated}
    documents = sorted(library(subject.project).about(subject.entry), key=lambda document: document.kind == "pdf")
    vocabulary = subject.derived(vocabulary_of)
    return merged(claim for document in documents for claim in Reader(document, vocabulary, measure, sizes).claims())


def merged(claims: Iterable[Claim]) -> list[Claim]:
    """Repeats become one claim. Where one call has different scores, some belong to conditions that we did not see."""
    unique: dict[tuple[object, ...], Claim] = {}
    for claim in claims:
        key = (claim.call and claim.call.label, claim.unit, claim.reported.value)
        first = unique.setdefault(key, claim)
        unique[key] = replace(first, places=tuple(dict.fromkeys((*first.places, *claim.places))))
    rivals = Counter(label for label, _, _ in unique)
    doubt = "같은 데이터와 설정에 여러 점수가 적혀 있다."
    return [
        replace(claim, doubt=claim.doubt or doubt) if claim.call and rivals[claim.call.label] > 1 else claim
        for claim in unique.values()
    ]


_SHARE = 0.8  # of the budget that is left
_SPARE_RUNS = 5  # to make up for runs that fail
_UNJUDGED = Judgement("not-checked", ())
TOO_DEAR = "판정에 필요한 만큼 실행할 CPU 예산이 없었다."


@dataclass(frozen=True)
class Check:
    """`runs` gave the judgement's scores, and `failed` runs gave none. `reason` is why there is no verdict."""

    claim: Claim
    judgement: Judgement = _UNJUDGED
    runs: tuple[Run, ...] = ()
    failed: int = 0
    reason: str = ""

    @property
    def varies(self) -> bool:
        return len(set(self.judgement.scores)) > 1

    @property
    def measured(self) -> str:
        """Our score: one value, or a mean with its standard deviation."""
        scores, show = self.judgement.scores, self.claim.show
        if not self.varies:
            return show(scores[0]) if scores else "-"
        sample = Sample.of(scores)
        return f"{show(sample.mean, 1)} ± {show(sample.spread, 1)}"

    @property
    def overstated(self) -> float:
        """By what share the claim is better than our mean. A count has no better side."""
        mean = fmean(self.judgement.scores)
        gap = (self.claim.reported.value - mean) / (abs(mean) or 1)
        return {True: gap, False: -gap, None: abs(gap)}[self.claim.measure.higher_is_better]


def checks_of(subject: Subject) -> list[Check]:
    """For `subject.derived`. Every claim gets its chance to be confirmed before any gets the runs to refute it."""
    claims = subject.derived(claims_of)
    if not claims:
        return []
    checker = _Checker(subject, Sampler(subject, _SHARE))
    first = [checker.check(claim, CONFIRMING_RUNS) for claim in claims]
    return [
        checker.check(check.claim, REFUTING_RUNS)
        if len(check.runs) == CONFIRMING_RUNS and check.reason == TOO_DEAR
        else check
        for check in first
    ]


@dataclass
class _Checker:
    subject: Subject
    sampler: Sampler

    def check(self, claim: Claim, most: int) -> Check:
        if claim.call is None:
            return Check(claim, reason=claim.doubt)
        if claim.call.case.id in self.subject.generated:
            return Check(claim, reason="과목 데이터가 없어 같은 데이터로 실행할 수 없었다.")
        experiment = Experiment(claim.call.case, claim.call.options)
        try:
            check = self._measure(claim, experiment, most)
        except NotChecked as error:
            return Check(claim, reason=error.reason)
        except InputError as error:  # the task refuses the arguments that the document gives
            return Check(claim, reason=str(error))
        refutable = check.judgement.outcome == "not-reproduced" or len(check.runs) == CONFIRMING_RUNS
        if claim.doubt and refutable and check.judgement.outcome != "reproduced":
            return replace(check, judgement=replace(check.judgement, outcome="not-checked"), reason=claim.doubt)
        if check.judgement.outcome == "not-reproduced" and not check.varies:
            return self._on_current_libraries(check, experiment)
        return check

    def _measure(self, claim: Claim, experiment: Experiment, most: int) -> Check:
        # Runs short of the number that a verdict takes would be paid for nothing.
        enough = self.sampler.affords(experiment.case, self.sampler.missing(experiment, most))
        steady = self.sampler.varies is False and not claim.reported.spread
        reruns = self.sampler.reruns(experiment, most + _SPARE_RUNS, pay=enough or (steady and most == CONFIRMING_RUNS))
        runs: list[Run] = []
        scores: list[float] = []
        failed = 0
        for run in reruns:
            if (score := self._score(claim, run)) is None:
                failed += 1
                if not scores and (self.sampler.varies is False or failed > 1):
                    return Check(claim, failed=failed, reason="그 데이터와 설정으로는 프로그램이 점수를 내지 못했다.")
                continue
            runs.append(run)
            scores.append(score)
            if steady and len(scores) == 1 and claim.reported.matches(score):
                return Check(claim, judge_exact(claim.reported, score), (run,), failed)
            if len(scores) == most or (steady and claim.doubt and not experiment.options):
                break
        constant = len(set(scores)) == 1 and (len(scores) >= CONFIRMING_RUNS or (steady and claim.doubt))
        exact = constant and not self.sampler.varies and not claim.reported.spread
        judgement = judge_exact(claim.reported, scores[0]) if exact else judge_varying(claim.reported, scores)
        judgement = replace(judgement, scores=tuple(scores)) if exact else judgement
        return Check(claim, judgement, tuple(runs), failed, TOO_DEAR if judgement.outcome == "not-checked" else "")

    def _score(self, claim: Claim, run: Run) -> float | None:
        return claim.score(self.subject.judged(run).verdict.metrics) if run.ok else None

    def _on_current_libraries(self, check: Check, experiment: Experiment) -> Check:
        """The environment of the submission's time is our guess, so a match in today's clears the claim too."""
        try:
            run = self.sampler.run(replace(experiment, era="current"))
        except BudgetSpent:
            return replace(check, judgement=replace(check.judgement, outcome="not-checked"), reason=TOO_DEAR)
        except NotChecked:
            return check
        if (score := self._score(check.claim, run)) is None or not check.claim.reported.matches(score):
            return check
        return Check(check.claim, judge_exact(check.claim.reported, score), (run,))
