"""What requests and replies carry."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import Response
from pydantic import Field
from pydantic_core import to_json

from probe.config.job import Hole
from probe.config.loading import validate
from probe.errors import InputError
from probe.findings.sheet import norths

Note = Annotated[str, Field(max_length=1000)]
MAX_NAME_BYTES = 200
FILE_NAME = re.compile(r"[^.\x00-\x1f/\\:][^\x00-\x1f/\\:]*")


def amended_sheet(hole: Hole, changes: Mapping[str, Any]) -> Hole:
    """A null clears a field."""
    if changes.get("survey", hole.survey) != hole.survey:
        raise InputError("A job sheet from the page cannot name a file. Upload the survey instead.")
    values = {name: value for name, value in {**hole.model_dump(), **changes}.items() if value is not None}
    amended = validate(Hole, values, "Job sheet")
    norths(amended)  # refuses a bad CRS now, not at the export
    return amended


def uploaded_file(folder: Path, name: str) -> Path:
    if not FILE_NAME.fullmatch(name) or len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(f"{name[:60]!r} cannot be a file's name. Rename the file.")
    return folder / name


@contextmanager
def as_file(content: bytes, kind: str, called: str) -> Iterator[Path]:
    """A body, for readers that need a path. Their errors then say what it is `called`."""
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, f"upload.{kind}")).write_bytes(content)
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(str(path), called)) from error


def measured(values: object) -> Response:
    """JSON for values that may hold arrays, and NaN for what is unknown, which becomes null."""
    body = to_json(values, inf_nan_mode="null", fallback=lambda array: array.tolist())
    return Response(body, media_type="application/json")
