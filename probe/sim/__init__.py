"""The simulated hole, its renderer and the devices on ptys."""
