from itertools import islice

import cv2
import numpy as np
import pytest

from probe.errors import InputError
from probe.training.classifier import batches as module
from probe.training.classifier.batches import BATCH_CROPS, CROP_PX, batch_of, batches, mixed_crops, patch_labels
from probe.training.classifier.calibration import platt_scaling
from probe.training.classifier.cracks import add_crack
from probe.training.classifier.fields import SHAPE
from probe.training.classifier.photographs import UNKNOWN, Labelled, load_photographs
from probe.training.classifier.scenes import MARKS, viewed

ZIGZAG = np.array([(10, 20), (210, 70), (15, 130), (200, 200)])


def lined(side=227):
    mask = cv2.polylines(np.zeros((side, side), np.uint8), [ZIGZAG], False, 255, 9)
    return Labelled(200 - mask // 2, mask)


@pytest.fixture
def cracks(tmp_path):
    names = {
        "metu_cracked": ["run00_1"],
        "metu_clear": ["1"],
        "rock_ct": ["1"],
        "rissbilder": ["9S6A2782_01", "9S6A2812_01", "9S6A2842_01"],
        "volker": ["DSC01608_01"],
        "deepcrack": ["1"],
    }
    for name, stems in names.items():
        for folder, suffix, image in (("images", "jpg", lined().grey), ("masks", "png", lined().mask)):
            (tmp_path / name / folder).mkdir(parents=True)
            for stem in stems:
                cv2.imwrite(str(tmp_path / name / folder / f"{stem}.{suffix}"), image)
    (tmp_path / "validation.txt").write_text("rissbilder/9S6A2842_01\n")
    return tmp_path


def test_validation_development_and_evaluation_photographs_are_kept_out_of_training(cracks):
    assert [len(part) for part in vars(load_photographs(cracks)).values()] == [2, 2, 1, 1]
    assert [len(part) for part in vars(load_photographs(cracks, second_hand=False)).values()] == [0, 2, 1, 0]
    with pytest.raises(InputError, match="holds no photographs"):
        load_photographs(cracks / "elsewhere")


def test_one_seed_gives_the_same_batches(cracks, monkeypatch):
    monkeypatch.setattr(module, "SCENES_KEPT", 20)

    def last_batch(seed):
        rng = np.random.default_rng(seed)
        return next(islice(batches(rng, mixed_crops(rng, load_photographs(cracks))), 2, None)).grey

    batch = last_batch(1)
    assert batch.shape == (BATCH_CROPS, CROP_PX, CROP_PX)
    assert np.array_equal(batch, last_batch(1))
    assert not np.array_equal(batch, last_batch(2))


@pytest.mark.parametrize("scale", [0.4, 1, 2])
def test_the_label_follows_the_crack_through_every_turn_and_flip(scale):
    rng = np.random.default_rng(0)
    batch = batch_of(rng, [viewed(rng, lined(), scale, CROP_PX) for _ in range(12)])
    for grey, mask in zip(batch.grey, batch.mask, strict=True):
        assert np.corrcoef(grey.ravel(), mask.ravel())[0, 1] < -0.8


def test_a_drawn_crack_changes_the_wall_under_its_label():
    rng, wall = np.random.default_rng(0), np.full(SHAPE, 0.45, np.float32)
    for _ in range(30):
        cracked, mask = add_crack(rng, wall, thinnest_px=2)
        change = np.abs(cracked - np.median(cracked))
        assert change[mask > 0].mean() > 2 * change[mask == 0].mean()


@pytest.mark.parametrize("mark", dict.fromkeys(MARKS), ids=lambda mark: mark.__name__)
def test_each_mark_shows_and_leaves_its_input_alone(mark):
    rng, wall = np.random.default_rng(0), np.full(SHAPE, 0.5, np.float32)
    marked = np.stack([mark(rng, wall) for _ in range(5)])
    assert np.isfinite(marked).all()
    assert np.abs(marked - 0.5).max() > 0.05
    assert (wall == 0.5).all()


def test_patches_with_a_little_crack_or_unknown_pixels_are_ambiguous():
    mask = np.zeros((64, 4 * 64 + 10), np.uint8)
    mask[:2, 64:128], mask[:1, 128:192], mask[0, 200] = 255, 255, UNKNOWN
    labels = patch_labels(mask)
    assert labels.cracked.tolist() == [[False, True, False, False]]
    assert labels.certain.tolist() == [[True, True, False, False]]


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    true_logits = rng.normal(0, 2, 20_000)
    cracked = rng.random(len(true_logits)) < 1 / (1 + np.exp(-true_logits))
    assert platt_scaling(2 * true_logits + 1, cracked) == pytest.approx((0.5, -0.5), abs=0.05)
