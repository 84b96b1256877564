"""A run's folder and its job sheet."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit
from filelock import FileLock

from probe.config.job import ATTACHMENTS, Job
from probe.config.loading import read_toml, validate
from probe.errors import InputError
from probe.store.files import sync, write_text
from probe.store.layout import CAPTURE_DIR, JOB_FILE, RESULTS_DIR, is_run
from probe.store.migrations import FORMAT_VERSION, current_job


def require_unused(path: Path) -> None:
    if is_run(path):
        raise InputError(f"{path} already holds a run, and nothing overwrites one. Choose another folder.")
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists and is not an empty folder. Choose another name for the run.")


class Run:
    def __init__(self, path: Path, job: Job) -> None:
        self.path = path
        self.job = job
        self.capture_dir = path / CAPTURE_DIR
        self.results_dir = path / RESULTS_DIR

    @classmethod
    def create(cls, path: Path, job: Job) -> "Run":
        require_unused(path)
        values = job.model_dump()
        attached = {(table, key): Path(values[table][key]) for table, key in ATTACHMENTS if values[table][key]}
        for (table, key), source in attached.items():
            if not source.is_file():
                raise InputError(f"[{table}] {key}: there is no file {source}. Check the path.")
        run = cls(path, job)
        try:
            run.capture_dir.mkdir(parents=True)
        except OSError as error:
            raise InputError(f"cannot make {path}: {error.strerror}. Choose another folder.") from error
        for (table, key), source in attached.items():
            values[table][key] = f"{key}{source.suffix}"
            shutil.copyfile(source, path / values[table][key])
        run.save_job(Job.model_validate(values))
        sync(path.absolute().parent)
        return run

    @classmethod
    @contextmanager
    def importing(cls, path: Path, job: Job) -> Iterator["Run"]:
        """Create a run from files that exist elsewhere, and take it away again if the block fails."""
        existed = path.exists()
        run = cls.create(path, job)
        try:
            yield run
        except BaseException:
            # A folder that was there stays: it may be the working one, a link or a stick's root.
            for made in path.iterdir() if existed else [path]:
                if made.is_dir():
                    shutil.rmtree(made)
                else:
                    made.unlink()
            raise

    @classmethod
    def open(cls, path: Path) -> "Run":
        if not is_run(path):
            raise InputError(f"{path} is not a run: it has no {JOB_FILE}. Give the run's own folder.")
        values = current_job(read_toml(path / JOB_FILE).unwrap(), path / JOB_FILE)
        return cls(path, validate(Job, values, path / JOB_FILE))

    def save_job(self, job: Job) -> None:
        values = {"format_version": FORMAT_VERSION, **job.model_dump(mode="json", exclude_none=True)}
        write_text(self.path / JOB_FILE, tomlkit.dumps(values))
        self.job = job

    def amend_job(self, change: Callable[[Job], Job]) -> Job:
        """Change the job as it is now on disk, one writer at a time, so that no writer undoes another."""
        with FileLock(self.path / "job.lock"):
            job = change(Run.open(self.path).job)
            self.save_job(job)
        return job

    def attachment(self, name: str) -> Path:
        """A file that the job sheet names. It must lie in the run's own folder."""
        if Path(name).name != name or not (self.path / name).is_file():
            raise InputError(f"{JOB_FILE} names {name!r}, which is not in {self.path}. Copy the file there.")
        return self.path / name
