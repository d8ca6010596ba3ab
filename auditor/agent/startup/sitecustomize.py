"""Python imports this before the program, whose `argv`, `__main__` and tracebacks therefore stay its own."""

import os
import sys


def _start():
    # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    package = type(sys)("_auditor_agent")
    package.__path__ = [os.path.dirname(here)]
    sys.modules[package.__name__] = package
    if "AUDITOR_AGENT" in os.environ:
        __import__("_auditor_agent.core", fromlist=["start"]).start(os.environ["AUDITOR_AGENT"])

    # The interpreter may have a sitecustomize of its own, which this one has hidden.
    ours = sys.modules.pop("sitecustomize")
    vars(package)["startup"] = ours  # Python 2 empties a module that nothing refers to
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = ours


_start()
