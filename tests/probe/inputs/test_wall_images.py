import cv2
import numpy as np
import pytest
import tifffile
from scipy import ndimage

from pipeline.records import STRIP_ROWS, WallStrip
from probe.config.job import Hole, Job
from probe.errors import InputError
from probe.findings.findings import Findings
from probe.inputs.image import read_image
from probe.inputs.wall_images import WallImages
from probe.processing.importing import ImageOptions, import_run
from probe.processing.wall import WallBuilder
from probe.store.run import Run

JOB = Job(hole=Hole(diameter_mm=76, heading_deg=0))
WALL = cv2.resize(np.random.default_rng(0).integers(90, 170, (300, 120, 3), np.uint8), (480, 1200))


def laid(folder, parts, *depths, job=JOB, **options):
    folder.mkdir()
    for name, image in parts.items():
        cv2.imwrite(str(folder / name), image)
    run = Run.create(folder / "run", job)
    WallImages.read(job, sorted(folder.glob("*.png")), *depths, **options).keep(run)
    builder = WallBuilder(run)
    strips = [item for item in builder if isinstance(item, WallStrip)]
    assert np.diff([strip.index for strip in strips]).tolist() == [1] * (len(strips) - 1)
    first = round(2 / builder.grid.m_per_row) - strips[0].index * STRIP_ROWS
    return np.vstack([strip.image for strip in strips])[first + 2 : first + 1200].astype(int), builder.notes


@pytest.mark.parametrize(
    ("parts", "depths", "options"),
    [
        ({"9.png": WALL[:500], "10.png": WALL[500:]}, ([2], [2.6]), {}),
        ({"a.png": WALL[450:], "b.png": WALL[:500]}, ([2.225, 2], [2.6, 2.25]), {}),
        ({"a.png": WALL[::-1]}, ([2.6], [2]), {}),
        ({"a.png": WALL[::-1, ::-1]}, ([2.6], [2]), {"handedness": "anticlockwise"}),
        ({"a.png": np.vstack([np.zeros_like(WALL[:80]), WALL])}, ([2], [2.6]), {"header_rows": 80}),
    ],
    ids=["numbered", "overlapping", "depth upward", "turned over", "header"],
)
def test_a_wall_is_the_same_however_it_is_sent(tmp_path, parts, depths, options):
    whole, _ = laid(tmp_path / "whole", {"a.png": WALL}, [2], [2.6])
    assert np.abs(laid(tmp_path / "sent", parts, *depths, **options)[0] - whole).mean() < 1


def test_an_up_hole_gives_no_direction_without_its_handedness(tmp_path):
    with pytest.raises(InputError, match="--handedness"):
        laid(
            tmp_path / "a",
            {"a.png": WALL},
            [2],
            [2.6],
            job=Job(hole=Hole(diameter_mm=76, inclination_deg=180, heading_deg=0)),
        )
    up = Job(hole=Hole(diameter_mm=76, inclination_deg=180))
    assert "--handedness" in laid(tmp_path / "b", {"a.png": WALL}, [2], [2.6], job=up)[1]["disputed"]
    assert "disputed" not in laid(tmp_path / "c", {"a.png": WALL}, [2], [2.6], job=up, handedness="clockwise")[1]


def test_a_tiff_with_its_colours_in_planes(tmp_path):
    planes = WALL[..., ::-1].transpose(2, 0, 1).astype(np.uint16) * 257
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    assert np.array_equal(read_image(tmp_path / "a.tif"), WALL)


def closed_wall():
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 1, (1200, 480, 1)), (3, 3, 0), mode="wrap")
    return (130 + 20 * grain / grain.std()).astype(np.uint8).repeat(3, axis=2)


def test_side_margins_are_no_part_of_the_circle(tmp_path):
    whole, _ = laid(tmp_path / "whole", {"a.png": closed_wall()}, [2], [2.6])
    framed = np.pad(closed_wall(), ((0, 0), (60, 25), (0, 0)), constant_values=255)
    assert np.abs(laid(tmp_path / "framed", {"a.png": framed}, [2], [2.6])[0] - whole).mean() < 1


def test_a_blank_side_that_may_be_wall_is_refused(tmp_path):
    wall = closed_wall()
    wall[:, :80] = 255
    with pytest.raises(InputError, match="80 columns at the left and 0 at the right"):
        laid(tmp_path / "a", {"a.png": wall}, [2], [2.6])


def test_a_transparent_block_is_not_seen(tmp_path):
    wall = cv2.cvtColor(WALL, cv2.COLOR_BGR2BGRA)
    wall[500:520, 100:400] = 0
    cv2.imwrite(str(tmp_path / "a.png"), wall)
    run = Run.create(tmp_path / "run", JOB)
    WallImages.read(JOB, [tmp_path / "a.png"], [0], [0.6]).keep(run)
    builder = WallBuilder(run)
    seen = np.vstack([item.seen for item in builder if isinstance(item, WallStrip)])
    rows, columns = np.nonzero(~seen[: round(0.6 / builder.grid.m_per_row)])
    assert rows[[0, -1]] * builder.grid.m_per_row == pytest.approx([0.25, 0.26], abs=0.001)
    assert columns[[0, -1]] * builder.grid.deg_per_column == pytest.approx(
        [75, 300], abs=2 * builder.grid.deg_per_column
    )


def test_a_level_crack_on_part_of_the_wall_is_counted(tmp_path, shared):
    image = shared / "faults/inputs/images/level-crack.png"
    run = import_run([image], JOB, tmp_path / "run", ImageOptions([1], [1.2387])).run
    (plane,) = Findings(run).planes
    assert (plane.depth_m, plane.dip_deg) == (pytest.approx(1.12, abs=0.002), pytest.approx(0, abs=1))
