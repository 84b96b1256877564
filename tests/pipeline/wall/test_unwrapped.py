import numpy as np
import pytest

from pipeline.errors import UnusableInputError
from pipeline.records import STRIP_ROWS
from pipeline.wall.unwrapped import UnwrappedWall


def laid(image, top_m, bottom_m, mm_per_px=None):
    wall = UnwrappedWall(image, top_m, bottom_m, 76, mm_per_px)
    strips = list(wall.strips())
    depth_m = (strips[0].index * STRIP_ROWS + np.arange(len(strips) * STRIP_ROWS) + 0.5) * wall.grid.m_per_row
    return wall.grid, depth_m, np.vstack([s.image for s in strips])[..., 0], np.vstack([s.seen for s in strips])


@pytest.mark.parametrize(("rows", "columns", "mm_per_px"), [(1000, 480, None), (500, 720, None), (2000, 960, 0.5)])
def test_a_mark_keeps_its_depth_and_angle(rows, columns, mm_per_px):
    image = np.full((rows, columns, 3), 150, np.uint8)
    image[rows * 3 // 5 - 5 : rows * 3 // 5 + 5, columns // 4 - 5 : columns // 4 + 5] = 50
    grid, depth_m, grey, seen = laid(image, 12.3, 12.8, mm_per_px)
    mark_rows, mark_columns = np.nonzero(grey < 100)
    assert depth_m[mark_rows].mean() == pytest.approx(12.6, abs=0.0003)
    assert (mark_columns.mean() + 0.5) * grid.deg_per_column == pytest.approx(90, abs=0.4)
    assert depth_m[seen.all(axis=1)][[0, -1]] == pytest.approx([12.3, 12.8], abs=grid.m_per_row)


def test_the_image_keeps_its_own_scale():
    grid, *_ = laid(np.full((1000, 480, 3), 150, np.uint8), 0, 0.5)
    assert grid.mm_per_px == pytest.approx(0.497, abs=0.001)


def test_a_band_with_no_data_is_not_seen_but_a_black_fracture_is():
    image = np.full((1000, 480, 3), 150, np.uint8)
    image[200:216], image[600:700] = 0, 255
    _, depth_m, _, seen = laid(image, 0, 0.5)
    unseen_m = depth_m[~seen.any(axis=1) & (depth_m < 0.5)]
    assert unseen_m[[0, -1]] == pytest.approx([0.3, 0.35], abs=0.002)


def test_depths_in_the_wrong_unit_are_refused():
    with pytest.raises(UnusableInputError, match="--top and --bottom"):
        UnwrappedWall(np.zeros((1000, 480, 3), np.uint8), 0, 500, 76, None)
