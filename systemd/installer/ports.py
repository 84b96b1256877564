"""Name each device after the socket it is in: /dev/probe/lift and so on. Cheap adapters have no serial number."""

import re
from pathlib import Path

from probe.errors import InputError
from systemd.installer.box import Box, File

SUBSYSTEMS = {"lift": "tty", "counter": "tty", "imu": "tty", "camera": "video4linux"}
SOCKET_FOLDERS = {"tty": "/dev/serial/by-path", "video4linux": "/dev/v4l/by-path"}
PLAIN_NAME = re.compile(r"[\w.:+-]+")
BUILT_IN_UART = re.compile(r"tty(AMA|S|SC|THS)\d+")


def rule_path(device: str) -> str:
    return f"/etc/udev/rules.d/91-probe-{device}.rules"


def naming_rule(box: Box, device: str, port: str) -> File:
    subsystem = SUBSYSTEMS[device]
    match = _match(box, SOCKET_FOLDERS[subsystem], port)
    if match is None:
        raise InputError(f"{device.upper()}={port} is not plugged in. Give a name in {SOCKET_FOLDERS[subsystem]}.")
    return File(f'SUBSYSTEM=="{subsystem}", {match}, SYMLINK+="probe/{device}", ENV{{ID_MM_DEVICE_IGNORE}}="1"\n')


def _match(box: Box, folder: str, port: str) -> str | None:
    node = box.path(port).resolve()
    if BUILT_IN_UART.fullmatch(node.name):
        return f'KERNEL=="{node.name}"'
    if Path(port).parent == Path(folder):
        names = [Path(port).name]
    else:
        names = sorted(link.name for link in box.path(folder).glob("*") if link.resolve() == node)
    if not names or not PLAIN_NAME.fullmatch(names[0]):
        return None
    return f'SYMLINK=="{folder.removeprefix("/dev/")}/{names[0]}"'
