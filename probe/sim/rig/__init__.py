"""The simulated rig: lift, counter and IMU on ptys and a camera on a FIFO, all on one model of a probe."""
