"""Driver errors. Each message names the device, the cause and the remedy."""


class DeviceError(Exception):
    """A device did not do what was asked."""


class PortMissingError(DeviceError):
    """The configured port or camera source does not exist."""
