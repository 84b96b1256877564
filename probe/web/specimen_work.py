"""The work behind the specimens tab. Its image code is imported only when the tab is used."""

import json
import re
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from probe.errors import InputError
from probe.specimens import layout
from probe.specimens.options import GrowthOptions, MeasureOptions

if TYPE_CHECKING:
    from probe.specimens.folder import FatigueTest, SeriesPhoto
    from probe.specimens.measurement import Measurement
    from probe.specimens.rates import Growth

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
JPEG_QUALITY = 92
DRAWN_POINTS = 60  # of a crack's line
PLOTTED_POINTS = 3000  # of one series in a plot
SHARED_BY_A_SERIES = ("notch", "scale")
FIELDS = {
    "--offset-mm": "Offset",
    "--fit-range": "Fit from ΔK and Fit to ΔK",
    "--cycles-column": "Cycles heading",
    "--length-column": "Length heading",
    "--specimen-column": "Specimen heading",
    "--cycles-unit": "Cycles in one unit",
    "--length-unit": "Length unit",
    "--mm-per-px": "Or scale",
}


def _opened(folder: Path) -> "FatigueTest":
    from probe.specimens.folder import FatigueTest

    return FatigueTest(folder)


def _in_page_words(text: str, folder: Path) -> str:
    """The page has fields where the command has options, and knows files by their bare names."""
    text = re.sub("|".join(FIELDS), lambda option: f"“{FIELDS[option[0]]}”", text)
    return re.sub(rf"{re.escape(str(folder))}[/\\][^/\\]+[/\\]", "", text)


def take_in(folder: Path, file: Path) -> None:
    """A photograph, a table of the photographs' cycle counts, or a table of lengths."""
    from probe.specimens.cycles import read_cycles
    from probe.specimens.readings import holds_lengths

    test = _opened(folder)
    if file.suffix.lower() not in TABLE_SUFFIXES:
        if test.table:
            raise InputError(f"This test is made from {test.table.name}. Start a new test for photographs.")
        test.add(file, file.name)
        return
    try:
        counts = None if test.table or (not test.photos() and holds_lengths(file)) else read_cycles(file)
    except InputError as error:
        if test.photos():
            raise InputError(
                f"{_in_page_words(str(error), folder)} For a table of lengths, start a new test."
            ) from None
        counts = None
    if counts:
        test.keep_counts(counts)
    elif test.photos() or (test.table and test.table.name != file.name):
        raise InputError(f"This test already has its readings. Start a new test for {file.name}.")
    else:
        test.add(file, file.name, layout.TABLE)


def change_settings(folder: Path, measuring: MeasureOptions | None, growth: GrowthOptions | None) -> None:
    test = _opened(folder)
    if measuring:
        test.set_measuring(measuring, next((photo.name for photo in test.photos()), None))
    if growth:
        test.change_settings(growth=growth)


def correct(folder: Path, name: str, changes: dict[str, Any]) -> None:
    """A series has one notch and one scale, so a new one takes the place of the last."""
    test = _opened(folder)
    test.correct(name, changes)
    baselines = {photo.name: photo.reading.baseline for photo in test.photos() if photo.reading}
    for other in test.photos():
        held = [field for field in SHARED_BY_A_SERIES if field in changes and getattr(other.correction, field)]
        if held and other.name != name and baselines.get(other.name) == baselines.get(name):
            test.correct(other.name, dict.fromkeys(held))


def as_jpeg(photo: Path) -> bytes:
    """With the pixels that were measured, whatever the file's format and however the camera was held."""
    import cv2

    from probe.inputs.image import read_image

    return cv2.imencode(".jpg", read_image(photo), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def state(folder: Path) -> dict[str, Any]:
    from probe.specimens.growth import growth_of_test
    from probe.specimens.judging import judge

    test = _opened(folder)
    settings, photos = test.settings, test.photos()
    measurements = judge(photos, settings.measure)
    try:
        fit = _fit(growth_of_test(test, measurements, settings.growth), folder)
    except InputError as error:
        fit = {"problem": _in_page_words(str(error), folder)}
    rows = [*map(_shown, photos, measurements)]
    found = {"table": test.table and test.table.name, "settings": settings.model_dump(), "photos": rows, "fit": fit}
    found["outdated"] = layout.revision(folder) if photos and not layout.is_up_to_date(folder) else None
    return _without_nan(found)


def _without_nan(values: dict[str, Any]) -> dict[str, Any]:
    return dict(json.loads(json.dumps(values), parse_constant=lambda _: None))


def _shown(photo: "SeriesPhoto", one: "Measurement") -> dict[str, Any]:
    line, notch = one.line, one.sighting.notch
    path = np.r_[line.path[: -1 : len(line.path) // DRAWN_POINTS + 1], [line.tip]] if line else np.empty((0, 2))
    start = line.path[0] if line else notch.frame.origin if notch else None
    return {
        "name": photo.name,
        "stamp": photo.stamp,
        "cycles": one.cycles,
        "length": one.length_text,
        "flags": sorted(one.flags),
        "note": one.note,
        "scale": f"{1 / one.mm_per_px:.2f} px/mm, {one.scale_source}" if one.mm_per_px else None,
        "size": photo.reading.size.tolist() if photo.reading and not one.problem else None,
        "line": path.round(2).tolist(),
        "start": None if start is None else start.round(2).tolist(),
        "correction": photo.correction.model_dump(),
    }


def _fit(growth: "Growth", folder: Path) -> dict[str, Any]:
    def points(rows: Any) -> Any:
        return rows[:: len(rows) // PLOTTED_POINTS + 1].tolist()

    return {
        "summary": [_in_page_words(line, folder) for line in growth.summary()],
        "lengths": points(np.vstack([np.c_[one.cycles, one.length_mm] for one in growth.readings])),
        "rates": {method: points(np.column_stack(columns)) for method, *columns in growth.rates_by_method()},
        "paris": {method: asdict(law) for method, law in growth.paris.items()},
    }


def measure(folder: Path, hand_back: bool, out: Path) -> dict[str, Any]:
    from probe.specimens.series import SpecimenSeries

    measurements = SpecimenSeries(_opened(folder)).update()
    if not hand_back:
        return {}
    _copy(folder, out, layout.LENGTHS_FILE, "boxes.csv", "*.widths.csv", f"*{layout.ANNOTATED_ENDING}")
    rows = [one.row() | {"length": one.length_text, "picture": one.annotated} for one in measurements]
    return _without_nan({"rows": rows})


def write_fit(folder: Path, out: Path) -> dict[str, Any]:
    from probe.specimens.growth import growth

    try:
        result = growth(folder, folder)
    except InputError as error:
        raise InputError(_in_page_words(str(error), folder)) from None
    _copy(folder, out, layout.LENGTHS_FILE, *layout.FIT_FILES)
    return {"summary": result.summary()}


def _copy(folder: Path, out: Path, *patterns: str) -> None:
    for file in (file for pattern in patterns for file in folder.glob(pattern)):
        shutil.copyfile(file, out / file.name)
