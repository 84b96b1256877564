import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from probe.errors import InputError
from probe.inputs import image as image_module
from probe.inputs.image import read_image

GREY = np.add.outer(np.arange(48) * 2, np.arange(64) * 2).astype(np.uint8)
COLOUR = np.dstack([GREY] * 3)


@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [
        (".png", GREY),
        (".bmp", COLOUR),
        (".png", np.dstack([COLOUR, np.full_like(GREY, 255)])),
        (".png", GREY.astype(np.uint16) * 257),
        (".tif", COLOUR.astype(np.uint16) * 257),
        (".tif", GREY.astype(np.uint16) * 16),  # 12 bits in a 16-bit file
        (".tif", GREY.astype(np.float32) / 255),
    ],
)
def test_any_depth_and_channels_give_the_same_picture(tmp_path, suffix, pixels):
    path = tmp_path / f"paroi nº 1 é{suffix.upper()}"
    cv2.imencode(suffix, pixels)[1].tofile(path)
    for grey, expected in ((True, GREY), (False, COLOUR)):
        image = read_image(path, grey)
        assert image.dtype == np.uint8
        assert cv2.absdiff(image, expected).max() <= 1


def test_colour_is_in_opencvs_order(tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "red.png")
    assert read_image(tmp_path / "red.png")[0, 0].tolist() == [0, 0, 255]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_an_exif_rotation_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = tmp_path / f"turned{suffix}"
    Image.fromarray(np.rot90(GREY)).save(path, exif=exif)
    assert cv2.absdiff(read_image(path, grey=True), GREY).max() <= 4


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_a_cut_off_image_is_refused(tmp_path, suffix):
    data = cv2.imencode(suffix, np.random.default_rng(0).integers(0, 255, (200, 200), np.uint8))[1]
    path = tmp_path / f"cut{suffix}"
    data[: len(data) // 2].tofile(path)
    with pytest.raises(InputError, match="cut"):
        read_image(path)


def test_missing_foreign_and_huge_files_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "wall.png"
    with pytest.raises(InputError, match="Cannot read"):
        read_image(path)
    path.write_text("not a picture")
    with pytest.raises(InputError, match="not an image"):
        read_image(path)
    Image.fromarray(GREY).save(path)
    monkeypatch.setattr(image_module, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(InputError, match="64 × 48 pixels, past the limit"):
        read_image(path)


def test_a_tiff_of_several_pages_is_refused_but_its_preview_is_no_page(tmp_path):
    path, page = tmp_path / "wall.tif", Image.fromarray(GREY)
    page.save(path, save_all=True, append_images=[page])
    with pytest.raises(InputError, match="has 2 pages"):
        read_image(path)
    page.resize((16, 12)).save(path, save_all=True, append_images=[page])
    assert np.array_equal(read_image(path, grey=True), GREY)


@pytest.mark.parametrize("full_scale", [np.s_[5, 5], np.s_[:8]], ids=["hot pixel", "white header"])
def test_twelve_bits_are_scaled_by_the_wall_alone(tmp_path, full_scale):
    pixels = GREY.astype(np.uint16) * 16
    pixels[full_scale] = 65535
    cv2.imwrite(str(tmp_path / "wall.png"), pixels)
    assert cv2.absdiff(read_image(tmp_path / "wall.png", grey=True), GREY)[10:].max() <= 1
