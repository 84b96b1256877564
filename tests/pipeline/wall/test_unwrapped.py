import cv2
import numpy as np
import pytest
from scipy import ndimage

from pipeline.errors import UnusableInputError
from pipeline.records import STRIP_ROWS
from pipeline.wall.drawn import blank_rows
from pipeline.wall.unwrapped import UnwrappedWall, grid_for


def rock(rows, columns):
    return np.random.default_rng(0).integers(140, 160, (rows, columns, 1), np.uint8).repeat(3, axis=2)


def laid(image, top_m, bottom_m, mm_per_px=None):
    wall = UnwrappedWall(image, top_m, bottom_m, grid_for(image.shape, bottom_m - top_m, 76, mm_per_px))
    strips = list(wall.strips())
    depth_m = (strips[0].index * STRIP_ROWS + np.arange(len(strips) * STRIP_ROWS) + 0.5) * wall.grid.m_per_row
    return wall.grid, depth_m, np.vstack([s.image for s in strips])[..., 0], np.vstack([s.seen for s in strips])


@pytest.mark.parametrize(("rows", "columns", "mm_per_px"), [(1000, 480, None), (500, 720, None), (2000, 960, 0.5)])
def test_a_mark_keeps_its_depth_and_angle(rows, columns, mm_per_px):
    image = rock(rows, columns)
    image[rows * 3 // 5 - 5 : rows * 3 // 5 + 5, columns // 4 - 5 : columns // 4 + 5] = 50
    grid, depth_m, grey, seen = laid(image, 12.3, 12.8, mm_per_px)
    mark_rows, mark_columns = np.nonzero(grey < 100)
    assert depth_m[mark_rows].mean() == pytest.approx(12.6, abs=0.0003)
    assert (mark_columns.mean() + 0.5) * grid.deg_per_column == pytest.approx(90, abs=0.4)
    assert depth_m[seen.all(axis=1)][[0, -1]] == pytest.approx([12.3, 12.8], abs=grid.m_per_row)


def test_the_image_keeps_its_own_scale():
    grid, *_ = laid(rock(1000, 480), 0, 0.5)
    assert grid.mm_per_px == pytest.approx(0.497, abs=0.001)


def test_a_band_with_no_data_is_not_seen_but_a_black_fracture_is():
    image = rock(1000, 480)
    image[200:216], image[600:700] = 0, 255
    _, depth_m, _, seen = laid(image, 0, 0.5)
    unseen_m = depth_m[~seen.any(axis=1) & (depth_m < 0.5)]
    assert unseen_m[[0, -1]] == pytest.approx([0.3, 0.35], abs=0.002)


def test_depths_in_the_wrong_unit_are_refused():
    with pytest.raises(UnusableInputError, match="--top and --bottom"):
        grid_for((1000, 480), 500, 76, None)


def test_a_header_a_footer_and_a_grey_band_are_not_seen():
    image = rock(1000, 480)
    image[:24], image[24], image[25:30], image[500:560], image[-12:] = 255, 0, 255, 128, 255
    cv2.putText(image, "N          E          S          W", (4, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0), 2)
    _, depth_m, _, seen = laid(image, 0, 0.5)
    edges_m = depth_m[np.flatnonzero(np.diff(seen.any(axis=1)))]
    assert edges_m == pytest.approx([0.015, 0.25, 0.28, 0.494], abs=0.0015)


def test_a_wide_black_fracture_is_seen_but_a_gap_between_pads_is_not():
    image = rock(1000, 480)
    image[np.abs(np.arange(1000)[:, None] - 500 - 80 * np.cos(np.arange(480) * np.pi / 240)) < 30] = 0
    image[:, 100:130] = 0
    *_, seen = laid(image, 0, 0.5)
    assert seen[:1000, 200:].all() and not seen[:, 110:135].any()


def test_light_from_one_side_is_evened_and_breakouts_are_kept():
    angle = (np.arange(480) + 0.5) * np.pi / 240
    breakouts = np.where(np.cos(2 * angle) > 0.8, 0.5, 1)
    image = (rock(1000, 480) * (np.exp(0.4 * np.cos(angle - 1)) * breakouts)[:, None]).astype(np.uint8)
    _, _, grey, _ = laid(image, 0, 0.5)
    round_the_hole = cv2.resize(grey[:1000], (8, 1), interpolation=cv2.INTER_AREA)[0]
    assert (
        round_the_hole[[1, 2, 5, 6]].tolist() == pytest.approx([150] * 4, abs=8)
        and round_the_hole[[0, 3, 4, 7]].max() < 135
    )


def as_jpeg(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)


def with_void(top_row, bottom_row, level, ragged_px=0.0, swing_px=0.0):
    image, rng = rock(1000, 480), np.random.default_rng(1)
    edges = ndimage.gaussian_filter1d(rng.normal(0, 5 * ragged_px, (2, 480)), 7, mode="wrap")
    edges += swing_px * np.cos(np.arange(480) * np.pi / 240) + np.array([[top_row], [bottom_row]])
    image[(np.arange(1000)[:, None] > edges[0]) & (np.arange(1000)[:, None] < edges[1])] = level
    return image


@pytest.mark.parametrize("saved", [np.asarray, as_jpeg])
@pytest.mark.parametrize(
    "image",
    [
        with_void(200, 800, 4, ragged_px=10),
        with_void(-100, 200, 4, ragged_px=10),
        with_void(400, 500, 0, swing_px=7),
        with_void(400, 630, 0, swing_px=44),
    ],
    ids=["cavity", "cavity at the top", "near-level fracture", "fracture as wide as a hand"],
)
def test_a_black_void_is_wall_that_was_seen(image, saved):
    *_, seen = laid(saved(image), 0, 0.5)
    assert seen[:1000].mean() > 0.98


@pytest.mark.parametrize("saved", [np.asarray, as_jpeg])
def test_white_rock_at_the_ends_is_not_paper(saved):
    chalk = np.random.default_rng(0).normal(246, 2.5, (1000, 480, 1)).clip(0, 255).astype(np.uint8).repeat(3, axis=2)
    assert not blank_rows(saved(chalk), 0.5).any()


@pytest.mark.parametrize("saved", [np.asarray, as_jpeg])
@pytest.mark.parametrize("paper", [(90, 20, 10), (200, 200, 200), (0, 0, 0)])
def test_a_header_of_any_colour_is_blank(paper, saved):
    image = rock(1000, 480)
    image[:70] = paper
    cv2.putText(image, "BH7   N    E    S    W", (20, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)
    assert np.flatnonzero(blank_rows(saved(image), 0.5))[[0, -1]] == pytest.approx([0, 70], abs=2)
