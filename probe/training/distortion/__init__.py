"""Trains the distortion network: `python -m probe.training.distortion --data DIR`."""
