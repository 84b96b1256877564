"""Opening serial ports, with errors that say what to do."""

import errno
import termios
from dataclasses import dataclass
from typing import TypeVar

import serial

from drivers.errors import DeviceError, LinkError, PortBusyError, PortMissingError

# A vanished port raises termios.error, which is not an OSError.
PORT_ERRORS = (OSError, termios.error)
WRITE_TIMEOUT_S = 0.5

Port = TypeVar("Port", bound=serial.Serial)


@dataclass(frozen=True)
class Line:
    """A serial port and its framing."""

    port: str
    baud: int = 115200
    parity: str = "N"
    stop_bits: int = 1


def open_port(kind: type[Port], line: Line, device: str, read_timeout_s: float) -> Port:
    """Open the port for this process alone."""
    try:
        return kind(
            line.port,
            line.baud,
            parity=line.parity,
            stopbits=line.stop_bits,
            timeout=read_timeout_s,
            write_timeout=WRITE_TIMEOUT_S,
            exclusive=True,
        )
    except (*PORT_ERRORS, ValueError) as error:
        raise _explain(error, line.port, device) from error


def _explain(error: Exception, port: str, device: str) -> DeviceError:
    subject = f"The {device}'s port {port}"
    match getattr(error, "errno", None):
        case errno.ENOENT | errno.ENODEV | errno.ENXIO:
            return PortMissingError(
                f"{subject} does not exist. Plug it in, or set its port to a name in /dev/serial/by-path."
            )
        case errno.EAGAIN | errno.EBUSY:
            return PortBusyError(f"{subject} is in use by another program. End that program first.")
        case errno.EACCES:
            return DeviceError(f"{subject} is closed to this user. Add the user to the dialout group.")
    return PortMissingError(
        f"{subject} is not a serial port that takes these settings. Check its port, baud and parity."
    )


def unplugged(device: str, port: str) -> LinkError:
    return LinkError(f"The {device}'s port {port} went away. Check its USB adapter and plug it back in.")
