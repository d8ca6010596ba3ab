"""The one question that decides whether calls which only Linux has may be made.

The sandbox's tiers, the supervisor and the warm servers need them. Elsewhere a program runs cold, under `Portable`.
"""

import sys


def is_linux() -> bool:
    return sys.platform == "linux"
