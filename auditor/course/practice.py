"""A kit's practice cases: generated inputs with their answers, kept in one file so that no generator is needed."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from reference_impls.common.errors import InputError
from reference_impls.common.task import Case


class _Stored(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    id: str
    args: tuple[str, ...]
    inputs: dict[str, bytes]
    answers: dict[str, bytes]


_FILE = TypeAdapter(list[_Stored])


def dump_practice(cases: Iterable[Case]) -> bytes:
    return _FILE.dump_json(
        [_Stored(id=c.id, args=c.args, inputs=dict(c.inputs), answers=dict(c.answers)) for c in cases]
    )


def load_practice(data: bytes, name: str) -> tuple[Case, ...]:
    try:
        return tuple(Case(one.id, one.args, one.inputs, one.answers) for one in _FILE.validate_json(data))
    except ValidationError as error:
        raise InputError(f"{name}: 키트의 연습 케이스 파일이 손상됐다. 키트를 다시 받는다.") from error
