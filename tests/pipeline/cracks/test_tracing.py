import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.cracks.skeleton import thin
from pipeline.cracks.surface import Surface
from pipeline.cracks.tracing import BAND_ROWS, find_traces
from tests.pipeline.cracks.walls import BRIGHT, DrawnWall


def flat_crack(angle_deg, mask_margin_px):
    """3 by 300 pixels, drawn eight times too large and reduced."""
    fine = np.full((3200, 3200), 170, np.uint8)
    cv2.fillPoly(fine, [cv2.boxPoints(((1604, 1604), (2399, 23), angle_deg)).round().astype(np.int32)], 40)
    grey = cv2.resize(fine, (400, 400), interpolation=cv2.INTER_AREA)
    margin = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * mask_margin_px + 1,) * 2)
    return grey, cv2.dilate((grey < 130).astype(np.uint8) * 255, margin)


@pytest.mark.parametrize("angle_deg", [0, 45, 90])
@pytest.mark.parametrize("mask_margin_px", [0, 3, 8])
def test_width_and_length_come_from_the_image_not_the_mask(angle_deg, mask_margin_px):
    (trace,) = find_traces(Surface.of_image(*flat_crack(angle_deg, mask_margin_px), mm_per_px=0.1))
    assert trace.width == pytest.approx(0.3, abs=0.05)
    assert trace.length == pytest.approx(30, abs=0.25)
    assert math.sin(math.radians(trace.direction_deg - (90 - angle_deg))) == pytest.approx(0, abs=0.02)
    assert (trace.ends, trace.junctions) == (2, 0)


def test_with_no_scale_sizes_are_in_pixels():
    (trace,) = find_traces(Surface.of_image(*flat_crack(45, 3)))
    assert (trace.width, trace.length) == pytest.approx((3, 300), rel=0.1)


def test_a_trace_is_whole_across_the_seam_and_between_bands():
    wall = DrawnWall(200)
    wall.line((320, 40), (400, 160))
    (trace,) = find_traces(wall.surface(first_row=BAND_ROWS - 500))
    assert trace.length == pytest.approx(math.hypot(80 / 360 * math.pi * 76, 120), abs=0.6)
    assert (len(trace.branches), trace.ends, trace.junctions) == (1, 2, 0)


def test_a_ring_is_measured_with_the_pitch_round_the_wall():
    wall = DrawnWall(60, diameter_mm=30, mm_per_px=0.2)
    assert wall.grid.around_mm_per_px > 0.21
    wall.plane(30, 0, 0)
    (trace,) = find_traces(wall.surface(first_row=-150))
    assert (trace.length, trace.direction_deg, trace.ends) == pytest.approx((math.pi * 30, 90, 0), abs=0.5)


def test_forks_and_crossings_are_counted():
    wall = DrawnWall(200)
    wall.line((40, 20), (140, 80), width_mm=2)
    wall.line((40, 80), (140, 20), width_mm=2)
    wall.line((200, 110), (200, 190))
    wall.line((200, 150), (260, 180))
    assert [(trace.ends, trace.junctions) for trace in find_traces(wall.surface())] == [(4, 1), (3, 1)]


@pytest.mark.parametrize("shade", [40, BRIGHT])
@pytest.mark.parametrize("width_mm", [0.5, 2, 10])
def test_dark_and_bright_widths(width_mm, shade):
    wall = DrawnWall(120)
    wall.line((60, 20), (150, 100), width_mm, shade=shade)
    (trace,) = find_traces(wall.surface())
    assert trace.width == pytest.approx(width_mm, abs=0.12)


def test_small_gaps_are_bridged_and_specks_dropped():
    wall = DrawnWall(120)
    wall.line((60, 20), (60, 100))
    wall.crack[300:312] = 0
    wall.line((200, 50), (200, 53))
    (trace,) = find_traces(wall.surface())
    assert trace.length == pytest.approx(80, abs=1)


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("shape", [(1, 1), (301, 203)])
def test_an_empty_or_full_mask_has_no_traces(level, shape):
    assert find_traces(Surface.of_image(np.full(shape, 99, np.uint8), np.full(shape, level, np.uint8))) == []


@given(st.integers(0, 10_000))
def test_thinning_keeps_pieces_whole_and_apart(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((60, 60)), (0, 0), 2)
    mask = cv2.morphologyEx((noise > 0.52).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    lines, _ = thin(mask)
    assert cv2.connectedComponents(lines.astype(np.uint8))[0] == cv2.connectedComponents(mask)[0]
    assert not cv2.erode(lines.astype(np.uint8), np.ones((3, 3), np.uint8), borderValue=0).any()
