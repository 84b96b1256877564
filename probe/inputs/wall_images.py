"""Check a hole's unwrapped images, and keep them as a run's capture."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from pipeline.errors import UnusableInputError
from pipeline.records import Array
from pipeline.wall.drawn import side_margins
from pipeline.wall.unwrapped import grid_for
from probe.config.job import MAX_HOLE_M, Job
from probe.errors import InputError
from probe.inputs.image import read_with_gaps
from probe.store.capture import Capture
from probe.store.capture_writer import CaptureWriter
from probe.store.events import Event
from probe.store.run import Run

Handedness = Literal["clockwise", "anticlockwise"]  # from left to right, looking from the collar into the hole
LEVEL_DEG = 90.0
MAX_OVERLAP = 0.5  # of the shorter of two files


class WallFile(NamedTuple):
    path: Path
    top_m: float  # at its top edge, which is the deeper one if depth runs up the image
    bottom_m: float
    anticlockwise: bool = False
    header_rows: int = 0  # above the top edge
    left_margin: int = 0  # columns of the file that are no part of the 360°
    right_margin: int = 0

    @property
    def span_m(self) -> tuple[float, float]:
        return min(self.top_m, self.bottom_m), max(self.top_m, self.bottom_m)

    def read(self) -> tuple[Array, Array | None]:
        """The wall, with depth running down it and clockwise, and its pixels that hold no data, if any."""
        image, missing = read_with_gaps(self.path)
        wall = np.s_[self.header_rows :, self.left_margin : image.shape[1] - self.right_margin]
        turned = np.s_[:: -1 if self.top_m > self.bottom_m else 1, :: -1 if self.anticlockwise else 1]
        return np.ascontiguousarray(image[wall][turned]), None if missing is None else missing[wall][turned]


@dataclass(frozen=True)
class WallImages:
    job: Job
    files: list[WallFile]  # by depth
    handed: bool  # false if directions cannot be told from their mirror images
    notes: list[str]

    @classmethod
    def read(
        cls,
        job: Job,
        paths: Sequence[Path],
        tops_m: Sequence[float],
        bottoms_m: Sequence[float],
        handedness: Handedness | None = None,
        header_rows: int = 0,
    ) -> "WallImages":
        """Give one top and bottom for each file, or one for all the files laid one under another."""
        if len(tops_m) != len(bottoms_m) or len(tops_m) not in (1, len(paths)):
            raise InputError("give --top and --bottom once for all the images, or once for each.")
        if not all(abs(depth_m) <= MAX_HOLE_M for depth_m in (*tops_m, *bottoms_m)):
            raise InputError(f"--top and --bottom are depths in metres, up to {MAX_HOLE_M:g}.")
        if np.equal(tops_m, bottoms_m).any():
            raise InputError("--top and --bottom are the same. Give the depths of the image's two edges.")
        handed, notes = _handed(job, handedness), []
        if len(tops_m) < len(paths) and list(paths) == sorted(paths, key=str):  # as a shell lists them: 10 before 2
            paths = sorted(paths, key=_by_number)
        sizes, margins = zip(*(_layout(path, header_rows) for path in paths), strict=True)
        if len(tops_m) < len(paths):
            lengths = np.cumsum([0, *(rows / columns for rows, columns in sizes)])
            edges_m = np.interp(lengths, lengths[[0, -1]], [tops_m[0], bottoms_m[0]]).tolist()
            tops_m, bottoms_m = edges_m[:-1], edges_m[1:]
            notes = [f"{p.name}: {a:.3f} to {b:.3f} m" for p, a, b in zip(paths, tops_m, bottoms_m, strict=True)]
        files = []
        for path, size, sides, top_m, bottom_m in zip(paths, sizes, margins, tops_m, bottoms_m, strict=True):
            grid_for(size, abs(bottom_m - top_m), job.hole.diameter_mm, None)
            files.append(WallFile(path, top_m, bottom_m, handedness == "anticlockwise", header_rows, *sides))
            if any(sides):
                notes.append(
                    f"{path.name}: cut off {sides[0]} columns of margin at the left and {sides[1]} at the right"
                )
        files.sort(key=lambda file: file.span_m)
        for upper, lower in pairwise(files):
            if upper.span_m[1] - lower.span_m[0] > MAX_OVERLAP * min(np.ptp(upper.span_m), np.ptp(lower.span_m)):
                raise InputError(f"{upper.path} and {lower.path} cover the same depths. Check --top and --bottom.")
        return cls(job, files, handed, notes)

    @classmethod
    def kept_in(cls, run: Run) -> "WallImages":
        """At raw depths."""
        capture = Capture(run)
        assert capture.wall_image
        whole = capture.events("image")[0].data
        only = [[capture.wall_image.name, whole["top_m"], whole["bottom_m"]]]  # as in run format 1
        files = [WallFile(capture.folder / Path(name).name, *rest) for name, *rest in whole.get("files", only)]
        handed = whole.get("handedness_stated", True) or not _goes_up(run.job)
        return cls(run.job, files, handed, [])

    def keep(self, run: Run) -> None:
        datum_m = run.job.hole.datum_m
        with CaptureWriter(run) as capture:
            files = [
                [capture.keep_file(path, "wall", number), top_m - datum_m, bottom_m - datum_m, *rest]
                for number, (path, top_m, bottom_m, *rest) in enumerate(self.files, 1)
            ]
            top_m, bottom_m = self.files[0].span_m[0], max(file.span_m[1] for file in self.files)
            whole = {"top_m": top_m - datum_m, "bottom_m": bottom_m - datum_m, "handedness_stated": self.handed}
            capture.add_event(Event(0.0, "image", data=whole | {"files": files}))


def _goes_up(job: Job) -> bool:
    return (job.hole.inclination_deg or 0) > LEVEL_DEG


def _handed(job: Job, handedness: Handedness | None) -> bool:
    """Programs draw an up-hole as seen from its collar, or from above as a compass turns. The two are mirror images."""
    if handedness is None and _goes_up(job) and (job.hole.heading_deg, job.hole.azimuth_deg) != (None, None):
        raise InputError(
            "the hole goes up, so say which way the image runs from left to right, looking from the collar into it: "
            "--handedness clockwise or anticlockwise. An up-hole's image that reads N, E, S, W is anticlockwise."
        )
    return handedness is not None


def _by_number(path: Path) -> list[tuple[float, str]]:
    return [(float(number or -1), text) for number, text in re.findall(r"(\d+(?:\.\d+)?)|(\D+)", str(path))]


def _layout(path: Path, header_rows: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The wall's rows and columns, and the margins to its left and right."""
    image, missing = read_with_gaps(path)
    rows, columns = image.shape[:2]
    if not 0 <= header_rows < rows:
        raise InputError(f"--header-rows is {header_rows}, but {path} has {rows} rows.")
    try:
        margins = side_margins(image[header_rows:], None if missing is None else missing[header_rows:])
    except UnusableInputError as error:
        raise InputError(f"{path}: {error}") from None
    return (rows - header_rows, columns - sum(margins)), margins
