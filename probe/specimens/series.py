"""Measure photographs one after another, as a series: the work of `probe measure`."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import UnusableInputError
from pipeline.fatigue.alignment import Landmarks
from pipeline.fatigue.compact_tension import MOST_DEVIATION_DEG
from pipeline.fatigue.locating import Locator
from pipeline.fatigue.measuring import Sighting, measure_crack
from pipeline.fatigue.old_marks import off_old_marks
from pipeline.fatigue.picture import Picture
from pipeline.fatigue.ruler import find_ruler
from pipeline.records import Array
from probe.config.loading import validate
from probe.errors import InputError
from probe.inputs.image import read_image
from probe.specimens.cycles import in_order, read_cycles, series_key
from probe.specimens.measure_files import ResultFolder, is_result
from probe.specimens.measurement import Measurement
from probe.specimens.options import MeasureOptions

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm"}


class Series:
    """With `out`, each image's files are written as it is added, and the tables by `finish`."""

    def __init__(self, options: MeasureOptions, out: Path | None = None) -> None:
        self._options = options
        self._folder = ResultFolder(out) if out else None
        self._locator = Locator()
        self._landmarks: Landmarks | None = None
        self._first: tuple[Picture, float] | None = None  # with its crack's length
        self.measurements: list[Measurement] = []

    def add(self, image: Path, cycles: float | None = None) -> Measurement:
        """A file that cannot be used gives a measurement with a `problem`. One added again replaces its first."""
        measurement = Measurement(image, cycles)
        picture = None
        try:
            picture = self._measure(measurement)
        except InputError as error:
            measurement.problem, measurement.flags = str(error), {"unreadable"}
        self.measurements = [earlier for earlier in self.measurements if earlier.image != image]
        self._compare(measurement)
        self.measurements.append(measurement)
        if self._folder:
            self._folder.write_image_files(measurement, picture)
        return measurement

    def finish(self) -> list[Measurement]:
        """The measurements in order. More may be added afterwards."""
        ordered = sorted(self.measurements, key=lambda one: series_key(one.image, one.cycles))
        if self._folder:
            self._folder.write_tables(ordered)
        return ordered

    def _measure(self, measurement: Measurement) -> Picture:
        options = self._options
        try:
            picture = Picture(read_image(measurement.image, grey=True))
        except UnusableInputError as error:
            raise InputError(f"{measurement.image} cannot be measured: {error}.") from None
        measurement.shift_px = self._shift_of(picture)
        notch_tip = None
        if options.notch:
            notch_tip = np.add(options.notch, 0 if measurement.shift_px is None else measurement.shift_px)
            if picture.margin_px(notch_tip) < 0:
                raise InputError(f"The notch's tip lies outside {measurement.image}. Give X and Y from its top left.")
        turn_rad = None if options.axis_deg is None else math.radians(options.axis_deg)
        axis = None if turn_rad is None else np.array([math.cos(turn_rad), math.sin(turn_rad)])
        sighting = measure_crack(picture, self._locator, notch_tip, axis)
        measurement.sighting = sighting = self._against_the_first(sighting, picture, measurement.shift_px)
        measurement.ruler = ruler = None if options.mm_per_px else find_ruler(picture)
        measurement.mm_per_px = options.division_mm / ruler.pitch_px if ruler else options.mm_per_px

        crack = sighting.crack
        raised = {
            "no_crack": not crack,
            "no_scale": not measurement.mm_per_px,
            "half_divisions": ruler and ruler.alternates and options.division_mm == 1,
            "no_notch": crack and not sighting.notch,
            "leaves_picture": crack and crack.leaves_picture,
            "out_of_plane": crack and abs(crack.deviation_deg) > MOST_DEVIATION_DEG,
            "not_aligned": measurement.shift_px is None and options.notch,
        }
        measurement.flags = {flag for flag, applies in raised.items() if applies}
        return picture

    def _shift_of(self, picture: Picture) -> Array | None:
        if self._landmarks:
            return self._landmarks.shift_of(picture)
        self._landmarks = Landmarks(picture)
        return np.zeros(2)

    def _against_the_first(self, sighting: Sighting, picture: Picture, shift_px: Array | None) -> Sighting:
        crack = sighting.crack
        if not self._first:
            self._first = picture, crack.length_px if crack else 0
        elif crack and sighting.notch and shift_px is not None:
            first, length_px = self._first
            return replace(sighting, crack=off_old_marks(crack, picture, first, shift_px, length_px))
        return sighting

    def _compare(self, latest: Measurement) -> None:
        """Flag what shows only against the other images."""
        if latest.cycles is None and any(other.cycles is not None for other in self.measurements):
            latest.flags.add("no_cycles")
        for other in self.measurements:
            arrived_late = latest.cycles is not None and other.cycles is not None and latest.cycles < other.cycles
            earlier, later = (latest, other) if arrived_late else (other, latest)
            if _shrinks(earlier, later):
                later.flags.add("shrinks")


def _shrinks(earlier: Measurement, later: Measurement) -> bool:
    """By more than the uncertainties allow. Images with no counts are one series only if they could be aligned."""
    counted = [one.cycles is not None for one in (earlier, later)]
    aligned = earlier.shift_px is not None and later.shift_px is not None
    if not (earlier.crack and later.crack and (all(counted) or (aligned and not any(counted)))):
        return False
    scales = (earlier.mm_per_px, later.mm_per_px) if earlier.mm_per_px and later.mm_per_px else (1, 1)
    loss = earlier.crack.length_px * scales[0] - later.crack.length_px * scales[1]
    return loss > math.hypot(earlier.crack.doubt_px * scales[0], later.crack.doubt_px * scales[1])


def images_in(folder: Path) -> list[Path]:
    return [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and not is_result(path)
    ]


def plan_series(places: Iterable[Path], cycles: Path | None) -> list[tuple[Path, float | None]]:
    """The images and their cycle counts, in order. A folder stands for the images in it."""
    images = [image for place in places for image in (images_in(place) if place.is_dir() else [place])]
    images = [image for image in images if not is_result(image)]
    # A mistyped folder must not replace earlier results with an empty table.
    if not any(image.is_file() for image in images):
        missing = f"There is no {images[0]}." if images else "There are no photographs to measure."
        raise InputError(f"{missing} Name JPEG, PNG or TIFF files, or a folder of them.")
    planned = in_order(images, read_cycles(cycles) if cycles else None)
    if cycles and all(count is None for _, count in planned):
        raise InputError(
            f"{cycles} gives no count for any of the photographs, such as {images[0].name}. Check its names."
        )
    return planned


def measure(
    images: Iterable[Path | str] | Path, out: Path | str | None = None, cycles: Path | str | None = None, **options: Any
) -> list[Measurement]:
    """`cycles` names a table of image and cycles, and `options` are the fields of MeasureOptions."""
    planned = plan_series(
        map(Path, [images] if isinstance(images, str | Path) else images), Path(cycles) if cycles else None
    )
    series = Series(validate(MeasureOptions, options, "Options"), None if out is None else Path(out))
    for image, count in planned:
        series.add(image, count)
    return series.finish()
