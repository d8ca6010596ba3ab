"""Our prose, in which backticks are the only markup, as Markdown, HTML or plain text. Everything else stays text."""

import re
from collections.abc import Callable

from markupsafe import Markup, escape

from reference_impls.common.text import printable

_SPAN = re.compile(r"`([^`]+)`")
_SPECIAL = re.compile(r"[\\`*_\[\]<>&|~$#@]|:(?=//)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d*)(^[-+=]|(?<=\d)[.)](?=\s|$))")
_SENTENCE = re.compile(r"(?:`[^`]*`|.)+?(?:\.(?=\s)|$)", re.DOTALL)


def to_html(text: str) -> Markup:
    return Markup(_convert(text, escape, Markup("<code>{}</code>").format))


def to_markdown(text: str, in_table: bool = False) -> str:
    def code(span: str) -> str:
        return "`" + (span.replace("|", "\\|") if in_table else span) + "`"

    return _LIST_MARK.sub(r"\1\\\2", _convert(text, lambda words: _SPECIAL.sub(r"\\\g<0>", words), code))


def to_plain(text: str) -> str:
    return _convert(text, str, str)


def sentence(text: str) -> str:
    """Return a headline as a sentence."""
    return f"{text.strip().rstrip('.')}." if text.strip() else ""


def sentences(text: str) -> list[str]:
    """Return a text's sentences. A full stop inside a code span ends none."""
    return [part.strip() for part in _SENTENCE.findall(text.strip())]


def opening(text: str, count: int = 1) -> str:
    """Return the first sentences."""
    return " ".join(sentences(text)[:count])


def unsaid(text: str, said: str) -> str:
    """Return a text without the sentences that repeat, or end by repeating, one that was said."""
    known = tuple(filter(None, sentences(said)))
    return " ".join(part for part in sentences(text) if not part.endswith(known))


def number(value: float) -> str:
    """Return a metric or a number of points, without needless digits."""
    return f"{value:,.4f}".rstrip("0").rstrip(".")


def _convert(text: str, words: Callable[[str], str], code: Callable[[str], str]) -> str:
    # Two spans that touch would read as one span with a doubled backtick.
    parts = _SPAN.split(re.sub(r"[\r\n]+", " ", printable(text.strip())).replace("``", "` `"))
    return "".join(code(part) if index % 2 else words(part) for index, part in enumerate(parts))
