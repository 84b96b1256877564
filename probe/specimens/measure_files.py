"""The files that `probe measure` writes."""

from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path

import numpy as np

from pipeline.cracks.polylines import distances_along
from pipeline.fatigue.picture import Picture
from probe.errors import InputError
from probe.export.detection import write_image
from probe.export.table import write_table
from probe.specimens.annotating import annotated
from probe.specimens.measurement import Measurement

LENGTHS_FILE = "lengths.csv"
ANNOTATED_ENDING = ".annotated.jpg"
BOX_COLUMNS = ("image", "left_px", "top_px", "right_px", "bottom_px", "score")
DECIMALS_BY_UNIT = {"mm": 4, "px": 2, "deg": 2, "score": 3}


def is_result(path: Path) -> bool:
    return path.name.endswith(ANNOTATED_ENDING)


class ResultFolder:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give a folder for the results.")
        path.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._owners: dict[str, Path] = {}

    def write_image_files(self, measurement: Measurement, picture: Picture | None) -> None:
        """Files from an earlier measurement of the same image are replaced or removed."""
        name = self._name_for(measurement.image)
        drawing, widths = self._path / f"{name}{ANNOTATED_ENDING}", self._path / f"{name}.widths.csv"
        if picture:
            write_image(drawing, annotated(picture, measurement))
            measurement.annotated = drawing.name
        else:
            drawing.unlink(missing_ok=True)
        if crack := measurement.crack:
            sizes = {"along": crack.places_px[:, 0], "path": distances_along(crack.path), "width": crack.widths_px}
            columns = {f"{size}_mm": values * (measurement.mm_per_px or np.nan) for size, values in sizes.items()}
            columns |= {f"{size}_px": values for size, values in sizes.items()}
            columns |= {"x_px": crack.path[:, 0], "y_px": crack.path[:, 1]}
            write_table(widths, columns, _decimals(columns))
        else:
            widths.unlink(missing_ok=True)

    def write_tables(self, measurements: list[Measurement]) -> None:
        if not measurements:
            return
        rows = [measurement.row() for measurement in measurements]
        write_table(
            self._path / LENGTHS_FILE, {name: [row[name] for row in rows] for name in rows[0]}, _decimals(rows[0])
        )
        boxes = [(one.image.name, *astuple(box)) for one in measurements for box in one.sighting.boxes]
        columns = {name: [box[index] for box in boxes] for index, name in enumerate(BOX_COLUMNS)}
        write_table(self._path / "boxes.csv", columns, {"score": DECIMALS_BY_UNIT["score"]})

    def _name_for(self, image: Path) -> str:
        """Images from different folders, or of different formats, may share a name."""
        name, number = image.stem, 1
        while self._owners.setdefault(name.casefold(), image) != image:
            number += 1
            name = f"{image.stem}-{number}"
        return name


def _decimals(names: Iterable[str]) -> dict[str, int]:
    units = {name: name.rpartition("_")[2] for name in names if name != "mm_per_px"}
    return {name: DECIMALS_BY_UNIT[unit] for name, unit in units.items() if unit in DECIMALS_BY_UNIT}
