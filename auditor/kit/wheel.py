"""The running auditor as a wheel. It is on no package index, and students must have the version that grades them."""

import base64
import hashlib
from importlib import metadata
from pathlib import Path

from auditor import __version__
from auditor.cache.storage import zipped

_PACKAGES = ("auditor", "reports", "rules", "reference_impls")
_WHEEL = "Wheel-Version: 1.0\nGenerator: auditor\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def own_wheel() -> tuple[str, bytes]:
    """Return the wheel's file name and its content."""
    root, installed = Path(__file__).parents[2], metadata.distribution("auditor")
    sources = (file for package in _PACKAGES for file in sorted((root / package).rglob("*")) if file.is_file())
    files = {file.relative_to(root).as_posix(): file.read_bytes() for file in sources if file.suffix != ".pyc"}
    facts = ["Metadata-Version: 2.1", "Name: auditor", f"Version: {__version__}"]
    facts.append(f"Requires-Python: {installed.metadata['Requires-Python']}")
    facts += [f"Requires-Dist: {needed}" for needed in installed.requires or () if "extra ==" not in needed]
    about = f"auditor-{__version__}.dist-info"
    files[f"{about}/METADATA"] = "\n".join([*facts, ""]).encode()
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    files[f"{about}/entry_points.txt"] = str(installed.read_text("entry_points.txt")).encode()
    rows = [f"{path},sha256={_hashed(data)},{len(data)}" for path, data in files.items()]
    files[f"{about}/RECORD"] = "\n".join([*rows, f"{about}/RECORD,,\n"]).encode()
    return f"auditor-{__version__}-py3-none-any.whl", zipped(files)


def _hashed(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
