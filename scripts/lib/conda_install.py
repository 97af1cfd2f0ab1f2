"""Installs packages from conda-forge into a folder, with no conda on the machine."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

import rattler


async def install(prefix: Path, specs: list[str]) -> None:
    # The downloads are as large as the result, so they do not outlive the installation.
    with tempfile.TemporaryDirectory(dir=prefix.parent, prefix=".download-") as cache:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(cache)),
            virtual_packages=rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env()),
        )
        megabytes = sum(record.size or 0 for record in records) // 10**6
        print(f"Downloading {len(records)} packages, {megabytes} MB", flush=True)
        await rattler.install(
            records,
            prefix,
            cache_dir=Path(cache),
            execute_link_scripts=False,
            show_progress=sys.stderr.isatty(),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("specs", nargs="+", metavar="spec")
    arguments = parser.parse_args()
    try:
        asyncio.run(install(arguments.prefix, arguments.specs))
    except Exception as error:  # rattler's errors have no base of their own
        sys.exit(f"Cannot install from conda-forge: {error}")


if __name__ == "__main__":
    main()
