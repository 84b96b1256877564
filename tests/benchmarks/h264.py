"""H.264 for simulated recordings. PyAV bundles GPL encoders, so the product itself never imports it."""

from fractions import Fraction

import av

BITS_PER_PIXEL = 0.12  # 7.5 Mbit/s at 1080p and 30 frames/s


def write_h264(folder, frames, rate_hz):
    """Pass as `write_video` to `probe.sim.recording.write_recording`. Dropped frames leave gaps in time."""
    path, rate = folder / "video.mp4", Fraction(rate_hz).limit_denominator(1001)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast", "threads": "1"})
        for count, (time_s, image) in enumerate(frames):
            if count == 0:
                stream.height, stream.width = image.shape[:2]
                stream.bit_rate = round(BITS_PER_PIXEL * stream.width * stream.height * rate_hz)
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = round(time_s * rate_hz), 1 / rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
