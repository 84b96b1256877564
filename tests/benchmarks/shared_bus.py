"""How soon a stop frame is on a simulated RS-485 line that the lift shares with a busy or dead counter."""

import random
import statistics
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from drivers.errors import DeviceError
from tests.benchmarks.measure import print_heading, print_row
from tests.drivers.benches import open_bench

STOPS = 40


def stop_delays_ms(fault):
    with tempfile.TemporaryDirectory() as folder, open_bench(Path(folder), shared_port=True, wire_time=True) as bench:
        done, pauses = threading.Event(), random.Random(0)

        def poll_counter():
            while not done.is_set():
                with suppress(DeviceError):
                    bench.counter.read()

        bench.lift.connect()
        bench.lift.enable()
        if fault:
            bench.rig.inject(fault)
        delays_ms = []
        for _ in range(STOPS):
            done.clear()
            poller = threading.Thread(target=poll_counter)
            poller.start()
            time.sleep(pauses.uniform(0.02, 0.3))
            done.set()
            asked_s = time.monotonic()
            bench.lift.stop()
            delays_ms.append(1000 * (min(at for at in bench.rig.stops() if at > asked_s) - asked_s))
            poller.join()
        return delays_ms


if __name__ == "__main__":
    print_heading("counter on the lift's line", "median ms to the wire", "worst ms")
    for name, fault in (("read without pause", None), ("silent, with a 200 ms timeout", "counter-silent")):
        delays_ms = stop_delays_ms(fault)
        print_row(name, f"{statistics.median(delays_ms):.0f}", f"{max(delays_ms):.0f}")
