"""How many true links are found on simulated sites: python -m tests.benchmarks.site"""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

from probe.site.site import open_site
from probe.store.run import Run
from tests.drawn_site import drawn_site
from tests.long_run import long_run

SEEDS = range(100, 105)  # not those that the method was developed on
SITES = {
    "20 m holes, 2 fractures a metre, 16 m across": {},
    "10 m holes, 4 a metre": {"length_m": 10, "per_m": 4},
    "fractures 4 m across": {"radius_m": 2},
    "fractures that bend by 3°": {"waviness_deg": 3},
}


def main():
    for name, options in SITES.items():
        true = right = proposed = expected = 0
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as folder:
                truth = drawn_site(Path(folder), seed, **options)
                found = open_site(truth.paths).links
            true, proposed = true + truth.true_links, proposed + len(found)
            right += sum(truth.fracture(link.first) == truth.fracture(link.second) for link in found)
            expected += sum(link.probability for link in found)
        print(f"{name}: {right / true:.0%} of {true}; {right / proposed:.0%} right, {expected / proposed:.0%} stated")


def large_site(folder, holes=50):
    """One simulated 100 m hole many times, on a 10 m grid and turned differently each time."""
    first, rng = long_run(folder / "BH-00"), np.random.default_rng(0)
    for number in range(1, holes):
        run = Run.open(linked_copy(first.path, folder / f"BH-{number:02}"))
        collar = (500_000 + 10 * (number % 10), 5_200_000 + 10 * (number // 10), 850)
        sheet = {"id": run.path.name, "collar": collar, "heading_deg": rng.uniform(0, 360)}
        run.save_job(run.job.model_copy(update={"hole": run.job.hole.model_copy(update=sheet)}))


def linked_copy(source, target):
    return shutil.copytree(source, target, copy_function=os.link)


if __name__ == "__main__":
    main()
