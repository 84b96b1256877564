"""Lens, pose, attitude and hole path."""
