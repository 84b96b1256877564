"""JPEGs sized for a tablet."""

import cv2
import numpy as np

from pipeline.cracks.classifier import CRACK_LEVEL
from pipeline.records import Array
from probe.export.marking import CRACK_BGR
from probe.findings.wall import OrientedWall

TILE_ROWS = 256
TILE_QUALITY, PREVIEW_QUALITY = 88, 70
PREVIEW_WIDTH_PX = 640
# A camera's JPEG this large is wide enough to decode at half size, which is quicker.
LARGE_FRAME_BYTES = 100_000


def camera_preview(jpeg: bytes) -> bytes:
    """Empty if there is no frame, or a damaged one."""
    flags = cv2.IMREAD_REDUCED_COLOR_2 if len(jpeg) > LARGE_FRAME_BYTES else cv2.IMREAD_COLOR
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), flags) if jpeg else None
    if image is None:
        return b""
    scale = min(1, PREVIEW_WIDTH_PX / image.shape[1])
    return _encode(cv2.resize(image, None, fx=scale, fy=scale), PREVIEW_QUALITY)


def wall_tile(wall: OrientedWall, level: int, index: int, marked: bool) -> bytes:
    """TILE_ROWS rows of a pyramid level, all the way round. Tile 0 starts at the collar."""
    rows = (index * TILE_ROWS, TILE_ROWS, level)
    image = wall.image(*rows)
    if marked:
        image[wall.crack(*rows) >= CRACK_LEVEL] = CRACK_BGR
    return _encode(image, TILE_QUALITY)


def _encode(image: Array, quality: int) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
