import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from pipeline.cracks.neighbours import confirmed, roles

LETTERS = {"": ".", "suppressed": "s", "end": "e", "middle": "m", "intersection": "x"}
grids = arrays(bool, array_shapes(min_dims=2, max_dims=2, min_side=3, max_side=8))


@pytest.mark.parametrize(
    ("drawing", "wrap"),
    [
        ("... .s. ...", False),
        ("emmme", False),
        ("e.. .m. ..e", False),
        ("em.. .mm. ..me", False),
        ("e...e .m.m. ..x.. ..m.. ..e..", False),
        ("emme emme", False),
        ("s...s", False),
        ("e...e", True),
        ("mmmmm", True),
        ("s", True),
    ],
)
def test_each_patch_gets_the_role_drawn_for_it(drawing, wrap):
    expected = np.array([list(row) for row in drawing.split()])
    assert np.vectorize(LETTERS.get)(roles(expected != ".", wrap)).tolist() == expected.tolist()


@pytest.mark.parametrize("amplitude_px", [30, 250, 700])
def test_a_plain_sinusoid_is_nearly_all_middle(amplitude_px):
    columns = np.arange(37 * 64)
    points = np.column_stack([columns, 1024 + amplitude_px * np.cos(2 * np.pi * columns / len(columns))])
    wall = cv2.polylines(np.zeros((2048, len(columns)), np.uint8), [points.astype(np.int32)], False, 1, 12)
    cracked = wall.reshape(32, 64, 37, 64).mean(axis=(1, 3)) >= 0.02
    found = roles(cracked, wrap=True)[cracked]
    assert np.mean(found == "middle") > 0.9
    assert np.mean(found == "intersection") < 0.03


@given(grids)
def test_a_patch_is_confirmed_exactly_when_it_has_a_cracked_neighbour(cracked):
    around = cv2.boxFilter(cracked.astype(np.uint8), -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    assert np.array_equal(confirmed(roles(cracked)), cracked & (around > 1))


@given(grids)
def test_roles_do_not_depend_on_the_seam_or_on_which_way_is_up(cracked):
    assert np.array_equal(roles(np.roll(cracked, 2, axis=1), True), np.roll(roles(cracked, True), 2, axis=1))
    assert np.array_equal(roles(cracked.T), roles(cracked).T)
    assert np.array_equal(roles(cracked[::-1]), roles(cracked)[::-1])
