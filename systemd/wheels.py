"""Fetch the pinned aarch64 wheels on any computer, check that they are a complete set, and fill a USB stick."""

import argparse
import re
import shutil
import sys
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from probe.cli.main import exit_status, fail
from probe.errors import ProbeError
from systemd.installer import release
from systemd.installer.box import PROJECT, SHIPPED, run

CACHE = PROJECT / "build/wheels"
PINS = (PROJECT / "requirements/run.txt", SHIPPED / "pip.txt")
GLIBC_MINORS = range(17, 36)  # up to JetPack 6's, the oldest among the boxes
PLATFORMS = ("manylinux2014_aarch64", *(f"manylinux_2_{minor}_aarch64" for minor in GLIBC_MINORS))
STICK_FOLDER = "probe"


def applies(requirement: Requirement, python: str) -> bool:
    """pip would judge a marker by this computer, not by the box."""
    box = {
        "python_version": python,
        "python_full_version": f"{python}.0",
        "platform_machine": "aarch64",
        "platform_system": "Linux",
        "sys_platform": "linux",
        "os_name": "posix",
        "extra": "",
    }
    return requirement.marker is None or requirement.marker.evaluate(box)


def pins_for(python: str) -> list[str]:
    """Lines of a requirements file, with their hashes and without markers."""
    text = "\n".join(path.read_text(encoding="utf-8") for path in PINS).replace("\\\n", " ")
    pins = [(Requirement(pin), hashes) for pin, hashes in re.findall(r"^(\w.*?)(--hash.*)", text, re.MULTILINE)]
    return [f"{pin.name}{pin.specifier} {hashes}" for pin, hashes in pins if applies(pin, python)]


def unmet_needs(wheels: list[Path], python: str) -> list[str]:
    versions = dict(parse_wheel_filename(wheel.name)[:2] for wheel in wheels)
    unmet = []
    for wheel in wheels:
        about = next(path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info"))
        for need in map(Requirement, PathDistribution(about).requires or ()):
            version = versions.get(canonicalize_name(need.name))
            if applies(need, python) and (version is None or version not in need.specifier):
                unmet.append(f"{wheel.name} needs {need}")
    return unmet


def fetch(python: str) -> list[Path]:
    """Kept until the pins change."""
    folder, pins = CACHE / python, "\n".join(pins_for(python))
    wanted, fetched = folder / "wanted.txt", folder / "fetched.txt"
    if not fetched.exists() or fetched.read_text(encoding="utf-8") != pins:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        wanted.write_text(pins, encoding="utf-8")
        target = [f"--python-version={python}", "--only-binary=:all:", *(f"--platform={name}" for name in PLATFORMS)]
        run(sys.executable, "-m", "pip", "download", "--no-deps", *target, "--requirement", wanted, "--dest", folder)
        wanted.rename(fetched)
    wheels = sorted(folder.glob("*.whl"))
    if unmet := unmet_needs(wheels, python):
        raise ProbeError(f"the pins are not enough for Python {python}: {'; '.join(unmet)}. Run `make pins`.")
    return wheels


def fill_stick(folder: Path, wheels: list[Path]) -> None:
    """`folder` is replaced whole, so that no file of an older version is installed with this one."""
    if folder.exists() and (not (folder / "wheels").is_dir() or PROJECT.is_relative_to(folder)):
        raise ProbeError(f"{folder} is in the way. Move it, or choose another STICK.")
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "wheels").mkdir(parents=True)
    for name, wheel in {wheel.name: wheel for wheel in wheels}.items():
        shutil.copyfile(wheel, folder / "wheels" / name)
    release.copy_sources(release.source_files(), folder)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m systemd.wheels", description=__doc__)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON", help="the boxes' versions, such as 3.11")
    parser.add_argument("--stick", type=Path, help="where to put the wheels and the sources")
    args = parser.parse_args()
    try:
        wheels = []
        for python in args.pythons:
            found = fetch(python)
            size_mb = sum(wheel.stat().st_size for wheel in found) / 1e6
            print(f"Python {python}: {len(found)} wheels for aarch64, {size_mb:.0f} MB", flush=True)
            wheels += found
        if args.stick:
            folder = (args.stick / STICK_FOLDER).resolve()
            fill_stick(folder, wheels)
            print(f"Eject the stick. On the box, run `sudo make install` in its folder {folder.name}.")
    except (ProbeError, OSError) as error:
        return fail(error, exit_status(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
