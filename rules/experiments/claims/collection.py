"""All the claims about one program, each once."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from rules.documents.claims.claim import Claim
from rules.documents.claims.measures import MEASURES
from rules.documents.claims.reading import Reader
from rules.documents.claims.vocabulary import Vocabulary
from rules.documents.library import library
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
