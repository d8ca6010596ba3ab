"""What every program is given: the system's software to read, and an environment with nothing of the user's in it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

_SOFTWARE = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SETTINGS = (
    *("alternatives", "ld.so.*", "localtime", "passwd", "group", "nsswitch.conf"),
    *("fonts", "java*", "crypto-policies", "python[23]*", "matplotlibrc"),
)
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@cache
def system_paths() -> tuple[Path, ...]:
    """Not the whole of /usr or /etc: images keep projects in /usr/src, and /etc holds secrets."""
    software = [Path(prefix, name) for prefix in ("/usr", "/usr/local", "/") for name in _SOFTWARE]
    settings = [path for pattern in _SETTINGS for path in sorted(Path("/etc").glob(pattern))]
    return tuple(path for path in (*software, *settings, Path("/sys/devices/system/cpu")) if path.exists())


def readable_paths(extra: Iterable[Path]) -> list[Path]:
    """The system's paths and `extra`, both as named and as they really are, without those that another contains."""
    named = {form for path in extra if path.exists() for form in (path.absolute(), path.resolve())}
    paths = {*system_paths(), *named}
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def base_environment(temporary: Path) -> dict[str, str]:
    return {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "HOME": str(temporary),
        "TMPDIR": str(temporary),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "MPLBACKEND": "Agg",  # plt.show() returns at once
        "PYTHONDONTWRITEBYTECODE": "1",
        **dict.fromkeys(THREAD_VARIABLES, "1"),
    }
