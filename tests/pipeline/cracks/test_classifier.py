import cv2
import numpy as np
import pytest

from models.runner import MODELS
from pipeline.cracks import classifier as module
from pipeline.cracks.classifier import CONTEXT_ROWS, CRACK_LEVEL, THRESHOLD, Classifier
from pipeline.errors import UnusableInputError
from probe.sim.hole import InducedPair, SimHole, TruePlane
from probe.sim.wall import true_wall
from probe.training.classifier.batches import patch_labels
from probe.training.classifier.photographs import Labelled
from probe.training.classifier.scoring import judge


@pytest.fixture(scope="module")
def classifier():
    return Classifier()


def wall(seed=7001, **features):
    image, mask = true_wall(SimHole(diameter_mm=40, seed=seed, **features), 0, 0.0512)
    return Labelled(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), mask)


def through_a_coarse_camera(picture):
    small = cv2.resize(picture.grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return Labelled(cv2.resize(small, picture.grey.shape[::-1], interpolation=cv2.INTER_CUBIC), picture.mask)


@pytest.mark.parametrize(
    "features",
    [
        {"planes": (TruePlane(0.025, 40, 70, 0.5),)},
        {"planes": (TruePlane(0.025, 0, 0, 1.5),)},
        {"planes": (TruePlane(0.025, 30, 200, 10),)},
        {"pair": InducedPair(0, 0.06, 40)},
    ],
    ids=["thin", "dead level", "10 mm", "axial"],
)
def test_fractures_are_found_sharp_or_blurred(classifier, features):
    sharp = wall(**features)
    judged = judge(classifier, [sharp, through_a_coarse_camera(sharp)])
    assert judged.called[judged.cracked].mean() > 0.9
    assert judged.called[~judged.cracked].mean() < 0.03


def test_a_thin_ruled_crack_that_ends_is_found(classifier):
    grey = wall().grey.copy()
    grey[223:226, 128:512] = 35
    found = classifier.classify(grey)
    assert found.patches[3, 3:8].min() > THRESHOLD
    assert (found.mask()[224, 128:512] > 0).mean() > 0.9


def test_the_mask_lies_on_the_crack(classifier):
    picture = wall(planes=(TruePlane(0.025, 35, 70, 1.2),))
    found, true = classifier.classify(picture.grey, wrap=True).pixels >= CRACK_LEVEL, picture.mask > 0
    assert (found & true).sum() / (found | true).sum() > 0.75
    assert abs(np.nonzero(found)[0].mean() - np.nonzero(true)[0].mean()) < 5


def test_sound_rock_and_stitching_steps_are_left_alone(classifier):
    walls = [wall(seed) for seed in (7002, 7003, 7004)]
    walls[0].grey[200:330] = walls[0].grey[200:330] * 0.7
    assert judge(classifier, walls).called.mean() < 0.01


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(1, 1), (63, 65), (300, 200), (5, 1700)])
def test_a_blank_image_of_any_size_has_no_crack(classifier, shape, level):
    found = classifier.classify(np.full(shape, level, np.uint8))
    assert found.pixels.shape == shape
    assert found.patches.shape == (-(-shape[0] // 64), -(-shape[1] // 64))
    assert found.pixels.max() < CRACK_LEVEL
    assert found.patches.max() < THRESHOLD


def test_tiles_strips_and_the_seam_do_not_show(classifier, monkeypatch):
    picture = wall(planes=(TruePlane(0.025, 40, 70, 1),))
    whole = classifier.classify(picture.grey, wrap=True)
    certain = patch_labels(picture.mask).certain

    def assert_same(pixels, patches, rows=slice(0, 512)):
        cells = slice(rows.start // 64, rows.stop // 64)
        assert np.mean((pixels >= CRACK_LEVEL) != (whole.pixels[rows] >= CRACK_LEVEL)) < 1e-3
        assert np.abs(patches - whole.patches[cells])[certain[cells]].max() < 0.25

    turned = classifier.classify(np.roll(picture.grey, 320, axis=1), wrap=True)
    assert_same(np.roll(turned.pixels, -320, axis=1), np.roll(turned.patches, -5, axis=1))
    strip = classifier.classify(picture.grey[256 - CONTEXT_ROWS :], wrap=True)
    assert_same(strip.pixels[CONTEXT_ROWS:], strip.patches[CONTEXT_ROWS // 64 :], slice(256, 512))
    monkeypatch.setattr(module, "TILE_PX", 256)
    tiled = classifier.classify(picture.grey, wrap=True)
    assert_same(tiled.pixels, tiled.patches)


def test_a_flat_image_of_an_odd_size_is_tiled_without_a_trace(classifier, monkeypatch):
    grey = wall(planes=(TruePlane(0.025, 40, 70, 1),)).grey[:470, :1111]
    whole = classifier.classify(grey)
    monkeypatch.setattr(module, "TILE_PX", 192)
    tiled = classifier.classify(grey)
    assert np.mean(tiled.mask() != whole.mask()) < 1e-3
    assert np.abs(tiled.patches - whole.patches).max() < 0.25


def test_a_file_that_is_no_classifier_is_refused(tmp_path):
    (tmp_path / "notes.tflite").write_text("not a model")
    others = [MODELS / "distortion.tflite", MODELS / "upsampler-x2.tflite"]
    for path in (tmp_path / "notes.tflite", tmp_path / "missing.tflite", *others):
        with pytest.raises(UnusableInputError, match="not a crack classifier"):
            Classifier(path)
