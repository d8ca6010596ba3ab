"""What Visual C++ and Apple's Clang give a program unasked, and which errors no compiler would forgive."""

import posixpath
import re

from auditor.runtimes.sources import code_of
from reference_impls.common.task import Files
from rules.finding import Place
from rules.lab import Failure

_C_HEADERS = "assert ctype errno float limits math stdint stdio stdlib string strings time"
_CPP_HEADERS = (
    "algorithm array chrono cmath functional iomanip iterator limits memory numeric sstream stdexcept string tuple"
    " utility vector"
)
PRELUDE = "\n".join(
    [
        *(f"#include <{name}.h>" for name in _C_HEADERS.split()),
        "#ifdef __cplusplus",
        *(f"#include <{name}>" for name in _CPP_HEADERS.split()),
        "#endif",
        "#ifndef __clang__\n#define _Nonnull\n#define _Nullable\n#endif",
        "#define __unused __attribute__((unused))",
        "#define __int64 long long",
        "#define _tmain main",
        "#define _TCHAR char",
        "#define _stricmp strcasecmp",
        "#define _strdup strdup",
        "#define strtok_s strtok_r",
        "#define fopen_s(file, name, mode) ((*(file) = fopen(name, mode)) ? 0 : errno)",
        "typedef int errno_t;\n",
    ]
)
# Often included out of habit. A program that really calls into one of them still fails to build.
EMPTY_HEADERS = ("stdafx.h", "pch.h", "targetver.h", "SDKDDKVer.h", "tchar.h", "conio.h", "windows.h", "Windows.h")
VOID_MAIN = """#undef main
#ifdef WITH_ARGUMENTS
void void_main(int, char **);
int main(int count, char **arguments) { void_main(count, arguments); }
#else
void void_main();
int main() { void_main(); }
#endif
"""
_ERROR = re.compile(r"^(.+?):(\d{1,9}):\d+: (?:fatal )?error: (.*)", re.MULTILINE)
_BROKEN = re.compile(
    r"expected (?:'[^\w']+',? (?:or )?)*'[][;:{}()]'|expected declaration or statement at end|missing terminating"
    r"|expected (?:primary-expression|expression|unqualified-id|declaration|identifier or '\(') before '[^\w']+' token"
    r"|expected (?:unqualified-id|identifier or '\(') before '(?:return|if|else|for|while)'|expected expression$"
    r"|'else' without a previous 'if'|a function-definition is not allowed here|extraneous closing brace"
)
# A missing semicolon, unless the word before it is another system's macro, as in `int WINAPI run()`.
_UNENDED = re.compile(r"expected initializer before|expected '=', ',', ';'")
_MACRO = re.compile(r"\b[A-Z][A-Z_]{2,}\s+\w")
_UNDECLARED = re.compile(r"'([a-z]\w*)' (?:was not declared|undeclared)|undeclared identifier '([a-z]\w*)'")
_EXTENSION = re.compile(r"\b_[_A-Z]\w+|\bfor\s+each\b")


def own_fault(log: str, sources: Files) -> Failure | None:
    """The first error, if it is broken punctuation or a variable that was never declared."""
    error = _ERROR.search(log)
    if error is None or (path := posixpath.normpath(error[1])) not in sources:
        return None
    number, message = int(error[2]), error[3]
    code = "\n".join(code_of(sources[path]).split("\n")[max(number - 2, 0) : number])
    name = next(filter(None, undeclared.groups())) if (undeclared := _UNDECLARED.search(message)) else None
    # A function, template or type may come from a header that another system includes by itself.
    variable = name and not re.search(rf"\b{name}\s*(?:[(<*&]|::|\s\w)", code) and "forget to" not in log
    broken = _BROKEN.match(message) or (_UNENDED.match(message) and not _MACRO.search(code))
    if (variable or broken) and not _EXTENSION.search(code):
        return Failure("CompileError", message, (Place(path, number),))
    return None


def repeats_error(log: str, other: str) -> bool:
    """Say whether a compiler's log holds the first error of another log, at the same line."""
    first = _ERROR.search(other)
    return first is not None and first.groups() in _ERROR.findall(log)
