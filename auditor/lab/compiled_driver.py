"""Makes a driver in C, C++ or Java leave the sealed report when it has run to its end.

That is when its `main` returns, or when it calls `exit` itself. It also deletes its own source as it starts. Only the
copy in the sandbox is changed.
"""

import json
import re

from auditor.runtimes.sources import text_of

_LITERAL = r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_NATIVE_START = """\
#include <stdio.h>
#include <stdlib.h>
static char staff_report[512];
static int staff_starts(void) {{
    FILE *file = fopen({plan}, "r");
    if (file) {{ if (!fgets(staff_report, sizeof staff_report, file)) staff_report[0] = 0; fclose(file); }}
    return remove({plan}) + remove({source});
}}
static void staff_ends(int *unused) {{
    FILE *file = fopen({report}, "w");
    if (file) {{ fputs(staff_report, file); fclose(file); }}
}}
static void __attribute__((noreturn)) staff_exit(int status) {{ staff_ends(0); exit(status); }}
#line 1
"""
_NATIVE_MAIN = " int staff_guard __attribute__((cleanup(staff_ends))) = staff_starts();"
# It stands on one line, so that the driver's lines keep their numbers.
_JAVA_MAIN = (
    "void main(String[] given) throws Throwable {{ java.io.File plan = new java.io.File({plan}); "
    "staffReport = plan.exists() ? java.nio.file.Files.readAllBytes(plan.toPath()) : new byte[0]; "
    "plan.delete(); new java.io.File({source}).delete(); staffMain(given); staffEnds(); }} "
    "private static byte[] staffReport; "
    "private static void staffEnds() {{ try (java.io.OutputStream file = new java.io.FileOutputStream({report})) {{ "
    "file.write(staffReport); }} catch (java.io.IOException error) {{ throw new IllegalStateException(error); }} }} "
    "static void staffExit(int status) {{ staffEnds(); System.exit(status); }} "
    "private static void staffMain("
)


def reporting(name: str, source: bytes, plan: str, report: str) -> bytes:
    """Return the driver `name` so changed that it takes the file `plan` away, and ends by writing that as `report`."""
    paths = {"source": name, "plan": plan, "report": report}
    texts = {key: json.dumps(path, ensure_ascii=False) for key, path in paths.items()}
    code = text_of(source)
    if name.lower().endswith(".java"):
        code = _replaced(code, r"\bSystem\s*\.\s*exit\b", name.rpartition(".")[0] + ".staffExit")
        return _replaced(code, r"\bvoid\s+main\s*\(", _JAVA_MAIN.format(**texts)).encode()
    code = _replaced(code, r"(?<![\w.>])(?:std)?(?:::)?exit(?=\s*\()", "staff_exit")
    code = _replaced(code, r"(?P<kept>\bmain\s*\([^(){};]*\)\s*(?:try\s*)?\{)", _NATIVE_MAIN.format(**texts))
    return (_NATIVE_START.format(**texts) + code).encode()


def _replaced(code: str, pattern: str, text: str) -> str:
    """Replace a pattern outside comments and strings. A group named `kept` stays in front of the new text."""

    def replacement(match: re.Match[str]) -> str:
        return match["literal"] or match.groupdict().get("kept", "") + text

    return re.sub(f"(?P<literal>{_LITERAL})|{pattern}", replacement, code, flags=re.DOTALL)
