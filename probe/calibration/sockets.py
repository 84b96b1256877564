"""The serial ports and cameras that are plugged in, each by the name that will last longest."""

from collections.abc import Iterable
from pathlib import Path

from serial.tools.list_ports import comports

ROOT = Path("/")
CAMERA_PIPE = Path("/run/probe/camera")


def serial_ports(settings_folder: Path, root: Path = ROOT) -> dict[str, str]:
    """Each port's path, with words for a person. A simulated rig keeps its ports beside its settings."""
    adapters = {Path(port.device): port.product or "" for port in (comports() if root == ROOT else ())}
    links = [*_listed(root, "dev/probe/*"), *_listed(root, "dev/serial/by-path/*"), *adapters]
    links += _listed(settings_folder, "*")
    return _once_each((link for link in links if link.is_char_device() and not _is_video(link)), adapters)


def cameras(settings_folder: Path) -> dict[str, str]:
    """A USB camera has a second device for its metadata, which is left out."""
    links = [*_listed(ROOT, "dev/probe/*"), *_listed(ROOT, "dev/v4l/by-path/*-index0"), CAMERA_PIPE]
    links += _listed(settings_folder, "*")
    names = {
        ROOT / "dev" / name.parent.name: name.read_text(errors="replace").strip()
        for name in ROOT.glob("sys/class/video4linux/*/name")
    }
    return _once_each((link for link in links if link.is_fifo() or _is_video(link)), names)


def _listed(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(pattern))


def _is_video(link: Path) -> bool:
    return link.is_char_device() and link.resolve().name.startswith("video")


def _once_each(links: Iterable[Path], makes: dict[Path, str]) -> dict[str, str]:
    by_device: dict[Path, Path] = {}
    for link in links:
        by_device.setdefault(link.resolve(), link)
    return {str(link): " ".join(filter(None, (makes.get(device), link.name))) for device, link in by_device.items()}
