"""The checker that students get in the kit: a labelling is right if it groups the points as the answer does."""

import json
import sys
from pathlib import Path

ours, expected = (Path(folder, "labels.txt").read_text(errors="replace").split() for folder in sys.argv[2:])
if len(ours) != len(expected):
    score, message = 0.0, f"점은 {len(expected)}개인데 결과는 {len(ours)}줄이다"
else:
    pairs = [(first, second) for first in range(len(ours)) for second in range(first)]
    parted = [(b, a) for a, b in pairs if (ours[a] == ours[b]) != (expected[a] == expected[b])]
    score = 1 - len(parted) / max(len(pairs), 1)
    message = "{}행과 {}행의 점이 답과 다르게 묶였다".format(*(row + 1 for row in parted[0])) if parted else ""
print(json.dumps({"score": score, "message": message}))
