"""A person's reviews of the picks, kept apart from the results so that they outlive reprocessing."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from filelock import FileLock

from pipeline.records import Crack, Plane
from probe.errors import InputError
from probe.store.files import write_text
from probe.store.picks import crack_from_json, plane_from_json, to_json
from probe.store.run import Run

EDITS_FILE = "edits.json"
Kind = Literal["fracture", "open", "partly-open", "filled", "broken-zone", "vein", "bedding", "induced"]


@dataclass(frozen=True)
class Review:
    """One decision on one pick. A later review with the same key replaces an earlier one."""

    key: str
    detected: Plane | Crack | None  # as the processor had it; None for a pick that a person added
    drawn: Plane | None  # where a person put it, if they added or dragged it
    status: Literal["accepted", "rejected"]
    kind: Kind
    note: str = ""
    reviewer: str = ""


def read_reviews(run: Run) -> list[Review]:
    """Every review, oldest first."""
    path = run.path / EDITS_FILE
    if not path.exists():
        return []
    try:
        return [_review(record) for record in json.loads(path.read_bytes())]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Restore it from a copy, or move it away to start afresh.") from error


def add_review(run: Run, review: Review) -> None:
    with _lock(run):
        _write(run, [*read_reviews(run), review])


def undo_review(run: Run) -> bool:
    """Take back the latest review, if there is one."""
    with _lock(run):
        reviews = read_reviews(run)
        _write(run, reviews[:-1])
        return bool(reviews)


def _lock(run: Run) -> FileLock:
    return FileLock(run.path / "edits.lock")


def _write(run: Run, reviews: list[Review]) -> None:
    write_text(run.path / EDITS_FILE, "[\n" + ",\n".join(map(to_json, reviews)) + "\n]\n")


def _review(record: dict[str, Any]) -> Review:
    detected, drawn = record["detected"], record["drawn"]
    if not (detected or drawn) or record["kind"] not in get_args(Kind):
        raise ValueError("a review needs a shape and a known kind")
    if detected:
        detected = crack_from_json(detected) if "branches" in detected else plane_from_json(detected)
    return replace(Review(**record), detected=detected, drawn=drawn and plane_from_json(drawn))
