"""Verify a run's capture against its manifest and checksums."""

import json
from dataclasses import dataclass

from probe.errors import InputError, ProbeError
from probe.store import database
from probe.store.capture import INDEX_FILE, MANIFEST_FILE, Capture
from probe.store.files import sha256
from probe.store.run import Run


@dataclass(frozen=True)
class Verdict:
    closed: bool
    counts: dict[str, int]
    problems: list[str]


def check(run: Run) -> Verdict:
    capture = Capture(run)
    closed = capture.closed
    if not capture.folder.is_dir():
        return Verdict(closed, {}, [f"the {capture.folder.name} folder is missing"])
    problems = _against_manifest(capture) if closed else []
    counts: dict[str, int] = {}
    try:
        counts = capture.counts()
        if problems or not closed:  # the manifest's hashes already vouch for every row and frame
            problems += _row_by_row(capture)
    except InputError:
        raise  # says nothing of damage
    except ProbeError:
        problems.append(f"{INDEX_FILE} cannot be read")
    return Verdict(closed, counts, problems)


def _against_manifest(capture: Capture) -> list[str]:
    try:
        hashes = dict(json.loads((capture.folder / MANIFEST_FILE).read_bytes())["sha256"])
    except (ValueError, KeyError, TypeError):
        return [f"{MANIFEST_FILE} is damaged"]
    problems = []
    for name, expected in hashes.items():
        if not (capture.folder / name).is_file():
            problems.append(f"{name} is missing")
        elif sha256(capture.folder / name) != expected:
            problems.append(f"{name} has changed since the run was closed")
    return problems


def _row_by_row(capture: Capture) -> list[str]:
    index = capture.folder / INDEX_FILE
    problems = []
    if index.exists() and database.query(index, "PRAGMA quick_check", sealed=capture.closed) != [("ok",)]:
        problems.append(f"{INDEX_FILE} is damaged")
    if not index.exists() and any(capture.folder.glob("frames-*")):
        problems.append(f"{INDEX_FILE} is missing")
    damaged = [frame.number for frame in capture.all_frames() if capture.jpeg(frame) is None]
    if damaged:
        problems.append(f"{len(damaged)} frames are damaged, from number {damaged[0]}; processing skips them")
    return problems
