"""Everything that can be made to go wrong."""

SERIAL_DEVICES = ("lift", "counter", "imu")
LINK_FAULTS = {
    "silent": "the cable is cut",
    "unplugged": "the USB adapter is pulled out",
    "corrupt": "some frames have a wrong bit",
    "split": "frames come in pieces",
    "late": "some frames come late",
    "echo": "the adapter echoes what it sends",
}
# These happen once, and leave nothing to clear.
EVENTS = {
    "slip": "the probe slides down a little, whatever the motor does",
    "alarm": "the drive warns of low voltage",
    "drive-fault": "the drive trips on over-current",
    "drive-reset": "the drive loses power for a moment",
    "counter-reset": "the counter forgets its turns",
    "imu-brownout": "the IMU loses power for a moment",
}
FAULTS = {
    "jam": "the motor turns, but neither counter nor probe moves",
    "slack": "the counter runs, but the probe hangs",
    "wheel-slip": "the counter sees half the travel",
    "limit": "the bottom limit switch closes",
    "mud": "the water hides the wall",
    "camera-frozen": "the camera repeats one frame",
    "camera-silent": "the camera sends nothing",
    "camera-unplugged": "the camera's pipe closes",
    "camera-corrupt": "some frames are cut short",
    **EVENTS,
    **{f"{device}-{name}": text for device in SERIAL_DEVICES for name, text in LINK_FAULTS.items()},
}
