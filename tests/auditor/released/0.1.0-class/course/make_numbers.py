import random
import sys

draw = random.Random(sys.argv[1])
print(*(draw.randint(-20, 20) for _ in range(int(sys.argv[2]) + 1)))
