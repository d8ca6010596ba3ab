"""Installs a Python from conda-forge. It is run as a script, so that rattler's threads stay out of the auditor."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(version: str, draft: Path, final: Path, downloads: Path) -> None:
    """Unpack into `draft`, for use once that has been moved to `final`."""
    records = await rattler.solve(
        ["conda-forge"],
        [f"python {version}.* *_cp*", *(["pip"] if version == "2.7" else [])],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        draft,
        cache_dir=downloads / "packages",
        alternative_target_prefix=final,
        execute_link_scripts=False,
        show_progress=False,
    )


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], *map(Path, sys.argv[2:])))
