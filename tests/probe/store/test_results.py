from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from probe.store import results_writer
from probe.store.results import MAX_LEVEL, Results
from probe.store.results_writer import writing_results
from tests.drawn_run import drawn_run, plane


@pytest.fixture
def run(tmp_path):
    return drawn_run(tmp_path, -0.256, 0.512, picks=[plane(0.1, amplitude_mm=0, aperture_mm=1)])


@pytest.mark.parametrize("level", range(MAX_LEVEL + 1))
def test_every_level_of_the_pyramid_shows_the_same_wall(run, level):
    results = Results.open(run)
    first, rows = -1024 >> level, 2048 >> level
    image, crack, seen = (layer(first, rows, level) for layer in (results.image, results.crack, results.seen))
    assert image.shape[:2] == crack.shape == seen.shape == (rows, results.width_px(level))
    assert seen[rows // 4 :].all() and not seen[: rows // 4].any()
    assert image[seen].mean(axis=0) == pytest.approx([125, 140, 150], abs=2)
    assert crack[(200 >> level) - first].min() == 255


def test_a_window_crosses_strips(run):
    results = Results.open(run)
    assert np.array_equal(results.grey(-100, 700)[100:], results.grey(0, 1024)[:600])
    assert np.flatnonzero(results.crack(-100, 700)[:, 0]).tolist() == [299, 300]


def test_a_failed_rebuild_keeps_the_old_results(run):
    with pytest.raises(KeyError), writing_results(run, Results.open(run).grid, live=False):
        raise KeyError
    assert len(Results.open(run).planes()) == 1
    assert sum(path.is_dir() for path in run.results_dir.iterdir()) == 1


def test_a_second_processor_waits_for_the_first(run, monkeypatch):
    monkeypatch.setattr(results_writer, "LOCK_WAIT_S", 0)
    grid = Results.open(run).grid

    def rebuild():
        with writing_results(run, grid, live=False) as second:
            second.add_notes({"by": "second"})

    with ThreadPoolExecutor(1) as pool:
        with writing_results(run, grid, live=False) as first:
            waiting = pool.submit(rebuild)
            assert not wait([waiting], timeout=0.2).done
            first.add_notes({"by": "first"})
        waiting.result()
    assert Results.open(run).notes["by"] == "second"
