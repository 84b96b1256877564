"""How far the camera has shifted between two photographs of one specimen."""

import cv2
import numpy as np

from pipeline.fatigue.picture import Picture
from pipeline.records import Array

THUMBNAIL_PX = 256
DETAIL_PX = 256
LEAST_RESPONSE = 0.12  # below it the two do not show the same surface


class Landmarks:
    """What is kept of a picture to align others with."""

    def __init__(self, picture: Picture) -> None:
        self._size = picture.size
        self._thumbnail = _thumbnail(picture)
        self._centre = picture.size // 2
        self._detail = _detail(picture, self._centre)

    def shift_of(self, picture: Picture) -> Array | None:
        """Where a point of the first picture has moved to in this one, less where it was; None if they differ."""
        if not np.array_equal(picture.size, self._size):
            return None
        shift, response = _correlate(self._thumbnail, _thumbnail(picture))
        if response < LEAST_RESPONSE:
            return None
        cell_px = self._size / THUMBNAIL_PX
        rough = np.round(shift * cell_px)
        rest, response = _correlate(self._detail, _detail(picture, self._centre + rough))
        agrees = response >= LEAST_RESPONSE and (np.abs(rest) <= cell_px + 1).all()
        return np.asarray(rough + rest if agrees else shift * cell_px)


def _thumbnail(picture: Picture) -> Array:
    image = picture.overview.image
    smooth = cv2.blur(image, [side // THUMBNAIL_PX + 1 | 1 for side in image.shape[::-1]])
    return cv2.resize(smooth, (THUMBNAIL_PX, THUMBNAIL_PX))


def _detail(picture: Picture, centre: Array) -> Array:
    return cv2.getRectSubPix(picture.full.image, (DETAIL_PX - 1, DETAIL_PX - 1), centre.astype(float).tolist())


def _correlate(first: Array, second: Array) -> tuple[Array, float]:
    window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
    shift, response = cv2.phaseCorrelate(*((image - np.float32(image.mean())) * window for image in (first, second)))
    return np.array(shift), float(np.nan_to_num(response))
