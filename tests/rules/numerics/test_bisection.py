import random

from rules.numerics.bisection import bisect


def test_the_boundary_is_found_whichever_commits_cannot_tell():
    chance = random.Random(0)
    for _ in range(300):
        size = chance.randint(1, 40)
        culprit = chance.randrange(size)
        verdicts = [None if n < size - 1 and chance.random() < 0.3 else n >= culprit for n in range(size)]
        found = bisect(range(size), verdicts.__getitem__)
        assert found.first_bad == verdicts.index(True)
        assert found.last_good == max((n for n in range(size) if verdicts[n] is False), default=None)
        assert culprit in (*found.untested, found.first_bad)


def test_a_long_history_takes_few_runs():
    asked = []
    assert bisect(range(1000), lambda n: asked.append(n) or n >= 123).first_bad == 123
    assert len(asked) <= 20
