import platform
import sys

import pytest

from auditor.cli import main
from auditor.commands import doctor
from auditor.sandbox import choose


@pytest.fixture
def said(capsys, monkeypatch):
    monkeypatch.delenv("AUDITOR_SANDBOX", raising=False)
    monkeypatch.setenv("AUDITOR_PYTHONS", f"{sys.base_prefix}/bin")

    def run():
        assert main(["doctor"]) == 0
        return capsys.readouterr().out

    return run


def test_it_names_what_works_and_the_tier_in_use(said):
    text = said()
    assert all(part in text for part in ("[정상] git", "[정상] uv", platform.python_version()))
    assert f"제출물은 {choose.choose_sandbox().tier} 샌드박스에서" in text


def test_each_missing_tool_comes_with_its_remedy(said, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    for module in (doctor, choose):
        monkeypatch.setattr(module, "obstacle", lambda tier: "막혀 있다.")
    text = said()
    for name in ("bubblewrap", "landlock", "git", "C", "C++", "Java"):
        assert text.partition(f"[문제] {name}:")[2].splitlines()[1].strip().startswith("고치는 법")
    assert "제출물을 실행할 수 없다" in text


def test_a_cache_that_cannot_be_written(said, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("AUDITOR_CACHE", str(tmp_path / "file" / "cache"))
    assert "[문제] 캐시" in said()


def test_missing_sanitizers_are_named_and_hold_no_mark(said, monkeypatch):
    monkeypatch.setattr(doctor.sanitizers, "FLAGS", ("-lno-such-library",))
    text = said()
    assert "[문제] 새니타이저" in text
    assert "새니타이저" not in text.rpartition("\n\n")[2]
