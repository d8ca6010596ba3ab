"""A package index on disk, with wheels and upload dates of our own, so that no test needs the network."""

import os
import sys
from datetime import timedelta
from pathlib import Path

from auditor.runtimes.eras import in_use_from
from tests.support.repositories import zipped

THEN = in_use_from(sys.version_info[:2]) + timedelta(days=10)  # a day on which this Python was the usual one
BEFORE, AFTER = THEN - timedelta(days=100), THEN + timedelta(days=10)


class PackageIndex:
    """Becomes pip's only index, and this interpreter the only Python."""

    def __init__(self, folder, monkeypatch):
        self.folder, self._monkeypatch = folder, monkeypatch
        folder.mkdir()
        for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", folder.as_uri())
        monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "no-settings"))
        monkeypatch.setenv("AUDITOR_CACHE", str(folder.parent / "cache"))
        pythons = folder.parent / "pythons"
        pythons.mkdir()
        name = "python{}.{}".format(*sys.version_info)
        (pythons / name).symlink_to(Path(sys.executable).resolve())
        monkeypatch.setenv("AUDITOR_PYTHONS", str(pythons))

    def publish(self, name, version, uploaded, code="", requires=(), extra=None, size=None):
        info = f"{name}-{version}.dist-info"
        metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
        tree = {
            f"{name}/__init__.py": f"VERSION = {version!r}\n{code}",
            f"{info}/METADATA": "\n".join(metadata + [f"Requires-Dist: {other}" for other in requires]) + "\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            **(extra or {}),
        }
        tree[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*tree, f"{info}/RECORD"])
        wheel = zipped(self.folder / name / f"{name}-{version}-py3-none-any.whl", tree)
        self.link(name, wheel.name, uploaded, size)

    def link(self, name, file, uploaded, size=None):
        self._monkeypatch.setenv("AUDITOR_PACKAGES", f"{os.environ.get('AUDITOR_PACKAGES', '')} {name}")
        (self.folder / name).mkdir(exist_ok=True)
        stated = f' data-size="{size}"' if size else ""
        with (self.folder / name / "index.html").open("a") as page:
            page.write(f'<a href="{file}" data-upload-time="{uploaded}T00:00:00Z"{stated}>{file}</a>\n')
