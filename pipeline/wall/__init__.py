"""From camera frames to the unwrapped wall."""
