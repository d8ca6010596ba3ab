"""What the misclassified and unanswered test rows of an output have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from reference_impls.common.description import Boundary, position_traits, shared_traits
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote
from reference_impls.decision_tree.algorithm import Row
from reference_impls.decision_tree.comparison import read_output
from reference_impls.decision_tree.files import answers_of, certain_of, problem_of


def describe(case: Case, outputs: Files) -> list[str]:
    """Return Korean sentences about the wrong rows. None of them gives away an answer that training does not hold."""
    problem, certain = problem_of(case), certain_of(case)
    labels = read_output(case, outputs).labels
    truth: Sequence[str | None] = answers_of(case) or [certain.get(row) for row in problem.test]
    seen = {pair for row in problem.train for pair in enumerate(row)}
    trained: dict[Row, list[str]] = defaultdict(list)
    for row in problem.train:
        trained[row[:-1]].append(row[-1])

    def traits(index: int) -> Iterator[str]:
        query = problem.test[index]
        yield from position_traits(index, len(problem.test), "테스트 파일")
        for name, value in zip(problem.header, query, strict=False):
            yield f"{quote(name)} 열에 {quote(value)} 값을 가진다"
        if not seen.issuperset(enumerate(query)):
            yield Boundary("학습 데이터에 없는 값을 가진다")
        elif query not in trained:
            yield Boundary("값의 조합이 학습 데이터에 없다")
        elif len(set(trained[query])) > 1:
            yield Boundary("학습 데이터에 여러 클래스로 들어 있다")

    rows = range(len(labels))
    unanswered = [index for index in rows if labels[index] not in problem.classes]
    wrong = [index for index in rows if labels[index] in problem.classes and truth[index] not in (None, labels[index])]
    sentences = [
        *shared_traits("클래스를 쓰지 않은 행", unanswered, rows, traits),
        *shared_traits("틀린 행", wrong, rows, traits),
    ]
    if wrong and len(labels) > 1 and len(set(labels)) == 1:
        sentences.insert(0, f"테스트 {len(labels):,}행을 모두 {quote(labels[0])} 클래스로 예측했다.")
    copies = [(str(labels[index]), Counter(trained.get(problem.test[index], ()))) for index in wrong]
    if wrong and all(len(counts) == 1 for _, counts in copies):
        sentences.append("틀린 행은 학습 데이터에 한 가지 클래스로만 그대로 들어 있다.")
    elif wrong and all(label in counts and counts[label] < max(counts.values()) for label, counts in copies):
        sentences.append("틀린 예측은 속성이 같은 학습 행들 가운데 소수 쪽의 클래스와 같다.")
    return sentences
