"""Re-running what a document reports."""

from dataclasses import dataclass, replace

from reference_impls.common.errors import InputError
from rules.documents.claims.claim import Claim
from rules.experiments.claims.collection import claims_of
from rules.experiments.sampling import Sampler
from rules.lab import BudgetSpent, Experiment, NotChecked, Run
from rules.numerics.intervals import CONFIRMING_RUNS, REFUTING_RUNS, Judgement, judge_exact, judge_varying
from rules.subject import Subject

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
