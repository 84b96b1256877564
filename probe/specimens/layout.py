"""The names of the files in a test's folder, and where such folders lie."""

import hashlib
import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from probe.store.layout import JOB_FILE

SHELF = "specimens"  # holds the tests in a folder of runs
SETTINGS_FILE = "test.toml"
PHOTOS = "photos"
TABLE = "table"  # holds the one table of lengths, in a test with no photographs
CORRECTIONS = "corrections"
COUNTS_FILE = f"{CORRECTIONS}/counts"  # from tables of image and cycles, by folded name
READINGS = "readings"
REPLACED = "replaced"  # keeps a file when another of its name is added
LENGTHS_FILE = "lengths.csv"
REPORT_FILE = "report.pdf"
FIT_INPUTS_FILE = "fit_inputs.csv"
FIT_FILES = ("a_n.csv", "rates.csv", "paris.csv", "a_n.png", "rates.png", REPORT_FILE, FIT_INPUTS_FILE)
OWN_FIT_MARK = f"{READINGS}/.fitted"  # says that those files are of this test, and not of some other table
UPDATED_MARK = f"{READINGS}/updated"
ANNOTATED_ENDING = ".annotated.jpg"


def is_test(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file()


def home_of_tests(places: Sequence[Path]) -> Path:
    """Where the page puts a new test: in the first place that is a folder of runs or tests, or else at home."""
    shelf = next((place for place in places if not is_test(place) and not (place / JOB_FILE).exists()), None)
    if shelf is None:
        return Path.home() / "probe-specimens"
    return shelf if any(map(is_test, shelf.glob("*"))) else shelf / SHELF


def tests_in(place: Path) -> list[Path]:
    inside = (folder for pattern in ("*", f"{SHELF}/*") for folder in sorted(place.glob(pattern)))
    return [place] if is_test(place) else [folder for folder in inside if not folder.is_symlink() and is_test(folder)]


def find_tests(places: Sequence[Path]) -> dict[str, Path]:
    """By name. A name is only ever looked up here, so it cannot reach outside."""
    return by_name(dict.fromkeys(test for place in (*places, home_of_tests(places)) for test in tests_in(place)))


def by_name(folders: Iterable[Path]) -> dict[str, Path]:
    """A later folder of the same name is numbered."""
    found: dict[str, Path] = {}
    for folder in folders:
        names = (folder.name if n == 1 else f"{folder.name} ({n})" for n in itertools.count(1))
        found[next(name for name in names if name not in found)] = folder
    return found


def is_up_to_date(folder: Path) -> bool:
    """Whether the readings and result files were made from the test as it is now."""
    mark = folder / UPDATED_MARK
    return mark.exists() and mark.read_bytes() == revision(folder).encode()


def revision(folder: Path, *more: str) -> str:
    """It changes with a test's inputs, and with the files in the folders `more`."""
    files = [file for name in (PHOTOS, TABLE, CORRECTIONS, *more) for file in (folder / name).glob("[!.]*")]
    states = []
    for file in sorted([folder / SETTINGS_FILE, *files]):
        with suppress(FileNotFoundError):  # replaced since the listing
            status = file.stat()
            states.append((file.name, status.st_mtime_ns, status.st_size, status.st_ino))
    return hashlib.sha256(repr(states).encode()).hexdigest()[:16]
