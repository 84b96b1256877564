"""Coverage-guided fuzzing of the LPBUS parser and the MJPEG splitter. It is not part of `make test`.

pip install atheris
python -m tests.fuzz.parsers -max_total_time=60 -timeout=5
"""

import sys

import atheris

with atheris.instrument_imports():
    from drivers.lpbus import MAX_PAYLOAD_BYTES, Packet
    from tests.fuzz.properties import check_jpeg_bytes, check_lpbus_bytes


def one_input(data):
    check_lpbus_bytes(data)
    # A fuzzer seldom finds a checksum by itself, so also put a true packet between its bytes.
    half = len(data) // 2
    check_lpbus_bytes(data[:half] + Packet(1, 9, data[half:][:MAX_PAYLOAD_BYTES]).encode() + data[half:])
    check_jpeg_bytes(b"\xff\xd8" + data)


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
