import csv

import cv2
import numpy as np
import pytest

from probe.cli.main import main
from probe.sim.hole import SimHole, TruePlane
from probe.sim.wall import true_wall


@pytest.fixture(scope="module")
def photograph():
    """200 by 330 pixels, with a crack along the middle of the second row of patches."""
    hole = SimHole(diameter_mm=20, seed=7005, planes=(TruePlane(0.0096, 5, 0, 1),))
    return true_wall(hole, 0, 0.02)[0][:, :330]


def save(path, image):
    path.parent.mkdir(exist_ok=True)
    cv2.imencode(path.suffix, image)[1].tofile(path)
    return str(path)


def test_an_image_gives_a_mask_a_table_and_an_overlay(tmp_path, photograph):
    out = tmp_path / "new" / "out"
    assert main(["detect", save(tmp_path / "mur n°1.v2.jpg", photograph), "--out", str(out), "--overlay"]) == 0

    mask = cv2.imread(str(out / "mur n°1.v2.mask.png"), cv2.IMREAD_UNCHANGED)
    assert mask.shape == (200, 330)
    assert set(np.unique(mask)) == {0, 255}
    assert mask[64:128].any(axis=0).mean() > 0.95
    with (out / "mur n°1.v2.patches.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["row", "col", "probability", "crack", "role"]
    assert len(rows) == 4 * 6
    cracked = [(row["row"], row["role"]) for row in rows if row["crack"] == "1"]
    assert cracked == [("1", "end"), *[("1", "middle")] * 4, ("1", "end")]
    assert cv2.imread(str(out / "mur n°1.v2.overlay.jpg")).shape == (200, 330, 3)


def test_a_batch_goes_on_after_bad_files_and_then_fails(tmp_path, photograph, capsys):
    (tmp_path / "text.jpg").write_text("not an image")
    images = [str(tmp_path / "text.jpg"), str(tmp_path / "missing.png"), save(tmp_path / "good.png", photograph)]
    assert main(["detect", *images, "--out", str(tmp_path / "out")]) == 2
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["good.mask.png", "good.patches.csv"]
    errors = capsys.readouterr().err
    assert "text.jpg" in errors
    assert "missing.png" in errors


def test_two_images_of_one_name_do_not_share_results(tmp_path, photograph, capsys):
    first, second = save(tmp_path / "a" / "wall.png", photograph), save(tmp_path / "b" / "Wall.jpg", photograph[:64])
    assert main(["detect", first, first, "--out", str(tmp_path / "out")]) == 0
    assert main(["detect", first, second, "--out", str(tmp_path / "out")]) == 2
    assert f"{second} was skipped" in capsys.readouterr().err
    assert cv2.imread(str(tmp_path / "out" / "wall.mask.png")).shape[0] == 200


def test_a_bad_folder_or_model_changes_nothing(tmp_path, photograph):
    image = save(tmp_path / "wall.png", photograph)
    assert main(["detect", image, "--out", image]) == 2
    assert main(["detect", image, "--model", image, "--out", str(tmp_path / "out")]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["wall.png"]
