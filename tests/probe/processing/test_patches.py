from dataclasses import replace

import cv2
import numpy as np
import pytest

from pipeline.cracks.classifier import Classifier
from pipeline.records import STRIP_ROWS, Plane, WallStrip
from probe.config.job import Hole, Job
from probe.findings.findings import Findings
from probe.findings.patches import patch_blocks
from probe.processing.importing import ImageOptions, import_run
from probe.processing.patches import PatchStage, flag_patches
from probe.sim.hole import random_hole
from probe.sim.wall import paint_rows
from probe.store.results import Results
from probe.store.results_writer import writing_results
from probe.store.run import Run
from tests.pipeline.cracks.walls import DrawnWall

HOLE = random_hole(2, 0.03, 0.58, planes_per_m=10, cracks_per_m=0, diameter_mm=46, pitch_mm=0.2)
DOWN = [0, 1, 2, 3, 4, 5]


@pytest.fixture(scope="module")
def strips():
    images = [paint_rows(HOLE, index * STRIP_ROWS, STRIP_ROWS)[0] for index in DOWN]
    return [WallStrip(index, image, np.ones(image.shape[:2], bool)) for index, image in enumerate(images)]


def cracked_cells(path, strips):
    run = Run.create(path, Job(hole=Hole(diameter_mm=HOLE.diameter_mm)))
    with writing_results(run, HOLE.grid, live=False) as writer:
        stage = PatchStage(writer, Classifier())
        for strip in strips:
            writer.add_strip(strip)
            stage.add(strip.index)
        stage.finish()
        flag_patches(writer, [])
    results = Results.open(run)
    assert np.isfinite(results.cell_probability(results.rows)).all()
    cells = results.patches()[["row", "col"]].tolist()
    assert len(cells) == len(set(cells))
    return set(cells)


@pytest.fixture(scope="module")
def going_down(strips, tmp_path_factory):
    cells = cracked_cells(tmp_path_factory.mktemp("down"), strips)
    assert len(cells) > 50
    return cells


@pytest.mark.parametrize("order", [DOWN[::-1], [3, 0, 5, 1, 4, 2], [0, 1, 2, 3, 2, 1, 4, 5]], ids=str)
def test_the_order_of_the_strips_does_not_matter(strips, going_down, tmp_path, order):
    cells = cracked_cells(tmp_path, [strips[index] for index in order])
    # A strip that has left memory is read back from its JPEG, which can tip a borderline patch.
    assert len(cells ^ going_down) <= 0.03 * len(going_down)


def test_a_strip_that_comes_again_replaces_the_first(strips, going_down, tmp_path):
    muddy = WallStrip(2, np.zeros_like(strips[2].image), ~strips[2].seen)
    cells = cracked_cells(tmp_path, [*strips[:2], muddy, *strips[3:], strips[2]])
    assert len(cells ^ going_down) <= 0.03 * len(going_down)


def test_the_patches_that_a_counted_fracture_crosses_are_cracked(tmp_path):
    grid, rock = HOLE.grid, np.full((STRIP_ROWS, HOLE.grid.width_px, 3), 128, np.uint8)
    fracture = Plane(0.03, 0, 0, 1, 0.5, [(0, 180)], score=0.8, trace=[(0.032, 0.0), (0.032, 360.0)])
    others = [replace(fracture, trace=[(0.07, 0.0), (0.07, 360.0)], **to) for to in ({"score": 0.3}, {"kind": "vein"})]
    run = Run.create(tmp_path, Job(hole=Hole(diameter_mm=HOLE.diameter_mm)))
    with writing_results(run, grid, live=False) as writer:
        writer.add_strip(WallStrip(0, rock, np.ones(rock.shape[:2], bool)))
        writer.add_mask(0, rock[..., 0] * 0, np.zeros((8, grid.width_px // 64)))
        flag_patches(writer, [fracture, *others])
    patches = Results.open(run).patches()
    assert patches[["row", "col"]].tolist() == [(2, column) for column in range(6)]
    assert patches["probability"] == pytest.approx(0.8)


@pytest.mark.parametrize("everything", [False, True])
def test_a_fracture_in_the_last_part_patches_of_an_image_has_its_evidence(tmp_path, everything):
    wall = DrawnWall(280, mm_per_px=0.5)  # a patch is 32 mm, so the last row holds 12 mm of wall
    wall.plane(258, 25, 0, aperture_mm=3, rough_mm=0.3)
    cv2.imwrite(str(path := tmp_path / "wall.png"), wall.grey)
    run = import_run([path], Job(hole=Hole(diameter_mm=76)), tmp_path / "run", ImageOptions([0.02], [0.3])).run
    [patches] = patch_blocks(Findings(run), everything=everything)
    assert patches["depth_m"][patches["crack"]].max() == pytest.approx(0.3)
