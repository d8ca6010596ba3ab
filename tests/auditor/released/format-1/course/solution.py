"""The TA's solution: one `word count` line for each distinct word, whatever its case."""

import sys
from collections import Counter
from pathlib import Path

counts = Counter(Path(sys.argv[1]).read_text().lower().split())
Path(sys.argv[2]).write_text("".join(f"{word} {count}\n" for word, count in counts.items()))
