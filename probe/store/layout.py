"""The names in a run's folder, for code that need not open the run."""

from pathlib import Path

JOB_FILE = "job.toml"
CAPTURE_DIR = "capture"
RESULTS_DIR = "results"


def is_run(folder: Path) -> bool:
    return (folder / JOB_FILE).is_file()


def belongs_to_run(file: Path) -> bool:
    """Whether it lies beside a job sheet, or in a capture or results. A run's other folders are the user's."""
    file = file.resolve()
    own_folders = (folder for folder in file.parents if folder.name in (CAPTURE_DIR, RESULTS_DIR))
    return is_run(file.parent) or any(is_run(folder.parent) for folder in own_folders)
