"""`probe doctor`: check every device, without moving anything."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from probe.calibration.check import Check
from probe.calibration.doctor import examine, is_at_work
from probe.config.rig import Config, load_config
from probe.errors import InputError, ProbeError

LABELS = {"ok": "ok", "warning": "warning", "failed": "FAILED"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, required=True, help="the rig's probe.toml")
    parser.add_argument("--quick", action="store_true", help="leave out the trial of this computer's speed")


def run(args: argparse.Namespace) -> int:
    failures = []
    for check in _checks(load_config(args.config), args.quick):
        print(f"{LABELS[check.level]:8} {check.subject:11}{check.message}", flush=True)
        if check.level == "failed":
            failures.append(check)
    if failures:
        subjects = ", ".join(dict.fromkeys(check.subject for check in failures))
        kind = InputError if any(check.bad_setting for check in failures) else ProbeError
        raise kind(f"the rig is not ready ({subjects}). {failures[0].message}")
    print("No check failed.")
    return 0


def _checks(config: Config, quick: bool) -> Iterator[Check]:
    failed = False
    for check in examine(config):
        failed |= check.level == "failed"
        yield check
    # The trial takes a while, and would take the processor from a run.
    if not (quick or failed or is_at_work(config)):
        from probe.cli.speed_trial import check_speed

        print("Timing this computer on a simulated wall. --quick leaves this out.", flush=True)
        yield check_speed(config)
