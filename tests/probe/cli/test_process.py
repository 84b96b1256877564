import shutil

import numpy as np
import pytest

from models.runner import MODELS
from probe.cli.main import main
from probe.findings.findings import Findings
from probe.findings.patches import patch_blocks
from probe.sim.hole import TruePlane
from probe.sim.motion import Wobble
from probe.sim.recording import write_capture
from probe.sim.sensors import COLLAR
from probe.store.capture_writer import CaptureWriter
from probe.store.results import Results
from probe.store.run import Run
from tests.surveys import small_survey

PLANE = TruePlane(0.16, dip_deg=35, dip_direction_deg=200, aperture_mm=1.5)
# The picture's top points to 092 true, which is 100 by a compass with 8° of westerly declination.
OWN_MODEL = {"classifier": "classifier.tflite"}
COMPASS = {"heading_deg": 100, "north": "magnetic", "declination_deg": -8, "crs": None}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    wobble = Wobble(1, heading_deg=92, twist_deg=0)
    survey = small_survey(1, hole={"planes": (PLANE,)}, wobble=wobble, stated=COMPASS)
    run = write_capture(survey, tmp_path_factory.mktemp("process") / "run")
    assert main(["process", str(run.path)]) == 0
    return run


@pytest.fixture
def run(original, tmp_path):
    return Run.open(shutil.copytree(original.path, tmp_path / "run"))


def exported(run, out):
    assert main(["export", str(run.path), "--format", "csv", "--all-patches", "--out", str(out)]) == 0
    return {path.name: path.read_bytes() for path in out.glob("*.csv")}


def wall(run):
    return {path.name: path.read_bytes() for path in Results.open(run).folder.rglob("*.jpg")}


def test_planes_and_patches_lie_where_the_true_plane_does(original):
    findings = Findings(original)
    [pick] = findings.planes
    assert (pick.dip_deg, pick.dip_direction_deg) == pytest.approx((35, 200), abs=1)
    [patches] = patch_blocks(findings)
    from_collar_m = np.column_stack([patches[name] for name in ("east_m", "north_m", "elevation_m")]) - COLLAR
    assert np.median(np.abs((from_collar_m - (0, 0, -PLANE.depth_m)) @ PLANE.pole)) < 0.004


def test_reprocessing_repeats_exactly_and_applies_declination_once(original, run, tmp_path):
    first = exported(original, tmp_path / "first")
    for again in ("second", "third"):
        assert main(["process", str(run.path)]) == 0
        assert Results.open(run).folder.name != Results.open(original).folder.name
        assert exported(run, tmp_path / again) == first
        assert wall(run) == wall(original)
        where = Findings(Run.open(run.path)).georeference
        assert (where.north, where.angle_deg(0, 0)) == ("true", pytest.approx(92, abs=0.01))


def test_one_bad_run_does_not_stop_the_others(original, run, tmp_path, capsys):
    shutil.rmtree(run.results_dir)
    assert main(["process", str(tmp_path / "nowhere"), str(run.path)]) == 2
    said = capsys.readouterr()
    assert "nowhere is not a run" in said.err
    assert "1 plane" in said.out
    assert wall(run) == wall(original)


def test_a_run_that_has_lost_its_frames_keeps_its_results(original, run, capsys):
    (run.capture_dir / "frames-0000.mjpeg").unlink()
    assert main(["process", str(run.path)]) == 2
    assert "no readable frames" in capsys.readouterr().err
    assert wall(run) == wall(original)


def test_results_say_when_they_are_out_of_date(run, tmp_path, capsys):
    def corrected(**sheet):
        run.save_job(run.job.model_copy(update={"hole": run.job.hole.model_copy(update=sheet)}))
        return " ".join(Findings(Run.open(run.path)).warnings)

    assert "out of date" not in corrected(stick_up_m=0.02, heading_deg=10)
    assert "out of date: whether the hole goes up changed" in corrected(inclination_deg=170)
    assert "out of date" not in corrected(inclination_deg=2)
    assert "out of date: the water level changed" in corrected(water_level_m=0.1)
    assert "out of date: the diameter changed" in corrected(diameter_mm=96, water_level_m=None)
    with CaptureWriter(run) as resumed:
        resumed.add_frame(100, b"one more")
    exported(run, tmp_path / "out")
    assert "the recording and the diameter changed" in capsys.readouterr().out


def kept_wall(run, before):
    return Results.open(run).folder.joinpath("wall", before.name).samefile(before)


@pytest.fixture
def a_strip(run, tmp_path):
    """Another name for one of the wall's files, to tell whether it is built again."""
    stored = next(Results.open(run).folder.rglob("*.jpg"))
    (tmp_path / stored.name).hardlink_to(stored)
    return tmp_path / stored.name


@pytest.mark.parametrize("stage", ["patches", "picks"])
def test_a_later_stage_alone_gives_the_same_results(original, run, a_strip, tmp_path, stage):
    assert main(["process", str(run.path), "--from", stage]) == 0
    assert kept_wall(run, a_strip)
    assert exported(run, tmp_path / "again") == exported(original, tmp_path / "first")


def with_new_classifier(run):
    (run.path / "classifier.tflite").write_bytes((MODELS / "classifier.tflite").read_bytes() + bytes(8))
    run.save_job(run.job.model_copy(update={"processing": run.job.processing.model_copy(update=OWN_MODEL)}))


def test_a_new_model_makes_its_stage_stale_and_only_that_is_rebuilt(run, a_strip, capsys):
    with_new_classifier(run)
    assert main(["process", str(run.path), "--from", "picks"]) == 0
    assert "the classifier model changed" in capsys.readouterr().out
    assert main(["process", str(run.path)]) == 0
    assert "out of date" not in capsys.readouterr().out
    assert kept_wall(run, a_strip)


def test_a_damaged_wall_is_rebuilt_with_the_stale_stage(original, run, a_strip):
    with_new_classifier(run)
    a_strip.write_bytes(b"torn")
    assert main(["process", str(run.path)]) == 0
    assert wall(run) == wall(original)


def test_a_later_stage_needs_a_wall(run, capsys):
    shutil.rmtree(run.results_dir)
    assert main(["process", str(run.path), "--from", "picks"]) == 2
    assert "no finished wall" in capsys.readouterr().err
