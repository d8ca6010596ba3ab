"""Comparing two outputs of a cell by meaning. Addresses, timings, plots and layout are not differences."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest

from rules.notebooks.cells import Output
from rules.numerics.difference import is_noise, without_times

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
# Whole lines that are no result: what a plotting call returns, progress bars, and the reports of %time and %timeit.
_NO_RESULT = re.compile(
    r"<(matplotlib|mpl_toolkits|seaborn|PIL)\.|<(Axes|Figure|BarContainer|ErrorbarContainer|a list of \d+ Patch)"
    r"|^[\s\[(]*Text\(|\d+%\|.*\||\d(it/s|s/it)\b|^CPU times: (user|total)"
    r"|^(Wall time|Compiler|Parser) *: [\d.]+ ?[nµμum]?(s|min)\b|\d ?[nµμum]?s per loop\b"
    r"|^The slowest run took|^Populating the interactive|^Using matplotlib backend|^The \w+ extension is already"
    r"|^\s*%reload_ext|^memory usage: "
)
_RESPELT = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b0x[0-9a-fA-F]{6,16}\b", "ADDRESS"),
        (r"(?<![\w./])(?:/[\w.@+-]+){2,}/?|\b[A-Z]:[\\/][^\s'\"]*", "PATH"),
        (r"\bnp\.(?:float|u?int|str_|bool_?|complex)\d*\(([^()]*)\)", r"\1"),
        (r"\bnp\.(True|False)_", r"\1"),
        # The width of the default integer depends on the operating system.
        (r",\s*dtype=int(?:32|64)\b", ""),
        (r"\bint32\b", "int64"),
    )
)
_NUMBER = r"-?(?:\d+\.\d*|\.\d+|\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|\w+|\S")
_BRACES = re.compile(r"\{([^{}]*)\}")


def result_lines(output: Output) -> list[str]:
    """Return the lines of an output that carry a result, as a reader sees them."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in _COLOUR.sub("", output.text).split("\n"))
    return [line.rstrip() for line in lines if line.strip() and not _NO_RESULT.search(line[:500])]


def same_meaning(first: Output, second: Output, ignored: Collection[int] = ()) -> bool:
    """Tell whether two outputs say the same. The numbers on the `ignored` result lines may differ."""
    return first.error == second.error and _same(_tokens(first, ignored), _tokens(second, ignored))


def same_but_for_order(first: Output, second: Output) -> bool:
    """Tell whether two outputs are made of the same words and numbers."""
    return first.error == second.error and _same(sorted(_tokens(first)), sorted(_tokens(second)))


def differing_lines(first: Output, second: Output) -> list[int]:
    """Return the positions, among the result lines, at which two outputs differ."""
    pairs = zip_longest(result_lines(first), result_lines(second), fillvalue="")
    return [index for index, (a, b) in enumerate(pairs) if not same_meaning(Output(a), Output(b))]


def first_difference(saved: Output, fresh: Output) -> tuple[str, str]:
    """Return the first line at which two outputs part, from each of them."""
    if saved.error != fresh.error:
        return _ending(saved), _ending(fresh)
    index = next(iter(differing_lines(saved, fresh)), 0)
    before, after = ("".join(result_lines(output)[index : index + 1]).strip() for output in (saved, fresh))
    return before, after


def _ending(output: Output) -> str:
    if output.error:
        return f"{output.error}: {output.message}".removesuffix(": ")
    return "".join(result_lines(output)[-1:]).strip()


def _tokens(output: Output, ignored: Collection[int] = ()) -> list[str]:
    lines = result_lines(output)
    text = "\n".join(re.sub(_NUMBER, "0", line) if index in ignored else line for index, line in enumerate(lines))
    text = without_times(text)
    for pattern, replacement in _RESPELT:
        text = pattern.sub(replacement, text)
    text = _BRACES.sub(lambda match: "{" + ", ".join(sorted(_items(match[1]))) + "}", text)
    return _TOKEN.findall(text)


def _items(content: str) -> list[str]:
    """Split the content of a set or a dict at the commas that lie in no bracket and no string."""
    items, depth = [""], 0
    for part in re.findall(r"""'[^'\n]*'|"[^"\n]*"|.""", content, re.DOTALL):
        depth += (part in ("(", "[")) - (part in (")", "]"))
        if part == "," and depth == 0:
            items.append("")
        else:
            items[-1] += part
    return [item.strip() for item in items]


def _same(first: Sequence[str], second: Sequence[str]) -> bool:
    return len(first) == len(second) and all(a == b or _close(a, b) for a, b in zip(first, second, strict=True))


def _close(first: str, second: str) -> bool:
    return all(re.fullmatch(_NUMBER, token) for token in (first, second)) and is_noise(first.encode(), second.encode())
