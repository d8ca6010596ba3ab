"""uv, pointed at the user's own package index. It does not read pip's settings, so they are carried over."""

import configparser
import os
import sys
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from auditor.cache.storage import cache_root, digest
from auditor.runtimes.tools import anchored, run_tool

_UV_VARIABLES = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_UV_KEYS = frozenset(("index", "index-url", "extra-index-url", "find-links", "no-index"))


def run_uv(arguments: Sequence[str], files: Mapping[str, str] | None = None) -> str:
    from uv import find_uv_bin

    variables = {"UV_CACHE_DIR": os.environ.get("UV_CACHE_DIR") or str(cache_root() / "downloads" / "uv")}
    if arguments[0] == "pip" and not _uv_has_index():
        options, carried = _from_pip(pip_settings())
        arguments, variables = [*arguments, *options], variables | carried
    # A uv.toml of our own ends uv's search for a project's settings, and leaves the user's in force.
    return run_tool([find_uv_bin(), "--color", "never", *arguments], variables, {"uv.toml": "", **(files or {})})


def index_key() -> str:
    """Return a key that changes when the user's settings name another index."""
    return digest([pip_settings(), [os.environ.get(name) for name in _UV_VARIABLES], _uv_has_index()])


def pip_settings() -> dict[str, str]:
    """What `pip install` would go by: the machine's files, the user's, this environment's, then the variables."""
    named = os.environ.get("PIP_CONFIG_FILE", "")
    shared = [Path(folder, "pip", "pip.conf") for folder in os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")]
    own = [] if os.path.exists(named) else [Path.home() / ".pip" / "pip.conf", _config_home() / "pip" / "pip.conf"]
    paths = [] if named == os.devnull else [*shared, Path("/etc/pip.conf"), *own, Path(sys.prefix, "pip.conf"), named]
    parser = configparser.RawConfigParser()
    for path in paths:
        with suppress(configparser.Error, UnicodeError):
            parser.read(str(path), encoding="utf-8")
    pairs = [pair for section in ("global", "install") if parser.has_section(section) for pair in parser.items(section)]
    pairs += [(name[4:].lower(), value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {name.replace("_", "-"): value for name, value in pairs if value}


def _from_pip(settings: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Options and variables. An index's URL may hold a password, so it stays off the command line."""
    options = ["--index-strategy", "unsafe-best-match"]  # as pip chooses among several indexes
    for location in settings.get("find-links", "").split():
        options += ["--find-links", anchored(location)]
    for host in settings.get("trusted-host", "").split():
        options += ["--trusted-host", host]
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        options.append("--no-index")
    names = {
        "index-url": "UV_DEFAULT_INDEX",
        "extra-index-url": "UV_INDEX",
        "cert": "SSL_CERT_FILE",
        "client-cert": "SSL_CLIENT_CERT",
        "proxy": "ALL_PROXY",
    }
    return options, {names[name]: " ".join(value.split()) for name, value in settings.items() if name in names}


def _uv_has_index() -> bool:
    if any(os.environ.get(name) for name in _UV_VARIABLES):
        return True
    for path in (os.environ.get("UV_CONFIG_FILE", ""), _config_home() / "uv" / "uv.toml", "/etc/uv/uv.toml"):
        with suppress(OSError, ValueError):
            settings = tomllib.loads(Path(path).read_text(encoding="utf-8"))
            if not _UV_KEYS.isdisjoint([*settings, *settings.get("pip", ())]):
                return True
    return False


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
