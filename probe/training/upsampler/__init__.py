"""Trains the upsampler: `python -m probe.training.upsampler --data DIR`."""
