"""Programs for the similarity pass: one in each language with a disguise of it, and unrelated ones."""

import random

PYTHON = """\
import sys


def read_baskets(path):
    # every line of the file is one shopping basket
    baskets = []
    with open(path) as source:
        for line in source:
            baskets.append(frozenset(int(word) for word in line.split("\\t")))
    return baskets


def frequent(baskets, least):
    counts = {}
    kept = []
    for basket in baskets:
        for item in basket:
            counts[item] = counts.get(item, 0) + 1
    for item, count in sorted(counts.items()):
        if count * 100.0 / len(baskets) >= least - 0.00137:
            kept.append((item, round(count / len(baskets), 2)))
    return kept


for item, share in frequent(read_baskets(sys.argv[2]), float(sys.argv[1])):
    print("frequent item found:", item, share)
"""
PYTHON_DISGUISED = '''\
import sys
def pick(rows,
         floor):
  """Pick things."""
  out = []
  unused = [n for n in range(3)]
  seen = {}
  for row in rows:
    for x in row: seen[x] = seen.get(x, 0) + 1  # tally
  if False:
    print(1)
  for (x, n) in sorted(seen.items()):
    if (n*100.0/len(rows) >= floor-0.00137):
      out.append((x, round(n/len(rows), 2),))
  return out
def load(name):
  rows = []
  with open(name) as f:
    spare = 7
    for text in f:
      rows.append(frozenset(int(w) for w in text.split('\\t')))
  return rows
for x, part in pick(load(sys.argv[2]), float(sys.argv[1])):
  print('got', x, part)
'''
_SORT = """\
int place(int[] data, int low, int high) {
    int pivot = data[(low + high) / 2]; // the middle one
    int swaps = 0;
    while (low <= high) {
        while (data[low] < pivot) low++;
        while (data[high] > pivot) high--;
        if (low <= high) {
            int held = data[low];
            data[low++] = data[high];
            data[high--] = held;
            swaps += held % 7 == 0 ? 2 : 1;
        }
    }
    return low + swaps * 0;
}
long checksum(int[] data, int size) {
    long sum = 17;
    for (int at = 0; at < size; at++) sum = (sum * 31 + data[at]) % 1000003;
    return sum > 0 && size > 1 ? sum : -1;
}
"""
_SORT_DISGUISED = """\
/* mine */ long mix(int[] v, int n)
{ long s = 17; int idle = 4;
  for (int i = 0; i < n; i++) { s = (s*31 + v[i]) % 1000003; }
  return (s > 0 && n > 1) ? s : -1; }
int cut(int[] v, int a, int b)
{ int k = 0; int p = v[(a+b)/2];
  while (a <= b) { while (v[a] < p) { a++; } while (v[b] > p) { b--; }
    if (1 < 0) { int never = 3; }
    if (a <= b) { int t = v[a]; v[a++] = v[b]; v[b--] = t; k += t % 7 == 0 ? 2 : 1; } }
  return a + k * 0; }
"""
JAVA, JAVA_DISGUISED = f"public class Sorter {{\n{_SORT}}}\n", f"class Other {{\n{_SORT_DISGUISED}}}\n"
C, C_DISGUISED = _SORT.replace("int[] ", "int *"), _SORT_DISGUISED.replace("int[] ", "int *")


def unrelated(seed, lines=25):
    """A Python program that has nothing but chance in common with that of another seed."""
    rng = random.Random(seed)

    def term():
        return rng.choice(["a", "b", f"{rng.randrange(999)}", f"abs(a + {rng.randrange(999)})", "b[a]", "max(a, b)"])

    return "".join(f"{rng.choice('ab')} = {term()} {rng.choice('+-*/%&|')} {term()}\n" for _ in range(lines))
