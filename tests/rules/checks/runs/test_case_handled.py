from rules.rule import all_rules

PROGRAM = """
import sys
from collections import defaultdict

def read(path):
    return [line.split() for line in open(path) if line.strip()]

ratings = defaultdict(list)
for user, item, rating, _ in read(sys.argv[1]):
    ratings[user].append(float(rating))
with open(sys.argv[1] + "_prediction.txt", "w") as out:
    for user, item, *_ in read(sys.argv[2]):
        if user in ratings:
            guess = sum(ratings[user]) / len(ratings[user])
        else:
            guess = FALLBACK
        print(user, item, guess, sep="\\t", file=out)
"""


def test_a_branch_for_an_unseen_user_is_praised_at_its_line_only_if_it_works(subject_of):
    source = PROGRAM.replace("FALLBACK", "3.5")
    [praised] = all_rules()["case-handled"].examine(subject_of("A4", {"recommender.py": source}))
    assert source.split("\n")[praised.line - 1].strip() == "guess = 3.5"
    assert not list(all_rules()["case-handled"].examine(subject_of("A4", {"recommender.py": PROGRAM})))


def test_leaving_a_loop_is_no_handling_of_an_input(subject_of):
    branch = PROGRAM[PROGRAM.index("        if user in ratings") : PROGRAM.index("        print(")]
    loop = """\
        guess = 3.5
        while True:
            if user not in ratings:
                break
            guess = sum(ratings[user]) / len(ratings[user])
            break
"""
    subject = subject_of("A4", {"recommender.py": PROGRAM.replace(branch, loop)})
    assert subject.tiny.produced and not list(all_rules()["case-handled"].examine(subject))
