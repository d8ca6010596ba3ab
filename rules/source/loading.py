"""Turns any kind of source file into a syntax tree, once for each content."""

from functools import lru_cache

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from rules.source.source import Kind, Source, Unreadable, parse_python, source_text


@lru_cache(maxsize=512)
def load(data: bytes, kind: Kind) -> Source | Unreadable:
    """A file's source, or why there is none."""
    try:
        if kind == "notebook":
            from rules.source.notebook import parse_notebook

            return parse_notebook(decode(data))
        text = source_text(data)
        if kind == "cython":
            from rules.source.cython import parse_cython

            return Source(text, parse_cython(text))
        return parse_python(text)
    except InputError as error:
        return Unreadable(str(error))
    except (RecursionError, MemoryError):
        return Unreadable("코드가 너무 깊이 중첩되어 분석할 수 없다.")
    except SyntaxError as error:
        if "too many" in error.msg:
            return Unreadable("코드가 너무 깊이 중첩되어 분석할 수 없다.")
        return Unreadable(error.msg, error.lineno or 1, code=text)
