"""Says in Korean what pydantic and the TOML parser found wrong with a user's file."""

import json
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from reference_impls.common.text import quote

# By pydantic's error type, or by its first word. The fields are those of the error's context.
_PROBLEMS = {
    "missing": "꼭 있어야 하는데 없다",
    "extra_forbidden": "알 수 없는 이름이다",
    "unexpected_keyword_argument": "알 수 없는 이름이다",
    "literal_error": "다음 가운데 하나여야 한다: {expected}",
    "greater_than": "{gt:g}보다 커야 한다",
    "greater_than_equal": "{ge:g} 이상이어야 한다",
    "less_than": "{lt:g}보다 작아야 한다",
    "less_than_equal": "{le:g} 이하여야 한다",
    "finite_number": "유한한 수여야 한다",
    "too_short": "값이 {min_length}개 이상 있어야 한다",
    "too_long": "값이 {max_length}개 이하여야 한다",
    "string_too_short": "{min_length}글자 이상이어야 한다",
    "string_too_long": "{max_length}글자 이하여야 한다",
    "string_pattern_mismatch": "쓸 수 없는 문자가 들어 있거나 비어 있다",
    "json_invalid": "JSON 문법이 틀렸다",
    "timezone_aware": "시간대(예: +09:00)를 함께 적어야 한다",
    "string": "따옴표로 묶은 문자열이어야 한다",
    "int": "정수여야 한다",
    "float": "수여야 한다",
    "bool": "true 또는 false여야 한다",
    "tuple": "대괄호로 묶은 목록이어야 한다",
    "list": "대괄호로 묶은 목록이어야 한다",
    "dict": "이름과 값의 표여야 한다",
    "model": "이름과 값의 표여야 한다",
    "dataclass": "이름과 값의 표여야 한다",
    "date": "2026-03-31 꼴의 날짜여야 한다",
    "datetime": "2026-03-31T23:59:00+09:00 꼴의 시각이어야 한다",
}
# By the start of tomllib's message.
_TOML_PROBLEMS = {
    "Invalid value": "값을 읽을 수 없다. 따옴표가 빠졌거나, 둥근 따옴표나 특수 공백이 섞였는지 확인한다",
    "Cannot overwrite": "같은 이름에 값을 두 번 적었다",
    "Duplicate": "같은 이름에 값을 두 번 적었다",
    "Cannot declare": "같은 표를 두 번 열었다. 여러 개를 적는 표는 대괄호 두 겹으로 연다",
    "Expected '='": "이름 뒤에 = 기호가 없다. 공백이 든 이름은 따옴표로 묶는다",
    "Expected ']": "표 이름의 대괄호가 닫히지 않았다",
    "Expected newline": "값 뒤에 다른 글자가 있다",
    "Unescaped": "큰따옴표 안에는 역슬래시를 그대로 쓸 수 없다. 경로는 / 기호로 적고, 정규식은 작은따옴표로 묶는다",
    "Invalid hex": "큰따옴표 안에는 역슬래시를 그대로 쓸 수 없다. 경로는 / 기호로 적는다",
    "Illegal character": "따옴표가 닫히지 않았거나 쓸 수 없는 문자가 있다",
    "Unterminated": "따옴표가 닫히지 않았다",
    "Unclosed": "괄호가 닫히지 않았거나 쉼표가 빠졌다",
    "Invalid statement": "`이름 = 값` 꼴이 아니다. 설명은 # 기호 뒤에 적고, 한글 이름은 따옴표로 묶는다",
}


def complaint(error: ValidationError) -> str:
    """Return the first thing that is wrong with a file, with its place. Lists count from 1."""
    errors = error.errors()
    # A misspelt name is both unknown and missing, and the first is the more useful to hear.
    first = next((e for e in errors if e["type"] == "extra_forbidden"), errors[0])
    parts = [part for part in first["loc"] if part != "[key]"]
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")
    return f"{where or '최상위'} 항목이 잘못됐다: {_problem(first)}"


def _problem(error: Mapping[str, Any]) -> str:
    kind, context = error["type"], error.get("ctx", {})
    if kind == "value_error":
        return str(context["error"])
    template = _PROBLEMS.get(kind) or _PROBLEMS.get(kind.partition("_")[0], "쓸 수 없는 값이다")
    problem = template.format_map(context).replace(" or ", ", ")
    if isinstance(error["input"], str | int | float) and template != _PROBLEMS["extra_forbidden"]:
        problem += f" (적힌 값: {quote(json.dumps(error['input'], ensure_ascii=False), 60)})"
    return problem


def toml_complaint(error: tomllib.TOMLDecodeError) -> str:
    """Return where a TOML file's syntax is wrong, and how."""
    message = str(error)
    place = re.search(r"at line (\d+), column (\d+)", message)
    where = f"{place[1]}행 {place[2]}열" if place else "파일 끝"
    problems = (problem for start, problem in _TOML_PROBLEMS.items() if message.startswith(start))
    return f"{where}: {next(problems, '읽을 수 없는 표기다')}."
