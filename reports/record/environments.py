"""`env.json`: where each run of an audit took place, and how two such records differ."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ValidationError

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from reports.record.model import Environment, Model, complaint

ENVIRONMENTS = "env.json"
_MOST_BYTES = 64 << 20
_ABSENT = "없음"

Saved = TypeVar("Saved", bound=Model)
Change = tuple[str, str, str]  # what, and its value on either side


class Machine(Model):
    """Hardware cannot be pinned, only recorded. It is no part of a fingerprint."""

    system: str
    processor: str
    cores: int
    memory_gib: int


class Environments(Model):
    format: Literal[1] = 1
    auditor: str
    sandbox: str | None = None
    machine: Machine
    assignments: dict[str, Environment]  # that in which each was graded
    environments: dict[str, Environment]  # by fingerprint
    runs: dict[str, str]  # the fingerprint of every run


def load_saved(path: Path, model: type[Saved]) -> Saved:
    """Read one of the JSON files beside a report."""
    if not path.is_file():
        raise InputError(f"{path}: 파일이 없다. 프로그램을 실행한 감사의 보고서 폴더에만 있는 파일이다.")
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path}: 파일이 한도인 {_MOST_BYTES >> 20}MiB보다 크다.")
        text = decode(path.read_bytes(), str(path))
        saved = json.loads(text)
        if isinstance(saved, dict) and saved.get("format", 1) != 1:
            raise InputError(f"{path}: 더 새로운 형식의 기록이다. auditor를 업그레이드해야 한다.")
        return model.model_validate_json(text)
    except OSError as error:
        raise InputError(f"{path}: 읽을 수 없다 ({error.strerror}).") from error
    except ValidationError as error:
        raise InputError(f"{path}: {complaint(error)}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: 올바른 JSON 파일이 아니다.") from error


def changes(first: Environment, second: Environment) -> list[Change]:
    """All that makes two fingerprints differ."""
    return _differing(_facts(first), _facts(second))


def differences(first: Environments, second: Environments) -> Iterator[tuple[str, list[Change]]]:
    """For each assignment that either ran, what differs in its software."""
    for name in dict.fromkeys([*first.assignments, *second.assignments]):
        ours, theirs = first.assignments.get(name), second.assignments.get(name)
        if ours and theirs:
            yield name, changes(ours, theirs)
        else:
            yield (
                name,
                [("실행 환경", ours.fingerprint if ours else _ABSENT, theirs.fingerprint if theirs else _ABSENT)],
            )


def machine_changes(first: Environments, second: Environments) -> list[Change]:
    return _differing(_surroundings(first), _surroundings(second))


def _surroundings(record: Environments) -> dict[str, str]:
    machine = record.machine
    return {
        "운영체제": machine.system,
        "CPU": machine.processor,
        "코어 수": str(machine.cores),
        "메모리": f"{machine.memory_gib}GiB",
        "샌드박스": record.sandbox or _ABSENT,
        "auditor": record.auditor,
    }


def _facts(environment: Environment) -> dict[str, str]:
    return {environment.language: environment.version, "플랫폼": environment.platform, **environment.packages}


def _differing(first: Mapping[str, str], second: Mapping[str, str]) -> list[Change]:
    pairs = ((name, first.get(name, _ABSENT), second.get(name, _ABSENT)) for name in {**first, **second})
    return [(name, ours, theirs) for name, ours, theirs in pairs if ours != theirs]
