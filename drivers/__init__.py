"""The lift, counter, IMU and camera: bytes to values."""
