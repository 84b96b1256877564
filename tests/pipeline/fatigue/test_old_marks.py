import numpy as np
import pytest

from pipeline.fatigue.crack import Crack
from pipeline.fatigue.old_marks import off_old_marks
from pipeline.fatigue.picture import Picture
from tests.drawn_specimen import PX_PER_MM, drawn, wandering

SHIFT = np.array([9.0, -6.0])
TIP = wandering(6)[-1]
SCRATCH = TIP + np.array([(0, 0), (150, 20)])


def length_mm(path, earlier_mm, now_mm=6):
    earlier = Picture(drawn(wandering(earlier_mm), lines=[(SCRATCH, 2, 70)]))
    picture = Picture(drawn(wandering(now_mm), lines=[(SCRATCH, 2, 70)], shift=SHIFT))
    crack = Crack(path + SHIFT, np.full(len(path), 2.5), np.array([1.0, 0]), 1, 1, leaves_picture=False)
    return off_old_marks(crack, picture, earlier, SHIFT, earlier_mm * PX_PER_MM).length_px / PX_PER_MM


def test_a_scratch_that_was_there_before_is_cut_off():
    assert length_mm(np.r_[wandering(6), SCRATCH[1:]], earlier_mm=2) == pytest.approx(6, abs=0.08)


@pytest.mark.parametrize("earlier_mm", [2, 5.9, 6, 8])
def test_a_true_crack_keeps_its_length_however_little_it_grew(earlier_mm):
    assert length_mm(wandering(6), earlier_mm) == pytest.approx(6)
