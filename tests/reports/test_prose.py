import random
import re

from markdown_it import MarkdownIt

from reference_impls.common.text import quote
from reports.layout.prose import number, opening, to_html, to_markdown, to_plain

PIECES = [*"*_[]()<>&|~#!\\-+=.:`$@ 가a1", "<b>", "&amp;", "http://a.example", "](x)", "\n", "\x1b[31m", "1. ", "---"]
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_any_text_stays_text_in_markdown():
    draw = random.Random(3)
    for _ in range(1500):
        first, second = ("".join(draw.choices(PIECES, k=draw.randrange(1, 7))) for _ in range(2))
        text = f"{first}끝 {quote(f'a{second}b')}"
        for source, inline in ((to_markdown(text), 1), (f"|{to_markdown(text, True)}|\n|-|", 4)):
            tokens = MARKDOWN.parse(source)
            assert tokens[inline].type == "inline", source
            children = tokens[inline].children
            assert {child.type for child in children} <= {"text", "code_inline"}, source
            assert "".join(child.content for child in children).replace(" ", "") == to_plain(text).replace(" ", "")
        assert set(re.findall("<[^>]*>?", to_html(text))) <= {"<code>", "</code>"}


def test_a_sentence_does_not_end_inside_code_or_a_number():
    assert opening("`a. b` 값은 0.95다. 둘째다. 셋째") == "`a. b` 값은 0.95다."
    assert opening("하나. 둘", 2) == "하나. 둘"


def test_numbers_have_no_needless_digits():
    assert list(map(number, (1066.0, 0.95316, 100, 0, 82.5))) == ["1,066", "0.9532", "100", "0", "82.5"]
