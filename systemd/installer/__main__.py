"""The installer's command line. The Makefile passes every option, empty if its variable is not set."""

import argparse
import os
import signal
import sys
from pathlib import Path

from probe.cli.main import exit_status, fail
from probe.errors import InputError, ProbeError
from systemd.installer import ports, steps
from systemd.installer.box import PROJECT, Box

ANSWERS = {"": None, "yes": True, "1": True, "no": False, "0": False}
RUNNING_SYSTEMD = Path("/run/systemd/system")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make")
    parser.add_argument("action", choices=("install", "uninstall"))
    for name in ("destdir", "wheels", "wifi", "force", *ports.SUBSYSTEMS):
        parser.add_argument(f"--{name}", default="")
    return parser.parse_args()


def find_box(destdir: str) -> Box:
    root = Path(destdir or "/").resolve()
    live = root == Path("/")
    if sys.maxsize < 2**32:
        raise InputError("this is a 32-bit system, which LiteRT does not run on. Use the 64-bit image.")
    if live and os.geteuid():
        raise InputError("this changes the system. Run it with sudo, or try it in a folder with DESTDIR=FOLDER.")
    if live and not RUNNING_SYSTEMD.is_dir():
        raise InputError("systemd is not running here. Run this on the box, or in a folder with DESTDIR=FOLDER.")
    return Box(root, live)


def find_wheels(given: str) -> Path | None:
    """A stick carries them beside the sources."""
    folder = Path(given or PROJECT / "wheels").resolve()
    if any(folder.glob("pip-*.whl")):
        return folder
    if given:
        raise InputError(f"WHEELS={given} is not a folder that `make wheels` has filled. Check the path.")
    return None


def answer(name: str, given: str) -> bool | None:
    if given.lower() not in ANSWERS:
        raise InputError(f"{name}={given} is neither yes nor no. Give one of those.")
    return ANSWERS[given.lower()]


def main() -> int:
    args = parse()
    os.umask(0o022)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a dropped SSH link must not leave half an upgrade
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        box, force = find_box(args.destdir), bool(answer("FORCE", args.force))
        if args.action == "uninstall":
            steps.uninstall(box, force)
        else:
            named = {device: port for device in ports.SUBSYSTEMS if (port := getattr(args, device))}
            steps.install(box, steps.Choices(find_wheels(args.wheels), answer("WIFI", args.wifi), named, force))
    except (ProbeError, OSError) as error:
        return fail(error, exit_status(error))
    except KeyboardInterrupt:
        return fail("interrupted", 1)
    return 0


if __name__ == "__main__":
    sys.exit(main())
