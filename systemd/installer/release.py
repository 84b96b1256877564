"""Each version has an environment of its own, built and tried before anything refers to it."""

import hashlib
import os
import shutil
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from probe.errors import InputError
from systemd.installer.box import CONFIG, PROJECT, SHIPPED, Box, run

PREFIX = "/opt/probe"
CURRENT = f"{PREFIX}/current"
RELEASES = f"{PREFIX}/releases"
COMPLETE = "complete"
NAME_LENGTH = 12
SOURCES = (
    *("LICENSE", "Makefile", "README.md", "pyproject.toml", "requirements/run.txt"),
    *("docs", "drivers", "models", "pipeline", "probe", "systemd"),
)


def source_files() -> list[Path]:
    """All that an installation needs, relative to the project."""
    paths = (path for name in SOURCES for path in (PROJECT / name, *(PROJECT / name).rglob("*")))
    return sorted(path.relative_to(PROJECT) for path in paths if path.is_file() and "__pycache__" not in path.parts)


def copy_sources(files: list[Path], folder: Path) -> None:
    """Without modes, which a stick's file system does not keep."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(PROJECT / name, folder / name)


def current(box: Box) -> Path | None:
    release = box.path(CURRENT).resolve()
    return release if (release / "bin/python").exists() else None


def prepare(box: Box, wheels: Path | None) -> Path:
    """The release of these sources, built unless it is there already."""
    release = box.path(f"{RELEASES}/{_name()}")
    if (release / COMPLETE).exists():
        return release
    shutil.rmtree(release, ignore_errors=True)  # left by a power cut
    try:
        _build(box, release, wheels)
    except BaseException:
        shutil.rmtree(release, ignore_errors=True)
        raise
    return release


def prune(box: Box, keep: set[Path]) -> None:
    for release in set(box.path(RELEASES).glob("*")) - keep:
        (release / COMPLETE).unlink(missing_ok=True)
        shutil.rmtree(release)


def remove_all(box: Box) -> None:
    box.write({CURRENT: None})
    prune(box, keep=set())
    for folder in (RELEASES, PREFIX):
        with suppress(OSError):  # someone may keep other things there, such as these sources
            box.path(folder).rmdir()


def ask(box: Box, release: Path, question: str) -> str:
    """Put one of objections.py's questions to a release. Returns its objection, or nothing."""
    script = Path(__file__).with_name("objections.py")
    return run(release / "bin/python", "-I", "-B", script, question, box.path(CONFIG), env=box.service_environment)


def _name() -> str:
    digest = hashlib.sha256(repr(sys.version_info[:2]).encode())
    for name in source_files():
        digest.update(bytes(name) + hashlib.sha256((PROJECT / name).read_bytes()).digest())
    return digest.hexdigest()[:NAME_LENGTH]


def _build(box: Box, release: Path, wheels: Path | None) -> None:
    print(f"Building {release} from {wheels or 'the package index'}. This takes some minutes.", flush=True)
    scratch = release / "scratch"
    copy_sources(source_files(), scratch)
    run(sys.executable, "-m", "venv", "--without-pip", release)
    install_packages(release, scratch, wheels)
    (scratch / "docs").rename(release / "docs")
    shutil.copyfile(SHIPPED / "probe.toml", release / "probe.toml")
    _forget_destdir(release)
    launcher = release / "bin/probe"
    shutil.copyfile(SHIPPED / "launcher.sh", launcher)
    launcher.chmod(0o755)
    ask(Box(scratch, live=False), release, "trial")  # so that libraries leave no caches of root's in the real home
    shutil.rmtree(scratch)
    box.system("sync")
    (release / COMPLETE).touch()


def install_packages(release: Path, sources: Path, wheels: Path | None) -> None:
    python = release / "bin/python"
    # pip unpacks on the disk, since /tmp may be a small share of the memory, and leaves no cache behind.
    env = os.environ | {"TMPDIR": str(sources), "PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    pip: list[object]
    if wheels:
        carried = max(wheels.glob("pip-*.whl"))
        pip = [python, "-I", carried / "pip", "install", "--no-index", "--find-links", wheels.as_uri()]
    elif find_spec("ensurepip"):
        run(python, "-I", "-m", "ensurepip", env=env)
        pip = [python, "-I", "-m", "pip", "install"]
    else:
        raise InputError("this Python has no pip. Run `sudo apt install python3-venv`, or install from a stick.")
    pip.append("--no-deps")  # the pins are complete, and Debian 12's pip takes an extra for an unpinned package
    run(*pip, "--require-hashes", "--only-binary", ":all:", "--requirement", sources / "requirements/run.txt", env=env)
    run(*pip, "--no-build-isolation", sources, env=env)


def _forget_destdir(release: Path) -> None:
    """Make the environment's scripts name the place where they will run."""
    final = Path(RELEASES) / release.name
    for path in (release / "pyvenv.cfg", *release.glob("bin/*"), *release.glob("lib/*/*/*/direct_url.json")):
        if path.is_file() and not path.is_symlink():
            path.write_bytes(path.read_bytes().replace(bytes(release), bytes(final)))
