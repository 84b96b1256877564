"""What must hold of the stream parsers for any bytes at all. Hypothesis and atheris both use these."""

from drivers import jpeg, lpbus


def check_lpbus_bytes(data):
    whole, in_pieces = lpbus.PacketParser(), lpbus.PacketParser()
    packets = whole.feed(data)
    assert packets == [packet for at in range(0, len(data), 7) for packet in in_pieces.feed(data[at : at + 7])]
    assert len(whole.pending) < lpbus.MAX_PAYLOAD_BYTES + lpbus.OVERHEAD_BYTES
    assert sum(len(packet.encode()) for packet in packets) + len(whole.pending) <= len(data)
    assert all(packet.encode() in data for packet in packets)

    layout = lpbus.Layout(int.from_bytes(data[:4], "little"))
    for payload in (data[4 : 4 + layout.packing.size], *(packet.payload for packet in packets)):
        sample = layout.decode(payload)
        assert sample is None or sample.values.keys() == layout.fields.keys()


def check_jpeg_bytes(data):
    splitter = jpeg.Splitter()
    for at in range(0, len(data), 16):
        for frame in splitter.feed(data[at : at + 16]):
            assert frame in data and jpeg.size(frame)
    jpeg.capture_time_s(data)
