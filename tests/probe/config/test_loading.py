from pathlib import Path

import pytest

from probe.config.reference import reference
from probe.config.rig import load_config
from probe.errors import InputError

HOLE = "[hole]\ndiameter_mm = 76\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[hole]\ndiametre_mm = 76", r"\[hole\] diametre_mm is not a setting. Did you mean diameter_mm\?"),
        ("[hoel]\ndiameter_mm = 76", "Did you mean hole"),
        ("[hole]\ndiameter_mm = 0.076", "diameter_mm = 0.076: it should be greater than or equal to 20"),
        ("[hole]\ndiameter_mm = 75,7", "not valid TOML.*line 2"),
        ("[hole]\ndiameter_mm = nan", "finite"),
        ("[hole]\nid = 'A'", r"\[hole\] diameter_mm is missing"),
        (HOLE + "collar = [1, 2]", "collar is missing a number"),
        (HOLE + "north = 'magnetic'", "needs declination_deg"),
        (HOLE + "heading_deg = 100\ndeclination_deg = -8", 'needs north = "magnetic"'),
        (HOLE + "heading_deg = true", "heading_deg = True: it should be a number"),
        (HOLE + "id = 101", "id = 101: it should be text, in quotes"),
        (HOLE + "logged_on = '04/05/2026'", "valid date"),
        (HOLE + "[camera.water]\ndistortion = [0.1, 0, 0, 0]", r"\[camera.water\] needs model"),
        (HOLE + "[camera]\nfx = 200", "needs fy, cx, cy"),
        (HOLE + "[camera.water]\nfz = 200", r"\[camera.water\] fz is not a setting"),
        (HOLE + "[camera]\nmodel = 'fisheye'\ndistortion = [0, 0, 0, 0, 0]", "a fisheye lens takes 4"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "probe.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_config(tmp_path / "probe.toml")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "plain.toml").write_text(HOLE)
    (tmp_path / "windows.toml").write_text(HOLE, encoding="utf-8-sig", newline="\r\n")
    assert load_config(tmp_path / "windows.toml") == load_config(tmp_path / "plain.toml")


def test_a_cameras_address_stays_out_of_the_run(tmp_path):
    (tmp_path / "probe.toml").write_text(HOLE + "[camera]\nsource = 'rtsp://crew:hunter2@localhost/live'")
    assert "hunter2" not in load_config(tmp_path / "probe.toml").job.model_dump_json()


def test_a_file_name_may_be_blank_or_start_with_a_tilde(tmp_path):
    (tmp_path / "probe.toml").write_text(HOLE + "survey = '~stations.csv'\n[processing]\nclassifier = ''")
    config = load_config(tmp_path / "probe.toml")
    assert (config.hole.survey, config.processing.classifier) == (str(tmp_path / "~stations.csv"), "")


def test_a_choice_may_be_typed_in_any_case(tmp_path):
    (tmp_path / "probe.toml").write_text(HOLE + "north = 'True'\n[camera]\nmodel = 'FISHEYE '")
    config = load_config(tmp_path / "probe.toml")
    assert (config.hole.north, config.camera.model) == ("true", "fisheye")


def test_the_manual_lists_the_settings_as_they_are():
    assert (Path(__file__).parents[3] / "docs/configuration.md").read_text("utf-8") == reference(), "run `make docs`"
