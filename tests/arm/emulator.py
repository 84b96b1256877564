"""Debian's arm64 Python and the pinned wheels, unpacked in a folder and run by qemu. Nothing is installed."""

import os
import shutil
import subprocess
import zipfile

from systemd import wheels
from systemd.installer.box import PROJECT, run

FOLDER = PROJECT / "build/arm"
ROOT = FOLDER / "root"
SITE = FOLDER / "site"
QEMU = "qemu-aarch64-static"
# LiteRT picks its kernels by /proc/cpuinfo, and crashes on the host's. The newer core has dot-product instructions.
CORES = {
    "cortex-a72": ("0xd08", "fp asimd evtstrm crc32 cpuid"),  # Raspberry Pi 4
    "cortex-a76": ("0xd0b", "fp asimd evtstrm crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp"),  # Pi 5
}
CORE_INFO = """processor\t: {number}
Features\t: {features}
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: {part}
CPU revision\t: 1

"""


def prepare():
    """Returns the Python's version."""
    if not ROOT.exists():
        _unpack_python()
    version = (ROOT / "usr/bin/python3").resolve().name.removeprefix("python")
    pinned = wheels.fetch(version)
    listing, unpacked = "\n".join(wheel.name for wheel in pinned), SITE / "unpacked.txt"
    if not unpacked.exists() or unpacked.read_text() != listing:
        shutil.rmtree(SITE, ignore_errors=True)
        for wheel in pinned:
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(SITE)
        unpacked.write_text(listing)
    return version


def python(core, *arguments):
    part, features = CORES[core]
    (ROOT / "proc").mkdir(exist_ok=True)
    cores = (CORE_INFO.format(number=number, part=part, features=features) for number in range(os.cpu_count()))
    (ROOT / "proc/cpuinfo").write_text("".join(cores))
    env = {
        "HOME": str(FOLDER),
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONHOME": str(ROOT / "usr"),
        "PYTHONPATH": os.pathsep.join(map(str, (PROJECT, SITE))),
    }
    command = [shutil.which(QEMU), "-cpu", core, "-L", ROOT, ROOT / "usr/bin/python3", "-S", *arguments]
    subprocess.run(command, env=env, check=True)


def _unpack_python():
    """apt, with a state of its own in which nothing is installed, fetches the packages and all that they need."""
    state, draft = FOLDER / "apt", FOLDER / "draft"
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::Cache": state,
        "Dir::State": state,
        "Dir::State::status": state / "status",
    }
    apt = ["apt-get", "--quiet", *(f"-o{name}={value}" for name, value in settings.items())]
    run(*apt, "update")
    run(*apt, "install", "--yes", "--download-only", "--no-install-recommends", "python3", "libstdc++6")
    for package in (state / "archives").glob("*.deb"):
        run("dpkg-deb", "--extract", package, draft)
    if not (draft / "lib").exists():  # newer releases keep everything in /usr
        (draft / "lib").symlink_to("usr/lib")
    draft.rename(ROOT)
