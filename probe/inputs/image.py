"""Read a photograph or a wall image, however it was saved."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError
from PIL.TiffImagePlugin import PLANAR_CONFIGURATION

from pipeline.records import Array
from probe.errors import InputError
from probe.inputs.limits import MAX_IMAGE_PIXELS

# Pillow reads only headers and transparency here, and our own limit gives the clearer message.
Image.MAX_IMAGE_PIXELS = None

SENSOR_BITS = (8, 10, 12, 14, 16)
SAMPLED_PIXELS = 2_000_000
LETTER_PX = 17  # the broadest stroke, with its soft edges, that lies wholly near its paper
SUBFILE_TYPE = 254  # a TIFF tag
PREVIEW_OR_MASK = 0b101  # its bits
MIN_OPACITY = 0.9


def read_image(path: Path, grey: bool = False) -> Array:
    """The image upright and in 8 bits: BGR, or one channel if `grey`."""
    image = _in_8_bits(_decoded(path, grey))
    return image if grey else _in_colour(image)


def read_with_gaps(path: Path) -> tuple[Array, Array | None]:
    """The image in BGR, and its pixels that are transparent or not a number, if any. They are white, as on paper."""
    image = _decoded(path, grey=False)
    missing = np.isnan(np.atleast_3d(image)).any(axis=2) if image.dtype.kind == "f" else _transparent(path)
    image = _in_colour(_in_8_bits(image))
    if missing is None or not missing.any():
        return image, None
    np.copyto(image, 255, where=missing[..., None])
    return image, missing


@contextmanager
def _main_page(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about damaged metadata; the decoder judges the pixels
            with Image.open(path) as file:
                if file.format == "TIFF":
                    file.seek(_only_page(file, path))
                yield file
    except UnidentifiedImageError:
        raise InputError(f"{path} is not an image that can be read. Save it as PNG, JPEG or TIFF.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the file.") from None


def _only_page(tiff: Image.Image, path: Path) -> int:
    """Several pages may be further depths, other logs of the same depths or a series, so none is guessed at."""
    try:
        sizes = {
            page.tell(): page.size
            for page in ImageSequence.Iterator(tiff)
            if not getattr(page, "tag_v2", {}).get(SUBFILE_TYPE, 0) & PREVIEW_OR_MASK
        }
    except (SyntaxError, TypeError, ValueError):  # how Pillow meets a page that is not all there
        raise _damaged(path) from None
    if not sizes:
        return 0
    main = max(sizes, key=lambda page: math.prod(sizes[page]))
    width, height = sizes[main]
    # Not every program marks its previews, which are smaller and of the same shape.
    previews = sum(
        w < width and h < height and abs(w * height - h * width) <= width + height for w, h in sizes.values()
    )
    if (pages := len(sizes) - previews) > 1:
        raise InputError(f"{path} has {pages} pages. Save each page as a file of its own.")
    return main


def _decoded(path: Path, grey: bool) -> Array:
    with _main_page(path) as header:
        (width, height), page = header.size, header.tell()
        planar = len(header.getbands()) > 1 and getattr(header, "tag_v2", {}).get(PLANAR_CONFIGURATION) == 2
    if width * height > MAX_IMAGE_PIXELS:
        raise InputError(
            f"{path} is {width} × {height} pixels, past the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels. "
            "Cut it into parts."
        )
    # OpenCV scrambles a TIFF whose colours lie in separate planes, unless it is asked for 8 bits.
    flags = (0 if planar else cv2.IMREAD_ANYDEPTH) | (cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_ANYCOLOR)
    data = np.fromfile(path, np.uint8)
    if page:
        image = next(iter(cv2.imdecodemulti(data, flags, None, (page, page + 1))[1]), None)
    else:
        image = cv2.imdecode(data, flags)
    if image is None:
        raise _damaged(path)
    return image


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged or cut off. Copy it again, or save it as PNG, JPEG or TIFF.")


def _transparent(path: Path) -> Array | None:
    with _main_page(path) as page:
        if not page.has_transparency_data:
            return None
        ImageOps.exif_transpose(page, in_place=True)
        alpha = np.asarray((page if "A" in page.getbands() else page.convert("RGBA")).getchannel("A"))
    return np.asarray(alpha < math.ceil(MIN_OPACITY * alpha.max()))  # a channel that is 0 throughout is only unused


def _in_colour(image: Array) -> Array:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def _in_8_bits(image: Array) -> Array:
    if image.dtype == np.uint8:
        return image
    return cv2.convertScaleAbs(np.maximum(image, 0), alpha=255 / _white_level(image))


def _white_level(image: Array) -> float:
    """Industrial cameras save 10 to 14 bits in a 16-bit file, which at full scale would be nearly black.

    Hot pixels, and paper that a program drew at the file's full scale, say nothing of the sensor.
    """
    step = math.ceil(math.sqrt(math.prod(image.shape[:2]) / SAMPLED_PIXELS))
    sample = np.nan_to_num(np.atleast_3d(image[::step, ::step]).max(axis=2).astype(np.float32))
    flat = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    paper = (flat & (sample >= 2 ** SENSOR_BITS[-2])).view(np.uint8)
    sensed = cv2.medianBlur(sample, 3)[cv2.dilate(paper, np.ones((LETTER_PX, LETTER_PX), np.uint8)) == 0]
    brightest = float(sensed.max(initial=0) or sample.max())
    if image.dtype.kind == "f" and brightest <= 1:
        return 1.0
    return float(next((2**bits - 1 for bits in SENSOR_BITS if brightest < 2**bits), brightest))
