"""The run side of integer-eps: a radius of 0.5 proves the suspicion or withdraws it."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.experiments.probing import FRACTIONAL_EPS, probing
from rules.finding import Place, Result, Withdrawal
from rules.subject import Subject

_RULE = "integer-eps"


def observe(subject: Subject) -> Iterator[Result]:
    probed = next((probed for probed in subject.derived(probing) if probed.probe.case.id == FRACTIONAL_EPS), None)
    if probed is None or probed.outcome == "not-checked":
        return
    suspicions = [finding for finding in subject.found(_RULE) if finding.path in subject.sources]
    if probed.outcome == "passed":
        yield from (Withdrawal(finding.id, "Eps가 0.5인 입력에서 맞는 결과를 냈다.") for finding in suspicions)
        return
    run, failure = probed.trial.run, probed.trial.run.failure
    place = (failure and failure.place) or Place(subject.entry)
    title, here = "소수점이 있는 Eps를 처리하지 못한다", Place(place.path, place.line)
    unsuspected = subject.finding(_RULE, here, key="eps", title=title, severity="minor", scope="extra")
    said = failure.message if failure else next(reversed(run.stderr.strip().splitlines()), "")
    outcome = f"결과가 틀린다. {probed.trial.verdict.summary}" if run.ok else f"실패한다: {quote(said or run.ending)}."
    yield replace(
        next((finding for finding in suspicions if finding.path == place.path), next(iter(suspicions), unsuspected)),
        basis="proven",
        observed=(subject.observation_id("probe", FRACTIONAL_EPS),),
        detail=f"{quote(run.command)} 명령은 {outcome} 과목 데이터의 Eps는 모두 정수여서 드러나지 않는다.",
        evidence=(run.evidence("Eps가 0.5인 실행"),),
    )
