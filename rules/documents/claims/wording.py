"""The Korean and English words that say how far a reported score can be taken at its word."""

import re


def _any(english: str, korean: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{korean}")


# The number is a score, but not of the test set: no claim at all.
NOT_A_RESULT = _any(
    r"train(?:ing)?[ _](?:acc|accuracy|rmse|error|loss)|valid|validation|val|loss|iter|iteration|step"
    r"|confidence|threshold|tolerance",
    r"(?:학습|훈련) ?(?:데이터\S* ?)?(?:정확도|오차|rmse)|검증|임계",
)
ANOTHER_QUANTITY = _any(
    r"faster|slower|time|speed|memory|improv\w+|increas\w+|decreas\w+|reduc\w+|support",
    r"시간|속도|메모리|향상|증가|감소|단축|지지도|비율",
)
APPROXIMATE = _any(
    r"about|around|approx\w*|roughly|nearly|almost|at least|at most|up to|above|below|between|(?:more|less) than",
    r"(?<![가-힣])약(?![가-힣])|대략|정도|가량|내외|안팎|이상|이하|미만|초과|전후|[~∼≈<>]",
)
ANOTHER_VERSION = _any(
    r"before|initial(?:ly)?|at first|previous(?:ly)?|earlier|old|without|instead|tried|if|would|could|should|goal"
    r"|target|expected|e\.g|baseline|majority|sklearn|scikit-learn|surprise|library|paper|ablation",
    r"처음|초기|기존|이전|예전|전에|(?:적용|사용|수정|개선) ?전|않|없이|미적용|대신|목표|만약"
    r"|논문|라이브러리|베이스라인|다수결",
)
ANOTHER_METHOD = _any(
    r"majority|sklearn|scikit-learn|surprise|without|random|global (?:mean|average)|compared|than",
    r"다수결|라이브러리|(?:전체|전역) ?평균|없이|않|보다|비해|처음",
)
BEST_OF_MANY = _any(r"best|highest|lowest", r"최고|최대|최저|가장")
RESULTS = _any(r"results?|performance|evaluation|experiments?|scores?|testing", r"결과|성능|평가|실험|채점")
RUNS = re.compile(
    r"(?<![\d.])(\d{1,4}) ?(?:(?:회|번)씩?(?:의)? ?(?:반복|실행|돌|측정|평균)"
    r"|(?:independent |random )?(?:runs|seeds|trials))"
    r"|(?:seed|시드) ?(\d{1,4}) ?개"
)
SPREAD = _any(r"std|sd|standard deviation|confidence interval", r"±|\+/-|표준 ?편차|신뢰 ?구간")
BASELINE = _any(
    r"base ?lines?|majority[ -]class (?:acc\w*|classifier)|zero ?r|random guess\w*|chance level|dummy|benchmarks?",
    r"베이스 ?라인|기준선|비교 ?대상",
)
# Words that a bare statement of a result is made of. Any other word may be a condition that we cannot meet.
PLAIN = re.compile(
    r"the|an?|of|on|for|in|with|and|is|are|was|were|it|its|my|our|we|i|this|to|has|have|gives?|gave|gets?|got"
    r"|achiev\w+|reach\w+|obtain\w+|shows?|final|total|mean|average|over|results?|performance|scores?|output|test"
    r"|data|sets?|datasets?|files?|input|cases?|examples?|program|model|default|value|correct|python|py|exe|txt"
    r"|[은는이가을를의에로와과도개점총값]|에서|에서는|에는|으로|이다|였다|이었다|입니다|이고|이며|있다|있습니다|대해|대한|대해서"
    r"|(?:결과|성능|최종|평균|데이터|테스트|파일|입력|출력|실행|프로그램|모델|경우|기본|정답|예제|값|개|점)[가-힣]{0,4}"
    r"|(?:나왔|나온|나옵|얻었|보였|보인|보입|보이|보여|기록|달성|맞혔|맞췄|측정|생성)[가-힣]*"
)
